import { createAnswerCache } from "./answer_cache.ts";
import { createWindow } from "./window.ts";

/**
 * How often an expected key is prefetched. It may never be read, so after that it no longer takes room in
 * batches.
 */
const MAX_LOADS_AHEAD = 3;

export interface BatchedReadsOptions<Part> {
  /** The most keys in one `load`. */
  readonly maxKeys: number;
  /** Once this fires, reads no longer wait for others to join them, and nothing more is prefetched. */
  readonly signal: AbortSignal;
  /**
   * Whether the run has changed anything that it reads. Once true it stays true, and from then on a read is
   * answered only by a load that starts after the read arrived.
   */
  hasChanged(): boolean;
  /**
   * Makes one call, and returns the part of its answer for each key. If a key is left out, its readers make their
   * own calls.
   */
  load(keys: readonly string[]): Promise<ReadonlyMap<string, Part>>;
  /**
   * The size of a part in characters, if it may be cached for later reads. Undefined if it may not, as for an
   * error.
   */
  sizeToKeep(part: Part): number | undefined;
}

export interface BatchedReads<Part> {
  /**
   * Returns the part for each of the distinct `keys`, in their order. Returns undefined if the caller has to make
   * its own call, because `load` left a key out or there was no other read to merge with.
   */
  read(keys: readonly string[]): Promise<Part[] | undefined>;
  /**
   * Announces that these keys will be read soon, in this order. While nothing has changed, they are prefetched in
   * batches that have room.
   */
  expect(keys: Iterable<string>): void;
}

type Parts<Part> = Promise<ReadonlyMap<string, Part>>;

type BatchWaiter<Part> = (parts: Parts<Part>) => void;

/** Merges the reads of different keys into one call, and splits the answer by key. */
export function createBatchedReads<Part>(options: BatchedReadsOptions<Part>): BatchedReads<Part> {
  const { maxKeys, signal, hasChanged } = options;
  /** A cached undefined marks a key that a load left out, so that its reader does not wait for another load. */
  const cache = createAnswerCache<Part | undefined>();
  const running = new Map<string, Parts<Part>>();
  /** Keys that have not been read yet, with the number of times that each was prefetched. */
  const expected = new Map<string, number>();
  let collected = new Set<string>();

  const window = createWindow<BatchWaiter<Part>>((waiters) => {
    const keys = collected;
    collected = new Set();
    const askedCount = keys.size;
    if (!hasChanged() && !signal.aborted) fill(keys);
    const isLone = waiters.length === 1 && keys.size === askedCount;
    const parts = isLone ? Promise.resolve(new Map<string, Part>()) : start([...keys]);
    for (const resolve of waiters) resolve(parts);
  }, signal);

  function fill(keys: Set<string>): void {
    for (const key of expected.keys()) {
      if (keys.size >= maxKeys) return;
      if (!running.has(key) && !cache.get(key)) keys.add(key);
    }
  }

  function keep(key: string, part: Part | undefined): void {
    const size = part === undefined ? 0 : options.sizeToKeep(part);
    if (size === undefined) return;
    cache.set(key, part, size);
    const loads = expected.get(key);
    if (loads !== undefined && loads + 1 < MAX_LOADS_AHEAD) expected.set(key, loads + 1);
    else expected.delete(key);
  }

  function start(keys: readonly string[]): Parts<Part> {
    const loading = Promise.try(options.load, keys);
    if (hasChanged()) return loading;
    const call = loading.then((parts) => {
      for (const key of keys) keep(key, parts.get(key));
      return parts;
    }).finally(() => keys.forEach((key) => running.delete(key)));
    for (const key of keys) running.set(key, call);
    return call;
  }

  function findEarlier(key: string): Promise<Part | undefined> | undefined {
    const entry = cache.get(key);
    return entry ? Promise.resolve(entry.value) : running.get(key)?.then((parts) => parts.get(key));
  }

  function enqueue(keys: readonly string[]): Parts<Part> {
    if (collected.size + keys.filter((key) => !collected.has(key)).length > maxKeys) window.close();
    for (const key of keys) collected.add(key);
    const parts: Parts<Part> = new Promise((resolve) => window.add(resolve));
    if (collected.size >= maxKeys) window.close();
    return parts;
  }

  return {
    async read(keys: readonly string[]): Promise<Part[] | undefined> {
      for (const key of keys) expected.delete(key);
      if (keys.length > maxKeys) return undefined;
      const mayReuse = !hasChanged();
      if (!mayReuse) {
        cache.clear();
        expected.clear();
      }
      const earlier = keys.map((key) => mayReuse ? findEarlier(key) : undefined);
      const needed = keys.filter((_, index) => !earlier[index]);
      const next = needed.length > 0 ? enqueue(needed) : undefined;
      const parts = await Promise.all(
        keys.map((key, index) => earlier[index] ?? next?.then((loaded) => loaded.get(key))),
      );
      return parts.includes(undefined) ? undefined : parts as Part[];
    },
    expect(keys: Iterable<string>): void {
      if (hasChanged()) return;
      for (const key of keys) if (!expected.has(key)) expected.set(key, 0);
    },
  };
}
