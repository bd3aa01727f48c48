import { fail } from "../diagnostics/mod.ts";
import type { Retry } from "./retry.ts";

/** A conditional write that stores a unique mark with its bytes, by which it can recognise its own result. */
export interface MarkedWrite {
  /**
   * Returns the new tag, or undefined if the condition fails. Calls `onDoubt` if an error may hide a success.
   */
  attempt(onDoubt: () => void): Promise<string | undefined>;
  /** The stored tag, if what is stored has this write's mark. */
  ownTag(): Promise<string | undefined>;
}

/**
 * Retries a write after transient errors, and returns undefined only if it is certain that nothing was stored.
 * An attempt whose reply was lost may have been stored and then replaced, which looks like a failed condition.
 */
export async function writeExactly(
  location: string,
  retry: Retry,
  write: MarkedWrite,
): Promise<string | undefined> {
  let inDoubt = false;
  // Look for the mark even if no reply was lost, since a proxy may have repeated the request.
  const tag = await retry(async () => await write.attempt(() => inDoubt = true) ?? await write.ownTag());
  if (tag !== undefined || !inDoubt) return tag;
  return fail(
    "The outcome of a write is unknown",
    `The reply to a write of ${location} was lost, and another write has been stored there since.`,
  );
}
