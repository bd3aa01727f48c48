/** Stops an expression that builds too much, before the JavaScript engine would end the process for it. */
import { LimitError, type SourceRange } from "../diagnostics/mod.ts";
import {
  depthOf,
  elementsIn,
  limitElements,
  limitStringLength,
  MAX_VALUE_DEPTH,
  membersIn,
  type Value,
} from "../values/mod.ts";

/**
 * The share of the heap that values may fill. The rest is for the current step, and for storing what the run has
 * done.
 */
const USABLE_HEAP_SHARE = 0.7;
const BYTES_PER_ELEMENT = 100;
/** Measuring the heap is slow, so it is done only after about this much has been built. */
const BYTES_BETWEEN_CHECKS = 32 * 2 ** 20;

export const OUT_OF_MEMORY: string = "Out of memory";

let bytesSinceCheck = 0;

/**
 * Notes that about `bytes` were allocated. Values that are each within the limits can still fill the memory
 * together.
 */
export function limitMemory(bytes: number, range: SourceRange): void {
  bytesSinceCheck += bytes;
  if (bytesSinceCheck < BYTES_BETWEEN_CHECKS) return;
  const heap = process.getBuiltinModule("node:v8").getHeapStatistics();
  // While the heap is full every call measures it, so that the remaining instances fail too and take no more.
  if (heap.used_heap_size < heap.heap_size_limit * USABLE_HEAP_SHARE) {
    bytesSinceCheck = 0;
    return;
  }
  const limitMib = Math.round(heap.heap_size_limit * USABLE_HEAP_SHARE / 2 ** 20);
  const detail = `The values of this run take more than ${limitMib} MiB. Build fewer or smaller ones.`;
  throw new LimitError(OUT_OF_MEMORY, detail, range);
}

/** Returns `value`, which the expression at `range` has just built, or throws a `LimitError`. */
export function withinLimits(value: Value, range: SourceRange): Value {
  if (value.kind === "string") {
    limitStringLength(value.value.length, range);
    limitMemory(value.value.length, range);
    return value;
  }
  if (depthOf(value) > MAX_VALUE_DEPTH) {
    const detail = `A value can have ${MAX_VALUE_DEPTH} levels, and this one has more. Flatten it.`;
    throw new LimitError("Nested too deeply", detail, range);
  }
  limitElements(elementsIn(value), range);
  // Only the outermost level is certain to be new.
  limitMemory((membersIn(value) + 1) * BYTES_PER_ELEMENT, range);
  return value;
}
