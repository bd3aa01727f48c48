import { formatInstance, formatProviderConfig } from "../addresses/mod.ts";
import type { Resource } from "../config/mod.ts";
import { fail } from "../diagnostics/mod.ts";
import {
  awaitedInstance,
  checkPostconditions,
  checkPreconditions,
  completedObject,
  handleOf,
  type Instance,
  instanceAddress,
  instanceConfig,
  isSameRequest,
  noObject,
  planWithProvider,
  type ProviderPlan,
  publish,
  type ResourceHandle,
  sameSensitivity,
  unchanged,
  validateConfig,
} from "../runtime/mod.ts";
import { getObject } from "../state/mod.ts";
import { impliedType, unknownValue, type Value } from "../values/mod.ts";
import { importObject } from "./imports.ts";
import type { ActionReason, ResourceChange } from "./model.ts";
import { addChange, type Planning } from "./planning.ts";
import { loadPrior, type PriorObject, storePrior } from "./refresh.ts";
import { isTriggered } from "./replace_triggers.ts";

type Decision = Pick<ResourceChange, "action" | "reason" | "replacePaths"> & {
  readonly providerPlan: ProviderPlan;
};

export function refuseIfProtected(resource: Resource | undefined, name: string): void {
  if (!resource?.preventDestroy) return;
  fail(
    "Instance cannot be destroyed",
    `The plan would destroy ${name}, which has lifecycle.prevent_destroy. Turn that off, or leave the ` +
      "resource out with -target or -exclude.",
    resource.range,
  );
}

async function forcedReason(
  planning: Planning,
  instance: Instance,
  prior?: PriorObject,
): Promise<ActionReason | undefined> {
  // The peers give this reason before all others, and even for a new object.
  if (await isTriggered(planning, instance)) return "replace_by_triggers";
  if (prior === undefined) return undefined;
  if (prior.tainted) return "replace_because_tainted";
  return planning.replace.has(instance.name) ? "replace_by_request" : undefined;
}

async function decide(
  planning: Planning,
  instance: Instance,
  handle: ResourceHandle,
  config: Value,
  prior?: PriorObject,
): Promise<Decision> {
  const { walk } = planning;
  const anew = (): Promise<ProviderPlan> =>
    planWithProvider(walk, instance, handle, noObject(handle), config);
  const forced = await forcedReason(planning, instance, prior);
  if (prior === undefined) {
    return { action: "create", reason: forced, replacePaths: [], providerPlan: await anew() };
  }

  const providerPlan = prior.tainted
    ? undefined
    : await planWithProvider(walk, instance, handle, prior.object, config);
  const replacePaths = providerPlan?.replacePaths ?? [];
  if (providerPlan !== undefined && forced === undefined && replacePaths.length === 0) {
    const [before, after] = [prior.object.value, providerPlan.planned.value];
    return {
      action: unchanged(before, after) && sameSensitivity(before, after) ? "no-op" : "update",
      replacePaths,
      providerPlan,
    };
  }
  refuseIfProtected(instance.node.resource, instance.name);
  const action = planning.createBeforeDestroy.has(instance.node)
    ? "create-then-delete"
    : "delete-then-create";
  return {
    action,
    reason: forced ?? "replace_because_cannot_update",
    replacePaths,
    providerPlan: await anew(),
  };
}

/** An object keeps the dependencies that it was made with, too, until it is next applied or found unchanged. */
function asConfigured(
  planning: Planning,
  { node, name }: Instance,
  prior: PriorObject,
  upToDate: boolean,
): PriorObject {
  const { createBeforeDestroy, refreshed } = planning;
  const configured = planning.dependencies.get(node) ?? [];
  const dependencies = upToDate
    ? planning.walk.structure.dependencies.get(node) ?? []
    : [...new Set([...prior.dependencies, ...refreshed.has(name) ? configured : []])].sort();
  const isCreateFirst = createBeforeDestroy.has(node) ||
    (prior.createBeforeDestroy && planning.createBeforeDestroyUntargeted.has(node));
  return { ...prior, dependencies, createBeforeDestroy: isCreateFirst };
}

/** A new object whose provisioner reads an instance that will not exist could only end up tainted. */
function requireAwaitedInstance({ includes, state }: Planning, { node, module, name }: Instance): void {
  const awaited = awaitedInstance(node);
  if (awaited === undefined || node.resource.provisioners.length === 0) return;
  const address = instanceAddress(node, module, awaited.key);
  if (includes(address) || getObject(state, address) !== undefined) return;
  fail(
    "Resource instance excluded by targeting",
    `A provisioner of ${name} reads ${
      formatInstance(address)
    }, which does not exist yet. Include it in the plan.`,
    awaited.range,
  );
}

