import type { Expression } from "../hcl/mod.ts";
import type { Value } from "../values/mod.ts";
import type { Evaluation } from "./evaluation.ts";

const latest = new WeakMap<Expression, { readonly inputs: readonly Value[]; readonly result: Value }>();

/**
 * Returns the result of `compute`, which must depend on `inputs` alone. The result is cached until `node` is
 * evaluated with other inputs. The instances of a block thus share one `a[*].id` or `keys(m)`, which would
 * otherwise cost each of them the size of the whole collection.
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
