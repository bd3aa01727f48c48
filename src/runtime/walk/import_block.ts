/** Evaluates `import` blocks. */
import type { InstanceAddress, InstanceKey } from "../../addresses/mod.ts";
import type { Import } from "../../config/mod.ts";
import { fail, type SourceRange } from "../../diagnostics/mod.ts";
import type { Expression } from "../../hcl/mod.ts";
import {
  deepMarks,
  isIntegral,
  isMapping,
  isSequence,
  isWhollyKnown,
  numberValue,
  numToJs,
  STRING,
  stringValue,
  unknownValue,
  type Value,
} from "../../values/mod.ts";
import { converted } from "./converted.ts";
import { type Iteration, type ModuleInstance, ONLY_ITERATION } from "./module_instance.ts";
import { type EvalContext, evaluateAt } from "./scope.ts";
import type { Walk } from "./walk.ts";

export interface ImportRequest {
  readonly by: { readonly id: string } | { readonly identity: Value };
  readonly address: InstanceAddress;
  readonly range?: SourceRange;
}

async function plainValue(
  walk: Walk,
  context: EvalContext,
  expression: Expression,
  what: string,
): Promise<Value> {
  const value = await evaluateAt(walk, context, expression);
  const usable = walk.phase === "validate" || (isWhollyKnown(value) && deepMarks(value) === 0);
  if (value.kind !== "null" && usable) return value;
  const detail =
    `The ${what} of an import must be known while planning, and not null, sensitive or ephemeral.`;
  return fail(`Invalid import ${what}`, detail, expression.range);
}

async function iterationsOf(walk: Walk, module: ModuleInstance, { forEach }: Import): Promise<Iteration[]> {
  if (forEach === undefined) return [ONLY_ITERATION];
  const value = await evaluateAt(walk, { module }, forEach);
  if (walk.phase === "validate" && (value.marks !== 0 || !isWhollyKnown(value))) {
    return [{ key: undefined, eachKey: unknownValue(), eachValue: unknownValue() }];
  }
  if (value.kind === "null") return [];
  if (value.marks === 0 && isMapping(value)) {
    return [...value.entries].map(([key, eachValue]) => ({ key, eachKey: stringValue(key), eachValue }));
  }
  if (value.marks === 0 && isSequence(value) && (value.kind !== "set" || isWhollyKnown(value))) {
    return value.items.map((item, key) => ({
      key,
      eachKey: value.kind === "set" ? item : numberValue(key),
      eachValue: item,
    }));
  }
  return fail(
    "Invalid for_each argument",
    "An import takes a known collection that is not sensitive.",
    forEach.range,
  );
}

async function keyAt(walk: Walk, context: EvalContext, expression?: Expression): Promise<InstanceKey> {
  if (expression === undefined) return undefined;
  const key = await plainValue(walk, context, expression, "address key");
  if (key.kind === "string") return key.value;
  if (key.kind === "number" && isIntegral(key.value)) return numToJs(key.value);
  return fail("Invalid import address key", "A key must be a string or a whole number.", expression.range);
}

async function requestAt(walk: Walk, block: Import, context: EvalContext): Promise<ImportRequest> {
  const { to, range } = block;
  const module = await Promise.all(
    to.module.map(async ({ name, key }) => ({ name, key: await keyAt(walk, context, key) })),
  );
  const address: InstanceAddress = {
    module: [...context.module.address, ...module],
    mode: "managed",
    type: to.type,
    name: to.name,
    key: await keyAt(walk, context, to.key),
  };
  if (block.identity) {
    return {
      address,
      range,
      by: { identity: await plainValue(walk, context, block.identity, "identity") },
    };
  }
  const id = block.id &&
    converted(await plainValue(walk, context, block.id, "id"), STRING, "Invalid import id", block.id.range);
  if (id?.kind !== "string" || id.value === "") fail("Invalid import id", "The id must not be empty.", range);
  return { address, range, by: { id: id.value } };
}

/** Finds the mistakes in an `import` block that do not depend on variables or on the state. */
export async function validateImport(walk: Walk, module: ModuleInstance, block: Import): Promise<void> {
  const { id, identity } = block;
  for (const iteration of await iterationsOf(walk, module, block)) {
    const context = { module, iteration };
    if (identity) await plainValue(walk, context, identity, "identity");
    if (id) converted(await plainValue(walk, context, id, "id"), STRING, "Invalid import id", id.range);
  }
}

/** One request for each instance of the block in one instance of its module. */
export async function* importRequests(
  walk: Walk,
  module: ModuleInstance,
  block: Import,
): AsyncIterable<ImportRequest> {
  for (const iteration of await iterationsOf(walk, module, block)) {
    yield await requestAt(walk, block, { module, iteration });
  }
}
