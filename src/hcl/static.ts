/** Reads an expression by its shape, without evaluating it. */
import { collect, textOf } from "../diagnostics/mod.ts";
import { isIdentifier } from "./identifier.ts";
import { asNative } from "./json_string.ts";
import type { Expression, ObjectItem, Traversal } from "./syntax.ts";
import { constantTraversal } from "./traversals.ts";

function nativeOrUndefined(expression: Expression): Expression | undefined {
  return collect([], () => asNative(expression));
}

/** The expression as a plain reference, such as `terraform_data.main[0]`. */
export function asTraversal(expression: Expression): Traversal | undefined {
  const native = nativeOrUndefined(expression);
  if (native?.kind !== "literal") return native && constantTraversal(native);
  // Bare object keys, `true`, `false` and `null` are literals that were written as names.
  const root = textOf(native.range);
  return isIdentifier(root) ? { root, steps: [], range: native.range } : undefined;
}

/** The expression as one bare name. */
export function asKeyword(expression: Expression): string | undefined {
  const traversal = asTraversal(expression);
  return traversal?.steps.length === 0 ? traversal.root : undefined;
}

export function asList(expression: Expression): readonly Expression[] | undefined {
  return expression.kind === "tuple" ? expression.items : undefined;
}

export function asMap(expression: Expression): readonly ObjectItem[] | undefined {
  return expression.kind === "object" ? expression.items : undefined;
}

export function asCall(expression: Expression): (Expression & { readonly kind: "call" }) | undefined {
  const native = nativeOrUndefined(expression);
  return native?.kind === "call" ? native : undefined;
}
