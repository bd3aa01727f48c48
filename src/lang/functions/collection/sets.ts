/** Functions that combine sets. */
import {
  contentKey,
  DYNAMIC,
  hasKnownLength,
  isSequence,
  isWhollyKnown,
  limitElements,
  listType,
  setType,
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
  type LengthRange,
  lengthRange,
  marked,
  outerMarks,
  requireKind,
  unknownNotNull,
} from "./arguments.ts";

const ANY_SET = setType(DYNAMIC);
/** A product is built in memory, so one that is too large must be refused before it uses all the memory. */
const MAX_PRODUCT_LENGTH = 5_000_000;

function commonSetType(args: readonly Value[]): Type {
  // The type of `[]` says nothing about the elements.
  const typed = args.filter((set) =>
    !(isSequence(set) && set.items.length === 0 && elementOf(set.type).kind === "dynamic")
  );
  const element = typed.length === 0 ? DYNAMIC : unify(typed.map(({ type }) => elementOf(type)));
  if (element === undefined) throw new FunctionError("the elements of all the sets must have a common type");
  return setType(element);
}

type SetItems = readonly Value[];

function operation(
  combine: (sets: readonly SetItems[]) => SetItems,
  needsKnown: boolean,
): Pick<ValueFunction, "returns" | "call"> {
  return {
    returns: commonSetType,
    call(args) {
      const type = commonSetType(args);
      const sets = args.map((set, i) => convertArgument(set, type, i));
      if (needsKnown && !sets.every(isWhollyKnown)) return unknownNotNull(type);
      return convertArgument(tupleValue(combine(sets.map(itemsOf))), type, 0);
    },
  };
}

/** The items of the first set that are in each of the others, or in none of them. */
function filterFirst([first, ...others]: readonly SetItems[], present: boolean): SetItems {
  const keys = others.map((items) => new Set(items.map(contentKey)));
  return first!.filter((item) => keys.every((set) => set.has(contentKey(item)) === present));
}

const ONE_OR_MORE_SETS: Pick<ValueFunction, "parameters" | "variadic"> = {
  parameters: [{ name: "first_set", type: ANY_SET }],
  variadic: { name: "other_sets", type: ANY_SET },
};

export const setunion: ValueFunction = { ...ONE_OR_MORE_SETS, ...operation((sets) => sets.flat(), false) };

export const setintersection: ValueFunction = {
  ...ONE_OR_MORE_SETS,
  ...operation((sets) => filterFirst(sets, true), true),
};

export const setsubtract: ValueFunction = {
  parameters: [{ name: "a", type: ANY_SET }, { name: "b", type: ANY_SET }],
  ...operation((sets) => filterFirst(sets, false), true),
};

function factorElement(args: readonly Value[], position: number): Type {
  const type = requireKind(args, position, "list", "set", "tuple");
  if (type.kind !== "tuple" || type.elements.length === 0) return elementOf(type);
  const element = unify(type.elements);
  if (element === undefined) throw new FunctionError("all elements must have a common type", position);
  return element;
}

/** Beyond these sizes, Terraform and OpenTofu do not bound the length of an unknown product. */
const MAX_BOUNDED_FACTOR = 1024;
const MAX_BOUNDED_PRODUCT = 2048;

function productLength(ranges: readonly LengthRange[]): LengthRange | undefined {
  const maxLength = ranges.reduce((product, range) => product * range.maxLength, 1);
  if (ranges.some((range) => range.maxLength > MAX_BOUNDED_FACTOR) || maxLength > MAX_BOUNDED_PRODUCT) {
    return undefined;
  }
  return { minLength: ranges.every((range) => range.minLength > 0) ? 1 : 0, maxLength };
}

export const setproduct: ValueFunction = {
  parameters: [],
  variadic: { ...marked("sets"), allowUnknown: true },
  returns: DYNAMIC,
  call(args) {
    const marks = outerMarks(args);
    if (args.some(({ type }) => type.kind === "dynamic")) return withMarks(unknownValue(), marks);
    if (args.length < 2) throw new FunctionError("at least two lists or sets are required");
    const elements = args.map((_, i) => factorElement(args, i));
    const isSet = args.some(({ type }) => type.kind === "set");
    const ranges = args.map(lengthRange);
    if (!args.every((factor) => isSequence(factor) && hasKnownLength(factor))) {
      const length = args.some((factor) => isSequence(factor) && !hasKnownLength(factor))
        ? undefined
        : productLength(ranges);
      return withMarks(
        unknownNotNull((isSet ? setType : listType)(tupleType(elements)), length),
        marks,
      );
    }
    const count = ranges.reduce((product, range) => product * range.maxLength, 1);
    if (count > MAX_PRODUCT_LENGTH) {
      throw new FunctionError(
        `a product may have at most ${MAX_PRODUCT_LENGTH} elements, but this has ${count}`,
      );
    }
    limitElements(count * (args.length + 1));
    let rows: SetItems[] = count === 0 ? [] : [[]];
    for (const [i, element] of elements.entries()) {
      const items = itemsOf(args[i]).map((item) => convertArgument(item, element, i));
      rows = rows.flatMap((row) => items.map((item) => [...row, item]));
    }
    const tuples = rows.map(tupleValue);
    const row = tuples[0]?.type ?? tupleType(elements);
    return withMarks(convertArgument(tupleValue(tuples), (isSet ? setType : listType)(row), 0), marks);
  },
};
