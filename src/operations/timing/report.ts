import type { TimedStep } from "../../runtime/mod.ts";
import type { RecordedTimes, Span, StepSpan } from "./recorder.ts";

export interface StepTiming {
  readonly step: TimedStep;
  /** How long it waited for its slot. */
  readonly waitedMs: number;
  /** How long it held its slot, with its retries and provisioners. */
  readonly ranMs: number;
  readonly outcome?: StepSpan["outcome"];
}

/** Waits of one kind. They overlap, so their sum can be longer than the run. */
export interface Loss {
  readonly count: number;
  readonly sumMs: number;
  /** For how long at least one of them was going on. */
  readonly elapsedMs: number;
}

export interface TimingReport {
  readonly totalMs: number;
  readonly planMs: number;
  readonly applyMs: number;
  readonly criticalPath: readonly StepTiming[];
  readonly slowest: readonly StepTiming[];
  /** `limit` is the wait for a slot of the steps that a `limit` covers, and `parallelism` that of the others. */
  readonly lost: Readonly<Record<"parallelism" | "limit" | "throttling" | "retries", Loss>>;
}

const SLOWEST_STEPS = 10;
/** A step takes a moment to get even a free slot, and that is no loss. */
const SHORTEST_WAIT_MS = 10;

function lengthMs({ startMs, endMs }: Span): number {
  return endMs - startMs;
}

function lossOf(waits: readonly Span[]): Loss {
  let [sumMs, elapsedMs, coveredToMs] = [0, 0, 0];
  for (const wait of waits.toSorted((a, b) => a.startMs - b.startMs)) {
    sumMs += lengthMs(wait);
    elapsedMs += Math.max(0, wait.endMs - Math.max(wait.startMs, coveredToMs));
    coveredToMs = Math.max(coveredToMs, wait.endMs);
  }
  return { count: waits.length, sumMs, elapsedMs };
}

export function slotWaits(steps: readonly StepSpan[]): Span[] {
  return steps.map(({ queuedMs, startMs }) => ({ startMs: queuedMs, endMs: startMs }))
    .filter((wait) => lengthMs(wait) >= SHORTEST_WAIT_MS);
}

function timingOf(span: StepSpan): StepTiming {
  const { step, queuedMs, startMs, outcome } = span;
  return { step, waitedMs: startMs - queuedMs, ranMs: lengthMs(span), outcome };
}

export function timingReport({ endMs, phases, throttled }: RecordedTimes): TimingReport {
  const steps = phases.flatMap((phase) => phase.steps);
  const backoffs = steps.flatMap((step) => step.backoffs);
  const phaseMs = (name: string): number =>
    phases.filter(({ phase }) => phase === name).reduce((sum, phase) => sum + lengthMs(phase), 0);
  return {
    totalMs: endMs,
    planMs: phaseMs("plan"),
    applyMs: phaseMs("apply"),
    criticalPath: phases.flatMap((phase) => phase.criticalPath).map(timingOf),
    slowest: steps.toSorted((a, b) => lengthMs(b) - lengthMs(a)).slice(0, SLOWEST_STEPS).map(timingOf),
    lost: {
      parallelism: lossOf(slotWaits(steps.filter(({ isLimited }) => !isLimited))),
      limit: lossOf(slotWaits(steps.filter(({ isLimited }) => isLimited))),
      throttling: lossOf([...throttled, ...backoffs.filter(({ isThrottled }) => isThrottled)]),
      retries: lossOf(backoffs.filter(({ isThrottled }) => !isThrottled)),
    },
  };
}
