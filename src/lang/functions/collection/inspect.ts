/** Functions that answer a question about a collection, or pick one thing out of it. */
import {
  addNums,
  BOOL,
  boolValue,
  DYNAMIC,
  equals,
  hasKnownLength,
  isSequence,
  isWhollyKnown,
  listType,
  nullValue,
  NUMBER,
  type NumberValue,
  numberValue,
  numFromInt64,
  type SequenceValue,
  type Type,
  unify,
  unknownValue,
  type Value,
  withMarks,
} from "../../../values/mod.ts";
import { FunctionError, type ValueFunction } from "../../function.ts";
import { itemsOf } from "../define.ts";
import { countGraphemes } from "../text/graphemes.ts";
import {
  convertArgument,
  elementOf,
  lengthRange,
  marked,
  requireKind,
  unknownNotNull,
  wholeNumber,
} from "./arguments.ts";

export const alltrue: ValueFunction = {
  parameters: [{ name: "list", type: listType(BOOL) }],
  returns: BOOL,
  call([list]) {
    const other = itemsOf(list).find((item) => item.kind !== "bool" || !item.value);
    return other?.kind === "unknown" ? unknownNotNull(BOOL) : boolValue(other === undefined);
  },
};

function anyOf(verdicts: readonly Value[]): Value {
  if (verdicts.some((verdict) => verdict.kind === "bool" && verdict.value)) return boolValue(true);
  return verdicts.every(isWhollyKnown) ? boolValue(false) : unknownNotNull(BOOL);
}

export const anytrue: ValueFunction = {
  parameters: [{ name: "list", type: listType(BOOL) }],
  returns: BOOL,
  call: ([list]) => anyOf(itemsOf(list)),
};

/** A list shorter than this is searched about as fast without a table. */
const MIN_TABULATED_ITEMS = 16;
/** A table costs more than one search, so a list gets it at its second. */
const searchedLists = new WeakSet<readonly Value[]>();
const positionTables = new WeakMap<readonly Value[], ReadonlyMap<string, number>>();

function tabulate(items: readonly Value[]): ReadonlyMap<string, number> {
  const positions = new Map<string, number>();
  items.forEach((item, position) => {
    if (item.kind === "string" && !positions.has(item.value)) positions.set(item.value, position);
  });
  return positions;
}

/**
 * The first position of a string in a long, known list, or -1. A loop that searches one list for each of its
 * elements would otherwise take quadratic time. Undefined if the caller has to compare the items itself.
 */
function tabulatedPosition(list: Value, wanted: Value): number | undefined {
  const items = itemsOf(list);
  if (wanted.kind !== "string" || items.length < MIN_TABULATED_ITEMS || !isWhollyKnown(list)) {
    return undefined;
  }
  if (!searchedLists.has(items)) {
    searchedLists.add(items);
    return undefined;
  }
  return positionTables.getOrInsertComputed(items, tabulate).get(wanted.value) ?? -1;
}

export const contains: ValueFunction = {
  parameters: [{ name: "list", type: DYNAMIC }, { name: "value", type: DYNAMIC, allowNull: true }],
  returns: () => BOOL,
  call(args) {
    requireKind(args, 0, "list", "set", "tuple");
    const position = tabulatedPosition(args[0]!, args[1]!);
    if (position !== undefined) return boolValue(position >= 0);
    let undecided = false;
    for (const item of itemsOf(args[0])) {
      const verdict = equals(args[1]!, item);
      if (verdict.kind !== "bool") undecided = true;
      else if (verdict.value) return verdict;
    }
    return undecided ? unknownNotNull(BOOL) : boolValue(false);
  },
};

export const index: ValueFunction = {
  parameters: [{ name: "list", type: DYNAMIC }, { name: "value", type: DYNAMIC }],
  returns: () => NUMBER,
  call(args) {
    requireKind(args, 0, "list", "tuple");
    const position = tabulatedPosition(args[0]!, args[1]!) ?? -1;
    if (position >= 0) return numberValue(numFromInt64(position));
    for (const [i, item] of itemsOf(args[0]).entries()) {
      const verdict = equals(item, args[1]!);
      if (verdict.kind !== "bool") return unknownNotNull(NUMBER);
      if (verdict.value) return numberValue(numFromInt64(i));
    }
    throw new FunctionError("the list has no element equal to the value");
  },
};

