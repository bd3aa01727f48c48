/** The bounds of numbers and of lengths, which are often certain even for an unknown value. */
import {
  compareNums,
  isMapping,
  isSequence,
  isWhollyKnown,
  type Refinement,
  type Value,
} from "../values/mod.ts";

export type Bound = NonNullable<Refinement["lower"]>;

/** What is certain about a value, whether it is known or not. */
export function boundsOf(value: Value): Refinement {
  if (value.kind === "unknown") return value.refinement ?? {};
  if (value.kind === "null") return {};
  if (value.kind === "number") {
    const bound = { bound: value.value, inclusive: true };
    return { notNull: true, lower: bound, upper: bound };
  }
  if (isMapping(value)) {
    return { notNull: true, minLength: value.entries.size, maxLength: value.entries.size };
  }
  if (!isSequence(value)) return { notNull: true };
  const { length } = value.items;
  // Unknown elements of a set may turn out to be equal.
  const mayShrink = value.kind === "set" && !isWhollyKnown(value);
  return { notNull: true, minLength: mayShrink ? 1 : length, maxLength: length };
}

/** The one of two bounds that lies further in `direction`; none if either is missing. */
export function outerBound(a: Bound | undefined, b: Bound | undefined, direction: 1 | -1): Bound | undefined {
  if (!a || !b) return undefined;
  const order = compareNums(a.bound, b.bound) * direction;
  return order > 0 || (order === 0 && a.inclusive) ? a : b;
}
