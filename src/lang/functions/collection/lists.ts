/** Functions that build a list or a tuple. */
import {
  addNums,
  compareNums,
  compareUtf8,
  contentKey,
  DYNAMIC,
  elementsIn,
  hasKnownLength,
  isCollectionType,
  isSequence,
  isWhollyKnown,
  limitElements,
  listType,
  listValue,
  type Marks,
  memberTypes,
  type Num,
  NUMBER,
  type NumberValue,
  numberValue,
  numFromInt64,
  type SequenceValue,
  signOf,
  STRING,
  tupleType,
  tupleValue,
  type Type,
  unify,
  unknownValue,
  type Value,
  withMarks,
} from "../../../values/mod.ts";
import { FunctionError, type ValueFunction } from "../../function.ts";
import { itemsOf } from "../define.ts";
import {
  convertArgument,
  elementOf,
  lengthRange,
  marked,
  outerMarks,
  requireKind,
  textOf,
  unknownNotNull,
  wholeNumber,
} from "./arguments.ts";

const ANY_LIST = listType(DYNAMIC);
const STRING_LIST = listType(STRING);
const MAX_RANGE_LENGTH = 1024;

/**
 * Builds a tuple if `source` is one, and otherwise a list of its element type. The result has the outer marks of
 * `source`.
 */
function sameKindAs(source: Value, items: readonly Value[]): Value {
  const result = isCollectionType(source.type) ? listValue(source.type.element, items) : tupleValue(items);
  return withMarks(result, source.marks);
}

export const chunklist: ValueFunction = {
  parameters: [marked("list", ANY_LIST), { name: "size", type: NUMBER }],
  returns: ([list]) => listType(list!.type),
  call(args) {
    const list = args[0] as SequenceValue;
    const size = wholeNumber(args, 1) || list.items.length;
    if (size < 0) throw new FunctionError("the size must not be negative", 1);
    const chunks: Value[] = [];
    for (let i = 0; i < list.items.length; i += size) {
      chunks.push(listValue(elementOf(list.type), list.items.slice(i, i + size)));
    }
    return withMarks(listValue(list.type, chunks), list.marks);
  },
};

export const compact: ValueFunction = {
  parameters: [{ name: "list", type: STRING_LIST }],
  returns: STRING_LIST,
  call([list]) {
    if (!isWhollyKnown(list!)) return unknownNotNull(STRING_LIST);
    return listValue(STRING, itemsOf(list).filter((item) => item.kind === "string" && item.value !== ""));
  },
};

/** The type that all the arguments convert to, if they are all lists. */
function commonListType(args: readonly Value[]): Type | undefined {
  if (args.length === 0) throw new FunctionError("at least one list is required");
  return args.every(({ type }) => type.kind === "list") ? unify(args.map(({ type }) => type)) : undefined;
}

export const concat: ValueFunction = {
  parameters: [],
  variadic: marked("seqs"),
  returns(args) {
    if (args.some(({ type }) => type.kind === "dynamic")) return DYNAMIC;
    const common = commonListType(args);
    if (common !== undefined) return common;
    const elements: (readonly Type[])[] = [];
    for (const [i, argument] of args.entries()) {
      const type = requireKind(args, i, "list", "tuple");
      if (type.kind === "list" && argument.kind === "unknown") return DYNAMIC;
      elements.push(type.kind === "list" ? itemsOf(argument).map(() => type.element) : memberTypes(type));
    }
    return tupleType(elements.flat());
  },
  call(args) {
    args.forEach((_, i) => requireKind(args, i, "list", "tuple"));
    limitElements(args.reduce((count, list) => count + elementsIn(list), 0));
    const common = commonListType(args);
    const result = common === undefined
      ? tupleValue(args.flatMap(itemsOf))
      : listValue(elementOf(common), args.flatMap((list, i) => itemsOf(convertArgument(list, common, i))));
    return withMarks(result, outerMarks(args));
  },
};

export const distinct: ValueFunction = {
  parameters: [{ name: "list", type: ANY_LIST }],
  returns: ([list]) => list!.type,
  call([list]) {
    if (!isWhollyKnown(list!)) return unknownNotNull(list!.type);
    const seen = new Set<string>();
    return sameKindAs(list!, itemsOf(list).filter((item) => seen.size < seen.add(contentKey(item)).size));
  },
};

export const flatten: ValueFunction = {
  parameters: [marked("list")],
  returns: DYNAMIC,
  call(args) {
    requireKind(args, 0, "list", "set", "tuple");
    const leaves: Value[] = [];
    let marks: Marks = 0;
    let known = true;
    const visit = (value: Value): void => {
      if (isSequence(value)) {
        marks |= value.marks;
        known &&= hasKnownLength(value);
        value.items.forEach(visit);
      } else if (value.kind === "unknown" && ["dynamic", "list", "set", "tuple"].includes(value.type.kind)) {
        marks |= value.marks;
        known = false;
      } else leaves.push(value);
    };
    visit(args[0]!);
    return withMarks(known ? tupleValue(leaves) : unknownValue(), marks);
  },
};

