import type { Diagnostic } from "../diagnostics/mod.ts";
import { type Expression, functionCallsOf, traversalsOf } from "../hcl/mod.ts";
import {
  describeType,
  elementsIn,
  isMapping,
  isSequence,
  limitElements,
  membersIn,
  numberValue,
  numFromInt64,
  objectValue,
  stringValue,
  tupleValue,
  unknownValue,
  type Value,
  withMarks,
} from "../values/mod.ts";
import { conditionOf } from "./conditional.ts";
import { keyOf, resolve, valueOf } from "./evaluate.ts";
import { type Evaluation, report, withholdDetails } from "./evaluation.ts";
import { isPure } from "./functions/mod.ts";
import { memoized } from "./memoized.ts";
import { childScope, type Scope } from "./scope.ts";

type For = Expression & { readonly kind: "for" };

/** A loop over fewer members costs little more than finding out whether its last result still holds. */
const MIN_SHARED_MEMBERS = 16;

/** Why a value cannot be iterated over, if that is already certain. */
export function whyNotIterable(value: Value): string | undefined {
  const { type } = value;
  if (value.kind === "null") return "it is null";
  const primitive = type.kind === "string" || type.kind === "number" || type.kind === "bool";
  return primitive ? `it is a ${describeType(type)}` : undefined;
}

/** Visits each key and element of a known collection. A set's elements are their own keys. */
export function forEachElement(collection: Value, visit: (key: Value, element: Value) => void): void {
  if (isMapping(collection)) {
    for (const [key, element] of collection.entries) visit(stringValue(key), element);
  } else if (isSequence(collection)) {
    collection.items.forEach((element, index) =>
      visit(collection.kind === "set" ? element : numberValue(numFromInt64(index)), element)
    );
  }
}

export function evaluateFor(node: For, outer: Evaluation): Value {
  const { errors } = outer;
  const collection = valueOf(node.collection, outer);
  const problem = whyNotIterable(collection);
  if (problem) {
    const detail = `A for needs a list, set, tuple, map or object, but ${problem}.`;
    return report(errors, "Invalid collection in a for expression", detail, node.collection.range);
  }
  if (collection.type.kind === "dynamic") return collection;
  const compute = (): Value => loop(node, collection, outer);
  const inputs = membersIn(collection) >= MIN_SHARED_MEMBERS && bodyInputs(node, outer.scope);
  return inputs ? memoized(node, [collection, ...inputs], compute, errors) : compute();
}

/** The values that the loop's body reads from outside. Undefined if its result may depend on anything else. */
function bodyInputs(node: For, scope: Scope): Value[] | undefined {
  const body = [node.key, node.value, node.condition].filter((part) => part !== undefined);
  if (!body.flatMap(functionCallsOf).every(({ name }) => isPure(name))) return undefined;
  const errors: Diagnostic[] = [];
  const values = body.flatMap(traversalsOf)
    .filter(({ root }) => root !== node.keyName && root !== node.valueName)
    .map((traversal) => resolve(traversal, { scope, errors }));
  return errors.length === 0 ? values : undefined;
}

function loop(node: For, collection: Value, outer: Evaluation): Value {
  const { errors } = outer;
  // One scope serves all iterations, since no value keeps a reference to a scope.
  const variables = new Map<string, Value>();
  const evaluation = { ...outer, scope: childScope(outer.scope, variables) };
  const bind = (key: Value, element: Value): void => {
    if (node.keyName !== undefined) variables.set(node.keyName, key);
    variables.set(node.valueName, element);
  };
  const result: ForResult = {
    items: [],
    groups: new Map(),
    elements: 0,
    known: collection.kind !== "unknown",
    marks: 0,
  };
  const errorsBefore = errors.length;
  forEachElement(collection, (key, element) => {
    bind(key, element);
    addElement(node, result, evaluation);
  });
  if (variables.size === 0 && node.condition) {
    // A condition that can never work is an error even when there is nothing to try it on.
    bind(unknownValue(), unknownValue());
    conditionOf(node.condition, evaluation);
  }
  withholdDetails(errors, errorsBefore, collection.marks);
  return withMarks(finish(node, result), collection.marks | result.marks);
}

interface ForResult {
  readonly items: Value[];
  readonly groups: Map<string, Value[]>;
  /** The shape of the result does not depend on anything unknown. */
  known: boolean;
  marks: number;
  /** How many values the result has so far, on all levels. */
  elements: number;
}

/** Evaluates the value of one iteration. Nested loops multiply, so the limit is checked as the result grows. */
function nextValue(node: For, result: ForResult, evaluation: Evaluation): Value {
  const value = valueOf(node.value, evaluation);
  result.elements += elementsIn(value) + 1;
  limitElements(result.elements, node.range);
  return value;
}

function addElement(node: For, result: ForResult, evaluation: Evaluation): void {
  if (node.condition) {
    const condition = conditionOf(node.condition, evaluation);
    result.marks |= condition.marks;
    if (condition.kind !== "bool") result.known = false;
    if (condition.kind !== "bool" || !condition.value) return;
  }
  if (!node.key) {
    result.items.push(nextValue(node, result, evaluation));
    return;
  }
  const key = keyOf(node.key, evaluation);
  result.marks |= key.marks;
  if (key.kind !== "string") {
    result.known = false;
    return;
  }
  const value = nextValue(node, result, evaluation);
  const group = result.groups.get(key.value);
  if (!group) result.groups.set(key.value, [value]);
  else if (node.grouped) group.push(value);
  else {
    const shown = result.marks ? "the same key" : `the key ${JSON.stringify(key.value)}`;
    const detail =
      `Two elements give ${shown}. Make the keys distinct, or group by key with ... after the value.`;
    report(evaluation.errors, "Duplicate object key", detail, node.key.range);
  }
}

function finish(node: For, { items, groups, known }: ForResult): Value {
  if (!known) return unknownValue();
  if (!node.key) return tupleValue(items);
  return objectValue(
    [...groups].map(([key, group]): [string, Value] => [key, node.grouped ? tupleValue(group) : group[0]!]),
  );
}
