import type { Expression } from "../hcl/mod.ts";
import type { Value } from "../values/mod.ts";
import type { Evaluation } from "./evaluation.ts";

const latest = new WeakMap<Expression, { readonly inputs: readonly Value[]; readonly result: Value }>();

/**
 * The result of `compute`, which must depend on `inputs` alone. It is kept until `node` meets other inputs, so
 * that the instances of a block share one `a[*].id` or `keys(m)`, where each would cost the size of the whole.
 */
export function memoized(
  node: Expression,
  inputs: readonly Value[],
  { errors }: Evaluation,
  compute: () => Value,
): Value {
  const last = latest.get(node);
  if (last?.inputs.length === inputs.length && last.inputs.every((input, i) => input === inputs[i])) {
    return last.result;
  }
  const errorsBefore = errors.length;
  const result = compute();
  if (errors.length === errorsBefore) latest.set(node, { inputs, result });
  return result;
}
