export { type Abort, createAbort } from "./machine.ts";
export { ignoreStraySignals, listenForSignals } from "./signals.ts";
export { MAX_DELAY_MS, sleep } from "./sleep.ts";
