/** Resolves after `delayMs`, or as soon as `signal` fires. It never rejects. */
export function sleep(delayMs: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, delayMs);
    signal?.addEventListener("abort", wake);
  });
}

/** The longest delay that a timer takes, about 24 days. One that is set for longer fires at once. */
export const MAX_DELAY_MS: number = 2 ** 31 - 1;
