import { createAnswerCache } from "./answer_cache.ts";
import { createWindow } from "./window.ts";

export interface SharedReadsOptions<Answer> {
  /** Closes the window, for good. */
  readonly signal: AbortSignal;
  /** Once true it stays true, and a read is answered only by a call that starts after the read arrived. */
  hasChanged(): boolean;
  /** The size in characters of an answer that later reads may have too. Undefined for others, such as errors. */
  sizeToKeep(answer: Answer): number | undefined;
  /** A read was answered by another's call. */
  onShared(): void;
}

export interface SharedReads<Answer> {
  /** Reads with one key must be the same question: only one of their `load`s is called. */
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
 * One call for identical reads. While nothing has changed, a read joins a running call or takes a kept answer,
 * and never waits. After that, only the reads of one window share a call.
 */
export function createSharedReads<Answer>(options: SharedReadsOptions<Answer>): SharedReads<Answer> {
  const cache = createAnswerCache<Answer>();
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
