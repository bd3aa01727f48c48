/** Evaluates preconditions, postconditions, `prevent_destroy`, variable validations and the assertions of `check` blocks. */
import type { Condition, Resource } from "../../config/mod.ts";
import { type Diagnostic, DiagnosticError, diagnosticsOf, error, fail } from "../../diagnostics/mod.ts";
import { traversalsOf } from "../../hcl/mod.ts";
import { withReferencedValues } from "../../lang/mod.ts";
import { BOOL, SENSITIVE, storageProblem, STRING, type Value } from "../../values/mod.ts";
import type { Node } from "../structure/node.ts";
import { logCondition } from "./check_log.ts";
import { converted } from "./converted.ts";
import type { ModuleInstance } from "./module_instance.ts";
import { type EvalContext, evaluateAt, inScope } from "./scope.ts";
import { type Walk, warn } from "./walk.ts";

/** The conditions of one instance of a block. */
export interface ConditionSet {
  readonly node: Node;
  readonly address: string;
  readonly conditions: readonly Condition[];
  /** The summary of the diagnostic for a condition that fails. */
  readonly summary: string;
}

/** Limits one message, since the messages of all failed conditions go into the state together. */
const MAX_MESSAGE_BYTES = 2 ** 20;

export function messageText(message: Value): string {
  if (message.marks !== 0) {
    return "The error message is not shown, since it holds a sensitive or ephemeral value.";
  }
  return message.kind === "string" ? message.value.trim() : "The error message has no known value.";
}

/** Returns the error message if the condition fails, true if it holds, and false if that is not known yet. */
async function evaluateCondition(
  walk: Walk,
  context: EvalContext,
  node: Node,
  { condition, errorMessage }: Condition,
): Promise<string | boolean> {
  const result = converted(
    await evaluateAt(walk, context, condition),
    BOOL,
    "Invalid condition result",
    condition.range,
  );
  if (result.kind === "null") {
    fail("Invalid condition result", "It must be true or false, not null.", condition.range);
  }
  const message = await evaluateAt(walk, context, errorMessage);
  // As in Terraform and OpenTofu, a variable's message need not be a string until it is shown.
  if (node.kind === "validation" && (result.kind !== "bool" || result.value)) return result.kind === "bool";
  const text = converted(message, STRING, "Invalid error message", errorMessage.range);
  if (result.kind !== "bool" || (walk.phase === "validate" && text.kind === "unknown")) return false;
  if (result.value) return true;
  const problem = storageProblem(text, STRING, MAX_MESSAGE_BYTES);
  return problem ? `The error message is not shown, since ${problem}.` : messageText(text);
}

/**
 * Evaluates conditions and logs their results. It throws all failures together. In a `check` block they are
 * only warnings, and so are all but a variable's in a walk that is `observing`.
 */
export async function enforce(
  walk: Walk,
  context: EvalContext,
  { node, address, conditions, summary }: ConditionSet,
): Promise<void> {
  const failures: Diagnostic[] = [];
  const mistakes: Diagnostic[] = [];
  for (const condition of conditions) {
    try {
      const result = await evaluateCondition(walk, context, node, condition);
      // A resource may turn out to have no instances, so validation ignores the results of its conditions.
      if (walk.phase === "validate" && node.kind === "resource") continue;
      if (typeof result === "boolean") {
        logCondition(walk.checks, node, address, result ? "pass" : "unknown");
      } else {
        logCondition(walk.checks, node, address, "fail", result);
        const failure = { ...error(summary, result, condition.condition.range), address };
        const references = traversalsOf(condition.condition);
        failures.push(
          await inScope(walk, context, (scope) => withReferencedValues(failure, references, scope)),
        );
      }
    } catch (thrown) {
      logCondition(walk.checks, node, address, "error");
      mistakes.push(...diagnosticsOf(thrown));
    }
  }
  if (node.kind === "check" || (walk.observing && node.kind !== "validation")) {
    for (const failure of failures.splice(0)) warn(walk, failure);
  }
  if (mistakes.length + failures.length > 0) throw new DiagnosticError([...mistakes, ...failures]);
}

/** Evaluates a resource's `prevent_destroy`. Returns undefined while it is unknown. */
export async function isProtected(
  walk: Walk,
  { preventDestroy }: Resource,
  module: ModuleInstance,
): Promise<boolean | undefined> {
  if (typeof preventDestroy === "boolean") return preventDestroy;
  const [summary, { range }] = ["Invalid prevent_destroy argument", preventDestroy];
  const value = converted(await evaluateAt(walk, { module }, preventDestroy), BOOL, summary, range);
  if (value.kind === "null") fail(summary, "It must be true or false, not null.", range);
  if (value.marks & SENSITIVE) {
    fail(
      summary,
      "The value is sensitive, and the plan would reveal it. Use nonsensitive() if it is no secret.",
      range,
    );
  }
  return value.kind === "bool" ? value.value : undefined;
}
