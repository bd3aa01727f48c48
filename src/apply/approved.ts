/** Makes sure that what is sent to a provider is what the user approved. */
import type { Plan, ResourceChange } from "../plan/mod.ts";
import { applyProblems, type RemoteObject } from "../providers/mod.ts";
import {
  failAbout,
  inScope,
  type Instance,
  instanceConfig,
  planWithProvider,
  type ProviderPlan,
  type ResourceHandle,
  unchanged,
  validateConfig,
  type Walk,
} from "../runtime/mod.ts";
import { isWhollyKnown, objectValue, unmarkDeep, type Value } from "../values/mod.ts";

/** A create or an update of the plan, with the object that it starts from. */
export interface ApprovedChange {
  readonly instance: Instance;
  readonly handle: ResourceHandle;
  readonly change: ResourceChange;
  readonly prior: RemoteObject;
}

function departures(
  handle: ResourceHandle,
  approved: Value,
  { planned, replacePaths }: ProviderPlan,
): string[] {
  const problems = applyProblems(handle.block, unmarkDeep(approved), unmarkDeep(planned.value));
  return replacePaths.length > 0
    ? [...problems, "an update was approved, but now the object must be replaced"]
    : problems;
}

/** Plans once more, now that the arguments are known, and refuses anything that was not approved. */
export async function finalPlan(
  walk: Walk,
  { instance, handle, change, prior }: ApprovedChange,
  { providerPlans }: Plan,
): Promise<ProviderPlan> {
  const kept = providerPlans?.get(instance.name);
  providerPlans?.delete(instance.name);
  const config = kept && await inScope(walk, instance, (scope) => kept.reads.holdIn(scope))
    ? kept.config
    : await instanceConfig(walk, instance);
  if (!isWhollyKnown(config)) {
    const detail = `The arguments of ${instance.name} depend on objects that this run does not create.`;
    failAbout(handle, "Configuration contains unknown value", detail);
  }
  const earlier = kept?.providerPlan;
  if (earlier?.provider === await handle.connection.provider() && unchanged(earlier.config, config)) {
    return earlier;
  }

  await validateConfig(walk, handle, config);
  const providerPlan = await planWithProvider(walk, instance, handle, prior, config);
  const problems = departures(handle, change.after, providerPlan).map((problem) => `  - ${problem}\n`);
  if (problems.length === 0) return providerPlan;
  return failAbout(
    handle,
    "Provider produced inconsistent final plan",
    `With the values that are known now, ${instance.name} would not be as it was approved:\n${
      problems.join("")
    }\n` +
      "It was not changed. If a file or another input changed since the plan, plan again. Otherwise this is a " +
      "fault in the provider.",
  );
}

/**
 * Plans an update again after it failed, from the refreshed `prior`. Undefined if it would now change
 * something that was not approved. Each attribute must either keep its present value, or be one that the
 * approved plan changes and get the approved value.
 */
export async function replanUpdate(
  walk: Walk,
  approved: ApprovedChange,
  config: Value,
): Promise<ProviderPlan | undefined> {
  const { instance, handle, change: { before, after }, prior: { value: now } } = approved;
  const providerPlan = await planWithProvider(walk, instance, handle, approved.prior, config);
  const planned = providerPlan.planned.value;
  if (
    before.kind !== "object" || after.kind !== "object" || now.kind !== "object" || planned.kind !== "object"
  ) return undefined;
  const allowed = [...after.entries].map(([name, value]): [string, Value] => {
    const [was, is, willBe] = [before, now, planned].map((object) => object.entries.get(name) ?? value) as [
      Value,
      Value,
      Value,
    ];
    return [name, unchanged(is, willBe) || unchanged(was, value) ? is : value];
  });
  return departures(handle, objectValue(allowed), providerPlan).length === 0 ? providerPlan : undefined;
}
