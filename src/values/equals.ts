import { boolValue, unknownValue } from "./construct.ts";
import { identical } from "./identical.ts";
import { membersIn } from "./limits.ts";
import { withMarks } from "./marks.ts";
import { compareNums } from "./number.ts";
import { BOOL, hasDynamic, isCollectionType, memberTypes, type Type, typesEqual } from "./type.ts";
import {
  deepMarks,
  hasKnownLength,
  isMapping,
  isSequence,
  isWhollyKnown,
  type UnknownValue,
  type Value,
} from "./value.ts";

/** The language's `==`: unknown while it could go either way, and with the marks of all that was compared. */
export function equals(a: Value, b: Value): Value {
  const verdict = decide(a, b);
  const result = verdict === undefined ? unknownValue(BOOL, { notNull: true }) : boolValue(verdict);
  return withMarks(result, deepMarks(a) | deepMarks(b));
}

function decide(a: Value, b: Value): boolean | undefined {
  if (a.kind === "unknown") return b.kind !== "unknown" && rulesOut(a, b) ? false : undefined;
  if (b.kind === "unknown") return decide(b, a);
  if (a.kind === "null" || b.kind === "null") return a.kind === b.kind;
  if (isWhollyKnown(a) && isWhollyKnown(b)) return identical(a, b);
  if (hasOpenType(a) || hasOpenType(b)) {
    return conforms(a.type, b.type) || conforms(b.type, a.type) ? undefined : false;
  }
  if (!typesEqual(a.type, b.type)) return false;
  if (a.kind === "set") return undefined;
  const left = membersOf(a);
  const right = membersOf(b);
  if (left.size !== right.size) return false;
  for (const [key, item] of left) {
    const other = right.get(key);
    const verdict = other !== undefined && decide(item, other);
    if (verdict !== true) return verdict;
  }
  return true;
}

function membersOf(value: Value): ReadonlyMap<string | number, Value> {
  return isMapping(value) ? value.entries : new Map(isSequence(value) ? value.items.entries() : []);
}

/** Whether an unknown part of `value` could still turn out to have one of several types. */
function hasOpenType(value: Value): boolean {
  if (value.kind === "unknown") return hasDynamic(value.type);
  return !isWhollyKnown(value) && hasDynamic(value.type) && membersOf(value).values().some(hasOpenType);
}

function conforms(type: Type, constraint: Type): boolean {
  if (constraint.kind === "dynamic") return true;
  if (type.kind !== constraint.kind) return false;
  if (type.kind === "object" && constraint.kind === "object") {
    if (!type.attributes.keys().every((name) => constraint.attributes.has(name))) return false;
  }
  const given = memberTypes(type);
  const wanted = memberTypes(constraint);
  return given.length === wanted.length && given.every((member, i) => conforms(member, wanted[i]!));
}

/** Whether `unknown` cannot turn out to be `known`. */
function rulesOut(unknown: UnknownValue, known: Value): boolean {
  const { notNull = false, prefix = "", lower, upper, minLength = 0, maxLength = Infinity } =
    unknown.refinement ?? {};
  if (known.kind === "null") return notNull;
  if (!conforms(known.type, unknown.type)) return true;
  if (known.kind === "string") return !known.value.startsWith(prefix);
  if (known.kind === "number") {
    return (lower !== undefined && compareNums(known.value, lower.bound) < (lower.inclusive ? 0 : 1)) ||
      (upper !== undefined && compareNums(upper.bound, known.value) < (upper.inclusive ? 0 : 1));
  }
  if (!isCollectionType(known.type) || !(isSequence(known) || isMapping(known))) return false;
  const most = membersIn(known);
  return most < minLength || (hasKnownLength(known) ? most : 1) > maxLength;
}
