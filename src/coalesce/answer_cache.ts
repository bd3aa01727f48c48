const DEFAULT_MAX_AGE_MS = 60_000;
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

/**
 * A cache of recent answers, bounded in age and in total size. It evicts the oldest first, and needs no timer. A
 * caller that polls for someone else's change sees it after `maxAgeMs` at the latest.
 */
export function createAnswerCache<Value>(maxAgeMs: number = DEFAULT_MAX_AGE_MS): AnswerCache<Value> {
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
      entries.set(key, { value, size, expiresAtMs: nowMs + maxAgeMs });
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
