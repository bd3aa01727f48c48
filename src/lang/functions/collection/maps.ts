/** Functions that read or build a map or an object. */
import {
  deepMarks,
  DYNAMIC,
  isMapping,
  isSequence,
  isWhollyKnown,
  listType,
  listValue,
  mapType,
  mapValue,
  memberTypes,
  objectType,
  objectValue,
  STRING,
  stringValue,
  tupleType,
  tupleValue,
  type Type,
  typesEqual,
  unknownValue,
  type Value,
  withMarks,
} from "../../../values/mod.ts";
import { FunctionError, type ValueFunction } from "../../function.ts";
import { itemsOf } from "../define.ts";
import {
  convertArgument,
  elementOf,
  entriesOf,
  marked,
  outerMarks,
  requireKind,
  textOf,
  unknownNotNull,
} from "./arguments.ts";

const STRING_LIST = listType(STRING);

function keysOf(mapping: Value): Value {
  const { type } = mapping;
  if (type.kind === "object") return tupleValue(Array.from(type.attributes.keys(), stringValue));
  if (isMapping(mapping)) return listValue(STRING, mapping.entries.keys().map(stringValue));
  return type.kind === "map" ? unknownNotNull(STRING_LIST) : unknownValue();
}

export const keys: ValueFunction = {
  parameters: [{ ...marked("inputMap"), allowUnknown: true }],
  returns: DYNAMIC,
  call(args) {
    requireKind(args, 0, "map", "object");
    return withMarks(keysOf(args[0]!), outerMarks(args));
  },
};

export const values: ValueFunction = {
  parameters: [marked("mapping")],
  returns(args) {
    const type = requireKind(args, 0, "map", "object");
    if (type.kind === "object") return tupleType(memberTypes(type));
    return type.kind === "map" ? listType(type.element) : DYNAMIC;
  },
  call(args) {
    const type = requireKind(args, 0, "map", "object");
    const items = [...entriesOf(args[0]).values()];
    return withMarks(
      type.kind === "map" ? listValue(type.element, items) : tupleValue(items),
      outerMarks(args),
    );
  },
};

function noSuchKey(key: string): FunctionError {
  return new FunctionError(`there is no key ${JSON.stringify(key)}; give a default as the third argument`);
}

function lookupType(args: readonly Value[]): Type {
  if (args.length > 3) throw new FunctionError(`two or three arguments are required, not ${args.length}`);
  const type = requireKind(args, 0, "map", "object");
  const [, key, fallback] = args;
  if (type.kind === "map") {
    if (fallback !== undefined) convertArgument(fallback, type.element, 2);
    return type.element;
  }
  if (type.kind !== "object" || key?.kind !== "string") return DYNAMIC;
  const found = type.attributes.get(key.value) ?? fallback?.type;
  if (found === undefined) throw noSuchKey(key.value);
  return found;
}

export const lookup: ValueFunction = {
  parameters: [marked("inputMap"), marked("key", STRING)],
  variadic: { ...marked("default"), allowNull: true, allowUnknown: true },
  mayReturnNull: true,
  returns: lookupType,
  call(args) {
    const type = lookupType(args);
    const key = textOf(args[1], 1);
    const found = entriesOf(args[0]).get(key) ?? (args[2] && convertArgument(args[2], type, 2));
    if (found === undefined) throw noSuchKey(key);
    return withMarks(found, outerMarks(args.slice(0, 2)));
  },
};

/** The type of all the arguments, if they have one. */
function sameType(args: readonly Value[]): Type | undefined {
  const type = args[0]?.type;
  return type && args.every((argument) => typesEqual(argument.type, type)) ? type : undefined;
}

export const merge: ValueFunction = {
  parameters: [],
  variadic: { ...marked("maps"), allowNull: true },
  returns(args) {
    if (args.some((_, i) => requireKind(args, i, "map", "object").kind === "dynamic")) return DYNAMIC;
    const same = sameType(args);
    if (same !== undefined) return same;
    if (args.some(({ kind, type }) => kind === "unknown" && type.kind === "map")) return DYNAMIC;
    return objectType(
      args.filter(({ kind }) => kind !== "null").flatMap((argument): [string, Type][] =>
        argument.type.kind === "object"
          ? [...argument.type.attributes]
          : Array.from(entriesOf(argument), ([key, item]) => [key, item.type])
      ),
    );
  },
  call(args) {
    for (const [i, argument] of args.entries()) {
      // Terraform and OpenTofu accept an empty list if an untyped null comes before it.
      const excused = isSequence(argument) && argument.items.length === 0 &&
        args.slice(0, i).some(({ type }) => type.kind === "dynamic");
      if (!excused) requireKind(args, i, "map", "object");
    }
    const present = args.filter(isMapping);
    const entries = present.flatMap((mapping) => [...mapping.entries]);
    const same = sameType(args);
    const merged = same?.kind === "map" ? mapValue(same.element, entries) : objectValue(entries);
    return withMarks(merged, outerMarks(present));
  },
};

export const transpose: ValueFunction = {
  parameters: [{ name: "values", type: mapType(STRING_LIST) }],
  returns: mapType(STRING_LIST),
  call([map]) {
    if (!isWhollyKnown(map!)) return unknownNotNull(mapType(STRING_LIST));
    const groups = new Map<string, Value[]>();
    for (const [key, list] of entriesOf(map)) {
      if (list.kind === "null") throw new FunctionError(`the list for ${JSON.stringify(key)} is null`, 0);
      for (const item of itemsOf(list)) {
        const text = textOf(item, 0);
        if (groups.get(text)?.push(stringValue(key)) === undefined) groups.set(text, [stringValue(key)]);
      }
    }
    return mapValue(
      STRING_LIST,
      Array.from(groups, ([text, items]) => [text, listValue(STRING, items)] as const),
    );
  },
};

function zip<T>(keyList: Value, members: readonly T[]): [string, T][] {
  const names = itemsOf(keyList);
  if (names.length !== members.length) {
    throw new FunctionError(
      `there are ${names.length} keys but ${members.length} values; give one value for each`,
    );
  }
  return names.map((name, i) => [textOf(name, 0), members[i]!]);
}

function zipmapType(args: readonly Value[]): Type {
  const type = requireKind(args, 1, "list", "tuple");
  if (type.kind === "list") return mapType(type.element);
  return type.kind === "tuple" && isWhollyKnown(args[0]!)
    ? objectType(zip(args[0]!, type.elements))
    : DYNAMIC;
}

export const zipmap: ValueFunction = {
  parameters: [marked("keys", STRING_LIST), marked("values")],
  returns: zipmapType,
  call(args) {
    const type = zipmapType(args);
    if (!isWhollyKnown(args[0]!)) return withMarks(unknownNotNull(type), outerMarks(args));
    const entries = zip(args[0]!, itemsOf(args[1]));
    const result = type.kind === "map" ? mapValue(elementOf(type), entries) : objectValue(entries);
    return withMarks(result, deepMarks(args[0]!) | outerMarks(args));
  },
};
