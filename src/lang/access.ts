/** Attribute access and indexing: `a.b` and `a[b]`. */
import type { Diagnostic, SourceRange } from "../diagnostics/mod.ts";
import { didYouMean, type TraversalStep } from "../hcl/mod.ts";
import {
  describeType,
  formatNum,
  isIntegral,
  isMapping,
  isSequence,
  NUMBER,
  numToJs,
  STRING,
  unknownValue,
  type Value,
  withMarks,
} from "../values/mod.ts";
import { orThrow, report, tryConvertPresent } from "./evaluation.ts";

const INVALID_INDEX: string = "Invalid index";
/**
 * Larger maps get no "Did you mean" suggestion. A missing key inside try() is routine, so its cost must not grow
 * with the map.
 */
const MAX_SUGGESTED_MEMBERS: number = 128;

/** `source.name` */
export function getAttribute(source: Value, name: string, range: SourceRange): Value {
  return orThrow((errors) => attributeOf(source, name, range, errors));
}

export function applySteps(source: Value, steps: readonly TraversalStep[]): Value {
  return orThrow((errors) => follow(source, steps, 0, errors));
}

export function follow(
  source: Value,
  steps: readonly TraversalStep[],
  from: number,
  errors: Diagnostic[],
): Value {
  let value = source;
  for (let at = from; at < steps.length; at++) {
    const step = steps[at]!;
    value = step.kind === "attribute"
      ? attributeOf(value, step.name, step.range, errors)
      : elementOf(value, step.key, step.range, errors);
  }
  return value;
}

/** Looks up a member of a map or object, which may itself be unknown. */
function memberOf(source: Value, name: string): Value | undefined {
  if (isMapping(source)) return source.entries.get(name);
  const { type } = source;
  if (type.kind === "dynamic") return unknownValue();
  if (type.kind === "map") return unknownValue(type.element);
  const attribute = type.kind === "object" ? type.attributes.get(name) : undefined;
  return attribute && unknownValue(attribute);
}

function suggestMember(source: Value, name: string): string {
  if (source.marks) return "";
  const { type } = source;
  const members = isMapping(source) ? source.entries : type.kind === "object" ? type.attributes : undefined;
  return members && members.size <= MAX_SUGGESTED_MEMBERS ? didYouMean(name, members.keys()) : "";
}

export function attributeOf(source: Value, name: string, range: SourceRange, errors: Diagnostic[]): Value {
  if (source.kind === "null") {
    const detail = `This value is null, so it has no attribute "${name}". Test it for null first.`;
    return report(errors, "Attempt to get attribute from null value", detail, range);
  }
  const member = memberOf(source, name);
  if (member) return withMarks(member, source.marks);
  const { kind } = source.type;
  if (kind === "map") {
    const detail = `This map has no element with the key "${name}".${suggestMember(source, name)}`;
    return report(errors, "Missing map element", detail, range);
  }
  const detail = kind === "object"
    ? `This object has no attribute named "${name}".${suggestMember(source, name)}`
    : kind === "list" || kind === "tuple"
    ? `A ${kind} has no attributes. Pick one element with [0].${name}, or all of them with [*].${name}.`
    : kind === "set"
    ? `A set has no attributes. For those of all its elements, write [*].${name}.`
    : `A ${kind} has no attributes.`;
  return report(errors, "Unsupported attribute", detail, range);
}

export function elementOf(source: Value, key: Value, range: SourceRange, errors: Diagnostic[]): Value {
  if (source.kind === "null") {
    const detail = "This value is null, so it has no elements. Test it for null first.";
    return report(errors, "Attempt to index null value", detail, range);
  }
  if (key.kind === "null") return report(errors, INVALID_INDEX, "An index cannot be null.", range);
  const { kind } = source.type;
  // As in Terraform and OpenTofu, a key passes its marks on only when it is known, and not when it names an
  // attribute.
  const marks = source.marks | (kind === "object" || key.kind === "unknown" ? 0 : key.marks);
  if (kind === "dynamic" || key.type.kind === "dynamic") return withMarks(unknownValue(), marks);
  const byPosition = kind === "list" || kind === "tuple";
  if (!byPosition && kind !== "map" && kind !== "object") {
    const detail = kind === "set"
      ? "The elements of a set have no index. Use a for expression, or tolist() for an order."
      : `A ${describeType(source.type)} has no elements.`;
    return report(errors, INVALID_INDEX, detail, range);
  }
  const converted = tryConvertPresent(key, byPosition ? NUMBER : STRING);
  if (typeof converted === "string") {
    return report(errors, INVALID_INDEX, `This is no index for the ${kind}: ${converted}.`, range);
  }
  const element = lookUp(source, converted);
  if (element) return withMarks(element, marks);
  return report(errors, INVALID_INDEX, describeMiss(source, converted), range);
}

function lookUp(source: Value, key: Value): Value | undefined {
  const { type } = source;
  if (key.kind === "string") return memberOf(source, key.value);
  if (key.kind === "number") {
    const position = isIntegral(key.value) ? numToJs(key.value) : -1;
    if (isSequence(source)) return source.items[position];
    if (type.kind === "tuple") return type.elements[position] && unknownValue(type.elements[position]);
  }
  return type.kind === "list" || type.kind === "map" ? unknownValue(type.element) : unknownValue();
}

function describeMiss(source: Value, key: Value): string {
  const { kind } = source.type;
  if (key.marks) return `This ${kind} has no element for the given key, which is sensitive.`;
  if (key.kind === "string") {
    return `This ${kind} has no element with the key ${JSON.stringify(key.value)}.${
      suggestMember(source, key.value)
    }`;
  }
  const miss = `This ${kind} has no element ${key.kind === "number" ? formatNum(key.value) : "there"}`;
  if (source.marks || !isSequence(source)) return `${miss}.`;
  const { length } = source.items;
  return `${miss}: ${
    length === 0 ? "it is empty" : `its indexes are the whole numbers from 0 to ${length - 1}`
  }.`;
}
