export {
  type ErrorDialect,
  type Failure,
  mayHaveTakenEffect,
  THROTTLED,
  transientReason,
} from "./classify.ts";
export { parseDurationMs } from "./duration.ts";
export {
  MAX_RETRIES,
  nextRetry,
  type RetryAction,
  type RetryPolicy,
  type RetryRule,
  type ScheduledRetry,
} from "./policy.ts";
