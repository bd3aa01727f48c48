import { type Abort, createAbort, ignoreStraySignals, listenForSignals } from "../../abort/mod.ts";
import { diagnosticsOf, error, messageOf } from "../../diagnostics/mod.ts";
import { checkpointDenoCache, processEnvironment, restoreEnvironment } from "../../platform/mod.ts";
import { createTerminal, type Terminal } from "../../ui/mod.ts";
import { dispatch } from "./dispatch.ts";

/**
 * How long the process lives after an urgent abort, so that it can end providers, release the lock and report
 * that.
 */
const URGENT_EXIT_MS = 1100;

function announceAborts(abort: Abort, terminal: Terminal, isRunning: () => boolean): void {
  abort.graceful.addEventListener("abort", () => {
    if (!isRunning()) return;
    const reason = String(abort.graceful.reason);
    terminal.notice(`Stopping (${reason}): nothing new will start, and running operations may finish.`);
    if (reason.startsWith("SIG")) {
      terminal.notice("Interrupt again to stop at once. Finished work is kept either way.");
    }
  });
  abort.urgent.addEventListener("abort", () => {
    const advice = isRunning() ? ' Run "holdfast recover" to see which operations are in doubt.' : "";
    terminal.notice(`Stopping at once.${advice}`);
    setTimeout(() => Deno.exit(1), URGENT_EXIT_MS);
  });
}

/** Runs one command line, and returns the exit status once all output has been written. It never throws. */
export async function main(argv: readonly string[]): Promise<number> {
  ignoreStraySignals();
  restoreEnvironment();
  const env = processEnvironment();
  const abort = createAbort();
  let faulted = false;
  let announcing = false;

  const terminal = createTerminal(env, (cause: unknown): void => {
    faulted = true;
    if (!(cause instanceof Deno.errors.BrokenPipe)) {
      terminal.report([error("Cannot print", messageOf(cause))]);
    }
    abort.stop("the output was closed");
  });
  // Left to the runtime, a stray exception would end the process with operations running and the lock held.
  const onStray = (event: Event, thrown: unknown): void => {
    event.preventDefault();
    faulted = true;
    terminal.report(diagnosticsOf(thrown));
    abort.stop("an unexpected failure");
  };
  addEventListener("error", (event) => onStray(event, event.error));
  addEventListener("unhandledrejection", (event) => onStray(event, event.reason));
  announceAborts(abort, terminal, () => announcing);

  let status = 1;
  try {
    status = await dispatch(argv, { terminal, abort, env }, ({ stopsQuietly }) => {
      // The listeners are never removed, because a Ctrl-C can be delivered twice, and the second copy may
      // arrive after the command has ended.
      listenForSignals(abort);
      announcing = !stopsQuietly;
    });
  } catch (thrown) {
    terminal.report(diagnosticsOf(thrown));
  }
  announcing = false;
  await terminal.close();
  if (!abort.graceful.aborted) checkpointDenoCache();
  return faulted ? 1 : status;
}
