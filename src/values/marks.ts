import {
  ALL_MARKS,
  deepMarks,
  HOLDS_UNKNOWN,
  isMapping,
  isSequence,
  type Marks,
  type Value,
} from "./value.ts";

/** Adds `marks` to those that `value` has. */
export function withMarks<V extends Value>(value: V, marks: Marks): V {
  return (marks & ~value.marks) === 0 ? value : { ...value, marks: value.marks | marks };
}

/** Takes `marks` off `value` itself, and leaves those of its elements. */
export function withoutMarks<V extends Value>(value: V, marks: Marks = ALL_MARKS): V {
  return (value.marks & marks) === 0 ? value : { ...value, marks: value.marks & ~marks };
}

/** The cache is keyed by a container's items or entries, which copies that differ only in their marks share. */
const unmarkedCache = new WeakMap<object, Value>();

export function unmarkDeep(value: Value): Value {
  if (deepMarks(value) === 0) return value;
  if (!(isSequence(value) || isMapping(value)) || (value.within & ~HOLDS_UNKNOWN) === 0) {
    return withoutMarks(value);
  }
  const contents = isSequence(value) ? value.items : value.entries;
  const cached = unmarkedCache.get(contents);
  if (cached?.type === value.type) return cached;
  const within = value.within & HOLDS_UNKNOWN;
  const unmarked: Value = isSequence(value)
    ? { ...value, marks: 0, within, items: value.items.map(unmarkDeep) }
    : {
      ...value,
      marks: 0,
      within,
      entries: new Map(Array.from(value.entries, ([key, item]) => [key, unmarkDeep(item)])),
    };
  unmarkedCache.set(contents, unmarked);
  return unmarked;
}