/**
 * Decides as `decide` does, unless an earlier run began to create the instance. If the configuration still asks
 * for the same object, that create is finished. Otherwise the plan starts from whatever it has made.
 */
async function decideAfterCutOff(
  planning: Planning,
  instance: Instance,
  handle: ResourceHandle,
  config: Value,
  prior?: PriorObject,
): Promise<{ decision: Decision; prior?: PriorObject; finishes?: string }> {
  const { walk } = planning;
  const { operation, isStored } = planning.unfinished.get(instance.name) ?? {};
  const usual = async (from?: PriorObject): ReturnType<typeof decideAfterCutOff> => ({
    decision: await decide(planning, instance, handle, config, from),
    prior: from,
  });
  const isOurs = operation?.address.type === instance.address.type &&
    formatProviderConfig(operation.provider!) === formatProviderConfig(handle.connection.address);
  if (!operation || !isOurs || (isStored ? planning.replace : planning.imports).has(instance.name)) {
    return await usual(prior);
  }
  const providerPlan = await planWithProvider(walk, instance, handle, noObject(handle), config);
  if (!isSameRequest(handle, operation.request, providerPlan)) {
    const whole = isStored && prior && await completedObject(walk, handle, operation);
    return await usual(whole ? { ...prior, object: whole, tainted: false } : prior);
  }
  if (isStored) {
    planning.drift.delete(instance.name);
    return { decision: { action: "create", replacePaths: [], providerPlan }, prior, finishes: operation.id };
  }
  const decided = await usual(prior);
  return decided.decision.action.includes("create") ? { ...decided, finishes: operation.id } : decided;
}

/** Decides what must happen to a configured instance. */
export async function planInstance(planning: Planning, instance: Instance): Promise<void> {
  const { walk } = planning;
  const { address, name } = instance;
  const handle = await handleOf(walk, instance);
  const request = getObject(planning.state, address) === undefined ? planning.imports.get(name) : undefined;
  const found = request
    ? await importObject(walk, handle, request)
    : await loadPrior(planning, handle, planning.refresh);

  await checkPreconditions(walk, instance);
  const config = await instanceConfig(walk, instance);
  await validateConfig(walk, handle, config);
  const { decision: { providerPlan, ...decision }, prior, finishes } = await decideAfterCutOff(
    planning,
    instance,
    handle,
    config,
    found,
  );
  if (decision.action.includes("create")) requireAwaitedInstance(planning, instance);
  const isNoOp = decision.action === "no-op";
  storePrior(planning, handle, prior && asConfigured(planning, instance, prior, isNoOp));

  // The object of an unfinished create is in the state for other tools, but the change starts from nothing.
  const before = decision.action !== "create" && prior?.object || noObject(handle);
  const after = isNoOp ? before : providerPlan.planned;
  const change: ResourceChange = {
    ...decision,
    address,
    previousAddress: planning.origins.get(name)?.address,
    provider: handle.connection.address,
    before: before.value,
    after: after.value,
    beforeIdentity: before.identity,
    afterIdentity: after.identity,
    private: before.private,
    builtOn: prior?.dependencies,
    importing: request?.by,
    finishes,
  };
  addChange(planning, change);
  if (!isNoOp) planning.providerPlans.set(name, providerPlan);
  publish(instance, after.value);
  await checkPostconditions(walk, instance, after.value);
}

/** Gives an instance the value that it has now, and plans nothing for it. */
export async function observeInstance(planning: Planning, instance: Instance): Promise<void> {
  const { walk } = planning;
  const included = planning.includes(instance.address);
  let value = unknownValue(impliedType(instance.block));
  if (getObject(planning.state, instance.address) !== undefined) {
    const handle = await handleOf(walk, instance);
    const prior = await loadPrior(
      planning,
      handle,
      planning.refresh && included && planning.mode === "refresh-only",
    );
    const adopt = planning.mode === "refresh-only" && included;
    const next = prior && adopt ? asConfigured(planning, instance, prior, false) : prior;
    storePrior(planning, handle, next);
    // A refresh only adds dependencies.
    const isReordered = next?.createBeforeDestroy !== prior?.createBeforeDestroy ||
      new Set(next?.dependencies).size !== new Set(prior?.dependencies).size;
    if (isReordered) planning.reordered.add(instance.name);
    value = prior?.object.value ?? value;
  }
  publish(instance, value);
  if (planning.mode !== "refresh-only" || !included) return;
  await checkPreconditions(walk, instance);
  await checkPostconditions(walk, instance, value);
}
