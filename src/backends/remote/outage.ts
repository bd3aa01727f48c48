import { warning } from "../../diagnostics/mod.ts";
import { type Retry, retryWhile, type TransientError } from "../../storage/mod.ts";
import type { OpenRequest } from "../backend.ts";
import type { Timing } from "./timing.ts";

/** How many failures in a row are retried without a warning. */
const QUIET_RETRIES = 2;

/**
 * The retry policy of a run that has opened the state. It warns once, and keeps trying for `patienceMs` or until
 * `urgent` fires. After one call has given up, later calls retry only briefly, so that the run can end.
 */
export function retryThroughOutage(
  location: string,
  request: Pick<OpenRequest, "urgent" | "onWarning">,
  timing: Timing,
): Retry {
  let warned = false;
  let gaveUpMs = -Infinity;
  const warn = (fault: TransientError): void => {
    warned = true;
    request.onWarning(warning(
      "The state's store is not answering",
      `${location}: ${fault.message}. No new operation starts until it is back. holdfast keeps trying for ` +
        `${Math.ceil(timing.patienceMs / 1000)} s.`,
    ));
  };
  return (attempt) => {
    const beganMs = performance.now();
    return retryWhile(attempt, timing, request.urgent, (tried, fault) => {
      const nowMs = performance.now();
      if (tried < QUIET_RETRIES) return true;
      if (nowMs - gaveUpMs < timing.patienceMs) return false;
      if (!warned) warn(fault);
      if (nowMs - beganMs < timing.patienceMs) return true;
      gaveUpMs = nowMs;
      return false;
    });
  };
}
