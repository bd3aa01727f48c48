/** Helpers for walking a resource's value together with its schema. */
import {
  type BlockSchema,
  isMapping,
  isSequence,
  listValue,
  mapValue,
  type Nesting,
  nullValue,
  objectValue,
  setValue,
  tupleValue,
  type Type,
  unknownValue,
  type Value,
} from "../../values/mod.ts";

/** What nested blocks and nested attributes have in common. */
export interface Nested {
  readonly nesting: Nesting;
  readonly block: BlockSchema;
}

/** A position in a list, set or tuple, or a key of a map or object. */
export type Key = number | string;

/** The part of `container` at `key`: unknown if the container is, and null if there is no such part. */
export function partOf(container: Value, key: Key, type?: Type): Value {
  if (container.kind === "unknown") return unknownValue(type);
  const part = typeof key === "number"
    ? isSequence(container) && container.items[key]
    : isMapping(container) && container.entries.get(key);
  return part || nullValue(type);
}

export function partsOf(container: Value): [Key, Value][] {
  if (isSequence(container)) return [...container.items.entries()];
  return isMapping(container) ? [...container.entries] : [];
}

export function isAbsentOrUnknown(value: Value): boolean {
  return value.kind === "null" || value.kind === "unknown";
}

/** Applies `change` to each part of a container. Returns the same container if no part changed. */
export function mapParts(container: Value, change: (part: Value, key: Key) => Value): Value {
  let changed = false;
  const visit = (part: Value, key: Key): Value => {
    const result = change(part, key);
    changed ||= result !== part;
    return result;
  };
  if (isSequence(container)) {
    const items = container.items.map(visit);
    const [first] = items;
    if (!changed || !first) return container;
    if (container.kind === "tuple") return tupleValue(items);
    return (container.kind === "set" ? setValue : listValue)(first.type, items);
  }
  if (!isMapping(container)) return container;
  const entries = [...container.entries].map(([key, part]): [string, Value] => [key, visit(part, key)]);
  const [first] = entries;
  if (!changed || !first) return container;
  return container.kind === "map" ? mapValue(first[1].type, entries) : objectValue(entries);
}

/** Extends the spelling of a path, such as `rule[0].port`, by a part of `container`. */
export function extendPath(path: string, container: Value, key: Key): string {
  if (container.kind !== "object") return `${path}[${JSON.stringify(key)}]`;
  return path === "" ? String(key) : `${path}.${key}`;
}

export function problemAt(path: string, problem: string): string {
  return `${path === "" ? "the object" : path} ${problem}`;
}
