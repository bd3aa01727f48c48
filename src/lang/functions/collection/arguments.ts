/** Helpers for the parameters and arguments of the collection functions. */
import {
  asSafeInteger,
  ConversionError,
  convert,
  describeType,
  DYNAMIC,
  hasKnownLength,
  isMapping,
  isSequence,
  type MappingValue,
  type Marks,
  membersIn,
  memberTypes,
  type NumberValue,
  type StringValue,
  type Type,
  unknownValue,
  type Value,
} from "../../../values/mod.ts";
import { FunctionError, type Parameter } from "../../function.ts";

/**
 * A parameter whose argument keeps its marks. The function puts them on the result itself, so that they stay on
 * the right elements.
 */
export function marked(name: string, type: Type = DYNAMIC): Parameter {
  return { name, type, allowMarks: true };
}

/** The marks on the arguments themselves, without those of their elements. */
export function outerMarks(args: readonly Value[]): Marks {
  return args.reduce((marks, argument) => marks | argument.marks, 0);
}

/** The argument's type, which must be of one of `kinds` or not yet known. */
export function requireKind(args: readonly Value[], position: number, ...kinds: Type["kind"][]): Type {
  const { type } = args[position]!;
  if (type.kind === "dynamic" || kinds.includes(type.kind)) return type;
  const wanted = new Intl.ListFormat("en", { type: "disjunction" }).format(kinds);
  throw new FunctionError(
    `a ${wanted} is required, but the value is of type ${describeType(type)}`,
    position,
  );
}

/** The entries of a known map or object. */
export function entriesOf(value: Value | undefined): ReadonlyMap<string, Value> {
  return (value as MappingValue).entries;
}

/** The text of a known string. Throws for a null, which can occur as an element of the argument at `position`. */
export function textOf(value: Value | undefined, position: number): string {
  if (value?.kind === "null") throw new FunctionError("a null cannot stand for a string here", position);
  return (value as StringValue).value;
}

/** The element type of a list, set or map; `any` for a type that is not known yet. */
export function elementOf(type: Type): Type {
  return memberTypes(type)[0] ?? DYNAMIC;
}

export function wholeNumber(args: readonly Value[], position: number): number {
  const n = asSafeInteger((args[position] as NumberValue).value);
  if (n === undefined) throw new FunctionError("a whole number of at most 15 digits is required", position);
  return n + 0;
}

export function convertArgument(value: Value, type: Type, position: number): Value {
  try {
    return convert(value, type);
  } catch (thrown) {
    throw thrown instanceof ConversionError ? new FunctionError(thrown.message, position) : thrown;
  }
}

export interface LengthRange {
  readonly minLength: number;
  readonly maxLength: number;
}

/** How many members a collection, tuple or object can turn out to have. */
export function lengthRange(value: Value): LengthRange {
  if (isSequence(value) || isMapping(value)) {
    const count = membersIn(value);
    return { minLength: hasKnownLength(value) ? count : 1, maxLength: count };
  }
  if (value.type.kind === "tuple" || value.type.kind === "object") {
    const count = memberTypes(value.type).length;
    return { minLength: count, maxLength: count };
  }
  const { minLength = 0, maxLength = Infinity } = (value.kind === "unknown" && value.refinement) || {};
  return { minLength, maxLength };
}

/** An unknown result that is sure not to be null. */
export function unknownNotNull(type: Type, length?: LengthRange): Value {
  return unknownValue(type, { notNull: true, ...length });
}
