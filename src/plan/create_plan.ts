import {
  anyTargetContains,
  compareInstances,
  formatConfigResource,
  formatInstance,
  type InstanceAddress,
  type InstanceKey,
  type Target,
} from "../addresses/mod.ts";
import { type Diagnostic, error, fail, throwIfErrors, warning } from "../diagnostics/mod.ts";
import { OUT_OF_MEMORY } from "../lang/mod.ts";
import {
  addressIn,
  checkResults,
  endWalk,
  type Engine,
  type Node,
  select,
  startWalk,
  validate,
  type Walk,
  warn,
} from "../runtime/mod.ts";
import { cloneState, diffStates, type Operation, type State, storedObjects } from "../state/mod.ts";
import type { Value } from "../values/mod.ts";
import { checkDestroyGuards } from "./before_destroy.ts";
import type { CreateStatus } from "./cut_off/mod.ts";
import { selectByExcludes, selectByTargets } from "./destroy_selection.ts";
import { reviewDoubts } from "./doubts.ts";
import { isConfigured } from "./orphans.ts";
import type { Plan, PlanMode, ResourceChange } from "./model.ts";
import { moveRules } from "./move_rules.ts";
import { ambiguousInInstances, applyMoves, destinationOf, movedButDeclared } from "./moves.ts";
import { knownOutputs, outputChanges } from "./outputs.ts";
import { walkPlan } from "./plan_walk.ts";
import { type Planning, startPlanning } from "./planning.ts";
import { checkRefactoringBlocks } from "./refactoring_rules.ts";
import { vanishedTargets } from "./vanished_targets.ts";

export interface CreatePlanOptions {
  readonly state: State;
  readonly inDoubt: readonly Operation[];
  /**
   * Whether to treat an existing object that has the name of a create in doubt as the object that the create
   * made.
   */
  readonly adopt?: boolean;
  readonly variables: ReadonlyMap<string, Value>;
  readonly mode: PlanMode;
  /** With `minimal`, an instance is refreshed only if a plan against the state would change it. */
  readonly refresh: boolean | "minimal";
  readonly targets: readonly Target[];
  readonly excludes: readonly Target[];
  readonly replace: readonly InstanceAddress[];
  /** Skips validation and a destroy's guards, so that nothing but a provider can stop the clean-up of a test. */
  readonly unchecked?: boolean;
  /** The targets that a first plan of this destroy found to be gone. Only `createPlan` itself sets it. */
  readonly vanished?: readonly InstanceAddress[];
  /** Gets what had been planned, before the errors of the walk are thrown. That plan must only be shown. */
  onFailure?(partial: Plan): Promise<void>;
}

function checkOptions({ mode, refresh, targets, excludes, replace }: CreatePlanOptions): void {
  const refuse = (detail: string): never => fail("Incompatible plan options", detail);
  if (targets.length > 0 && excludes.length > 0) refuse("Use either -target or -exclude.");
  if (mode === "refresh-only" && !refresh) refuse("-refresh-only with -refresh=false would do nothing.");
  if (mode !== "normal" && replace.length > 0) {
    refuse("-replace cannot be used with -destroy or -refresh-only.");
  }
}

/**
 * Reports the moves of which targeting includes only one end. Such a move would store an object under an
 * address that was never planned.
 */
function movesLeftOut(
  { state, origins, includes }: Planning,
  { targets, excludes }: CreatePlanOptions,
): Diagnostic[] {
  const isListed = (address: InstanceAddress): boolean =>
    anyTargetContains([...targets, ...excludes], address);
  const left = origins.size === 0 ? [] : [...storedObjects(state)].flatMap(({ address }) => {
    const from = origins.get(formatInstance(address))?.address;
    if (from === undefined) return [];
    // Only the plan of an instance converts it to another type.
    if (from.type !== address.type && !includes(address)) return [formatInstance(address)];
    return [from, address].filter((end) => isListed(end) !== (targets.length > 0)).map(formatInstance);
  });
  if (left.length === 0) return [];
  const detail = `These instances have moved, so the plan must include their old and new addresses: ${
    [...new Set(left)].join(", ")
  }.`;
  return [error("Moved resource instances excluded by targeting", detail)];
}

function importsWithoutInstance({ walk, imports, includes }: Planning): Diagnostic[] {
  return [...imports].filter(([, { address }]) => includes(address) && !isConfigured(walk, address)).map((
    [name, { range }],
  ) =>
    error("Import target is not declared", `The configuration has no instance ${name} to import into.`, range)
  );
}

function warnOfIdleReplaces({ walk, replace, changes, mode }: Planning): void {
  for (const name of mode === "normal" ? replace : []) {
    if (changes.has(name)) continue;
    const detail =
      `-replace=${name} matches no instance. For a resource with count or for_each, add the key.`;
    warn(walk, warning("Nothing to replace", detail));
  }
}

function moduleKeys(walk: Walk): Map<string, readonly InstanceKey[]> {
  const keys = new Map<string, readonly InstanceKey[]>();
  for (const module of [...walk.modules.values()].flat()) {
    for (const [name, { members }] of module.calls) {
      keys.set(addressIn(module, `module.${name}`), [...members.keys()]);
    }
  }
  return keys;
}

function sorted(changes: ReadonlyMap<string, ResourceChange>): ResourceChange[] {
  return [...changes.values()].sort((a, b) =>
    compareInstances(a.address, b.address) || (a.deposed ?? "").localeCompare(b.deposed ?? "")
  );
}

function isRootInput(node: Node): boolean {
  return node.kind === "variable" && node.config.parent === undefined;
}

