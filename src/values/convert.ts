import { assembleMap, assembleSequence } from "./assemble.ts";
import { boolValue, nullValue, numberValue, objectOfSorted, stringValue, unknownValue } from "./construct.ts";
import { ConversionError, errorInMember } from "./conversion_error.ts";
import { withMarks } from "./marks.ts";
import { formatNum, parseNum } from "./number_text.ts";
import {
  type CollectionType,
  hasDynamic,
  isCollectionType,
  memberTypes,
  type ObjectType,
  objectType,
  type TupleType,
  tupleType,
  type Type,
  typesEqual,
  withoutOptional,
} from "./type.ts";
import { describeMismatch, elementTypeFor, isConvertible, mapElementTypeFor, unify } from "./unify.ts";
import {
  hasKnownLength,
  isMapping,
  isSequence,
  type MappingValue,
  type Refinement,
  SENSITIVE,
  type SequenceValue,
  type UnknownValue,
  type Value,
} from "./value.ts";

/** Converts `value` to `type`, and keeps its marks. Throws a `ConversionError` if it cannot. */
export function convert(value: Value, type: Type): Value {
  if (type.kind === "dynamic" || typesEqual(value.type, withoutOptional(type))) return value;
  try {
    return withMarks(convertContent(value, type), value.marks);
  } catch (thrown) {
    // The keys of a sensitive map are as secret as its values.
    if (thrown instanceof ConversionError && value.marks & SENSITIVE) {
      throw new ConversionError(thrown.message);
    }
    throw thrown;
  }
}

function mismatch(from: Type, to: Type): ConversionError {
  return new ConversionError(describeMismatch(from, to));
}

function convertContent(value: Value, type: Type): Value {
  if (value.kind === "null" || value.kind === "unknown") {
    if (!isConvertible(value.type, type)) throw mismatch(value.type, type);
    const resolved = resolveDynamic(value.type, withoutOptional(type));
    return value.kind === "null" ? nullValue(resolved) : unknownValue(resolved, refinementAs(value, type));
  }
  if (isSequence(value)) {
    if (type.kind === "list" || type.kind === "set") return toListOrSet(value, type);
    if (type.kind === "tuple" && value.kind === "tuple") return toTuple(value, type);
  } else if (isMapping(value)) {
    if (type.kind === "map") return toMap(value, type);
    if (type.kind === "object") return toObject(value, type);
  } else if (value.kind === "string") {
    if (type.kind === "number") return stringToNumber(value.value);
    if (type.kind === "bool") return stringToBool(value.value);
  } else if (type.kind === "string") {
    return stringValue(value.kind === "number" ? formatNum(value.value) : String(value.value));
  }
  throw mismatch(value.type, type);
}

function stringToNumber(text: string): Value {
  const n = parseNum(text);
  if (n === undefined) throw new ConversionError("a number is required, and this string does not spell one");
  return numberValue(n);
}

function stringToBool(text: string): Value {
  if (text === "true" || text === "1") return boolValue(true);
  if (text === "false" || text === "0") return boolValue(false);
  throw new ConversionError('a bool is required; write "true" or "false" in lower case');
}

function convertMember(item: Value, type: Type, container: Type, key: string | number): Value {
  try {
    return convert(item, type);
  } catch (thrown) {
    throw errorInMember(thrown, container, key);
  }
}

/** The type to convert each element of `from` to. */
function targetElement(from: Type, to: CollectionType): Type {
  if (isCollectionType(from)) {
    if (!isConvertible(from.element, to.element)) throw mismatch(from, to);
    return to.element.kind === "dynamic" ? from.element : to.element;
  }
  if (to.element.kind !== "dynamic") return to.element;
  const element = (to.kind === "map" ? mapElementTypeFor : elementTypeFor)(memberTypes(from), to.element);
  if (element === undefined) {
    throw new ConversionError(`all elements of a ${to.kind} must have the same type`);
  }
  return element;
}

/**
 * Converts items to one common type. Elements that were converted one by one may each have given an inner `any` a
 * different type.
 */
