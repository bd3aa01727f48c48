/**
 * Tracks how far a run has been asked to stop. It goes from running to a graceful abort and then to an urgent
 * one. The `reason` of each signal is the text that was passed to `interrupt` or `stop`.
 */
export interface Abort {
  /** Fires when the run must start nothing new, store what it knows, and wait for what is running. */
  readonly graceful: AbortSignal;
  /** Fires when the run must stop waiting. It never fires before `graceful`. */
  readonly urgent: AbortSignal;
  /**
   * Reports a signal from the operating system. The first aborts gracefully. One that comes 250 ms or more after
   * the first aborts urgently.
   */
  interrupt(reason: string): void;
  /** Aborts gracefully because the run cannot go on. This is never urgent, and does not count as a signal. */
  stop(reason: string): void;
}

/** Wrappers such as cdktf and Terragrunt deliver one Ctrl-C twice. */
const DUPLICATE_WINDOW_MS = 250;

export function createAbort(nowMs: () => number = (): number => performance.now()): Abort {
  const graceful = new AbortController();
  const urgent = new AbortController();
  let firstSignalMs: number | undefined;
  return {
    graceful: graceful.signal,
    urgent: urgent.signal,
    interrupt(reason: string): void {
      const arrivedMs = nowMs();
      firstSignalMs ??= arrivedMs;
      graceful.abort(reason);
      if (arrivedMs - firstSignalMs >= DUPLICATE_WINDOW_MS) urgent.abort(reason);
    },
    stop(reason: string): void {
      graceful.abort(reason);
    },
  };
}
