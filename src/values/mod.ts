/** Typed values, which may be unknown, sensitive or ephemeral; their conversion; their JSON and MessagePack forms. */
export { Arguments, type Refuse } from "./arguments.ts";
export {
  boolValue,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  objectValue,
  setValue,
  stringValue,
  tupleValue,
  unknownValue,
} from "./construct.ts";
export { ConversionError } from "./conversion_error.ts";
export { convert } from "./convert.ts";
export { equals } from "./equals.ts";
export { contentKey, identical } from "./identical.ts";
export {
  escapeMarkup,
  isJsonObject,
  type Json,
  type JsonObject,
  parseJson,
  stringifyJson,
} from "./json_text.ts";
export { typeFromJson, typeToJson } from "./json_type.ts";
export { impliedValue, valueFromJson, valueToJson } from "./json_value.ts";
export {
  depthOf,
  elementsIn,
  limitElements,
  limitLine,
  limitStringLength,
  MAX_ELEMENTS,
  MAX_LINE_BYTES,
  MAX_STORED_BYTES,
  MAX_VALUE_DEPTH,
  membersIn,
} from "./limits.ts";
export { unmarkDeep, withMarks, withoutMarks } from "./marks.ts";
export { decodeMsgpack, encodeMsgpack } from "./msgpack.ts";
export {
  addNums,
  asSafeInteger,
  compareNums,
  divideNums,
  isInfinite,
  isIntegral,
  moduloNums,
  multiplyNums,
  negateNum,
  type Num,
  numFromFloat64,
  numFromInt64,
  numFromJs,
  numToBigInt,
  numToJs,
  roundNum,
  signOf,
  subtractNums,
} from "./number.ts";
export { formatNum, formatNumAs, parseNum } from "./number_text.ts";
export {
  applyMarkedPaths,
  formatPath,
  mapMembers,
  pathsWithMark,
  stepKey,
  transform,
  unknownAsNull,
  valueAtPath,
} from "./path.ts";
export type { AttributeSchema, BlockSchema, NestedBlockSchema, Nesting } from "./schema.ts";
export {
  type AttributeGroup,
  blockOf,
  emptyObject,
  impliedType,
  isSingle,
  nestedAttribute,
  optionalAttributes,
  schemaSensitivePaths,
  withoutWriteOnly,
  writeOnlyPaths,
} from "./schema_values.ts";
export { storageProblem } from "./storable.ts";
export { compareUtf8, mayCluster, splitGraphemes } from "./text.ts";
export {
  BOOL,
  describeType,
  DYNAMIC,
  formatType,
  hasDynamic,
  isCollectionType,
  isPrimitiveType,
  listType,
  mapType,
  memberTypes,
  NUMBER,
  objectType,
  setType,
  STRING,
  tupleType,
  type Type,
  typesEqual,
  withoutOptional,
} from "./type.ts";
export { unify } from "./unify.ts";
export {
  deepMarks,
  EPHEMERAL,
  hasKnownLength,
  INHERITED,
  isMapping,
  isSequence,
  isWhollyKnown,
  type MappingValue,
  type Marks,
  type NumberValue,
  type Path,
  type PathStep,
  type Refinement,
  SENSITIVE,
  type SequenceValue,
  type StringValue,
  type UnknownValue,
  type Value,
} from "./value.ts";
