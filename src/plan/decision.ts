/** Chooses the action for a configured instance: nothing, a create, an update or a replacement. */
import {
  type Instance,
  type Node,
  noObject,
  planWithProvider,
  type ProviderPlan,
  type ResourceHandle,
  type ResourceNode,
  sameSensitivity,
  unchanged,
  withSensitive,
} from "../runtime/mod.ts";
import { INHERITED, pathsWithMark, type Value } from "../values/mod.ts";
import type { Action, ActionReason, ResourceChange } from "./model.ts";
import type { Planning } from "./planning.ts";
import type { PriorObject } from "./refresh.ts";
import { isTriggered } from "./replace_triggers.ts";

export type Decision = Pick<ResourceChange, "action" | "reason" | "replacePaths"> & {
  readonly providerPlan: ProviderPlan;
};

async function forcedReason(
  planning: Planning,
  instance: Instance,
  prior?: PriorObject,
): Promise<ActionReason | undefined> {
  // Terraform and OpenTofu give this reason before all others, and even for a new object.
  if (await isTriggered(planning, instance)) return "replace_by_triggers";
  if (prior === undefined) return undefined;
  if (prior.tainted) return "replace_because_tainted";
  return planning.replace.has(instance.name) ? "replace_by_request" : undefined;
}

/** An object that is only forgotten stays in the state until its replacement exists, since nothing needs it gone. */
export function replacementAction(node: ResourceNode, createBeforeDestroy: ReadonlySet<Node>): Action {
  if (node.resource.skipDestroy) return "create-then-forget";
  return createBeforeDestroy.has(node) ? "create-then-delete" : "delete-then-create";
}

/** The marks that Terraform and OpenTofu do not store wait for a real change, so that their states plan no update. */
function needsUpdate(before: Value, { planned: { value: after }, config }: ProviderPlan): boolean {
  if (!unchanged(before, after)) return true;
  return !sameSensitivity(before, after) &&
    !sameSensitivity(withSensitive(before, pathsWithMark(config, INHERITED)), after);
}

export async function decide(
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
    const action = needsUpdate(prior.object.value, providerPlan) ? "update" : "no-op";
    return { action, replacePaths, providerPlan };
  }
  const action = replacementAction(instance.node, planning.createBeforeDestroy);
  return {
    action,
    reason: forced ?? "replace_because_cannot_update",
    replacePaths,
    providerPlan: await anew(),
  };
}
