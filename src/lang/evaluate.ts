import { collect, withLimitAt } from "../diagnostics/mod.ts";
import {
  asTemplate,
  constantTraversal,
  type Expression,
  type ObjectItem,
  type Traversal,
} from "../hcl/mod.ts";
import {
  objectValue,
  STRING,
  stringValue,
  tupleValue,
  unknownValue,
  type Value,
  withMarks,
} from "../values/mod.ts";
import { attributeOf, elementOf, follow } from "./access.ts";
import { evaluateCall } from "./call.ts";
import { evaluateConditional } from "./conditional.ts";
import { type Evaluation, orThrow, report, tryConvertPresent } from "./evaluation.ts";
import { evaluateFor } from "./for_expression.ts";
import { withinLimits } from "./limits.ts";
import { evaluateBinary, evaluateUnary } from "./operators.ts";
import type { Scope } from "./scope.ts";
import { evaluateSplat } from "./splat.ts";
import { evaluateJoin, evaluateTemplate } from "./template.ts";

/** The value of an expression. Throws a `DiagnosticError` that lists all that is wrong with it, or a `LimitError`. */
export function evaluate(expression: Expression, scope: Scope): Value {
  try {
    return orThrow((errors) => valueOf(expression, { scope, errors }));
  } catch (thrown) {
    throw withLimitAt(thrown, expression.range);
  }
}

export function valueOf(node: Expression, evaluation: Evaluation): Value {
  switch (node.kind) {
    case "literal":
      return node.value;
    case "variable":
      return resolve(constantTraversal(node)!, evaluation);
    case "attribute":
    case "index": {
      const traversal = constantTraversal(node);
      if (traversal) return resolve(traversal, evaluation);
      const source = valueOf(node.source, evaluation);
      const range = { file: node.range.file, start: node.source.range.end, end: node.range.end };
      return node.kind === "attribute"
        ? attributeOf(source, node.name, range, evaluation.errors)
        : elementOf(source, valueOf(node.key, evaluation), range, evaluation.errors);
    }
    case "splat":
      return evaluateSplat(node, evaluation);
    case "element":
      return evaluation.element!;
    case "call":
      return withinLimits(evaluateCall(node, evaluation), node.range);
    case "unary":
      return evaluateUnary(node, evaluation);
    case "binary":
      return evaluateBinary(node, evaluation);
    case "conditional":
      return evaluateConditional(node, evaluation);
    case "tuple":
      return withinLimits(tupleValue(node.items.map((item) => valueOf(item, evaluation))), node.range);
    case "object":
      return withinLimits(evaluateObject(node.items, evaluation), node.range);
    case "for":
      return withinLimits(evaluateFor(node, evaluation), node.range);
    case "template":
      return withinLimits(evaluateTemplate(node.parts, evaluation), node.range);
    case "join":
      return withinLimits(evaluateJoin(node.tuple, evaluation), node.range);
    case "group":
      return valueOf(node.inner, evaluation);
    case "jsonString": {
      if (evaluation.scope.plainJsonStrings) return stringValue(node.text);
      const template = collect(evaluation.errors, () => asTemplate(node));
      return template ? valueOf(template, evaluation) : unknownValue();
    }
  }
}

export function resolve(traversal: Traversal, { scope, errors }: Evaluation): Value {
  const resolved = collect(errors, () => scope.resolve(traversal));
  return resolved ? follow(resolved.value, traversal.steps, resolved.consumed, errors) : unknownValue();
}

/** Evaluates the key of an object's attribute. The result is a string or an unknown value. */
export function keyOf(node: Expression, evaluation: Evaluation): Value {
  const key = tryConvertPresent(valueOf(node, evaluation), STRING);
  if (typeof key !== "string") return key;
  return report(evaluation.errors, "Invalid object key", `This cannot be a key: ${key}.`, node.range);
}

function evaluateObject(items: readonly ObjectItem[], evaluation: Evaluation): Value {
  const entries = new Map<string, Value>();
  let marks = 0;
  let known = true;
  for (const item of items) {
    const key = constantTraversal(item.key)
      ? report(
        evaluation.errors,
        "Ambiguous attribute key",
        "Put the key in parentheses if it is a reference, or in quotes if it is a name.",
        item.key.range,
      )
      : keyOf(item.key, evaluation);
    const value = valueOf(item.value, evaluation);
    marks |= key.marks;
    if (key.kind !== "string") known = false;
    else if (item.key.kind === "jsonString" && entries.has(key.value)) {
      // Only JSON refuses a repeated key. In the native syntax the last one wins.
      report(
        evaluation.errors,
        "Duplicate object attribute",
        "An earlier key is the same. Remove one.",
        item.key.range,
      );
    } else entries.set(key.value, value);
  }
  return withMarks(known ? objectValue(entries) : unknownValue(), marks);
}
