import { IS_WINDOWS } from "../platform/mod.ts";
import type { Abort } from "./machine.ts";

/** Turns the signals that ask a process to end into interrupts, until the result is disposed. */
export function listenForSignals(abort: Abort): Disposable {
  const signals: Deno.Signal[] = ["SIGINT", "SIGTERM", "SIGHUP"];
  if (IS_WINDOWS) signals.push("SIGBREAK");
  const listeners = new DisposableStack();
  for (const signal of signals) {
    const listener = (): void => abort.interrupt(signal);
    Deno.addSignalListener(signal, listener);
    listeners.defer(() => Deno.removeSignalListener(signal, listener));
  }
  return listeners;
}
