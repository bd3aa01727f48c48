import type { Config } from "../../config/mod.ts";
import {
  type Diagnostic,
  DiagnosticError,
  diagnosticsOf,
  error,
  StepCancelled,
} from "../../diagnostics/mod.ts";
import { type FunctionEnvironment, type LanguageFunction, loadFunctions } from "../../lang/mod.ts";
import type { Entry } from "../../state/mod.ts";
import type { Value } from "../../values/mod.ts";
import type { Engine } from "../engine.ts";
import { requireProviderBlocks, type Structure, structureOf } from "../structure/structure.ts";
import type { CheckLog } from "./check_log.ts";
import type { ProviderConnection } from "./connection.ts";
import { createModuleInstance, type ModuleInstance } from "./module_instance.ts";
import { createPermitQueues, type PermitQueues, type PermitRequest } from "./permits.ts";
import { createFunctionCalls, type FunctionCalls } from "./provider_functions.ts";

export interface WalkOptions {
  readonly phase: FunctionEnvironment["phase"];
  readonly variables: ReadonlyMap<string, Value>;
  readonly planTimestamp?: string;
  /**
   * Set when the walk will create nothing, as in a destroy or a refresh. Instances may then stay unknown, and
   * failed conditions are only warnings.
   */
  readonly observing?: boolean;
  /** Sends an entry to the journal, where there is one, without waiting for it. */
  readonly journal?: (entry: Entry) => void;
}

/** One pass over the configuration: to validate it, to plan, or to apply. */
export interface Walk extends WalkOptions {
  readonly engine: Engine;
  readonly structure: Structure;
  readonly root: ModuleInstance;
  readonly modules: Map<Config, ModuleInstance[]>;
  readonly builtinFunction: (name: string) => LanguageFunction | undefined;
  readonly functionCalls: FunctionCalls;
  /** By `formatProviderConfig`. */
  readonly connections: Map<string, Promise<ProviderConnection>>;
  readonly checks: CheckLog;
  /** This is a set because one failure of a provider is thrown at each of its resources. */
  readonly errors: Set<Diagnostic>;
  /** Closes the ephemeral resources, last opened first. */
  readonly cleanup: AsyncDisposableStack;
  readonly queueFor: PermitQueues;
}

export async function startWalk(engine: Engine, options: WalkOptions): Promise<Walk> {
  const environment = { baseDir: engine.dir, phase: options.phase, planTimestamp: options.planTimestamp };
  const [structure, builtinFunction] = await Promise.all([
    structureOf(engine),
    loadFunctions(engine.functionNames, environment),
  ]);
  if (options.phase !== "validate") requireProviderBlocks(structure);
  const root = createModuleInstance(engine.config);
  const walk: Walk = {
    ...options,
    engine,
    structure,
    root,
    modules: new Map([[engine.config, [root]]]),
    builtinFunction,
    functionCalls: createFunctionCalls(),
    connections: new Map(),
    checks: new Map(),
    errors: new Set(),
    cleanup: new AsyncDisposableStack(),
    queueFor: createPermitQueues(engine),
  };
  engine.test?.onWalk(walk);
  return walk;
}

/** Cancels the calling step if the run has been aborted. */
export function throwIfAborted(walk: Walk): void {
  if (walk.engine.abort.graceful.aborted) throw new StepCancelled();
}

/** Runs `task` once it has its slots, unless the run is aborted first. By default that is one of `-parallelism`. */
export function withPermit<T>(walk: Walk, task: () => Promise<T>, request: PermitRequest = {}): Promise<T> {
  const { step, group, priority } = request;
  const queue = walk.queueFor(request);
  const timed = step && walk.engine.timeline?.queued(step, queue.isLimited);
  const admitted = (): Promise<T> => {
    throwIfAborted(walk);
    return timed ? timed(task) : task();
  };
  return group === undefined ? queue.run(admitted, priority) : queue.inGroup(group, admitted, priority);
}

/** Runs `step` and says whether it succeeded. What it throws is kept for the end of the walk. */
export async function attempt(walk: Walk, step: () => void | Promise<unknown>): Promise<boolean> {
  try {
    await step();
    return true;
  } catch (thrown) {
    for (const diagnostic of diagnosticsOf(thrown)) walk.errors.add(diagnostic);
    return false;
  }
}

/** Runs `step` on all items at once, and ends only when all have. Throws if any failed. */
export async function forAll<T>(
  walk: Walk,
  items: Iterable<T>,
  step: (item: T) => Promise<unknown>,
): Promise<void> {
  const results = await Promise.all(Array.from(items, (item) => attempt(walk, () => step(item))));
  if (results.includes(false)) throw new StepCancelled();
}

const warned = new WeakMap<Engine, Set<string>>();

/** Reports a warning once in a run, however many instances and walks give it. */
export function warn({ engine }: Walk, diagnostic: Diagnostic): void {
  const { summary, detail, range } = diagnostic;
  const key = JSON.stringify([summary, detail, range?.file.name, range?.start]);
  const seen = warned.get(engine) ?? new Set();
  if (seen.has(key)) return;
  warned.set(engine, seen.add(key));
  engine.onProgress({ kind: "warning", diagnostic: { ...diagnostic, severity: "warning" } });
}

/** Closes what the walk opened. Throws if the walk collected errors or was interrupted. */
export async function endWalk(walk: Walk): Promise<void> {
  await walk.cleanup.disposeAsync();
  if (walk.engine.abort.graceful.aborted) walk.errors.add(error("Interrupted", "Nothing was changed."));
  if (walk.errors.size > 0) throw new DiagnosticError([...walk.errors]);
}
