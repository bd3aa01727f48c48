import type { InstanceKey } from "../../addresses/mod.ts";
import type { Repetition } from "../../config/mod.ts";
import { fail, type SourceRange } from "../../diagnostics/mod.ts";
import { traversalsOf } from "../../hcl/mod.ts";
import { evaluate, limitMemory } from "../../lang/mod.ts";
import {
  BOOL,
  describeType,
  EPHEMERAL,
  isIntegral,
  isMapping,
  isWhollyKnown,
  NUMBER,
  numberValue,
  numFromInt64,
  numToJs,
  SENSITIVE,
  STRING,
  stringValue,
  unknownValue,
  type Value,
} from "../../values/mod.ts";
import { converted } from "./converted.ts";
import { type Expansion, type Iteration, type ModuleInstance, ONLY_ITERATION } from "./module_instance.ts";
import { inScope } from "./scope.ts";
import type { Walk } from "./walk.ts";

/**
 * The largest `count`. It is far above real use, and low enough that a slip such as `count = 1e12` fails
 * before memory runs out.
 */
const MAX_COUNT = 1_000_000;
/**
 * A rough estimate for the memory limit. Repeated blocks in repeated modules multiply, so `MAX_COUNT` alone
 * does not bound memory.
 */
const BYTES_PER_INSTANCE = 1000;

const SINGLE: Expansion = { kind: "single", iterations: new Map([[undefined, ONLY_ITERATION]]) };

function byCount(value: Value, range: SourceRange): Iteration[] | undefined {
  const number = converted(value, NUMBER, "Invalid count argument", range);
  if (number.kind !== "number") return undefined;
  const count = numToJs(number.value);
  if (!isIntegral(number.value) || count < 0 || count > MAX_COUNT) {
    fail("Invalid count argument", `count must be a whole number from 0 to ${MAX_COUNT}.`, range);
  }
  return Array.from({ length: count }, (_, key) => ({ key, index: numberValue(numFromInt64(key)) }));
}

function byEach(value: Value, range: SourceRange): Iteration[] | undefined {
  const refuse = (detail: string): never => fail("Invalid for_each argument", detail, range);
  if (value.marks & SENSITIVE) {
    refuse(
      "The value is sensitive, and its keys would show in addresses. Use nonsensitive() if they are not secret.",
    );
  }
  if (!["map", "object", "set", "dynamic"].includes(value.type.kind)) {
    refuse(
      `for_each takes a map or a set of strings, not ${
        describeType(value.type)
      }. toset() makes a set of a list.`,
    );
  }
  if (isMapping(value)) {
    return [...value.entries].map(([key, eachValue]) => ({ key, eachKey: stringValue(key), eachValue }));
  }
  if (value.kind !== "set" || !isWhollyKnown(value)) return undefined;
  return value.items.map((item) => {
    if (item.kind === "string") return { key: item.value, eachKey: item, eachValue: item };
    return refuse(
      `A set for for_each must hold only strings, not ${
        item.kind === "null" ? "null" : describeType(item.type)
      }.`,
    );
  });
}

function byEnabled(value: Value, range: SourceRange): Iteration[] | undefined {
  if (value.marks & SENSITIVE) fail("Invalid enabled argument", "The value must not be sensitive.", range);
  const enabled = converted(value, BOOL, "Invalid enabled argument", range);
  if (enabled.kind !== "bool") return undefined;
  return enabled.value ? [ONLY_ITERATION] : [];
}

/** Evaluates `count`, `for_each` or `enabled`. An unknown result is an error where instances must be planned. */
export async function expand(
  walk: Walk,
  module: ModuleInstance,
  repetition?: Repetition,
): Promise<Expansion> {
  if (walk.phase !== "validate" && walk.engine.test?.overriddenOutputs(module.address)) {
    return { kind: repetition?.kind ?? "single", iterations: new Map() };
  }
  if (repetition === undefined) return SINGLE;
  const { kind, expression } = repetition;
  const refuse = (detail: string): never => fail(`Invalid ${kind} argument`, detail, expression.range);
  // OpenTofu 1.12 has shallow null tests everywhere. Elsewhere they would change what the state marks as sensitive.
  const value = await inScope(
    walk,
    { module },
    (scope) => evaluate(expression, { ...scope, shallowNullTests: true }),
    () => traversalsOf(expression),
  );
  if (value.kind === "null") refuse(`${kind} must not be null.`);
  if (value.marks & EPHEMERAL) {
    refuse("The value is ephemeral, but the instances must be the same in plan and apply.");
  }
  const iterations = { count: byCount, for_each: byEach, enabled: byEnabled }[kind](value, expression.range);
  limitMemory((iterations?.length ?? 0) * BYTES_PER_INSTANCE, expression.range);
  if (walk.phase === "validate") return { kind };
  if (iterations === undefined && !walk.observing) {
    refuse(
      "The value depends on attributes that are known only after apply, so the instances cannot be planned. " +
        "Build it from values that are known now, or first apply what it depends on, with -target.",
    );
  }
  return {
    kind,
    iterations: iterations && new Map<InstanceKey, Iteration>(iterations.map((each) => [each.key, each])),
  };
}

/** An iteration with unknown keys, which lets a block be validated without knowing its instances. */
export function anyIteration(kind: Expansion["kind"]): Iteration {
  if (kind === "count") return { key: undefined, index: unknownValue(NUMBER) };
  if (kind === "for_each") {
    return { key: undefined, eachKey: unknownValue(STRING), eachValue: unknownValue() };
  }
  return ONLY_ITERATION;
}
