import type { Diagnostic } from "../diagnostics/mod.ts";
import type { Expression } from "../hcl/mod.ts";
import {
  BOOL,
  deepMarks,
  describeType,
  DYNAMIC,
  nullValue,
  type Type,
  typesEqual,
  unify,
  unknownValue,
  type Value,
  withMarks,
} from "../values/mod.ts";
import { boundsOf, outerBound } from "./bounds.ts";
import { valueOf } from "./evaluate.ts";
import { type Evaluation, report, tryConvert, tryConvertPresent } from "./evaluation.ts";
import { memoized } from "./memoized.ts";

type Conditional = Expression & { readonly kind: "conditional" };

const INCONSISTENT: string = "Inconsistent conditional result types";

/** Evaluates a condition. The result is a bool or an unknown value. */
export function conditionOf(node: Expression, evaluation: Evaluation): Value {
  const condition = tryConvertPresent(valueOf(node, evaluation), BOOL);
  if (typeof condition !== "string") return condition;
  return report(
    evaluation.errors,
    "Invalid condition",
    `This cannot be a condition: ${condition}.`,
    node.range,
  );
}

/** Both branches give the result its type and marks, but only the one that is taken can fail. */
export function evaluateConditional(
  node: Conditional,
  evaluation: Evaluation,
): Value {
  const condition = conditionOf(node.condition, evaluation);
  const taken = condition.kind === "bool" ? condition.value : undefined;
  const ignored: Diagnostic[] = [];
  const yes = valueOf(node.yes, taken === true ? evaluation : { ...evaluation, errors: ignored });
  const no = valueOf(node.no, taken === false ? evaluation : { ...evaluation, errors: ignored });
  const parts = [condition, yes, no] as const;
  return memoized(node, parts, () => choose(node, parts, evaluation), evaluation.errors);
}

function choose(
  node: Conditional,
  [condition, yes, no]: readonly [Value, Value, Value],
  evaluation: Evaluation,
): Value {
  const taken = condition.kind === "bool" ? condition.value : undefined;
  const type = commonType(yes, no);
  if (!type) {
    const detail = `Both results must have one type, but ${describeMismatch(yes, no)}. Convert one of them.`;
    return report(evaluation.errors, INCONSISTENT, detail, { ...node.range, start: node.yes.range.start });
  }
  const marks = condition.marks | yes.marks | no.marks;
  if (taken === undefined) return withMarks(eitherOf(yes, no, type), marks);
  const result = tryConvert(taken ? yes : no, type);
  if (typeof result !== "string") return withMarks(result, marks);
  const detail = `This result does not fit the type of the other: ${result}.`;
  report(evaluation.errors, INCONSISTENT, detail, (taken ? node.yes : node.no).range);
  return unknownValue(type);
}

function commonType(yes: Value, no: Value): Type | undefined {
  if (yes.type.kind === "dynamic") return yes.kind === "null" && !yes.marks ? no.type : DYNAMIC;
  if (no.type.kind === "dynamic") return no.kind === "null" && !no.marks ? yes.type : DYNAMIC;
  return typesEqual(yes.type, no.type) ? yes.type : unify([yes.type, no.type]);
}

/** An unknown value that keeps whatever is certain about both branches. */
function eitherOf(yes: Value, no: Value, type: Type): Value {
  if (yes.kind === "null" && no.kind === "null") return nullValue(type);
  if (type.kind === "dynamic") return unknownValue();
  const [a, b] = [boundsOf(yes), boundsOf(no)];
  const notNull = a.notNull && b.notNull;
  if (yes.type.kind === "number" && no.type.kind === "number") {
    const [lower, upper] = [outerBound(a.lower, b.lower, -1), outerBound(a.upper, b.upper, 1)];
    return unknownValue(type, { notNull, lower, upper });
  }
  if ("element" in type && typesEqual(yes.type, no.type)) {
    const minLength = Math.min(a.minLength ?? 0, b.minLength ?? 0);
    const maxLength = Math.max(a.maxLength ?? Infinity, b.maxLength ?? Infinity);
    return unknownValue(type, {
      notNull,
      minLength,
      maxLength: maxLength === Infinity ? undefined : maxLength,
    });
  }
  return unknownValue(type, { notNull });
}

function describeMismatch(yes: Value, no: Value): string {
  // The attribute names of a sensitive object may be secrets.
  if (deepMarks(yes) | deepMarks(no)) {
    return `this ${yes.type.kind} and this ${no.type.kind} have none in common`;
  }
  return describeDifference(yes.type, no.type, "");
}

function describeDifference(yes: Type, no: Type, path: string): string {
  const place = path && `at ${path} `;
  if (yes.kind === "object" && no.kind === "object") {
    for (const name of new Set([...yes.attributes.keys(), ...no.attributes.keys()])) {
      const [a, b] = [yes.attributes.get(name), no.attributes.get(name)];
      if (!a || !b) return `${place}only the ${a ? "true" : "false"} result has the attribute "${name}"`;
      if (!unify([a, b])) return describeDifference(a, b, `${path}.${name}`);
    }
  }
  if (yes.kind === "tuple" && no.kind === "tuple") {
    if (yes.elements.length !== no.elements.length) {
      return `${place}the tuples have ${yes.elements.length} and ${no.elements.length} elements of mixed types`;
    }
    const at = yes.elements.findIndex((element, index) => !unify([element, no.elements[index]!]));
    if (at !== -1) return describeDifference(yes.elements[at]!, no.elements[at]!, `${path}[${at}]`);
  }
  return `${place}they are ${describeType(yes)} and ${describeType(no)}`;
}
