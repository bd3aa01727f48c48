import { ifPossible, IS_WINDOWS } from "../platform/mod.ts";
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

/**
 * Signals that end a process by default, and that Terraform and OpenTofu ignore. SIGPROF is left to V8's profiler.
 */
const STRAY_SIGNALS: readonly Deno.Signal[] = [
  "SIGUSR1",
  "SIGUSR2",
  "SIGALRM",
  "SIGVTALRM",
  "SIGIO",
  "SIGXCPU",
  "SIGXFSZ",
  ...Deno.build.os === "linux" ? ["SIGPWR"] as const : [],
];

/**
 * Makes the process outlive the signals that mean nothing to it. They get a handler that does nothing, and not
 * `SIG_IGN`, which child processes would inherit.
 */
export function ignoreStraySignals(): void {
  if (IS_WINDOWS) return;
  for (const signal of STRAY_SIGNALS) Deno.addSignalListener(signal, () => {});
  ifPossible(keepDebuggerClosed);
}

/**
 * On SIGUSR1 Deno opens its debugger on a loopback port, where any local user could read the run's credentials and
 * run code. No option turns that off. Deno installs a signal's handler only once, for the first listener, so this
 * takes the signal away from it by replacing that handler with a harmless C function.
 */
function keepDebuggerClosed(): void {
  const [library, SIGUSR1] = Deno.build.os === "darwin" ? ["libSystem.B.dylib", 30] : ["libc.so.6", 10];
  const { symbols } = Deno.dlopen(library, {
    signal: { parameters: ["i32", "pointer"], result: "pointer" },
    getpid: { type: "pointer" },
  });
  symbols.signal(SIGUSR1, symbols.getpid);
}
