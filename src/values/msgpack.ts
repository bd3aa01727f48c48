/** Encodes and decodes values as MessagePack, for the plugin protocol. */
import { assembleMap, assembleSequence } from "./assemble.ts";
import { boolValue, numberValue, objectOfSorted, stringValue } from "./construct.ts";
import { ConversionError, errorInMember } from "./conversion_error.ts";
import { fitOutermost, memberConstraint } from "./encoding.ts";
import { parseJson, stringifyJson } from "./json_text.ts";
import { typeFromJson, typeToJson } from "./json_type.ts";
import { MAX_VALUE_DEPTH } from "./limits.ts";
import { MsgpackReader, MsgpackWriter } from "./msgpack_bytes.ts";
import { readNumber, readUnknown, writeNumber, writeUnknown } from "./msgpack_scalar.ts";
import { normalizeText } from "./text.ts";
import { type ObjectType, type Type, withoutOptional } from "./type.ts";
import type { Value } from "./value.ts";

/**
 * This is deeper than a configuration's values can be, since a provider's schema adds levels around an argument.
 */
const MAX_DEPTH = 2 * MAX_VALUE_DEPTH;

/** The plugin protocol's encoding. Marks are not written. Throws a `ConversionError` if `value` does not fit. */
export function encodeMsgpack(value: Value, type: Type): Uint8Array {
  const writer = new MsgpackWriter();
  write(writer, value, type);
  return writer.finish();
}

function write(writer: MsgpackWriter, given: Value, type: Type): void {
  if (type.kind === "dynamic" && given.type.kind !== "dynamic") {
    writer.container("array", 2);
    writer.binary(stringifyJson(typeToJson(given.type)));
    return write(writer, given, given.type);
  }
  const value = fitOutermost(given, type);
  switch (value.kind) {
    case "null":
      return writer.nil();
    case "unknown":
      return writeUnknown(writer, value.refinement);
    case "string":
      return writer.text(value.value);
    case "number":
      return writeNumber(writer, value.value);
    case "bool":
      return writer.bool(value.value);
    case "map":
    case "object":
      writer.container("map", value.entries.size);
      for (const [key, item] of value.entries) {
        writer.text(key);
        writeMember(writer, item, type, key);
      }
      return;
    default:
      writer.container("array", value.items.length);
      value.items.forEach((item, i) => writeMember(writer, item, type, i));
  }
}

function writeMember(writer: MsgpackWriter, item: Value, container: Type, key: string | number): void {
  try {
    write(writer, item, memberConstraint(container, key));
  } catch (thrown) {
    throw errorInMember(thrown, container, key);
  }
}

/** Throws a `ConversionError` for bytes that are not one value of `type`. */
export function decodeMsgpack(bytes: Uint8Array, type: Type): Value {
  const reader = new MsgpackReader(bytes);
  const value = read(reader, withoutOptional(type), 0);
  if (!reader.atEnd) throw new ConversionError("the MessagePack data goes on after the value");
  return value;
}

function read(reader: MsgpackReader, type: Type, depth: number): Value {
  if (depth > MAX_DEPTH) throw new ConversionError(`the value is nested more than ${MAX_DEPTH} levels deep`);
  const token = reader.peek();
  if (token === "extension") return readUnknown(reader, type);
  if (token === "nil") {
    reader.nil();
    return { kind: "null", type, marks: 0 };
  }
  switch (type.kind) {
    case "string":
      return stringValue(reader.text());
    case "number":
      return numberValue(readNumber(reader));
    case "bool":
      return boolValue(reader.bool());
    case "dynamic":
      return read(reader, readOwnType(reader), depth + 1);
    case "object":
      return readObject(reader, type, depth);
    case "map": {
      const entries: [string, Value][] = [];
      for (let left = reader.container("map"); left > 0; left--) {
        const key = reader.text();
        entries.push([key, readMember(reader, type, key, depth)]);
      }
      return assembleMap(type, entries);
    }
    default: {
      const count = reader.container("array");
      if (type.kind === "tuple" && count !== type.elements.length) {
        throw new ConversionError(`a tuple of length ${type.elements.length} is required`);
      }
      const items: Value[] = [];
      for (let i = 0; i < count; i++) items.push(readMember(reader, type, i, depth));
      return assembleSequence(type, items);
    }
  }
}

function readOwnType(reader: MsgpackReader): Type {
  if (reader.container("array") !== 2) throw new ConversionError("a pair of a type and a value is required");
  try {
    return withoutOptional(typeFromJson(parseJson(reader.text())));
  } catch (thrown) {
    throw thrown instanceof SyntaxError ? new ConversionError("the value's type is not valid JSON") : thrown;
  }
}

function readMember(reader: MsgpackReader, container: Type, key: string | number, depth: number): Value {
  try {
    return read(reader, memberConstraint(container, key), depth + 1);
  } catch (thrown) {
    throw errorInMember(thrown, container, key);
  }
}

function readObject(reader: MsgpackReader, type: ObjectType, depth: number): Value {
  const { size } = type.attributes;
  const count = reader.container("map");
  const entries = new Map<string, Value>();
  // Most providers write attributes in order, so the next name is known and need not be decoded.
  let inOrder = true;
  if (count === size) {
    for (const expected of type.attributes.keys()) {
      const name = reader.skipText(expected) ? expected : normalizeText(reader.text());
      inOrder &&= name === expected;
      entries.set(name, readMember(reader, type, name, depth));
    }
  }
  if (count !== size || entries.size !== size) {
    throw new ConversionError(`an object with ${size} attributes is required`);
  }
  if (inOrder) return objectOfSorted(entries, type);
  const ordered = new Map<string, Value>();
  for (const name of type.attributes.keys()) ordered.set(name, entries.get(name)!);
  return objectOfSorted(ordered, type);
}
