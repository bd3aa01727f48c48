import { DiagnosticError, diagnosticsOf } from "../diagnostics/mod.ts";
import { createRetrier, type ResourceHandle } from "../runtime/mod.ts";
import type { Operation } from "../state/mod.ts";
import { type Ending, settling } from "./operation.ts";
import type { ApplyContext } from "./context.ts";

/**
 * Repeats a failed change as far as the retry policy allows. Each attempt is an operation of its own.
 * `next` makes one more; it gives undefined if that would not be what was approved.
 */
export async function repeat(
  context: ApplyContext,
  handle: ResourceHandle,
  action: Operation["action"],
  first: Ending,
  next: (handle: ResourceHandle) => Promise<Ending | undefined>,
): Promise<Ending> {
  if (first.errors.length === 0) return first;
  const again = createRetrier(context.walk, handle, action);
  const inDoubt: string[] = [];
  let ending = first;
  // What preparing an attempt throws uses that attempt up. It is shown after the change's own last error.
  let setback: unknown;
  // A create that left an object is never repeated: the object is tainted, and replacing it takes a new plan.
  while (ending.errors.length > 0 && !(action === "create" && (ending.object || ending.isFinal))) {
    await ending.stored;
    if (!await again(setback ?? ending.failure ?? new DiagnosticError(ending.errors))) break;
    try {
      const following = await next({ ...handle, inRetry: true });
      setback = undefined;
      if (following === undefined) break;
      if (ending.inDoubt !== undefined) inDoubt.push(ending.inDoubt);
      ending = following;
    } catch (thrown) {
      setback = thrown;
    }
  }
  if (setback !== undefined) return { ...ending, errors: [...ending.errors, ...diagnosticsOf(setback)] };
  // A create with an unknown outcome may have made an object of its own, whatever the next attempt made.
  if (ending.errors.length > 0 || action === "create") return ending;
  return settling(context, ending, inDoubt);
}
