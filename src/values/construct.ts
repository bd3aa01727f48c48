/** The constructors of values. */
import { depthOf, depthOfType, elementsIn } from "./limits.ts";
import { unmarkDeep } from "./marks.ts";
import { compareNums, type Num, numFromJs } from "./number.ts";
import { orderSetItems } from "./set_order.ts";
import { normalizeText, sortedMap } from "./text.ts";
import {
  BOOL,
  type CollectionType,
  DYNAMIC,
  isCollectionType,
  listType,
  mapType,
  NUMBER,
  setType,
  STRING,
  tupleType,
  type Type,
  withoutOptional,
} from "./type.ts";
import {
  type BoolValue,
  HOLDS_UNKNOWN,
  type MappingValue,
  type NullValue,
  type NumberValue,
  type Refinement,
  type SequenceValue,
  type StringValue,
  summaryOf,
  type Value,
} from "./value.ts";

const TRUE: BoolValue = { kind: "bool", type: BOOL, marks: 0, value: true };
const FALSE: BoolValue = { kind: "bool", type: BOOL, marks: 0, value: false };
/**
 * An unknown list of known length becomes a list of unknown elements only up to this length, so that a few bytes
 * of input cannot use up the memory.
 */
const MAX_EXPANDED_LENGTH = 65_536;

export function stringValue(text: string): StringValue {
  return { kind: "string", type: STRING, marks: 0, value: normalizeText(text) };
}

export function numberValue(n: Num | number): NumberValue {
  return { kind: "number", type: NUMBER, marks: 0, value: typeof n === "number" ? numFromJs(n) : n };
}

export function boolValue(value: boolean): BoolValue {
  return value ? TRUE : FALSE;
}

export function nullValue(type: Type = DYNAMIC): NullValue {
  return { kind: "null", type: withoutOptional(type), marks: 0 };
}

/**
 * An unknown value with the parts of `refinement` that apply to its type. If those leave only one possible value
 * or shape, that is returned instead.
 */
export function unknownValue(constraint: Type = DYNAMIC, refinement?: Refinement): Value {
  const type = withoutOptional(constraint);
  const kept = refinement && refinementFor(type, refinement);
  if (kept === undefined) return { kind: "unknown", type, marks: 0 };
  return (kept.notNull && impliedByRefinement(type, kept)) ||
    { kind: "unknown", type, marks: 0, refinement: kept };
}

function refinementFor(type: Type, given: Refinement): Refinement | undefined {
  if (type.kind === "dynamic") return undefined;
  const kept: { -readonly [K in keyof Refinement]: Refinement[K] } = {};
  if (given.notNull) kept.notNull = true;
  if (type.kind === "string" && given.prefix) kept.prefix = given.prefix;
  if (type.kind === "number" && given.lower) kept.lower = given.lower;
  if (type.kind === "number" && given.upper) kept.upper = given.upper;
  if (isCollectionType(type)) {
    if (given.minLength) kept.minLength = given.minLength;
    if (Number.isSafeInteger(given.maxLength)) kept.maxLength = given.maxLength;
  }
  return Object.keys(kept).length > 0 ? kept : undefined;
}

function impliedByRefinement(type: Type, refinement: Refinement): Value | undefined {
  const { lower, upper, minLength = 0, maxLength } = refinement;
  if (lower?.inclusive && upper?.inclusive && compareNums(lower.bound, upper.bound) === 0) {
    return numberValue(lower.bound);
  }
  if (!isCollectionType(type) || minLength !== maxLength) return undefined;
  if (type.kind === "map") return minLength === 0 ? mapValue(type.element, []) : undefined;
  if (minLength > (type.kind === "set" ? 1 : MAX_EXPANDED_LENGTH)) return undefined;
  return sequenceOfType(type, new Array<Value>(minLength).fill(unknownValue(type.element)));
}

/** A null or unknown of no particular type takes the type of the collection that it joins. */
function asElement(item: Value, element: Type): Value {
  return item.type.kind === "dynamic" && element.kind !== "dynamic" ? { ...item, type: element } : item;
}

/** What a container of `type` records about its members. */
function summarize(
  type: Type,
  members: Iterable<Value>,
): Required<Pick<SequenceValue, "within" | "depth" | "descendants">> {
  let within = 0;
  let deepest = 0;
  let descendants = 0;
  for (const member of members) {
    within |= summaryOf(member);
    deepest = Math.max(deepest, depthOf(member));
    descendants += elementsIn(member) + 1;
  }
  return { within, depth: descendants === 0 ? depthOfType(type) : deepest + 1, descendants };
}

/** Builds a list, set or tuple of exactly this type. The items must fit it. */
export function sequenceOfType(type: Type, items: readonly Value[]): SequenceValue {
  const { within, depth, descendants } = summarize(type, items);
  if (type.kind !== "set") {
    return {
      kind: type.kind === "list" ? "list" : "tuple",
      type,
      marks: 0,
      within,
      depth,
      descendants,
      items,
    };
  }
  const marks = within & ~HOLDS_UNKNOWN;
  const ordered = orderSetItems(marks === 0 ? items : items.map(unmarkDeep));
  return { kind: "set", type, marks, ...summarize(type, ordered), items: ordered };
}

/** Builds a map or object of exactly this type. The entries must be sorted, and must fit it. */
export function mappingOfType(type: Type, entries: ReadonlyMap<string, Value>): MappingValue {
  const { within, depth, descendants } = summarize(type, entries.values());
  return {
    kind: type.kind === "map" ? "map" : "object",
    type,
    marks: 0,
    within,
    depth,
    descendants,
    entries,
  };
}

function collect(type: CollectionType, items: Iterable<Value>): SequenceValue {
  const elements: Value[] = [];
  for (const item of items) elements.push(asElement(item, type.element));
  return sequenceOfType(type, elements);
}

/** The items must have the type `element`. */
export function listValue(element: Type, items: Iterable<Value>): SequenceValue {
  return collect(listType(withoutOptional(element)), items);
}

/** The items must have the type `element`. Their marks move to the set. */
export function setValue(element: Type, items: Iterable<Value>): SequenceValue {
  return collect(setType(withoutOptional(element)), items);
}

export function tupleValue(items: readonly Value[]): SequenceValue {
  return sequenceOfType(tupleType(items.map((item) => item.type)), items);
}

/** The values must have the type `element`. */
export function mapValue(element: Type, entries: Iterable<readonly [string, Value]>): MappingValue {
  const type = mapType(withoutOptional(element));
  const sorted = sortedMap(entries);
  for (const [key, item] of sorted) {
    if (item.type.kind === "dynamic") sorted.set(key, asElement(item, type.element));
  }
  return mappingOfType(type, sorted);
}

export function objectValue(
  entries: Iterable<readonly [string, Value]> | Readonly<Record<string, Value>>,
): MappingValue {
  return objectOfSorted(sortedMap(entries));
}

/**
 * Builds an object from sorted entries. It reuses the type object `likely` if that has the identical attribute
 * types.
 */
export function objectOfSorted(entries: ReadonlyMap<string, Value>, likely?: Type): MappingValue {
  if (likely?.kind === "object" && hasAttributeTypes(entries, likely.attributes)) {
    return mappingOfType(likely, entries);
  }
  const attributes = new Map<string, Type>();
  for (const [name, item] of entries) attributes.set(name, item.type);
  return mappingOfType({ kind: "object", attributes }, entries);
}

function hasAttributeTypes(entries: ReadonlyMap<string, Value>, types: ReadonlyMap<string, Type>): boolean {
  for (const [name, item] of entries) if (types.get(name) !== item.type) return false;
  return entries.size === types.size;
}
