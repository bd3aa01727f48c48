import { anyTargetContains, formatConfigResource, formatInstance } from "../addresses/mod.ts";
import { type Diagnostic, diagnosticsOf, error, StepCancelled } from "../diagnostics/mod.ts";
import { schedule } from "../graph/mod.ts";
import type { Plan } from "../plan/mod.ts";
import { attempt, checkResults, type Engine, startWalk } from "../runtime/mod.ts";
import {
  type Entry,
  type Operation,
  type PlanProgress,
  type StateChange,
  type StateEvent,
  storedObjects,
} from "../state/mod.ts";
import { applyGraph } from "./apply_graph.ts";
import { createChangeLimiters, permitStep } from "./change_limiter.ts";
import { createForecast, type Forecast, type StepDurations } from "./forecast.ts";
import { perform } from "./perform.ts";
import { type ApplyContext, type ChangeCounts, orderContext } from "./context.ts";
import { unevaluatedOutputs, unreachedOutputs } from "./planned_outputs.ts";
import type { Task } from "./task.ts";

export interface ApplyOutcome extends Readonly<ChangeCounts> {
  readonly errors: readonly Diagnostic[];
  /** An abort left some of the plan undone. */
  readonly interrupted: boolean;
}

/** What is known of earlier runs. */
export interface EarlierRuns {
  readonly inDoubt: readonly Operation[];
  /** Set for a saved plan: how far earlier runs have got with it. */
  readonly progress?: PlanProgress;
  readonly durations?: StepDurations;
}

export interface Execution {
  /** This stream never errors. The apply changes nothing until the reader acknowledges its events. */
  readonly events: ReadableStream<StateEvent>;
  /** This promise never rejects. Failures are in the outcome's `errors`. */
  readonly outcome: Promise<ApplyOutcome>;
  readonly forecast: Pick<Forecast, "timeLeft" | "measured">;
}

function repeatedCreates({ changes, settles }: Plan): Map<string, string[]> {
  const repeated = new Map<string, string[]>();
  for (const { address, mayExist } of changes) if (mayExist) repeated.set(formatInstance(address), []);
  for (const { id, address, action } of settles) {
    if (action === "create") repeated.get(formatInstance(address))?.push(id);
  }
  return repeated;
}

/** Stores what the plan found out, before anything is changed. */
async function open(context: ApplyContext): Promise<void> {
  const { refreshed, settles, changes: planned } = context.plan;
  const changes = [...refreshed, ...unevaluatedOutputs(context)];
  const later = new Set([...context.repeatedCreates.values()].flat());
  const ids = settles.map(({ id }) => id).filter((id) => !later.has(id));
  if (ids.length > 0) await context.store({ kind: "settled", ids, changes });
  else if (changes.length > 0) await context.store({ kind: "changes", changes });
  context.counts.imported = planned.filter((change) => change.importing !== undefined).length;
}

/**
 * The changes that remove the data sources from the state after a successful destroy, except those that
 * `-exclude` keeps or needs.
 */
function droppedData({ priorState, targets, excludes }: Plan): StateChange[] {
  const objects = [...storedObjects(priorState)];
  const excluded = new Set(
    objects.filter(({ address }) => anyTargetContains(excludes, address)),
  );
  const needed = new Set(excluded.values().flatMap(({ object }) => object.dependencies));
  return objects
    .filter((each) => each.address.mode !== "managed" && !excluded.has(each))
    .filter(({ address }) => !needed.has(formatConfigResource(address)))
    .filter(({ address }) => targets.length === 0 || anyTargetContains(targets, address))
    .map(({ address, provider }) => ({ kind: "object", address, provider, object: null }));
}

function close(context: ApplyContext, complete: boolean): void {
  const { plan, walk } = context;
  context.note(unreachedOutputs(context));
  const results = plan.mode === "normal"
    ? checkResults(walk.structure, walk.checks, plan.checks)
    : plan.checks;
  context.note([...plan.mode === "destroy" && complete ? droppedData(plan) : [], {
    kind: "checks",
    results,
  }]);
}

/**
 * The errors for outputs whose preconditions failed in a refresh. The plan only warns of them, but the run
 * must not succeed.
 */
