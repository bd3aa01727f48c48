/** Chooses the action for a configured instance: nothing, a create, an update or a replacement. */
import {
  type Instance,
  noObject,
  planWithProvider,
  type ProviderPlan,
  type ResourceHandle,
  sameSensitivity,
  unchanged,
} from "../runtime/mod.ts";
import type { Value } from "../values/mod.ts";
import type { ActionReason, ResourceChange } from "./model.ts";
import type { Planning } from "./planning.ts";
import { refuseIfProtected } from "./prevent_destroy.ts";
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
