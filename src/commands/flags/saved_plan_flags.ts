import { formatInstance, formatTarget, type Target } from "../../addresses/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import type { RunOptions } from "../../operations/mod.ts";
import type { Plan } from "../../plan/mod.ts";

function differ(given: readonly Target[], planned: readonly Target[]): boolean {
  const names = (targets: readonly Target[]): Set<string> => new Set(targets.map(formatTarget));
  return given.length > 0 && names(given).symmetricDifference(names(planned)).size > 0;
}

/**
 * Refuses planning flags that contradict a saved plan. Scripts often give `plan` and `apply` the same flags,
 * so flags that agree with the plan are accepted.
 */
export function refuseOtherPlanning({ mode, targets, excludes, replace }: RunOptions, plan: Plan): void {
  const created = new Set(
    plan.changes.filter(({ action }) => action.includes("create")).map(({ address }) =>
      formatInstance(address)
    ),
  );
  const conflicts: readonly (readonly [boolean, string])[] = [
    [mode !== "normal" && mode !== plan.mode, `-${mode}`],
    [differ(targets, plan.targets), "-target"],
    [differ(excludes, plan.excludes), "-exclude"],
    [replace.some((address) => !created.has(formatInstance(address))), "-replace"],
  ];
  for (const [holds, flag] of conflicts) {
    if (!holds) continue;
    fail(
      "A saved plan cannot be changed",
      `${flag} asks for something else than the plan holds. Nothing was changed. Leave it out, or plan again with it.`,
    );
  }
}
