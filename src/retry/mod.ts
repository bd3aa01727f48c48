export { type ErrorDialect, type Failure, mayHaveTakenEffect } from "./classify.ts";
export { parseDurationMs } from "./duration.ts";
export {
  MAX_RETRIES,
  nextRetry,
  type Retry,
  type RetryAction,
  type RetryPolicy,
  type RetryRule,
} from "./policy.ts";
