/** Implements `-minimal-refresh`: an instance is planned against the state first, and read only if it would change. */
import { type Instance, type ResourceHandle, throwIfAborted } from "../runtime/mod.ts";
import { getObject } from "../state/mod.ts";
import { decide, type Decision } from "./decision.ts";
import type { InstanceInputs } from "./head_start.ts";
import type { Planning } from "./planning.ts";
import { hasCurrentSchema, loadPrior, type PriorObject } from "./refresh.ts";

/**
 * Whether the state is good enough to tell that an object needs no change. It is not while an operation on the
 * object is in doubt, nor when the provider has to convert the object, which may leave gaps that a read fills.
 */
export function mayTrustState(planning: Planning, handle: ResourceHandle): boolean {
  const { minimalRefresh, state } = planning;
  if (minimalRefresh === undefined || minimalRefresh.inDoubt.has(handle.name)) return false;
  const stored = getObject(state, handle.address);
  return stored !== undefined && hasCurrentSchema(planning, handle, stored);
}

/** Takes the place of `decide` for an object that has not been refreshed. */
export async function decideFromState(
  planning: Planning,
  instance: Instance,
  inputs: InstanceInputs,
  stored: PriorObject | undefined,
): Promise<{ decision: Decision; prior?: PriorObject }> {
  const [handle, config] = [await inputs.handle(), await inputs.config()];
  // An error may come from a stale value, so only the second plan reports one.
  const first = await decide(planning, instance, handle, config, stored).catch(() => undefined);
  if (first?.action === "no-op") return { decision: first, prior: stored };
  throwIfAborted(planning.walk);
  const prior = await loadPrior(planning, handle, true, inputs.upgraded);
  return { decision: await decide(planning, instance, handle, config, prior), prior };
}
