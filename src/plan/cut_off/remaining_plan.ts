/**
 * What is left of a saved plan after runs that were cut off. Each change goes on from what the state now has:
 *
 * | approved                | the state has                                | what is left                     |
 * |-------------------------|----------------------------------------------|----------------------------------|
 * | a create or replacement | the new object                               | nothing                          |
 * |                         | the new object, tainted, and it can be finished | that create                   |
 * |                         | the new object, tainted for another reason   | its replacement                  |
 * |                         | no object                                    | the create                       |
 * |                         | the old object                               | all of it                        |
 * | a create-first replacement | the old object, deposed                   | its delete or forget, too        |
 * | an update               |                                              | all of it, unless it succeeded   |
 * | a delete or forget      |                                              | all of it, unless the object is gone |
 */
import { formatConfigResource, formatInstance } from "../../addresses/mod.ts";
import {
  decodeObject,
  type Engine,
  privateOf,
  resourceNode,
  select,
  type Selection,
  type Structure,
  structureOf,
} from "../../runtime/mod.ts";
import {
  applyChange,
  cloneState,
  diffStates,
  getInstance,
  getObject,
  objectId,
  objectsEqual,
  type Operation,
  type PlanProgress,
  type State,
  type StateChange,
} from "../../state/mod.ts";
import { nullValue } from "../../values/mod.ts";
import type { OpenCreate, Plan, ResourceChange } from "../model.ts";
import { replacementAction } from "../decision.ts";
import { refuseDestroy } from "../prevent_destroy.ts";
import { type CreateStatus, learnCreates } from "./learn.ts";

export interface ResumeOptions {
  readonly state: State;
  readonly inDoubt: readonly Operation[];
  readonly progress: PlanProgress;
  /** Whether the earlier runs have stored this change of the plan's `refreshed`. */
  isStored(change: StateChange): boolean;
  readonly adopt?: boolean;
}

interface ResumeContext {
  readonly plan: Plan;
  readonly structure: Structure;
  readonly createBeforeDestroy: Selection["createBeforeDestroy"];
  /** The current state, with the objects that the cut-off creates have made. */
  readonly state: State;
  readonly done: ReadonlySet<string>;
  /** The creates in doubt that the plan's own runs began or went on with, by their addresses. */
  readonly cutOff: ReadonlyMap<string, readonly Operation[]>;
  readonly learnt: ReadonlyMap<string, CreateStatus>;
  readonly settles: Operation[];
  readonly openCreates: OpenCreate[];
}

/** `change`, starting from the object that the state has now. */
function fromCurrent({ structure, state }: ResumeContext, change: ResourceChange): ResourceChange {
  const { schema } = resourceNode(structure, formatConfigResource(change.address))!;
  const current = getObject(state, change.address)!;
  return {
    ...change,
    before: decodeObject(schema, current),
    private: privateOf(current),
    builtOn: current.dependencies,
  };
}

function asDone(context: ResumeContext, change: ResourceChange): ResourceChange {
  const { address, provider, before } = fromCurrent(context, change);
  return { address, provider, action: "no-op", before, after: before, replacePaths: [] };
}

/**
 * Picks the cut-off create that `change` can finish, if any. It adds the other creates at that address to
 * `settles`, and to `openCreates` if nobody knows what they made.
 */
function unfinishedCreate(
  context: ResumeContext,
  change: ResourceChange,
): Pick<ResourceChange, "finishes" | "mayExist"> {
  let [finishes, mayExist]: [string | undefined, boolean | undefined] = [undefined, change.mayExist];
  for (const operation of context.cutOff.get(formatInstance(change.address)) ?? []) {
    const learnt = context.learnt.get(operation.id) ?? { kind: "unknown" };
    if (learnt.kind === "unfinished" && finishes === undefined) finishes = operation.id;
    else context.settles.push(operation);
    if (learnt.kind !== "unknown") continue;
    mayExist = true;
    context.openCreates.push({ ...operation, reason: learnt.reason, found: learnt.found, fate: "repeated" });
  }
  return { finishes, mayExist };
}

