/** Follows the paths of `ignore_changes` and `replace_triggered_by`, whose rules are stricter than an expression's. */
import { collect } from "../diagnostics/mod.ts";
import type { TraversalStep } from "../hcl/mod.ts";
import { applySteps } from "../lang/mod.ts";
import { type Type, unmarkDeep, type Value } from "../values/mod.ts";

/** Explains why `step` finds nothing in a value of this type. Undefined if the step fits. */
function misfit(type: Type, step: TraversalStep): string | undefined {
  if (step.kind === "attribute") {
    if (type.kind === "map") return `A map's key counts only in brackets: write ["${step.name}"].`;
    return type.kind === "object" && !type.attributes.has(step.name)
      ? `There is no attribute "${step.name}".`
      : undefined;
  }
  if (type.kind === "object") return "An object's attribute counts only after a dot.";
  if (type.kind === "map") return step.key.kind === "string" ? undefined : "A map's key must be in quotes.";
  if (type.kind === "set") return "A set has no keys: name the whole set.";
  const isSequence = type.kind === "list" || type.kind === "tuple";
  return isSequence && step.key.kind !== "number" ? "A list's index must be a number." : undefined;
}

/**
 * Follows `steps` into an object as Terraform and OpenTofu do. If they are written wrongly, it returns a hint
 * instead of a value.
 */
export function followPath(object: Value, steps: readonly TraversalStep[]): { value?: Value; hint?: string } {
  let value = unmarkDeep(object);
  for (const step of steps) {
    const hint = misfit(value.type, step);
    if (hint !== undefined || value.type.kind === "dynamic") return { hint };
    const next = collect([], () => applySteps(value, [step]));
    if (next === undefined) return {};
    value = next;
  }
  return { value };
}
