/**
 * The limits on values. Readers accept more than writers produce: whatever passes `storageProblem` can be read
 * back, and so can what earlier releases and Terraform stored. docs/compatibility.md lists the limits.
 */
import { LimitError, type SourceRange } from "../diagnostics/mod.ts";
import { isCollectionType, memberTypes, type Type } from "./type.ts";
import type { Value } from "./value.ts";

/** The nesting of a value that an expression builds or a run stores. Every walk of one fits in the stack. */
export const MAX_VALUE_DEPTH = 1024;
/** The nesting of JSON that is read, as in Terraform. A type takes two levels for each level of its value. */
export const MAX_JSON_DEPTH = 10_000;
/** The elements of a value that an expression builds, on all levels. One that occurs twice counts twice. */
export const MAX_ELEMENTS = 20_000_000;
/** The length of a string that an expression builds, in UTF-16 units. */
export const MAX_STRING_LENGTH = 2 ** 28;
/** The size of an output, or of one block's arguments, as JSON. */
export const MAX_STORED_BYTES = 100 * 2 ** 20;
/** The digits on either side of the point of a number that is stored. */
export const MAX_STORED_DIGITS = 300_000;
/** The size of one line of a journal or a saved plan. It is read as one string, which V8 keeps below 512 MiB. */
export const MAX_LINE_BYTES = 440 * 2 ** 20;

const typeDepths = new WeakMap<Type, number>();

export function depthOfType(type: Type): number {
  if (type.kind !== "object" && type.kind !== "tuple" && !isCollectionType(type)) return 0;
  let depth = typeDepths.get(type);
  if (depth === undefined) {
    depth = 1;
    for (const member of memberTypes(type)) depth = Math.max(depth, depthOfType(member) + 1);
    typeDepths.set(type, depth);
  }
  return depth;
}

/** The levels of containers in `value`. A null or an unknown has those of its type, which is walked too. */
export function depthOf(value: Value): number {
  return ("depth" in value ? value.depth : undefined) ?? depthOfType(value.type);
}

/** How many values are inside `value`, on all levels. */
export function elementsIn(value: Value): number {
  return ("descendants" in value ? value.descendants : undefined) ?? 0;
}

/** How many values are directly inside `value`. */
export function membersIn(value: Value): number {
  return "items" in value ? value.items.length : "entries" in value ? value.entries.size : 0;
}

/** Throws a `LimitError` if a value of `count` elements must not be built. */
export function limitElements(count: number, range?: SourceRange): void {
  if (count <= MAX_ELEMENTS) return;
  const detail =
    `A value can have ${MAX_ELEMENTS} elements, counting all its levels, and this one needs more.`;
  throw new LimitError("Value too large", detail, range);
}

/** Throws a `LimitError` if a string of this length must not be built. */
export function limitStringLength(length: number, range?: SourceRange): void {
  if (length <= MAX_STRING_LENGTH) return;
  const detail = `A string can have ${MAX_STRING_LENGTH} characters, and this one needs ${length}.`;
  throw new LimitError("Value too large", detail, range);
}

/** Throws a `LimitError` if `line` could be written but not read back. */
export function limitLine(line: string): void {
  // One UTF-16 unit takes at most three bytes, so most lines need no count.
  if (line.length * 3 <= MAX_LINE_BYTES || Buffer.byteLength(line) <= MAX_LINE_BYTES) return;
  const detail = `One record of a journal or a saved plan can take ${MAX_LINE_BYTES / 2 ** 20} MiB.`;
  throw new LimitError("Value too large", detail);
}
