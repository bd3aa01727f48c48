/** Decides whether and when a failed provider call is retried, from the defaults and the user's rules. */
import { type ErrorDialect, type Failure, transientReason } from "./classify.ts";

export type RetryAction = "read" | "create" | "update" | "delete";

export interface RetrySchedule {
  /** The number of attempts, counting the first, so 1 means no retry. */
  readonly attempts: number;
  /** The wait before the second attempt, on average. Each further one is twice as long. */
  readonly delayMs: number;
  readonly maxDelayMs: number;
}

/**
 * A `retry` block of the user's `holdfast.hcl`. The parts of the schedule that it leaves out keep their defaults.
 */
export interface RetryRule extends Partial<RetrySchedule> {
  /** If this is undefined, the rule covers every resource type. */
  readonly matchesType?: (type: string) => boolean;
  /**
   * If this is undefined, the rule covers every action except `create`. A failed create may have made an object,
   * so it is retried only on request.
   */
  readonly actions?: readonly RetryAction[];
  /** If this is undefined, the rule covers the failures that `transientReason` recognises. */
  readonly matchesText?: (text: string) => boolean;
}

export interface RetryPolicy {
  /** How often a transient failure is retried by default. With 0, nothing is retried, whatever the rules say. */
  readonly retries: number;
  /** The first rule that matches a failure decides how it is retried. */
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
  /** Why the call is retried. It never quotes the error, which may hold secrets. */
  readonly reason: string;
  readonly delayMs: number;
  /** The number of the next attempt. `attempts` is the most that will be made. */
  readonly attempt: number;
  readonly attempts: number;
}

export const MAX_RETRIES: number = 3;
const DELAY_MS = 2000;
const MAX_DELAY_MS = 60_000;
/** Each delay varies at random by up to this fraction, so that steps that failed together do not retry together. */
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

/**
 * Decides whether and when to try again. There is a retry only if every failure allows one, and it comes after
 * the longest of their delays.
 */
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