function lengthOf(value: Value): Value {
  if (value.kind === "string") return numberValue(numFromInt64(countGraphemes(value.value)));
  if (value.type.kind === "dynamic") return unknownNotNull(NUMBER);
  const { minLength, maxLength } = value.kind === "unknown" && value.type.kind === "string"
    ? { minLength: countGraphemes(value.refinement?.prefix ?? ""), maxLength: Infinity }
    : lengthRange(value);
  if (minLength === maxLength) return numberValue(numFromInt64(minLength));
  const unbounded = value.type.kind === "string" ? undefined : numFromInt64(2n ** 63n - 1n);
  const upper = maxLength === Infinity ? unbounded : maxLength;
  return unknownValue(NUMBER, {
    notNull: true,
    lower: { bound: minLength, inclusive: true },
    upper: upper === undefined ? undefined : { bound: upper, inclusive: true },
  });
}

export const length: ValueFunction = {
  parameters: [{ ...marked("value"), allowUnknown: true }],
  returns: NUMBER,
  call(args) {
    requireKind(args, 0, "string", "list", "set", "tuple", "map", "object");
    return withMarks(lengthOf(args[0]!), args[0]!.marks);
  },
};

function wrappedIndex(args: readonly Value[], count: number): number {
  if (count === 0) throw new FunctionError("the list is empty, so it has no element to give", 0);
  return (wholeNumber(args, 1) % count + count) % count;
}

export const element: ValueFunction = {
  parameters: [marked("list"), { name: "index", type: NUMBER }],
  mayReturnNull: true,
  returns(args) {
    const type = requireKind(args, 0, "list", "tuple");
    if (type.kind !== "tuple") return elementOf(type);
    return args[1]!.kind === "unknown" ? DYNAMIC : type.elements[wrappedIndex(args, type.elements.length)]!;
  },
  call(args) {
    requireKind(args, 0, "list", "tuple");
    const items = itemsOf(args[0]);
    return withMarks(items[wrappedIndex(args, items.length)]!, args[0]!.marks);
  },
};

function typeOfOnly(args: readonly Value[]): Type {
  const type = requireKind(args, 0, "list", "set", "tuple");
  if (type.kind === "tuple" && type.elements.length > 1) throw tooMany(type.elements.length);
  return elementOf(type);
}

function tooMany(count: number): FunctionError {
  return new FunctionError(`at most one element is allowed, but there are ${count}`, 0);
}

export const one: ValueFunction = {
  parameters: [{ name: "list", type: DYNAMIC }],
  mayReturnNull: true,
  returns: typeOfOnly,
  call(args) {
    const type = typeOfOnly(args);
    const list = args[0] as SequenceValue;
    if (!hasKnownLength(list)) return unknownValue(type);
    if (list.items.length > 1) throw tooMany(list.items.length);
    return list.items[0] ?? nullValue(type);
  },
};

export const sum: ValueFunction = {
  parameters: [{ name: "list", type: DYNAMIC }],
  returns: () => NUMBER,
  call(args) {
    requireKind(args, 0, "list", "set", "tuple");
    const items = itemsOf(args[0]);
    if (items.length === 0) throw new FunctionError("at least one number is required", 0);
    if (!isWhollyKnown(args[0]!)) return unknownNotNull(NUMBER);
    const terms = items.map((item) => {
      if (item.kind === "null") throw new FunctionError("a null cannot be added", 0);
      return (convertArgument(item, NUMBER, 0) as NumberValue).value;
    });
    return numberValue(terms.reduce((total, term) => addNums(total, term)));
  },
};

export const coalesce: ValueFunction = {
  parameters: [],
  variadic: { name: "vals", type: DYNAMIC, allowNull: true, allowUnknown: true },
  returns: DYNAMIC,
  call(args) {
    const type = unify(args.map((argument) => argument.type));
    if (type === undefined) throw new FunctionError("one or more arguments of a common type are required");
    for (const [i, argument] of args.entries()) {
      const value = convertArgument(argument, type, i);
      if (value.kind === "unknown") return unknownNotNull(type);
      if (value.kind !== "null" && !(value.kind === "string" && value.value === "")) return value;
    }
    throw new FunctionError("every argument is null or an empty string; add a last one to fall back on");
  },
};

export const coalescelist: ValueFunction = {
  parameters: [],
  variadic: { name: "vals", type: DYNAMIC, allowNull: true, allowUnknown: true },
  returns: DYNAMIC,
  call(args) {
    for (const [i, argument] of args.entries()) {
      if (argument.kind === "unknown") break;
      if (requireKind(args, i, "list", "tuple").kind === "dynamic") {
        throw new FunctionError("a list or tuple is required, but the value is null", i);
      }
    }
    const found = args.find((list) => list.kind === "unknown" || (isSequence(list) && list.items.length > 0));
    if (found === undefined) throw new FunctionError("at least one list that is not empty is required");
    return found.kind === "unknown" ? unknownValue() : found;
  },
};
