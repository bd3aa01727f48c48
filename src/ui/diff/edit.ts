import { contentKey, formatNum, isMapping, isSequence, type Value } from "../../values/mod.ts";
import type { Pair } from "./align.ts";

export type EditKind = "create" | "delete" | "update" | "keep";

const fingerprints: WeakMap<Value, string> = new WeakMap();

function contentOf(value: Value): string {
  switch (value.kind) {
    case "number":
      return formatNum(value.value);
    case "map":
    case "object":
      return `{${[...value.entries].map(([key, item]) => JSON.stringify(key) + fingerprint(item)).join()}}`;
    case "list":
    case "set":
    case "tuple":
      return `[${value.items.map(fingerprint).join()}]`;
    default:
      return contentKey(value);
  }
}

/**
 * Returns a text that is equal for values with the same content and marks. It contains secrets, so it is
 * never shown.
 */
export function fingerprint(value: Value): string {
  if (!isSequence(value) && !isMapping(value)) return `${value.marks}:${contentOf(value)}`;
  let known = fingerprints.get(value);
  if (known === undefined) fingerprints.set(value, known = `${value.marks}:${contentOf(value)}`);
  return known;
}

export function editOf({ before, after }: Pair<Value>): EditKind {
  if (before === undefined) return after === undefined ? "keep" : "create";
  if (after === undefined) return "delete";
  return before === after || fingerprint(before) === fingerprint(after) ? "keep" : "update";
}

/** For arguments and outputs, null means "not set". */
export function unlessNull(value: Value | undefined): Value | undefined {
  return value?.kind === "null" ? undefined : value;
}

export function itemsOf(value: Value | undefined): readonly Value[] {
  return value && isSequence(value) ? value.items : [];
}

export function entryOf(value: Value | undefined, key: string): Value | undefined {
  return value && isMapping(value) ? value.entries.get(key) : undefined;
}

/** The keys of either side, sorted. */
export function keysOf({ before, after }: Pair<Value>): string[] {
  const keys = (value: Value | undefined): string[] =>
    value && isMapping(value) ? [...value.entries.keys()] : [];
  return before && after ? [...new Set([...keys(before), ...keys(after)])].sort() : keys(before ?? after);
}

export function changedKeys(pair: Pair<Value>): string[] {
  return keysOf(pair).filter((key) =>
    editOf({ before: entryOf(pair.before, key), after: entryOf(pair.after, key) }) !== "keep"
  );
}

/** A value that is marked on either side is hidden on both: the other is most likely the same secret. */
export function isConcealed({ before, after }: Pair<Value>): boolean {
  return Boolean(before?.marks || after?.marks);
}
