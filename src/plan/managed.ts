import { formatInstance } from "../addresses/mod.ts";
import { fail } from "../diagnostics/mod.ts";
import {
  awaitedInstance,
  checkPostconditions,
  checkPreconditions,
  handleOf,
  type Instance,
  instanceAddress,
  noObject,
  publish,
} from "../runtime/mod.ts";
import { getObject } from "../state/mod.ts";
import { impliedType, unknownValue } from "../values/mod.ts";
import { decide } from "./decision.ts";
import type { InstanceInputs } from "./head_start.ts";
import { importObject } from "./imports.ts";
import { decideFromState, mayTrustState } from "./minimal_refresh.ts";
import type { ResourceChange } from "./model.ts";
import { addChange, type Planning } from "./planning.ts";
import { refuseIfProtected } from "./prevent_destroy.ts";
import { loadPrior, type PriorObject, storePrior } from "./refresh.ts";

/**
 * Updates an object's metadata from the configuration. The object also keeps the dependencies that it was
 * made with, until it is next applied or found unchanged.
 */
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
  const { skipDestroy } = node.resource;
  return { ...prior, dependencies, createBeforeDestroy: createBeforeDestroy.has(node), skipDestroy };
}

/**
 * Refuses to create an object whose provisioner reads an instance that will not exist, since it could only
 * end up tainted.
 */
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

/** Decides what must happen to a configured instance. */
export async function planInstance(
  planning: Planning,
  instance: Instance,
  inputs: InstanceInputs,
): Promise<void> {
  const { walk } = planning;
  const { address, name } = instance;
  const handle = await inputs.handle();
  const request = getObject(planning.state, address) === undefined ? planning.imports.get(name) : undefined;
  const trusted = mayTrustState(planning, handle);
  const found = request
    ? await importObject(walk, handle, request)
    : await loadPrior(planning, handle, planning.refresh && !trusted, inputs.upgraded);

  const config = await inputs.config();
  const { decision: { providerPlan, ...decision }, prior, finishes } = planning.unfinished.has(instance.name)
    ? await (await import("./cut_off/decision.ts")).decideAfterCutOff(
      planning,
      instance,
      handle,
      config,
      found,
    )
    : trusted
    ? { ...await decideFromState(planning, instance, inputs, found), finishes: undefined }
    : {
      decision: await decide(planning, instance, handle, config, found),
      prior: found,
      finishes: undefined,
    };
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
  // The change is added first, so that the failed plan shows what forces the replacement.
  if (change.action.includes("delete")) await refuseIfProtected(walk, instance.node.resource, address);
  if (!isNoOp) planning.providerPlans.set(name, { providerPlan, config, reads: inputs.reads });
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
