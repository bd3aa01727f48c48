/** Paths to the parts of a value, and functions that find, replace or mark those parts. */
import { sharedType } from "./assemble.ts";
import { listValue, mapValue, nullValue, objectOfSorted, setValue, tupleValue } from "./construct.ts";
import { stepInto } from "./conversion_error.ts";
import { identical } from "./identical.ts";
import { withMarks } from "./marks.ts";
import { asSafeInteger } from "./number.ts";
import { formatNum } from "./number_text.ts";
import { isCollectionType } from "./type.ts";
import {
  deepMarks,
  isMapping,
  isSequence,
  isWhollyKnown,
  type MarkedPath,
  type Marks,
  type Path,
  type PathStep,
  SENSITIVE,
  type Value,
} from "./value.ts";

function formatStep(step: PathStep): string {
  if (step.kind === "attribute") return `.${step.name}`;
  const { key } = step;
  if (key.marks & SENSITIVE) return "[...]";
  if (key.kind === "string") return `[${JSON.stringify(key.value)}]`;
  return key.kind === "number" ? `[${formatNum(key.value)}]` : "[...]";
}

/** Formats a path as it would be written after a name, such as `.a[0]["key"]`. */
export function formatPath(path: Path): string {
  return path.map(formatStep).join("");
}

/** Names and string keys are interchangeable, as they are in the language. */
function keyOf(step: PathStep): string | number | undefined {
  if (step.kind === "attribute") return step.name;
  if (step.key.kind === "string") return step.key.value;
  return step.key.kind === "number" ? asSafeInteger(step.key.value) : undefined;
}

function memberAt(value: Value, step: PathStep): Value | undefined {
  if (value.kind === "set") {
    return step.kind === "index" ? value.items.find((item) => identical(item, step.key)) : undefined;
  }
  const key = keyOf(step);
  if (isMapping(value)) return typeof key === "string" ? value.entries.get(key) : undefined;
  return isSequence(value) && typeof key === "number" ? value.items[key] : undefined;
}

/** The part at `path`, with the marks of the containers around it. Nothing is found inside a null or an unknown. */
export function valueAtPath(value: Value, path: Path): Value | undefined {
  let current = value;
  for (const step of path) {
    const member = memberAt(current, step);
    if (member === undefined) return undefined;
    current = withMarks(member, current.marks);
  }
  return current;
}

/** The step from `container` to its member `item`, which has the given key or position. */
export function stepTo(container: Value, key: string | number, item: Value): PathStep {
  return container.kind === "set" ? { kind: "index", key: item } : stepInto(container.type, key);
}

/** Replaces each direct member of `value`. Returns the same object if no member changes. */
export function mapMembers(value: Value, replace: (item: Value, key: string | number) => Value): Value {
  if (!isSequence(value) && !isMapping(value)) return value;
  const { type } = value;
  let changed = false;
  const visit = (item: Value, key: string | number): Value => {
    const result = replace(item, key);
    changed ||= result !== item;
    return result;
  };
  if (isSequence(value)) {
    const items = value.items.map(visit);
    if (!changed) return value;
    if (!isCollectionType(type)) return withMarks(tupleValue(items), value.marks);
    const build = type.kind === "set" ? setValue : listValue;
    return withMarks(build(sharedType(items, type.element), items), value.marks);
  }
  const entries = new Map<string, Value>();
  for (const [key, item] of value.entries) entries.set(key, visit(item, key));
  if (!changed) return value;
  const rebuilt = isCollectionType(type)
    ? mapValue(sharedType(entries.values(), type.element), entries)
    : objectOfSorted(entries, type);
  return withMarks(rebuilt, value.marks);
}

/** Replaces every part, members before their container. A collection's elements must keep one type among them. */
export function transform(value: Value, replace: (value: Value, path: Path) => Value): Value {
  const visit = (part: Value, path: Path): Value =>
    replace(mapMembers(part, (item, key) => visit(item, [...path, stepTo(part, key, item)])), path);
  return visit(value, []);
}

export function unknownAsNull(value: Value): Value {
  if (value.kind === "unknown") return withMarks(nullValue(value.type), value.marks);
  return isWhollyKnown(value) ? value : mapMembers(value, unknownAsNull);
}

/** Every marked part, containers before their members. */
export function markedPaths(value: Value): MarkedPath[] {
  const found: MarkedPath[] = [];
  const visit = (part: Value, path: Path): void => {
    if (part.marks !== 0) found.push({ path, marks: part.marks });
    const members = isMapping(part) ? part.entries : isSequence(part) ? part.items.entries() : [];
    for (const [key, item] of members) {
      if (deepMarks(item) !== 0) visit(item, [...path, stepTo(part, key, item)]);
    }
  };
  if (deepMarks(value) !== 0) visit(value, []);
  return found;
}

export function pathsWithMark(value: Value, mark: Marks): Path[] {
  return markedPaths(value).filter(({ marks }) => marks & mark).map(({ path }) => path);
}

/** Marks the parts that `paths` name. A path into a set marks the set; one that leads nowhere marks nothing. */
export function applyMarkedPaths(value: Value, paths: readonly MarkedPath[]): Value {
  return applyFrom(value, paths, 0);
}

function applyFrom(value: Value, paths: readonly MarkedPath[], depth: number): Value {
  let marks = 0;
  const deeper = new Map<string | number | undefined, MarkedPath[]>();
  for (const marked of paths) {
    const step = marked.path[depth];
    if (step === undefined || value.kind === "set") {
      marks |= marked.marks;
      continue;
    }
    const key = keyOf(step);
    if (deeper.get(key)?.push(marked) === undefined) deeper.set(key, [marked]);
  }
  const result = deeper.size === 0 ? value : mapMembers(value, (item, key) => {
    const group = deeper.get(key);
    return group === undefined ? item : applyFrom(item, group, depth + 1);
  });
  return withMarks(result, marks);
}

/** The attribute name, map key or index of a step, as text. Undefined for a key of any other type. */
export function stepKey(step: PathStep): string | undefined {
  if (step.kind === "attribute") return step.name;
  if (step.key.kind === "number") return formatNum(step.key.value);
  return step.key.kind === "string" ? step.key.value : undefined;
}