function restOfCreate(context: ResumeContext, approved: ResourceChange): ResourceChange {
  const { plan, state, structure, done, cutOff } = context;
  const name = formatInstance(approved.address);
  const change = { ...approved, ...unfinishedCreate(context, approved) };
  const [old, current] = [getObject(plan.priorState, change.address), getObject(state, change.address)];
  const fresh: ResourceChange = {
    ...change,
    action: "create",
    before: nullValue(change.before.type),
    replacePaths: [],
    reason: undefined,
  };
  if (current === undefined) return fresh;
  // An object that an earlier run adopted has no result in the journal, so only its id shows that it is new.
  const isNew = done.has(`create ${name}`) || old === undefined || objectId(old) !== objectId(current) ||
    (cutOff.has(name) && !objectsEqual(old, current));
  if (!isNew) return change;
  if (!current.tainted) return asDone(context, change);
  if (change.finishes !== undefined) return fresh;
  const node = resourceNode(structure, formatConfigResource(change.address))!;
  const action = replacementAction(node, context.createBeforeDestroy);
  // Nothing is evaluated here, so an expression counts as true.
  if (action.includes("delete") && node.resource.preventDestroy !== false) {
    refuseDestroy(
      node.resource,
      change.address,
      "An earlier apply of this plan left it tainted. Plan again.",
    );
  }
  return { ...fromCurrent(context, change), action, reason: "replace_because_tainted" };
}

/** The changes that destroy or forget the objects that the plan's own creates have deposed at this address. */
function leftDeposed(
  { plan, state, structure }: ResumeContext,
  { address, provider }: ResourceChange,
): ResourceChange[] {
  const { schema } = resourceNode(structure, formatConfigResource(address))!;
  return [...getInstance(state, address)?.deposed ?? []]
    .filter(([deposed]) => getObject(plan.priorState, address, deposed) === undefined)
    .map(([deposed, object]) => {
      const before = decodeObject(schema, object);
      const kept = { private: privateOf(object), builtOn: object.dependencies };
      return {
        address,
        deposed,
        provider,
        action: object.skipDestroy ? "forget" : "delete",
        before,
        after: nullValue(before.type),
        replacePaths: [],
        ...kept,
      };
    });
}

function restOf(context: ResumeContext, change: ResourceChange): ResourceChange[] {
  const { action, address, deposed } = change;
  if (action.includes("create")) return [restOfCreate(context, change), ...leftDeposed(context, change)];
  if (action === "update") {
    return [
      (context.done.has(`update ${formatInstance(address)}`) ? asDone : fromCurrent)(context, change),
    ];
  }
  const isGone = (action === "delete" || action === "forget") &&
    getObject(context.state, address, deposed) === undefined;
  return isGone ? [] : [change];
}

/**
 * Returns what is left of `plan`. The caller must have checked that only the plan's own runs have changed the
 * state.
 */
export async function remainingPlan(engine: Engine, plan: Plan, options: ResumeOptions): Promise<Plan> {
  const { inDoubt, progress, adopt } = options;
  const state = cloneState(options.state);
  // The changes of `refreshed` are stored in one entry, so the earlier runs have stored either all of them or
  // none.
  const isOpened = plan.refreshed.some(options.isStored);
  if (!isOpened) { for (const change of plan.refreshed) applyChange(state, change); }
  const approved = new Set(plan.settles.map(({ id }) => id));
  const creates = inDoubt.filter(({ id, action }) => action === "create" && !approved.has(id));
  const created = new Set(
    plan.changes.filter(({ action }) => action.includes("create")).map(({ address }) =>
      formatInstance(address)
    ),
  );
  const own = creates.filter(({ address }) => created.has(formatInstance(address)));
  const structure = await structureOf(engine);
  const context: ResumeContext = {
    plan,
    state,
    structure,
    createBeforeDestroy: select(structure, plan.priorState, plan.targets, plan.excludes).createBeforeDestroy,
    done: new Set(progress.done),
    cutOff: Map.groupBy(own, ({ address }) => formatInstance(address)),
    learnt: await learnCreates(engine, { state, inDoubt: own, variables: plan.variables, adopt }),
    settles: plan.settles.filter(({ id }) => inDoubt.some((operation) => operation.id === id)),
    openCreates: [],
  };
  const changes = plan.changes
    .map((change) => isOpened ? { ...change, importing: undefined, previousAddress: undefined } : change)
    .flatMap((change) => restOf(context, change));
  const { settles, openCreates } = context;
  return {
    ...plan,
    changes,
    drift: [],
    priorState: state,
    refreshed: diffStates(options.state, state),
    settles,
    openCreates,
  };
}
