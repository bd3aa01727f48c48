import type { Pacing } from "../backends/mod.ts";
import { applyChange, type State } from "../state/mod.ts";
import type { Journaled } from "./journal.ts";
import { changesOf } from "./slots.ts";

/**
 * A snapshot that is due. It stands for the state as it is when the sink takes it, so one that has to
 * wait is always the newest, and one that is overtaken is never encoded.
 */
export interface DueSnapshot {
  /** Set for the last snapshot of the run. */
  readonly last: boolean;
  /**
   * The sink calls this when it reads the state. Returns the number of the last journal record that the state
   * holds.
   */
  take(): number;
  /** The sink calls this when it has finished with the snapshot. */
  done(): void;
}

/**
 * Folds entries into `state`, and emits a snapshot when one is due. Once `hurry` has fired, every change is
 * due at once.
 */
export function throttle(
  state: State,
  pacing: Pacing,
  hurry: AbortSignal,
): TransformStream<Journaled, DueSnapshot> {
  let output: TransformStreamDefaultController<DueSnapshot>;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let firstUnsavedMs: number | undefined;
  let restedAtMs = 0;
  let through = 0;
  /** A snapshot is with the sink, or the last one has been emitted. */
  let busy = false;
  let ended = false;

  const emit = (): void => {
    let takenMs = 0;
    busy = true;
    output.enqueue({
      last: ended,
      take(): number {
        takenMs = performance.now();
        firstUnsavedMs = undefined;
        return through;
      },
      done(): void {
        restedAtMs = takenMs + (performance.now() - takenMs) / pacing.snapshotTimeShare;
        busy = ended;
        schedule();
      },
    });
  };
  const schedule = (): void => {
    clearTimeout(timer);
    if (busy || firstUnsavedMs === undefined) return;
    if (hurry.aborted) return emit();
    timer = setTimeout(
      emit,
      Math.max(0, Math.max(firstUnsavedMs + pacing.snapshotDelayMs, restedAtMs) - performance.now()),
    );
  };

  const transformer: Transformer<Journaled, DueSnapshot> = {
    start(controller): void {
      output = controller;
      hurry.addEventListener("abort", schedule);
    },
    transform({ entry, sequence }): void {
      const changes = changesOf(entry);
      for (const change of changes) applyChange(state, change);
      through = sequence;
      if (changes.length === 0 || firstUnsavedMs !== undefined) return;
      firstUnsavedMs = performance.now();
      schedule();
    },
    flush(): void {
      hurry.removeEventListener("abort", schedule);
      clearTimeout(timer);
      ended = true;
      emit();
    },
  };
  // The queue holds at most one snapshot and the last, and must never hold up an entry.
  return new TransformStream(transformer, undefined, { highWaterMark: Infinity });
}
