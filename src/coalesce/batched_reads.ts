import { createAnswerCache } from "./answer_cache.ts";
import { createWindow } from "./window.ts";

/** An expected key may never be read, so it stops taking room in batches after this many. */
const MAX_LOADS_AHEAD = 3;

export interface BatchedReadsOptions<Part> {
  /** The most keys in one `load`. */
  readonly maxKeys: number;
  /** Closes the window, for good, and ends loading ahead. */
  readonly signal: AbortSignal;
  /** Once true it stays true, and a read is answered only by a load that starts after the read arrived. */
  hasChanged(): boolean;
  /** Each key's part of one call. A key that is left out is for its readers to ask alone. */
  load(keys: readonly string[]): Promise<ReadonlyMap<string, Part>>;
  /** The size in characters of a part that later reads may have too. Undefined for others, such as errors. */
  sizeToKeep(part: Part): number | undefined;
}

export interface BatchedReads<Part> {
  /**
   * The part for each of the distinct `keys`, in their order. Undefined when the caller has to ask for itself:
   * a key was left out, or there was nothing to merge the read with.
   */
  read(keys: readonly string[]): Promise<Part[] | undefined>;
  /** These keys will be read soon, in this order. While nothing has changed, they fill up batches. */
  expect(keys: Iterable<string>): void;
}

type Parts<Part> = Promise<ReadonlyMap<string, Part>>;

type BatchWaiter<Part> = (parts: Parts<Part>) => void;

/** One call for reads of different keys, split again by key. */
export function createBatchedReads<Part>(options: BatchedReadsOptions<Part>): BatchedReads<Part> {
  const { maxKeys, signal, hasChanged } = options;
  /** Undefined marks a key that a load left out, so that its reader does not wait for another. */
  const cache = createAnswerCache<Part | undefined>();
  const running = new Map<string, Parts<Part>>();
  /** Keys that have not been read yet, with the number of times that each was loaded ahead. */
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
