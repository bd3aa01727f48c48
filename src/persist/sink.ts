import type { StateWriter } from "../backends/mod.ts";
import { hasUnsavedChanges, saveState, type WorkingCopy } from "./working_copy.ts";
import type { DueSnapshot } from "./throttle.ts";

export interface SinkOptions {
  readonly writer: StateWriter;
  readonly workingCopy: WorkingCopy;
  onSaved(serial: number, through: number): void;
  onFailure(reason: unknown): void;
}

/** The last snapshot is tried twice, which lets a backend renew its credentials. */
const LAST_SNAPSHOT_TRIES = 2;

/** Stores each snapshot that differs from the one before. It never errors, so the stream keeps flowing. */
export function backendSink(options: SinkOptions): WritableStream<DueSnapshot> {
  const { writer, workingCopy } = options;
  let failed = false;
  return new WritableStream({
    async write(snapshot: DueSnapshot): Promise<void> {
      const through = snapshot.take();
      // After a failure the run is ending, and only its last snapshot is worth the attempt.
      const tries = snapshot.last ? LAST_SNAPSHOT_TRIES : failed ? 0 : 1;
      for (let tried = 1; tried <= tries && hasUnsavedChanges(workingCopy); tried++) {
        try {
          await saveState(workingCopy, writer, workingCopy.state.serial + 1);
        } catch (reason) {
          failed = true;
          if (tried === tries) options.onFailure(reason);
          continue;
        }
        options.onSaved(workingCopy.state.serial, through);
        break;
      }
      snapshot.done();
    },
  });
}
