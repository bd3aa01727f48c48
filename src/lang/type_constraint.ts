/** Parses type constraints, and applies the defaults of their optional attributes. */
import { fail } from "../diagnostics/mod.ts";
import { asCall, asKeyword, asList, asMap, didYouMean, type Expression } from "../hcl/mod.ts";
import {
  BOOL,
  convert,
  DYNAMIC,
  isMapping,
  isSequence,
  NUMBER,
  objectType,
  objectValue,
  STRING,
  tupleType,
  tupleValue,
  type Type,
  type Value,
  withMarks,
} from "../values/mod.ts";
import { evaluate } from "./evaluate.ts";
import { tryConvert } from "./evaluation.ts";
import { memoized } from "./memoized.ts";
import { constantScope } from "./scope.ts";

/** A type as a variable declares it. */
export interface TypeConstraint {
  readonly type: Type;
  /** Missing when no optional attribute in `type` has a default. */
  readonly defaults?: Defaults;
}

/** The defaults in one object, tuple or collection type. */
interface Defaults {
  /** The defaults of this object's own attributes, by name. */
  readonly own?: ReadonlyMap<string, Value>;
  /** The defaults inside attributes or tuple elements, by name or position. */
  readonly members?: ReadonlyMap<string | number, Defaults>;
  /** The defaults inside each element of a collection. */
  readonly element?: Defaults;
}

const INVALID: string = "Invalid type specification";
const EXAMPLES: Readonly<Record<string, string>> = {
  list: "list(string)",
  set: "set(string)",
  map: "map(string)",
  object: "object({ name = string })",
  tuple: "tuple([string, number])",
};

export function parseTypeConstraint(expression: Expression): TypeConstraint {
  const keyword = asKeyword(expression);
  // Older configurations write `list` and `map` without an element type, which is allowed only at the top level.
  if (keyword === "list" || keyword === "map") return { type: { kind: keyword, element: DYNAMIC } };
  return parseType(expression);
}

function parseType(expression: Expression): TypeConstraint {
  const keyword = asKeyword(expression);
  if (keyword === "string") return { type: STRING };
  if (keyword === "number") return { type: NUMBER };
  if (keyword === "bool") return { type: BOOL };
  if (keyword === "any") return { type: DYNAMIC };
  const call = asCall(expression);
  const argument = call?.args.length === 1 && !call.expand ? call.args[0] : undefined;
  if (call && argument) {
    const { name } = call;
    if (name === "list" || name === "set" || name === "map") {
      const { type, defaults } = parseType(argument);
      return { type: { kind: name, element: type }, defaults: defaults && { element: defaults } };
    }
    if (name === "tuple" && asList(argument)) return parseTuple(argument);
    if (name === "object" && asMap(argument)) return parseObject(argument);
  }
  return fail(INVALID, explainInvalid(keyword ?? call?.name), expression.range);
}

function explainInvalid(name: string | undefined): string {
  if (name === undefined) return "Write a type without quotes, such as string or list(number).";
  if (Object.hasOwn(EXAMPLES, name)) return `A ${name} type takes one argument, as in ${EXAMPLES[name]}.`;
  if (name === "optional") return "optional(...) is only for the attributes of an object type.";
  const primitives = ["string", "number", "bool", "any"];
  if (primitives.includes(name)) return `Write ${name} without arguments.`;
  const names = [...primitives, ...Object.keys(EXAMPLES)];
  return `"${name}" is not a type.${didYouMean(name, names) || ` The types are ${names.join(", ")}.`}`;
}

function parseTuple(list: Expression): TypeConstraint {
  const elements = asList(list)!.map(parseType);
  const members = new Map<number, Defaults>();
  elements.forEach(({ defaults }, index) => defaults && members.set(index, defaults));
  return {
    type: tupleType(elements.map(({ type }) => type)),
    defaults: members.size > 0 ? { members } : undefined,
  };
}

function parseObject(map: Expression): TypeConstraint {
  const attributes = new Map<string, Type>();
  const optional = new Set<string>();
  const own = new Map<string, Value>();
  const members = new Map<string, Defaults>();
  for (const { key, value } of asMap(map)!) {
    const name = asKeyword(key)?.normalize("NFC") ??
      fail(INVALID, "Write the attribute's name without quotes or parentheses.", key.range);
    if (attributes.has(name)) {
      fail(INVALID, `The attribute "${name}" is declared twice. Remove one.`, key.range);
    }
    const call = asCall(value);
    const [typeExpression, fallback, extra] = call?.name === "optional" ? call.args : [value];
    if (!typeExpression || extra) {
      fail(INVALID, "Write optional(TYPE) or optional(TYPE, DEFAULT).", value.range);
    }
    const { type, defaults } = parseType(typeExpression);
    attributes.set(name, type);
    if (call?.name === "optional") optional.add(name);
    if (defaults) members.set(name, defaults);
    if (fallback) own.set(name, parseDefault(fallback, type));
  }
  return {
    type: objectType(attributes, optional.size > 0 ? optional : undefined),
    defaults: own.size + members.size > 0 ? { own, members } : undefined,
  };
}

function parseDefault(expression: Expression, type: Type): Value {
  const value = tryConvert(evaluate(expression, constantScope()), type);
  if (typeof value !== "string") return value;
  const detail = `The default does not fit the attribute's type: ${value}.`;
  return fail("Invalid default value for optional attribute", detail, expression.range);
}

/** Fills in the defaults and converts. Throws a `ConversionError`. */
export function convertToConstraint(value: Value, constraint: TypeConstraint): Value {
  return memoized(
    constraint,
    [value],
    () => convert(withDefaults(value, constraint.defaults), constraint.type),
  );
}

/** Collections become tuples and objects, as their elements may now differ in type until they are converted. */
function withDefaults(value: Value, defaults: Defaults | undefined): Value {
  if (!defaults) return value;
  const fill = (member: Value, key: string | number): Value =>
    withDefaults(member, defaults.element ?? defaults.members?.get(key));
  if (isSequence(value) && value.items.length > 0) {
    return withMarks(tupleValue(value.items.map(fill)), value.marks);
  }
  if (!isMapping(value) || (value.entries.size === 0 && !defaults.own)) return value;
  const entries = new Map(value.entries);
  for (const [name, fallback] of defaults.own ?? []) {
    const given = entries.get(name);
    if (!given || given.kind === "null") entries.set(name, fallback);
  }
  for (const [name, member] of entries) entries.set(name, fill(member, name));
  return withMarks(objectValue(entries), value.marks);
}
