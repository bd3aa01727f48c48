/** An item before and after a change. Undefined on the side where it is absent. */
export interface Pair<T> {
  readonly before?: T;
  readonly after?: T;
}

/**
 * If the comparison needs a larger table, the changed items are shown as removed and added. That diff is
 * longer, but still correct.
 */
const MAX_TABLE_CELLS = 4_000_000;

/** The positions of a longest common subsequence of `a` and `b`. */
function commonPositions(a: readonly string[], b: readonly string[]): [number, number][] {
  const width = b.length + 1;
  if ((a.length + 1) * width > MAX_TABLE_CELLS) return [];
  const table = new Uint16Array((a.length + 1) * width);
  const best = (i: number, j: number): number => table[i * width + j]!;
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      table[i * width + j] = a[i] === b[j]
        ? best(i + 1, j + 1) + 1
        : Math.max(best(i + 1, j), best(i, j + 1));
    }
  }
  const positions: [number, number][] = [];
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    if (a[i] === b[j]) positions.push([i++, j++]);
    else if (best(i + 1, j) >= best(i, j + 1)) i++;
    else j++;
  }
  return positions;
}

/**
 * Aligns two sequences so that as many items as possible are unchanged. Between those, a removed and an added
 * item form one pair as long as `edited` says that one is a new version of the other.
 */
export function alignSequences<T>(
  before: readonly T[],
  after: readonly T[],
  keyOf: (item: T) => string,
  edited: (before: T, after: T) => boolean,
): Pair<T>[] {
  if (before.length === 0) return after.map((item) => ({ after: item }));
  const [a, b] = [before.map(keyOf), after.map(keyOf)];
  const shorter = Math.min(a.length, b.length);
  let head = 0;
  while (head < shorter && a[head] === b[head]) head++;
  let tail = 0;
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++;

  const pairs: Pair<T>[] = [];
  let [i, j] = [0, 0];
  const keep = (count: number): void => {
    for (let n = 0; n < count; n++) pairs.push({ before: before[i++], after: after[j++] });
  };
  const changeUpTo = (endBefore: number, endAfter: number): void => {
    while (i < endBefore && j < endAfter && edited(before[i]!, after[j]!)) keep(1);
    while (i < endBefore) pairs.push({ before: before[i++] });
    while (j < endAfter) pairs.push({ after: after[j++] });
  };
  keep(head);
  for (const [x, y] of commonPositions(a.slice(head, a.length - tail), b.slice(head, b.length - tail))) {
    changeUpTo(head + x, head + y);
    keep(1);
  }
  changeUpTo(a.length - tail, b.length - tail);
  keep(tail);
  return pairs;
}

export function alignByIndex<T>(before: readonly T[], after: readonly T[]): Pair<T>[] {
  const length = Math.max(before.length, after.length);
  return Array.from({ length }, (_, index) => ({ before: before[index], after: after[index] }));
}

/** The items of `before` in their order, then the added ones. */
export function alignSets<T>(
  before: readonly T[],
  after: readonly T[],
  keyOf: (item: T) => string,
): Pair<T>[] {
  if (before.length === 0) return after.map((item) => ({ after: item }));
  const unmatched = Map.groupBy(after, keyOf);
  const pairs: Pair<T>[] = before.map((item) => ({ before: item, after: unmatched.get(keyOf(item))?.pop() }));
  return pairs.concat([...unmatched.values()].flat().map((item) => ({ after: item })));
}
