/** Makes up the values of an object's computed attributes, as Terraform's mocks do. */
import { fail, type SourceRange } from "../../diagnostics/mod.ts";
import { sha256 } from "../../platform/mod.ts";
import {
  type BlockSchema,
  boolValue,
  ConversionError,
  convert,
  formatPath,
  isMapping,
  isSequence,
  isSingle,
  nullValue,
  numberValue,
  objectValue,
  stringValue,
  tupleValue,
  type Type,
  unknownValue,
  type Value,
} from "../../values/mod.ts";
import { extendPath, type Key, mapParts, type Nested } from "../contract/nesting.ts";

/** Where the values of computed attributes come from. */
export interface ValueSource {
  /** The same seed gives the same strings, so that a second plan of one object agrees with the first. */
  readonly seed: string;
  /** An object with the values that the test file gives. */
  readonly given?: Value;
  readonly range?: SourceRange;
}

/** The value for a computed attribute that has none. `given` is the part of the test file's values for it. */
type Compute = (type: Type, given: Value | undefined, path: string) => Value;

const STRING_LENGTH = 8;

function randomString(seed: string, path: string): Value {
  return stringValue(BigInt(`0x${sha256(`${seed} ${path}`)}`).toString(36).slice(-STRING_LENGTH));
}

function entryOf(given: Value | undefined, key: Key): Value | undefined {
  return given && isMapping(given) ? given.entries.get(String(key)) : undefined;
}

/** Adds what `given` lacks of `type`. The result still has to be converted. */
function completed(type: Type, given: Value | undefined, path: string, seed: string): Value {
  if (type.kind === "object" && (given === undefined || isMapping(given))) {
    return objectValue([...type.attributes].map(([name, inner]): [string, Value] => [
      name,
      completed(inner, entryOf(given, name), `${path}.${name}`, seed),
    ]));
  }
  if (given !== undefined) {
    if (!("element" in type)) return given;
    const element = (item: Value, key: Key): Value => completed(type.element, item, `${path}[${key}]`, seed);
    if (isSequence(given)) return tupleValue(given.items.map(element));
    if (!isMapping(given)) return given;
    return objectValue([...given.entries].map(([key, item]): [string, Value] => [key, element(item, key)]));
  }
  switch (type.kind) {
    case "string":
      return randomString(seed, path);
    case "number":
      return numberValue(0);
    case "bool":
      return boolValue(false);
    case "list":
    case "set":
      return tupleValue([]);
    case "map":
      return objectValue([]);
    default:
      return nullValue(type);
  }
}

function fillNested(nested: Nested, value: Value, given: Value | undefined, path: string, fill: Fill): Value {
  if (isSingle(nested.nesting)) return fill(nested.block, value, given, path);
  // One object serves every element. The elements of a set share a path, since their order can change.
  return mapParts(value, (item, key) =>
    fill(
      nested.block,
      item,
      given && isSequence(given) ? given.items[Number(key)] : given,
      nested.nesting === "set" ? path : extendPath(path, value, key),
    ));
}

type Fill = (block: BlockSchema, object: Value, given: Value | undefined, path: string) => Value;

/** Returns a function that calls `compute` for each computed attribute whose value is of the kind `missing`. */
function filler(missing: "null" | "unknown", compute: Compute): Fill {
  const fill: Fill = (block, object, given, path) =>
    mapParts(object, (value, key) => {
      const attribute = block.attributes.get(String(key));
      const [part, partPath] = [entryOf(given, key), extendPath(path, object, key)];
      if (attribute?.computed && value.kind === missing) return compute(attribute.type, part, partPath);
      const nested = attribute ? attribute.nested : block.blocks.get(String(key));
      return nested ? fillNested(nested, value, part, partPath, fill) : value;
    });
  return fill;
}

/** Makes the computed attributes that `object` leaves null unknown. */
export function withUnknowns(block: BlockSchema, object: Value): Value {
  return filler("null", (type) => unknownValue(type))(block, object, undefined, "");
}

/** Gives a value to each computed attribute that is null, or to each that is unknown. */
export function withComputed(
  block: BlockSchema,
  object: Value,
  missing: "null" | "unknown",
  { seed, given, range }: ValueSource,
): Value {
  const compute: Compute = (type, part, path) => {
    try {
      return convert(completed(type, part, path, seed), type);
    } catch (thrown) {
      if (!(thrown instanceof ConversionError)) throw thrown;
      const detail = `The value for ${path}${formatPath(thrown.path)} does not fit: ${thrown.message}.`;
      return fail("Invalid mock value", detail, range);
    }
  };
  return filler(missing, compute)(block, object, given, "");
}
