import { compareUtf8 } from "../../values/mod.ts";
import type { Pair } from "./align.ts";
import type { ShownValue } from "./shown.ts";

export type EditKind = "create" | "delete" | "update" | "keep";

/**
 * Makes a function that returns equal texts for equal values, where `head` says what counts beside the members
 * that `counts`. The texts contain secrets, so they are never shown.
 */
function fingerprinter(
  head: (value: ShownValue) => string,
  counts: (member: ShownValue) => boolean,
): (value: ShownValue) => string {
  const known = new WeakMap<ShownValue, string>();
  return function of(value: ShownValue): string {
    if ("text" in value) return head(value) + JSON.stringify(value.text);
    let text = known.get(value);
    if (text !== undefined) return text;
    text = `${head(value)}(`;
    for (const item of itemsOf(value)) text += `${of(item)},`;
    for (const [key, item] of "entries" in value ? value.entries : []) {
      if (counts(item)) text += `${JSON.stringify(key)}${of(item)},`;
    }
    known.set(value, text += ")");
    return text;
  };
}

/** Equal for values with the same content, whatever their marks. */
export const contentOf: (value: ShownValue) => string = fingerprinter(({ kind }) => kind, () => true);

/** Equal for values between which a diff shows no change. A blank attribute counts only inside a set. */
const fingerprint: (value: ShownValue) => string = fingerprinter(
  (value) => value.marks + (value.kind === "set" ? contentOf(value) : value.kind),
  ({ kind }) => kind !== "blank" && kind !== "write-only",
);

export function editOf({ before, after }: Pair<ShownValue>): EditKind {
  if (before === undefined) return after === undefined ? "keep" : "create";
  if (after === undefined) return "delete";
  return before === after || fingerprint(before) === fingerprint(after) ? "keep" : "update";
}

export function itemsOf(value: ShownValue | undefined): readonly ShownValue[] {
  return value && "items" in value ? value.items : [];
}

export function entryOf(value: ShownValue | undefined, key: string): ShownValue | undefined {
  return value && "entries" in value ? value.entries.get(key) : undefined;
}

export function entriesAt({ before, after }: Pair<ShownValue>, key: string): Pair<ShownValue> {
  return { before: entryOf(before, key), after: entryOf(after, key) };
}

/** The keys of either side, sorted. */
export function keysOf({ before, after }: Pair<ShownValue>): string[] {
  const keys = (value: ShownValue | undefined): string[] =>
    value && "entries" in value ? [...value.entries.keys()] : [];
  if (!before || !after) return keys(before ?? after);
  return [...new Set([...keys(before), ...keys(after)])].sort(compareUtf8);
}

/** Whether anything inside a value is marked. */
export function holdsMarks(value: ShownValue): boolean {
  for (const member of "entries" in value ? value.entries.values() : itemsOf(value)) {
    if (member.marks !== 0 || holdsMarks(member)) return true;
  }
  return false;
}

/** A value that is marked on either side is hidden on both: the other is most likely the same secret. */
export function isConcealed({ before, after }: Pair<ShownValue>): boolean {
  return Boolean(before?.marks || after?.marks);
}
