/** Settles the operations in doubt that a later change to the same object has made irrelevant. */
import { formatInstance } from "../addresses/mod.ts";
import type { ResourceHandle } from "../runtime/mod.ts";
import type { ApplyContext } from "./context.ts";
import type { StepOutcome } from "./step.ts";

/** The ids of the updates and deletes of this object that are still in doubt, since the plan did not refresh it. */
export function unrefreshedDoubts({ inDoubt, plan }: ApplyContext, handle: ResourceHandle): string[] {
  return inDoubt
    .filter(({ action, address, deposed }) =>
      action !== "create" && formatInstance(address) === handle.name && deposed === handle.deposed
    )
    .map(({ id }) => id)
    .filter((id) => !plan.settles.some((settled) => settled.id === id));
}

/**
 * Settles the earlier operations with these ids, and returns an `outcome` whose `stored` waits for that too.
 */
export function settling(context: ApplyContext, outcome: StepOutcome, ids: readonly string[]): StepOutcome {
  if (ids.length === 0) return outcome;
  const settled = context.store({ kind: "settled", ids, changes: [] });
  return { ...outcome, stored: Promise.all([outcome.stored, settled]).then(() => undefined) };
}