function harmonize(items: Value[], element: Type): Value[] {
  if (items.length < 2 || element.kind === "dynamic" || !hasDynamic(element)) return items;
  const common = unify(items.map((item) => item.type));
  if (common === undefined) throw new ConversionError("all elements must have the same type");
  return items.map((item) => convert(item, common));
}

function collectionOf(type: CollectionType, element: Type): CollectionType {
  const plain = withoutOptional(type) as CollectionType;
  return element === type.element ? plain : { kind: type.kind, element: withoutOptional(element) };
}

function toListOrSet(value: SequenceValue, type: CollectionType): Value {
  // If there are elements, each is converted by itself, so that an error can name the part at fault. Their type
  // alone could not.
  const element = value.kind !== "tuple" && value.items.length > 0 && type.element.kind !== "dynamic"
    ? type.element
    : targetElement(value.type, type);
  const result = collectionOf(type, element);
  const items = value.items.map((item, i) => convertMember(item, element, value.type, i));
  if (type.kind === "set") return assembleSequence(result, items);
  if (!hasKnownLength(value)) return unknownValue(resolveDynamic(value.type, result));
  return assembleSequence(result, harmonize(items, element));
}

function toMap(value: MappingValue, type: CollectionType): Value {
  const element = value.kind === "map" && value.entries.size > 0 && type.element.kind !== "dynamic"
    ? type.element
    : targetElement(value.type, type);
  const converted = Array.from(value.entries, ([key, item]) => convertMember(item, element, value.type, key));
  const items = harmonize(converted, element);
  return assembleMap(
    collectionOf(type, element),
    Array.from(value.entries.keys(), (key, i) => [key, items[i]!]),
  );
}

function toTuple(value: SequenceValue, type: TupleType): Value {
  if (value.items.length !== type.elements.length) {
    throw new ConversionError(`a tuple of length ${type.elements.length} is required`);
  }
  const items = value.items.map((item, i) => convertMember(item, type.elements[i]!, type, i));
  return assembleSequence(withoutOptional(type) as TupleType, items);
}

function toObject(value: MappingValue, type: ObjectType): Value {
  const entries = new Map<string, Value>();
  const missing: string[] = [];
  for (const [name, attribute] of type.attributes) {
    const item = value.entries.get(name);
    if (item !== undefined) entries.set(name, convertMember(item, attribute, value.type, name));
    else if (type.optional?.has(name)) entries.set(name, nullValue(attribute));
    else missing.push(JSON.stringify(name));
  }
  if (missing.length === 1) throw new ConversionError(`attribute ${missing[0]} is required`);
  if (missing.length > 1) throw new ConversionError(`attributes ${missing.join(", ")} are required`);
  return objectOfSorted(entries, withoutOptional(type));
}

/** `to`, with each `any` replaced by what `from` has in its place. */
function resolveDynamic(from: Type | undefined, to: Type): Type {
  if (from === undefined || from.kind === "dynamic" || !hasDynamic(to)) return to;
  if (isCollectionType(to)) {
    return { kind: to.kind, element: resolveDynamic(unify(memberTypes(from)), to.element) };
  }
  if (to.kind === "tuple") {
    return tupleType(to.elements.map((element, i) => resolveDynamic(memberTypes(from)[i], element)));
  }
  if (to.kind !== "object") return from;
  return objectType(Array.from(to.attributes, ([name, attribute]): [string, Type] => {
    const given = from.kind === "object" ? from.attributes.get(name) : memberTypes(from)[0];
    return [name, resolveDynamic(given, attribute)];
  }));
}

/** What stays certain of an unknown value through a conversion to another type. */
function refinementAs({ type, refinement = {} }: UnknownValue, to: Type): Refinement {
  const count = type.kind === "tuple" || type.kind === "object" ? memberTypes(type).length : undefined;
  const minLength = count ?? refinement.minLength ?? 0;
  return {
    notNull: refinement.notNull,
    minLength: to.kind === "set" ? Math.min(1, minLength) : minLength,
    maxLength: count ?? refinement.maxLength,
  };
}
