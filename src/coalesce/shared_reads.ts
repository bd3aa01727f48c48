import { createAnswerCache } from "./answer_cache.ts";
import { createWindow } from "./window.ts";

export interface SharedReadsOptions<Answer> {
  /** Once this fires, reads no longer wait for others to join them. */
  readonly signal: AbortSignal;
  /** How long an answer serves later reads. The default is a minute. */
  readonly maxAgeMs?: number;
  /**
   * Whether the run has changed anything that it reads. Once true it stays true, and from then on a read is
   * answered only by a call that starts after the read arrived.
   */
  hasChanged(): boolean;
  /**
   * The size of an answer in characters, if it may be cached for later reads. Undefined if it may not, as for an
   * error.
   */
  sizeToKeep(answer: Answer): number | undefined;
  /** Called when a read is answered by the call of another read. */
  onShared(): void;
}

export interface SharedReads<Answer> {
  /**
   * Reads that have the same key must ask the same question, because only one of their `load` functions is
   * called.
   */
  read(key: string, load: () => Promise<Answer>): Promise<Answer>;
  /** Whether a read of this key would be answered without a new call. */
  has(key: string): boolean;
}

interface PendingRead<Answer> {
  readonly key: string;
  load(): Promise<Answer>;
  resolve(answer: Promise<Answer>): void;
}

/**
 * Merges identical reads into one call. While nothing has changed, a read joins a running call or takes a cached
 * answer, and is never held back. After a change, only reads that arrive in the same time window share a call.
 */
export function createSharedReads<Answer>(options: SharedReadsOptions<Answer>): SharedReads<Answer> {
  const cache = createAnswerCache<Answer>(options.maxAgeMs);
  const running = new Map<string, Promise<Answer>>();

  const window = createWindow<PendingRead<Answer>>((waiters) => {
    const calls = new Map<string, Promise<Answer>>();
    for (const { key, load, resolve } of waiters) {
      if (calls.has(key)) options.onShared();
      else calls.set(key, Promise.try(load));
      resolve(calls.get(key)!);
    }
  }, options.signal);

  function start(key: string, load: () => Promise<Answer>): Promise<Answer> {
    const call = Promise.try(load).then((answer) => {
      const size = options.sizeToKeep(answer);
      if (size !== undefined) cache.set(key, answer, size);
      return answer;
    }).finally(() => running.delete(key));
    running.set(key, call);
    return call;
  }

  return {
    has: (key: string): boolean => !options.hasChanged() && (running.has(key) || !!cache.get(key)),
    read(key: string, load: () => Promise<Answer>): Promise<Answer> {
      if (options.hasChanged()) {
        cache.clear();
        return new Promise((resolve) => window.add({ key, load, resolve }));
      }
      const entry = cache.get(key);
      const earlier = entry ? Promise.resolve(entry.value) : running.get(key);
      if (!earlier) return start(key, load);
      options.onShared();
      return earlier;
    },
  };
}