function refusedOutputs({ mode, checks }: Plan): Diagnostic[] {
  return checks
    .filter(({ objectKind, status }) =>
      mode === "refresh-only" && objectKind === "output" && status === "fail"
    )
    .flatMap(({ objects }) => objects)
    .flatMap(({ address, failureMessages }) =>
      failureMessages.map((message) => ({
        ...error("Module output value precondition failed", message),
        address,
      }))
    );
}

async function applyPlan(
  engine: Engine,
  plan: Plan,
  { inDoubt, progress }: EarlierRuns,
  { store, reportProvisioners }: Pick<ApplyContext, "store" | "reportProvisioners">,
  counts: ChangeCounts,
  forecast: Forecast,
): Promise<Omit<ApplyOutcome, keyof ChangeCounts>> {
  const { variables, timestamp: planTimestamp, mode } = plan;
  // Nothing needs to wait for these entries: the journal keeps their order, and reports its own failure.
  const journal = (entry: Entry): void => void store(entry).catch(() => undefined);
  const walk = await startWalk(engine, {
    journal,
    phase: "apply",
    variables,
    planTimestamp,
    observing: mode !== "normal",
  });
  const context: ApplyContext = {
    ...orderContext(walk, plan),
    inDoubt,
    repeatedCreates: repeatedCreates(plan),
    deposedKeys: new Map(),
    counts,
    limiterFor: createChangeLimiters(walk, plan, forecast),
    store,
    reportProvisioners,
    note: (changes) => changes.length > 0 ? journal({ kind: "changes", changes }) : undefined,
  };
  const graph = applyGraph(context);
  forecast.weigh(graph, (task) => walk.queueFor({ step: permitStep(task) }).pools);
  // The gateway is told now, and not only at the first change, because what the plan read may have gone stale
  // while it waited for approval.
  engine.gateway?.expectChange();
  if (progress) journal({ kind: "plan", progress, running: true });
  // A store that shows runs learns of one from its journal, which a destroy's provisioners would otherwise precede.
  if (reportProvisioners) journal({ kind: "changes", changes: [] });
  let left = graph.size;
  if (!engine.abort.graceful.aborted && await attempt(walk, () => open(context))) {
    const visit = async (task: Task): Promise<boolean> => {
      const succeeded = await attempt(walk, () => perform(context, task));
      if (succeeded) left--;
      if (task.kind === "delete") context.swaps.get(task.change)?.resolve(succeeded);
      forecast.ended(task, succeeded);
      return succeeded;
    };
    const ownerOf = (task: Task): unknown => task.kind === "expand" ? task.node.id : task;
    await schedule(graph, engine.timeline?.follow("apply", graph, ownerOf, visit) ?? visit);
    await walk.cleanup.disposeAsync();
    close(context, left === 0);
  }
  return { errors: [...walk.errors, ...refusedOutputs(plan)], interrupted: engine.abort.graceful.aborted };
}

/** Applies a plan. It knows no backend: the reader of `events` stores each event and then acknowledges it. */
export function execute(
  engine: Engine,
  plan: Plan,
  earlier: EarlierRuns = { inDoubt: [] },
  reportProvisioners?: ApplyContext["reportProvisioners"],
): Execution {
  const counts: ChangeCounts = { added: 0, changed: 0, destroyed: 0, imported: 0, forgotten: 0 };
  let controller: ReadableStreamDefaultController<StateEvent> | undefined;
  const events = new ReadableStream<StateEvent>({ start: (given) => void (controller = given) });
  const store = (entry: Entry): Promise<void> =>
    new Promise((acknowledge, reject) => {
      // The journal reports its own failure, once, however many steps it fails.
      const refuse = (cause: unknown): void =>
        reject(new StepCancelled("the journal refused an entry", { cause }));
      controller?.enqueue({ entry, acknowledge: () => acknowledge(), refuse });
    });
  const forecast = createForecast(earlier.durations);
  const outcome = applyPlan(engine, plan, earlier, { store, reportProvisioners }, counts, forecast)
    .catch((thrown: unknown) => ({ errors: diagnosticsOf(thrown), interrupted: false }))
    .then((rest): ApplyOutcome => {
      controller?.close();
      return { ...counts, ...rest };
    });
  return { events, outcome, forecast };
}
