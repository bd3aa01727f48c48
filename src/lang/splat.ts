import type { Expression } from "../hcl/mod.ts";
import {
  isSequence,
  listType,
  listValue,
  tupleType,
  tupleValue,
  type Type,
  typesEqual,
  unknownValue,
  type Value,
  withMarks,
  withoutMarks,
} from "../values/mod.ts";
import { boundsOf } from "./bounds.ts";
import { valueOf } from "./evaluate.ts";
import { type Evaluation, report, withholdDetails } from "./evaluation.ts";
import { memoized } from "./memoized.ts";

type Splat = Expression & { readonly kind: "splat" };

/** Whether the steps after a splat refer to nothing but its element. */
function isSelfContained(each: Expression): boolean {
  if (each.kind === "attribute") return isSelfContained(each.source);
  if (each.kind === "index") return each.key.kind === "literal" && isSelfContained(each.source);
  if (each.kind === "splat") return isSelfContained(each.source) && isSelfContained(each.each);
  return each.kind === "element";
}

export function evaluateSplat(node: Splat, evaluation: Evaluation): Value {
  const source = valueOf(node.source, evaluation);
  const compute = (): Value => {
    const errorsBefore = evaluation.errors.length;
    const result = splatOver(source, node, evaluation);
    withholdDetails(evaluation.errors, errorsBefore, source.marks);
    return withMarks(result, source.marks);
  };
  return isSelfContained(node.each) ? memoized(node, [source], compute, evaluation.errors) : compute();
}

function splatOver(source: Value, node: Splat, evaluation: Evaluation): Value {
  const { type } = source;
  const apply = (element: Value): Value => valueOf(node.each, { ...evaluation, element });
  const typeFor = (element: Type): Type => apply(unknownValue(element)).type;
  if (type.kind !== "list" && type.kind !== "set" && type.kind !== "tuple") {
    // Any other value counts as a tuple of itself, or of nothing if it is null.
    if (source.kind === "null") return tupleValue([]);
    const only = apply(withoutMarks(source));
    return boundsOf(source).notNull && type.kind !== "dynamic" ? tupleValue([only]) : unknownValue();
  }
  if (source.kind === "null") {
    const detail = `This ${type.kind} is null. Test it for null first, or give a fallback with coalesce().`;
    return report(evaluation.errors, "Splat of null value", detail, node.source.range);
  }
  if (type.kind === "tuple") {
    if (isSequence(source)) return tupleValue(source.items.map(apply));
    return unknownValue(tupleType(type.elements.map(typeFor)), { notNull: true });
  }
  if (!isSequence(source)) {
    const { minLength, maxLength } = boundsOf(source);
    return unknownValue(listType(typeFor(type.element)), { notNull: true, minLength, maxLength });
  }
  const items = source.items.map(apply);
  const elementType = items[0]?.type ?? typeFor(type.element);
  const uniform = items.every((item) => typesEqual(item.type, elementType));
  return uniform ? listValue(elementType, items) : tupleValue(items);
}
