/** Keeps what the engine tells its timeline. All times are milliseconds since the process started. */
import { formatConfigResource, formatObject } from "../../addresses/mod.ts";
import type { ThrottledWait } from "../../gateway/mod.ts";
import type { Graph } from "../../graph/mod.ts";
import { THROTTLED } from "../../retry/mod.ts";
import type { Step, TimedStep, Timeline } from "../../runtime/mod.ts";

export interface Span {
  readonly startMs: number;
  readonly endMs: number;
}

/** A step that got its slot. It holds no value of the object, so nothing made from it can show a secret. */
export interface StepSpan extends Span {
  readonly step: TimedStep;
  readonly queuedMs: number;
  readonly isLimited: boolean;
  /** Absent if it succeeded. An unfinished step was still running when the recording was taken. */
  readonly outcome?: "failed" | "unfinished";
  /** The waits before further attempts. */
  readonly backoffs: readonly (Span & { readonly isThrottled: boolean })[];
}

/** One walk of a graph. */
export interface PhaseSpan extends Span {
  readonly phase: "plan" | "apply";
  readonly steps: readonly StepSpan[];
  /** The step that ended last, after the steps that each was the last to wait for. */
  readonly criticalPath: readonly StepSpan[];
}

export interface RecordedTimes {
  readonly endMs: number;
  readonly phases: readonly PhaseSpan[];
  readonly throttled: readonly ThrottledWait[];
}

interface OpenStep extends Pick<StepSpan, "step" | "queuedMs" | "isLimited" | "startMs"> {
  endMs?: number;
  outcome?: "failed";
  backoffs: StepSpan["backoffs"];
}

interface OpenPhase<T = unknown> extends Pick<PhaseSpan, "phase" | "startMs"> {
  readonly graph: Graph<T>;
  ownerOf(node: T): unknown;
  /** When each visit ended. It is infinite while the visit runs. */
  readonly endsMs: Map<T, number>;
  readonly steps: OpenStep[];
}

const NO_BACKOFFS: StepSpan["backoffs"] = [];

function latest<T>(items: Iterable<T>, endMsOf: (item: T) => number): T | undefined {
  let last: T | undefined;
  for (const item of items) if (last === undefined || endMsOf(item) > endMsOf(last)) last = item;
  return last;
}

function closeStep(open: OpenStep, nowMs: number): StepSpan {
  const endMs = open.endMs ?? nowMs;
  // An interrupt cuts a wait short.
  const backoffs = open.backoffs.map((each) => ({ ...each, endMs: Math.min(each.endMs, endMs) }));
  return { ...open, endMs, backoffs, outcome: open.endMs === undefined ? "unfinished" : open.outcome };
}

/**
 * Goes back from the step that ended last, each time to the dependency that ended last. A node with several steps,
 * such as a resource with its instances, adds the last of them that had ended when the path's next step was ready.
 */
function criticalPath({ graph, ownerOf, endsMs }: OpenPhase, steps: readonly StepSpan[]): StepSpan[] {
  const byOwner = Map.groupBy<unknown, StepSpan>(
    steps,
    ({ step }) => step.owner ?? formatConfigResource(step.address),
  );
  const path: StepSpan[] = [];
  const lastStepOf = (node: unknown): StepSpan | undefined => {
    const readyMs = path.at(-1)?.queuedMs ?? Infinity;
    const earlier = byOwner.get(ownerOf(node))?.filter((each) =>
      each.endMs <= readyMs && each !== path.at(-1)
    );
    return latest(earlier ?? [], ({ endMs }) => endMs);
  };
  let node = latest(endsMs.keys().filter(lastStepOf), (each) => lastStepOf(each)!.endMs);
  while (node !== undefined) {
    const step = lastStepOf(node);
    if (step) path.push(step);
    node = latest(graph.get(node) ?? [], (each) => endsMs.get(each) ?? 0);
  }
  return path.reverse();
}

function closePhase(open: OpenPhase, nowMs: number): PhaseSpan {
  const { phase, startMs } = open;
  const steps = open.steps.map((step) => closeStep(step, nowMs));
  const endMs = Math.min(nowMs, open.endsMs.values().reduce((a, b) => Math.max(a, b), startMs));
  return { phase, startMs, endMs, steps, criticalPath: criticalPath(open, steps) };
}

/** `recording` may be called while steps still run, as after an urgent abort. */
export function createRecorder(): { readonly timeline: Timeline; recording(): RecordedTimes } {
  const phases: OpenPhase[] = [];
  const throttled: ThrottledWait[] = [];
  /** The steps of the current phase, by `formatObject`. */
  const stepsOn = new Map<string, OpenStep[]>();

  /** Progress may name a part of a step, such as the refresh within a plan. */
  function stepOf(reported: Step): OpenStep | undefined {
    const steps = stepsOn.get(formatObject(reported));
    return steps?.findLast(({ step }) => step.action === reported.action) ?? steps?.at(-1);
  }

  const timeline: Timeline = {
    queued(step, isLimited): ReturnType<Timeline["queued"]> {
      const queuedMs = performance.now();
      return async (work) => {
        const open: OpenStep = {
          step,
          isLimited,
          queuedMs,
          startMs: performance.now(),
          backoffs: NO_BACKOFFS,
        };
        const name = formatObject(step);
        phases.at(-1)?.steps.push(open);
        stepsOn.set(name, [...stepsOn.get(name) ?? [], open]);
        try {
          return await work();
        } catch (thrown) {
          open.outcome = "failed";
          throw thrown;
        } finally {
          open.endMs = performance.now();
        }
      };
    },
    follow(phase, graph, ownerOf, visit): typeof visit {
      const endsMs = new Map<unknown, number>();
      stepsOn.clear();
      phases.push({ phase, graph, ownerOf, endsMs, startMs: performance.now(), steps: [] });
      return (node) => {
        endsMs.set(node, Infinity);
        return visit(node).finally(() => endsMs.set(node, performance.now()));
      };
    },
    onProgress(progress): void {
      if (progress.kind !== "retrying" && progress.kind !== "failed") return;
      const [open, startMs] = [stepOf(progress.step), performance.now()];
      if (open === undefined) return;
      if (progress.kind === "failed") open.outcome = "failed";
      else if (open.endMs === undefined) {
        const isThrottled = progress.reason === THROTTLED;
        open.backoffs = [...open.backoffs, { startMs, endMs: startMs + progress.delayMs, isThrottled }];
      }
    },
    onThrottled: (wait) => void throttled.push(wait),
  };

  return {
    timeline,
    recording(): RecordedTimes {
      const endMs = performance.now();
      return { endMs, phases: phases.map((phase) => closePhase(phase, endMs)), throttled };
    },
  };
}
