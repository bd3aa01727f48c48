/**
 * How long an answer is cached. A caller that polls for someone else's change sees it after this long at the
 * latest.
 */
const MAX_AGE_MS = 60_000;
const MAX_SIZE = 16 * 1024 * 1024;
/**
 * The size that is added for each entry, on top of its key and value, so that the number of empty answers is
 * bounded too.
 */
const ENTRY_SIZE = 128;

export interface AnswerCache<Value> {
  get(key: string): { readonly value: Value } | undefined;
  /** `size` is in characters. */
  set(key: string, value: Value, size: number): void;
  clear(): void;
}

/** A cache of recent answers, bounded in age and in total size. It evicts the oldest first, and needs no timer. */
export function createAnswerCache<Value>(): AnswerCache<Value> {
  const entries = new Map<string, { value: Value; size: number; expiresAtMs: number }>();
  let totalSize = 0;

  function remove(key: string): void {
    totalSize -= entries.get(key)?.size ?? 0;
    entries.delete(key);
  }

  return {
    get(key: string): { readonly value: Value } | undefined {
      const entry = entries.get(key);
      return entry && entry.expiresAtMs > performance.now() ? entry : undefined;
    },
    set(key: string, value: Value, valueSize: number): void {
      remove(key);
      const nowMs = performance.now();
      const size = ENTRY_SIZE + key.length + valueSize;
      if (size > MAX_SIZE) return;
      entries.set(key, { value, size, expiresAtMs: nowMs + MAX_AGE_MS });
      totalSize += size;
      for (const [oldest, { expiresAtMs }] of entries) {
        if (totalSize <= MAX_SIZE && expiresAtMs > nowMs) break;
        remove(oldest);
      }
    },
    clear(): void {
      entries.clear();
      totalSize = 0;
    },
  };
}
