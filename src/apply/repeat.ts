import { DiagnosticError, diagnosticsOf } from "../diagnostics/mod.ts";
import { createRetrier, type ResourceHandle } from "../runtime/mod.ts";
import type { Operation } from "../state/mod.ts";
import type { ApplyContext } from "./context.ts";
import { settling } from "./doubts.ts";
import type { StepOutcome } from "./step.ts";

/**
 * Repeats a failed change as far as the retry policy allows. Each attempt is an operation of its own.
 * `next` makes one more; it gives undefined if that would not be what was approved.
 */
export async function repeat(
  context: ApplyContext,
  handle: ResourceHandle,
  action: Operation["action"],
  first: StepOutcome,
  next: (handle: ResourceHandle) => Promise<StepOutcome | undefined>,
): Promise<StepOutcome> {
  if (first.errors.length === 0) return first;
  const again = createRetrier(context.walk, handle, action);
  const inDoubt: string[] = [];
  let outcome = first;
  // An error while preparing an attempt uses that attempt up. It is shown after the change's own last error.
  let preparationError: unknown;
  // A create that left an object is never repeated: the object is tainted, and replacing it takes a new plan.
  while (outcome.errors.length > 0 && !(action === "create" && (outcome.object || outcome.isFinal))) {
    await outcome.stored;
    if (!await again(preparationError ?? outcome.failure ?? new DiagnosticError(outcome.errors))) break;
    try {
      const following = await next({ ...handle, inRetry: true });
      preparationError = undefined;
      if (following === undefined) break;
      if (outcome.inDoubt !== undefined) inDoubt.push(outcome.inDoubt);
      outcome = following;
    } catch (thrown) {
      preparationError = thrown;
    }
  }
  if (preparationError !== undefined) {
    return { ...outcome, errors: [...outcome.errors, ...diagnosticsOf(preparationError)] };
  }
  // A create with an unknown outcome may have made an object of its own, whatever the next attempt made.
  if (outcome.errors.length > 0 || action === "create") return outcome;
  return settling(context, outcome, inDoubt);
}