/** The plan that the walk has made so far, apart from what becomes of the operations in doubt. */
function planOf(planning: Planning, options: CreatePlanOptions, timestamp: string): Plan {
  const { walk, walk: { structure }, state } = planning;
  const { mode, variables, targets, excludes } = options;
  const isRemoved = (name: string): boolean =>
    targets.length + excludes.length === 0 && (mode === "destroy" || !structure.nodes.has(`output.${name}`));
  return {
    mode,
    timestamp,
    base: { lineage: options.state.lineage, serial: options.state.serial },
    variables,
    targets,
    excludes,
    changes: sorted(planning.changes),
    drift: sorted(planning.drift),
    outputs: outputChanges(planning, isRemoved),
    checks: checkResults(structure, walk.checks),
    priorState: state,
    refreshed: diffStates(options.state, state),
    settles: [],
    providerPlans: planning.providerPlans,
    reorders: planning.reordered.size > 0,
    moduleKeys: moduleKeys(walk),
    knownOutputs: knownOutputs(planning),
  };
}

/** Validates the configuration, refreshes a copy of the state, and decides what must change. */
export async function createPlan(engine: Engine, options: CreatePlanOptions): Promise<Plan> {
  const { mode, variables, targets, excludes } = options;
  checkOptions(options);
  if (!options.unchecked) await validate(engine);
  const timestamp = new Date().toISOString().replace(/\.\d+Z$/, "Z");
  const state = cloneState(options.state);
  const cutOff = options.inDoubt.length > 0 ? await import("./cut_off/mod.ts") : undefined;
  const learnt = await cutOff?.learnCreates(engine, {
    state,
    inDoubt: options.inDoubt,
    variables,
    adopt: options.adopt,
  }) ??
    new Map<string, CreateStatus>();
  const walk = await startWalk(engine, {
    phase: "plan",
    variables,
    planTimestamp: timestamp,
    observing: mode !== "normal",
  });
  const { structure } = walk;
  const rules = moveRules(engine.config);
  const origins = applyMoves(walk, rules, state);
  const afterMoves = (address: InstanceAddress): InstanceAddress => destinationOf(walk, rules, address);
  const unfinished = [...learnt.values()].filter((each) => each.kind === "unfinished");
  const selection = select(structure, state, targets, excludes);
  const refreshedDependencies = (address: InstanceAddress): readonly string[] => {
    const node = structure.nodes.get(formatConfigResource(address));
    return options.refresh && node && selection.includes(address) && structure.dependencies.get(node) || [];
  };
  const planning = startPlanning({
    walk,
    mode,
    state,
    origins,
    unfinished: new Map(unfinished.map((each) => [formatInstance(afterMoves(each.operation.address)), each])),
    createBeforeDestroy: selection.createBeforeDestroy,
    refresh: options.refresh !== false,
    // A destroy changes every object, so there is none that it could leave unread.
    minimalRefresh: options.refresh === "minimal" && mode === "normal"
      ? {
        inDoubt: new Set(
          options.inDoubt.flatMap(({ address }) => [address, afterMoves(address)]).map(formatInstance),
        ),
      }
      : undefined,
    replace: new Set(options.replace.map(formatInstance)),
    includes: mode !== "destroy"
      ? selection.includes
      : targets.length > 0
      ? selectByTargets(walk, state, targets, options.vanished ?? [])
      : selectByExcludes(walk, state, excludes, refreshedDependencies),
  });
  checkRefactoringBlocks(planning, targets);
  throwIfErrors(movesLeftOut(planning, options));
  if (targets.length + excludes.length > 0) {
    const detail = "With -target or -exclude, the result may not be all that the configuration asks for.";
    warn(walk, warning("Resource targeting is in effect", detail));
  }

  if (mode === "destroy" && !options.unchecked) await checkDestroyGuards(planning, selection);
  const mayVanish = mode === "destroy" && targets.length > 0 && planning.refresh && !options.vanished;
  const unrefreshed = mayVanish ? cloneState(state) : undefined;
  await walkPlan(planning, mode === "destroy" ? [...selection.nodes].filter(isRootInput) : selection.nodes);
  if (unrefreshed) {
    const vanished = await vanishedTargets(planning, unrefreshed, selection, targets);
    if (vanished.length > 0) {
      // The walk's errors are dropped with it, since they may be about objects that now stay.
      await walk.cleanup.disposeAsync();
      return await createPlan(engine, { ...options, vanished });
    }
  }
  try {
    await endWalk(walk);
  } catch (thrown) {
    // Showing a plan takes more memory, and a crash would hide the errors.
    const isOutOfMemory = walk.errors.values().some(({ summary }) => summary === OUT_OF_MEMORY);
    if (!engine.abort.graceful.aborted && !isOutOfMemory) {
      await options.onFailure?.(planOf(planning, options, timestamp));
    }
    throw thrown;
  }
  const imported = cutOff?.importedCreates(planning, options.state) ?? [];
  if (imported.length > 0) {
    // The walk has planned those objects as the creates' own. Only now is it known that imports take them.
    const plan = await createPlan(engine, {
      ...options,
      inDoubt: options.inDoubt.filter((each) => !imported.includes(each)),
    });
    return { ...plan, settles: [...plan.settles, ...imported] };
  }
  throwIfErrors([
    ...movedButDeclared(walk, rules),
    ...ambiguousInInstances(walk, rules),
    ...importsWithoutInstance(planning),
  ]);
  warnOfIdleReplaces(planning);

  const { settles, openCreates } = reviewDoubts(planning, options.inDoubt, learnt, afterMoves);
  return { ...planOf(planning, options, timestamp), settles, openCreates };
}
