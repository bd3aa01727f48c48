/**
 * The JSON formats of Terraform and OpenTofu give a value in three parts: what is known of it, and two
 * mirrors. A mirror has the shape of the value, with `true` wherever the value is unknown, or sensitive.
 */
import {
  isMapping,
  isSequence,
  isWhollyKnown,
  type Json,
  type JsonObject,
  type MappingValue,
  type Path,
  SENSITIVE,
  unknownAsNull,
  type Value,
  valueToJson,
} from "../../values/mod.ts";

/** An object without the members that are undefined. */
export function present(members: Readonly<Record<string, Json | undefined>>): JsonObject {
  return objectOf(Object.entries(members));
}

export function objectOf(entries: Iterable<readonly [string, Json | undefined]>): JsonObject {
  return Object.fromEntries([...entries].filter((entry): entry is [string, Json] => entry[1] !== undefined));
}

/** Terraform and OpenTofu leave out a list or an object that has nothing in it. */
export function unlessEmpty<T extends Json[] | JsonObject>(json: T): T | undefined {
  return Object.keys(json).length === 0 ? undefined : json;
}

function members({ entries }: MappingValue, render: (item: Value) => Json | undefined): JsonObject {
  // A loop takes less stack for each level than an iterator would.
  const rendered: [string, Json | undefined][] = [];
  for (const key of entries.keys()) rendered.push([key, render(entries.get(key)!)]);
  return objectOf(rendered);
}

/** What is unknown is left out of an object, and is null in a list, which keeps the others' positions. */
export function knownJson(value: Value): Json | undefined {
  if (isWhollyKnown(value)) return valueToJson(value);
  if (isSequence(value)) return value.items.map((item) => knownJson(item) ?? null);
  return isMapping(value) ? members(value, knownJson) : undefined;
}

export function unknownMirror(value: Value): Json {
  if (isSequence(value)) return value.items.map(unknownMirror);
  if (isMapping(value)) return members(value, (item) => unknownMirror(item) || undefined);
  return value.kind === "unknown";
}

export function sensitiveMirror(value: Value): Json {
  if (value.marks & SENSITIVE) return true;
  if (isSequence(value)) return value.items.map(sensitiveMirror);
  if (isMapping(value)) return members(value, (item) => sensitiveMirror(item) || undefined);
  if (value.kind !== "unknown") return false;
  const { kind } = value.type;
  if (kind === "map" || kind === "object") return {};
  return kind === "list" || kind === "set" || kind === "tuple" ? [] : false;
}

export function pathJson(path: Path): Json {
  return path.map((step) => step.kind === "attribute" ? step.name : valueToJson(unknownAsNull(step.key)));
}

export function byName<T>(entries: Iterable<readonly [string, T]>): (readonly [string, T])[] {
  return [...entries].sort(([a], [b]) => a < b ? -1 : a > b ? 1 : 0);
}
