/** How the plugin protocol writes numbers and unknown values. */
import { unknownValue } from "./construct.ts";
import { ConversionError } from "./conversion_error.ts";
import { MsgpackReader, MsgpackWriter } from "./msgpack_bytes.ts";
import {
  asSafeInteger,
  compareNums,
  isInfinite,
  isIntegral,
  type Num,
  numFromInt64,
  numFromJs,
  numToBigInt,
  numToJs,
} from "./number.ts";
import { formatNum, parseNum } from "./number_text.ts";
import type { Type } from "./type.ts";
import type { Refinement, Value } from "./value.ts";

const PLAIN_UNKNOWN = 0;
const REFINED_UNKNOWN = 12;
const KEY = { isNull: 1, prefix: 2, lower: 3, upper: 4, minLength: 5, maxLength: 6 } as const;
/**
 * Providers refuse refinements of more than 1,024 bytes, so a prefix is cut to this size. A shorter prefix is
 * still true.
 */
const MAX_PREFIX_BYTES = 256;

/** An integer or a float where that is exact, and otherwise decimal text. */
export function writeNumber(writer: MsgpackWriter, n: Num): void {
  const small = asSafeInteger(n);
  if (small !== undefined) return writer.integer(small);
  if (isIntegral(n)) {
    const integer = numToBigInt(n);
    return BigInt.asIntN(64, integer) === integer ? writer.integer(integer) : writer.text(String(integer));
  }
  const float = numToJs(n);
  if (isInfinite(n) || compareNums(numFromJs(float), n) === 0) writer.float(float);
  else writer.text(formatNum(n));
}

export function readNumber(reader: MsgpackReader): Num {
  const kind = reader.peek();
  const raw = kind === "text" ? reader.text() : kind === "float" ? reader.float() : reader.integer();
  if (kind !== "float" && typeof raw !== "string") return numFromInt64(raw);
  const n = typeof raw === "string" ? parseNum(raw) : Number.isNaN(raw) ? undefined : numFromJs(raw);
  if (n === undefined) throw new ConversionError("a number is required");
  return n;
}

function shortenPrefix(prefix: string): string {
  const { read } = new TextEncoder().encodeInto(prefix, new Uint8Array(MAX_PREFIX_BYTES));
  return prefix.slice(0, read);
}

export function writeUnknown(writer: MsgpackWriter, refinement: Refinement | undefined): void {
  if (refinement === undefined) return writer.extension(PLAIN_UNKNOWN, Uint8Array.of(0));
  const inner = new MsgpackWriter();
  inner.container("map", Object.keys(refinement).length);
  if (refinement.notNull) {
    inner.integer(KEY.isNull);
    inner.bool(false);
  }
  if (refinement.prefix !== undefined) {
    inner.integer(KEY.prefix);
    inner.text(shortenPrefix(refinement.prefix));
  }
  for (const side of ["lower", "upper"] as const) {
    const limit = refinement[side];
    if (limit === undefined) continue;
    inner.integer(KEY[side]);
    inner.container("array", 2);
    writeNumber(inner, limit.bound);
    inner.bool(limit.inclusive);
  }
  for (const side of ["minLength", "maxLength"] as const) {
    const length = refinement[side];
    if (length === undefined) continue;
    inner.integer(KEY[side]);
    inner.integer(length);
  }
  writer.extension(REFINED_UNKNOWN, inner.finish());
}

function readBound(reader: MsgpackReader): Refinement["lower"] {
  if (reader.container("array") !== 2) throw new ConversionError("a bound must be a number and a bool");
  const bound = readNumber(reader);
  return { bound: asSafeInteger(bound) ?? bound, inclusive: reader.bool() };
}

function readLength(reader: MsgpackReader): number {
  const length = Number(reader.integer());
  if (length < 0) throw new ConversionError("a length must not be negative");
  return length;
}

/** Every extension is an unknown value. The protocol asks readers to pass over refinements that are new to them. */
export function readUnknown(outer: MsgpackReader, type: Type): Value {
  const { code, bytes } = outer.extension();
  if (code !== REFINED_UNKNOWN || bytes.length < 2) return unknownValue(type);
  const reader = new MsgpackReader(bytes);
  const refinement: { -readonly [K in keyof Refinement]: Refinement[K] } = {};
  for (let left = reader.container("map"); left > 0; left--) {
    const key = Number(reader.integer());
    if (key === KEY.isNull) {
      if (reader.bool()) return { kind: "null", type, marks: 0 };
      refinement.notNull = true;
    } else if (key === KEY.prefix) refinement.prefix = reader.text();
    else if (key === KEY.lower) refinement.lower = readBound(reader);
    else if (key === KEY.upper) refinement.upper = readBound(reader);
    else if (key === KEY.minLength) refinement.minLength = readLength(reader);
    else if (key === KEY.maxLength) refinement.maxLength = readLength(reader);
    else reader.skip();
  }
  return unknownValue(type, refinement);
}
