/** Converts values to and from the JSON form that states use. */
import { assembleMap, assembleSequence } from "./assemble.ts";
import {
  boolValue,
  nullValue,
  numberValue,
  objectOfSorted,
  objectValue,
  stringValue,
  tupleValue,
} from "./construct.ts";
import { ConversionError, errorInMember } from "./conversion_error.ts";
import { convert } from "./convert.ts";
import { fitOutermost, memberConstraint } from "./encoding.ts";
import {
  isJsonObject,
  type Json,
  JsonNumber,
  jsonNumberOf,
  type JsonObject,
  setMember,
} from "./json_text.ts";
import { typeFromJson, typeToJson } from "./json_type.ts";
import { isInfinite } from "./number.ts";
import { formatNum, parseNum } from "./number_text.ts";
import { normalizeText } from "./text.ts";
import {
  type CollectionType,
  describeType,
  DYNAMIC,
  isPrimitiveType,
  type TupleType,
  type Type,
  withoutOptional,
} from "./type.ts";
import type { Value } from "./value.ts";

/**
 * Where `type` is dynamic, the value is wrapped with its type. Marks are not written.
 * Throws a `ConversionError` for an unknown value, an infinity, or a value that does not fit `type`.
 */
export function valueToJson(given: Value, type: Type = given.type): Json {
  if (type.kind === "dynamic" && given.type.kind !== "dynamic") {
    return { value: valueToJson(given), type: typeToJson(given.type) };
  }
  const value = fitOutermost(given, type);
  switch (value.kind) {
    case "null":
      return null;
    case "unknown":
      throw new ConversionError("a value that is not yet known cannot be written as JSON");
    case "string":
    case "bool":
      return value.value;
    case "number":
      if (isInfinite(value.value)) throw new ConversionError("infinity cannot be written as JSON");
      return jsonNumberOf(formatNum(value.value));
    case "map":
    case "object": {
      const object: JsonObject = {};
      for (const [key, item] of value.entries) setMember(object, key, memberToJson(item, type, key));
      return object;
    }
    default: {
      // This is a plain loop, because a callback would take more stack for each level.
      const items: Json[] = [];
      for (let i = 0; i < value.items.length; i++) items.push(memberToJson(value.items[i]!, type, i));
      return items;
    }
  }
}

function memberToJson(item: Value, container: Type, key: string | number): Json {
  try {
    return valueToJson(item, memberConstraint(container, key));
  } catch (thrown) {
    throw errorInMember(thrown, container, key);
  }
}

/** A missing attribute is null. Throws a `ConversionError` for anything else that does not fit `type`. */
export function valueFromJson(json: Json, type: Type): Value {
  return read(json, withoutOptional(type));
}

// Earlier releases stored values as deep as their stack allowed. To read those, the functions that recurse here
// keep their frames small: they use plain loops, and leave all else to functions that do not recurse.

function read(json: Json, type: Type): Value {
  if (typeof json !== "object" || json === null || json instanceof JsonNumber) return readScalar(json, type);
  if (type.kind === "dynamic") return readWithOwnType(json);
  const keys = memberKeys(json, type);
  const members: Value[] = [];
  for (let i = 0; i < keys.length; i++) {
    try {
      members.push(read((json as JsonObject)[keys[i]!]!, memberConstraint(type, normalizeKey(keys[i]!))));
    } catch (thrown) {
      throw errorInMember(thrown, type, normalizeKey(keys[i]!));
    }
  }
  return assemble(type, keys, members);
}

function normalizeKey(key: string | number): string | number {
  return typeof key === "string" ? normalizeText(key) : key;
}

function mismatch(type: Type): never {
  throw new ConversionError(
    type.kind === "dynamic"
      ? 'an object with "value" and "type" is required'
      : `${describeType(type)} is required`,
  );
}

function readScalar(json: Json, type: Type): Value {
  if (json === null) return nullValue(type);
  if (!isPrimitiveType(type)) mismatch(type);
  const value = impliedValue(json);
  return value.kind === type.kind ? value : convert(value, type);
}

function readWithOwnType(json: Json): Value {
  if (!isJsonObject(json) || json.type === undefined || json.value === undefined) mismatch(DYNAMIC);
  return valueFromJson(json.value, typeFromJson(json.type));
}

/** The indexes or names in `json`, which must have the shape of `type`. */
function memberKeys(json: Json[] | JsonObject, type: Type): (string | number)[] {
  if (!Array.isArray(json)) {
    return type.kind === "object" || type.kind === "map" ? Object.keys(json) : mismatch(type);
  }
  const fits = type.kind === "list" || type.kind === "set" ||
    (type.kind === "tuple" && type.elements.length === json.length);
  return fits ? json.map((_, index) => index) : mismatch(type);
}

function assemble(type: Type, keys: readonly (string | number)[], members: Value[]): Value {
  if (type.kind === "map") return assembleMap(type, members.map((member, i) => [keys[i] as string, member]));
  if (type.kind !== "object") return assembleSequence(type as CollectionType | TupleType, members);
  const found = new Map(members.map((member, i) => [normalizeKey(keys[i]!), member]));
  const entries = new Map<string, Value>();
  for (const [name, attribute] of type.attributes) entries.set(name, found.get(name) ?? nullValue(attribute));
  return objectOfSorted(entries, type);
}

/** Reads JSON without a type, as `jsondecode` does: arrays become tuples, and objects become objects. */
export function impliedValue(json: Json): Value {
  if (json === null) return nullValue();
  if (typeof json === "string") return stringValue(json);
  if (typeof json === "boolean") return boolValue(json);
  if (typeof json === "number" || json instanceof JsonNumber) {
    // The number is parsed from its text, because 0.1 in JSON means the decimal and not the float nearest to it.
    const n = Number.isSafeInteger(json)
      ? json as number
      : parseNum(typeof json === "number" ? String(json) : json.text);
    if (n === undefined) throw new ConversionError("the number is too long or too large");
    return numberValue(n);
  }
  if (Array.isArray(json)) return tupleValue(json.map(impliedValue));
  return objectValue(Object.keys(json).map((key) => [key, impliedValue(json[key]!)] as const));
}