function commonKeyType(args: readonly Value[]): Type {
  const type = unify([args[1]!.type, args[2]!.type]);
  if (type === undefined) throw new FunctionError("the keys and the search set must have a common type", 1);
  return type;
}

export const matchkeys: ValueFunction = {
  parameters: ["values", "keys", "searchset"].map((name) => ({ name, type: ANY_LIST })),
  returns(args) {
    commonKeyType(args);
    return args[0]!.type;
  },
  call(args) {
    const type = commonKeyType(args);
    const values = args[0] as SequenceValue;
    const keys = itemsOf(convertArgument(args[1]!, type, 1));
    const wanted = itemsOf(convertArgument(args[2]!, type, 2));
    if (keys.length !== values.items.length) {
      throw new FunctionError(
        `there are ${values.items.length} values but ${keys.length} keys; give one key for each`,
      );
    }
    if (wanted.length === 0 || keys.length === 0) return sameKindAs(values, []);
    if (!args.every(isWhollyKnown)) return unknownNotNull(values.type);
    const searched = new Set(wanted.map(contentKey));
    return sameKindAs(values, values.items.filter((_, i) => searched.has(contentKey(keys[i]!))));
  },
};

export const range: ValueFunction = {
  parameters: [],
  variadic: { name: "params", type: NUMBER },
  returns: listType(NUMBER),
  call(args) {
    const given = args.map((argument) => (argument as NumberValue).value);
    if (given.length < 1 || given.length > 3) {
      throw new FunctionError("one, two or three numbers are required");
    }
    const [start, limit] = given.length === 1 ? [numFromInt64(0), given[0]!] : [given[0]!, given[1]!];
    const step = given[2] ?? numFromInt64(compareNums(limit, start) < 0 ? -1 : 1);
    const direction = signOf(step) < 0 ? -1 : 1;
    if (compareNums(start, limit) === direction) {
      throw new FunctionError("the step leads away from the limit; change its sign", 2);
    }
    const items: Value[] = [];
    for (let n: Num = start; compareNums(limit, n) === direction; n = addNums(n, step)) {
      if (items.push(numberValue(n)) > MAX_RANGE_LENGTH) {
        throw new FunctionError(`a range may have at most ${MAX_RANGE_LENGTH} numbers; use a larger step`);
      }
    }
    return listValue(NUMBER, items);
  },
};

export const reverse: ValueFunction = {
  parameters: [marked("list")],
  returns(args) {
    const type = requireKind(args, 0, "list", "set", "tuple");
    if (type.kind === "tuple") return tupleType(type.elements.toReversed());
    return isCollectionType(type) ? listType(type.element) : DYNAMIC;
  },
  call(args) {
    requireKind(args, 0, "list", "set", "tuple");
    return sameKindAs(args[0]!, itemsOf(args[0]).toReversed());
  },
};

/** Checks those bounds of a slice that are known, and returns them if both are. */
function sliceBounds(args: readonly Value[]): [number, number] | undefined {
  const { maxLength } = args[0]!.kind === "unknown" && args[0]!.type.kind !== "tuple"
    ? { maxLength: Infinity }
    : lengthRange(args[0]!);
  const [start, end] = [1, 2].map((position) => {
    if (args[position]!.kind === "unknown") return undefined;
    const bound = wholeNumber(args, position);
    if (bound < 0) throw new FunctionError(`an index must not be negative, but this is ${bound}`, position);
    if (bound > maxLength) {
      throw new FunctionError(`${bound} is past the list's length, ${maxLength}`, position);
    }
    return bound;
  });
  if (start === undefined || end === undefined) return undefined;
  if (start > end) throw new FunctionError(`the start, ${start}, must not be after the end, ${end}`, 1);
  return [start, end];
}

export const slice: ValueFunction = {
  parameters: [marked("list"), { name: "start_index", type: NUMBER }, { name: "end_index", type: NUMBER }],
  returns(args) {
    const type = requireKind(args, 0, "list", "tuple");
    if (type.kind === "dynamic") return type;
    const bounds = sliceBounds(args);
    if (type.kind !== "tuple") return type;
    return bounds === undefined ? DYNAMIC : tupleType(type.elements.slice(...bounds));
  },
  call(args) {
    requireKind(args, 0, "list", "tuple");
    return sameKindAs(args[0]!, itemsOf(args[0]).slice(...sliceBounds(args)!));
  },
};

export const sort: ValueFunction = {
  parameters: [{ name: "list", type: STRING_LIST, allowUnknown: true }],
  returns: STRING_LIST,
  call([list]) {
    if (!isWhollyKnown(list!)) return unknownNotNull(STRING_LIST, lengthRange(list!));
    const keyed = itemsOf(list).map((item) => ({ item, text: textOf(item, 0) }));
    return listValue(STRING, keyed.sort((a, b) => compareUtf8(a.text, b.text)).map(({ item }) => item));
  },
};
