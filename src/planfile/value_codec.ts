/** Encodes values for a saved plan. Unlike the encodings of the plugin protocol, this one loses nothing. */
import {
  boolValue,
  EPHEMERAL,
  type Json,
  listValue,
  mapValue,
  nullValue,
  type Num,
  numberValue,
  objectValue,
  type Path,
  type Refinement,
  SENSITIVE,
  setValue,
  stringValue,
  tupleValue,
  type Type,
  typeFromJson,
  typeToJson,
  unknownValue,
  type Value,
  withMarks,
} from "../values/mod.ts";

/** A safe integer; the text of an infinity or of -0; or a mantissa, a binary exponent and a precision in bits. */
type SavedNum = number | string | readonly [string, number, number];

type SavedBound = readonly [bound: SavedNum, inclusive: boolean];

interface SavedRefinement {
  readonly not_null?: boolean;
  readonly prefix?: string;
  readonly lower?: SavedBound;
  readonly upper?: SavedBound;
  readonly min_length?: number;
  readonly max_length?: number;
}

type SavedEntries = { readonly [key: string]: SavedValue };

/** A number that follows the tag is a position in the table of types. */
export type SavedValue =
  | string
  | boolean
  | readonly ["number", SavedNum]
  | readonly ["null", number]
  | readonly ["unknown", number, SavedRefinement]
  | readonly ["list" | "set", number, readonly SavedValue[]]
  | readonly ["map", number, SavedEntries]
  | readonly ["tuple", readonly SavedValue[]]
  | readonly ["object", SavedEntries]
  | readonly ["sensitive", SavedValue];

/** An attribute's name, or an element's key in a list of its own. */
export type SavedPath = readonly (string | readonly [SavedValue])[];

function saveNum(n: Num): SavedNum {
  if (typeof n !== "number") return [String(n.mantissa), n.exponent, n.precisionBits];
  return Object.is(n, -0) ? "-0" : Number.isFinite(n) ? n : String(n);
}

function loadNum(saved: SavedNum): Num {
  if (typeof saved !== "object") return Number(saved);
  return { mantissa: BigInt(saved[0]), exponent: saved[1], precisionBits: saved[2] };
}

function saveRefinement(refinement: Refinement = {}): SavedRefinement {
  const { notNull, prefix, lower, upper, minLength, maxLength } = refinement;
  return {
    not_null: notNull,
    prefix,
    lower: lower && [saveNum(lower.bound), lower.inclusive],
    upper: upper && [saveNum(upper.bound), upper.inclusive],
    min_length: minLength,
    max_length: maxLength,
  };
}

function loadRefinement(saved: SavedRefinement): Refinement {
  const { lower, upper } = saved;
  return {
    notNull: saved.not_null,
    prefix: saved.prefix,
    lower: lower && { bound: loadNum(lower[0]), inclusive: lower[1] },
    upper: upper && { bound: loadNum(upper[0]), inclusive: upper[1] },
    minLength: saved.min_length,
    maxLength: saved.max_length,
  };
}

export interface ValueWriter {
  /** Throws for an ephemeral value, so that no mistake elsewhere can put one on disk. */
  value(value: Value): SavedValue;
  path(path: Path): SavedPath;
  /** Each type that the values so far have named, once. */
  readonly types: readonly Json[];
}

export function createValueWriter(): ValueWriter {
  const types: Json[] = [];
  const positions = new Map<Type | string, number>();

  function position(type: Type): number {
    if (!positions.has(type)) {
      const json = typeToJson(type);
      const text = JSON.stringify(json);
      if (!positions.has(text)) positions.set(text, types.push(json) - 1);
      positions.set(type, positions.get(text)!);
    }
    return positions.get(type)!;
  }

  function unmarked(given: Value): SavedValue {
    const element = (): number => position("element" in given.type ? given.type.element : given.type);
    switch (given.kind) {
      case "string":
      case "bool":
        return given.value;
      case "number":
        return ["number", saveNum(given.value)];
      case "null":
        return ["null", position(given.type)];
      case "unknown":
        return ["unknown", position(given.type), saveRefinement(given.refinement)];
      case "list":
      case "set":
        return [given.kind, element(), given.items.map(value)];
      case "tuple":
        return ["tuple", given.items.map(value)];
      case "map":
      case "object": {
        const entries = Object.fromEntries(given.entries.entries().map(([key, item]) => [key, value(item)]));
        return given.kind === "map" ? ["map", element(), entries] : ["object", entries];
      }
    }
  }

  function value(given: Value): SavedValue {
    if (given.marks & EPHEMERAL) throw new Error("an ephemeral value cannot be saved");
    return given.marks & SENSITIVE ? ["sensitive", unmarked(given)] : unmarked(given);
  }

  return {
    value,
    path: (path: Path): SavedPath =>
      path.map((step) => step.kind === "attribute" ? step.name : [value(step.key)]),
    types,
  };
}

export interface ValueReader {
  value(saved: SavedValue): Value;
  path(saved: SavedPath): Path;
}

export function createValueReader(savedTypes: readonly Json[]): ValueReader {
  const types = savedTypes.map(typeFromJson);

  function typeAt(position: number): Type {
    const type = types[position];
    if (type === undefined) throw new Error("a value has no type");
    return type;
  }

  function entries(saved: SavedEntries): [string, Value][] {
    return Object.entries(saved).map(([key, item]) => [key, value(item)]);
  }

  function value(saved: SavedValue): Value {
    if (typeof saved === "string") return stringValue(saved);
    if (typeof saved === "boolean") return boolValue(saved);
    switch (saved[0]) {
      case "number":
        return numberValue(loadNum(saved[1]));
      case "null":
        return nullValue(typeAt(saved[1]));
      case "unknown":
        return unknownValue(typeAt(saved[1]), loadRefinement(saved[2]));
      case "list":
        return listValue(typeAt(saved[1]), saved[2].map(value));
      case "set":
        return setValue(typeAt(saved[1]), saved[2].map(value));
      case "map":
        return mapValue(typeAt(saved[1]), entries(saved[2]));
      case "tuple":
        return tupleValue(saved[1].map(value));
      case "object":
        return objectValue(entries(saved[1]));
      case "sensitive":
        return withMarks(value(saved[1]), SENSITIVE);
      default:
        throw new Error("a value is of no known kind");
    }
  }

  return {
    value,
    path: (saved: SavedPath): Path =>
      saved.map((step) =>
        typeof step === "string" ? { kind: "attribute", name: step } : { kind: "index", key: value(step[0]) }
      ),
  };
}
