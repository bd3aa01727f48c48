import { type ErrorDialect, type Failure, transientReason } from "./classify.ts";

export type RetryAction = "read" | "create" | "update" | "delete";

export interface RetrySchedule {
  /** The first attempt included, so 1 means never again. */
  readonly attempts: number;
  /** The wait before the second attempt, on average. Each further one is twice as long. */
  readonly delayMs: number;
  readonly maxDelayMs: number;
}

/** A user's word on some failures. What it leaves out of the schedule is as by default. */
export interface RetryRule extends Partial<RetrySchedule> {
  /** Undefined for all. */
  readonly matchesType?: (type: string) => boolean;
  /** Undefined for all but `create`, which may have made an object and is repeated only on request. */
  readonly actions?: readonly RetryAction[];
  /** Undefined for the failures that are transient by themselves. */
  readonly matchesText?: (text: string) => boolean;
}

export interface RetryPolicy {
  /** How often a transient failure is retried by default. With 0 nothing is, whatever the rules say. */
  readonly retries: number;
  /** The first that matches a failure decides on it. */
  readonly rules: readonly RetryRule[];
  readonly dialect?: ErrorDialect;
}

/** An attempt that failed. */
export interface FailedAttempt {
  readonly type: string;
  readonly action: RetryAction;
  /** Counts from 1. */
  readonly number: number;
  readonly failures: readonly Failure[];
}

export interface ScheduledRetry {
  /** Never quotes the error, which may hold secrets. */
  readonly reason: string;
  readonly delayMs: number;
  /** The number of the coming attempt, and of the last one that there may be. */
  readonly attempt: number;
  readonly attempts: number;
}

export const MAX_RETRIES: number = 3;
const DELAY_MS = 2000;
const MAX_DELAY_MS = 60_000;
/** Each wait is off by up to this part, so that steps that failed together do not return together. */
const JITTER = 0.25;

function scheduleFor(
  policy: RetryPolicy,
  { type, action }: FailedAttempt,
  failure: Failure,
): (RetrySchedule & { reason: string }) | undefined {
  const transient = transientReason(failure, policy.dialect);
  const rule = policy.rules.find(({ matchesType, actions, matchesText }) =>
    (matchesType?.(type) ?? true) && (actions?.includes(action) ?? action !== "create") &&
    (matchesText?.(failure.text) ?? transient !== undefined)
  );
  if (rule === undefined && (transient === undefined || action === "create")) return undefined;
  const delayMs = rule?.delayMs ?? DELAY_MS;
  return {
    reason: transient ?? "a rule in holdfast.hcl",
    attempts: rule?.attempts ?? policy.retries + 1,
    delayMs,
    maxDelayMs: rule?.maxDelayMs ?? Math.max(MAX_DELAY_MS, delayMs),
  };
}

/** Whether and when to try again: only if every failure allows it, and after the longest of their waits. */
export function nextRetry(
  policy: RetryPolicy,
  failed: FailedAttempt,
  random: () => number = Math.random,
): ScheduledRetry | undefined {
  const schedules = failed.failures.flatMap((failure) => scheduleFor(policy, failed, failure) ?? []);
  const [first] = schedules;
  if (policy.retries === 0 || first === undefined || schedules.length < failed.failures.length) {
    return undefined;
  }
  const attempts = Math.min(...schedules.map((schedule) => schedule.attempts));
  if (failed.number >= attempts) return undefined;
  const growth = 2 ** (failed.number - 1) * (1 + JITTER * (2 * random() - 1));
  const delayMs = Math.max(
    ...schedules.map((schedule) => Math.min(schedule.delayMs * growth, schedule.maxDelayMs)),
  );
  return { reason: first.reason, delayMs: Math.round(delayMs), attempt: failed.number + 1, attempts };
}
