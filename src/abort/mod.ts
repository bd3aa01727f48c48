export { type Abort, createAbort } from "./machine.ts";
export { ignoreStraySignals, listenForSignals } from "./signals.ts";
export { sleep } from "./sleep.ts";
