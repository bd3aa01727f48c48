/**
 * Lets the instances of a block or module share the results that do not differ between them. Otherwise each would
 * pay for the whole collection in `a[*].id`, `keys(m)` or `yamldecode(text)`, and the time would be quadratic.
 */
import type { Diagnostic } from "../diagnostics/mod.ts";
import { elementsIn, isMapping, isSequence, typesEqual, type Value } from "../values/mod.ts";

/**
 * A block without instances is evaluated about this often in a run: to validate, to plan and to apply. Keeping its
 * intermediate results, which may be whole files, would only fill the memory.
 */
export const UNCACHED_EVALUATIONS = 3;
/** Collections up to this size are compared by content, since a literal such as `{}` is built anew each time. */
const MAX_COMPARED_ELEMENTS = 8;

interface Memo {
  evaluations: number;
  last?: { readonly inputs: readonly Value[]; readonly result: Value };
}

const memos = new WeakMap<object, Memo>();

function allSame(a: readonly Value[], b: readonly Value[]): boolean {
  return a.length === b.length && a.every((value, index) => isSame(value, b[index]!));
}

/**
 * A quick test that no expression can tell two values apart. Unlike `identical` it heeds marks, the precision of
 * numbers and what is known of unknown values, and it may say no for equal values.
 */
function isSame(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (a.kind !== b.kind || a.marks !== b.marks || a.kind === "unknown") return false;
  if ("value" in a && "value" in b) return Object.is(a.value, b.value);
  return hasSameMembers(a, b) && typesEqual(a.type, b.type);
}

function hasSameMembers(a: Value, b: Value): boolean {
  const isSmall = elementsIn(a) <= MAX_COMPARED_ELEMENTS;
  if (isSequence(a) && isSequence(b)) return a.items === b.items || (isSmall && allSame(a.items, b.items));
  if (!isMapping(a) || !isMapping(b) || a.entries === b.entries) return true;
  return isSmall && a.entries.size === b.entries.size && a.entries.entries().every(([key, item]) => {
    const other = b.entries.get(key);
    return other !== undefined && isSame(item, other);
  });
}

/**
 * Returns the result of `compute`, which must depend on `inputs` alone. `site` is the part of the configuration
 * that it stands for, and keeps the result until it gets other inputs. A result that came with `errors` is not
 * kept, so that each instance reports its own.
 */
export function memoized(
  site: object,
  inputs: readonly Value[],
  compute: () => Value,
  errors: readonly Diagnostic[] = [],
): Value {
  let memo = memos.get(site);
  if (memo === undefined) memos.set(site, memo = { evaluations: 0 });
  if (memo.last && allSame(memo.last.inputs, inputs)) return memo.last.result;
  const errorsBefore = errors.length;
  const result = compute();
  if (++memo.evaluations > UNCACHED_EVALUATIONS && errors.length === errorsBefore) {
    memo.last = { inputs, result };
  }
  return result;
}
