/** Merges concurrent reads into fewer calls. The gateway builds its batching on this. */
export { createBatchedReads } from "./batched_reads.ts";
export { createSharedReads, type SharedReads } from "./shared_reads.ts";
export { createWindow, type Window } from "./window.ts";
