/**
 * What a YAML scalar means to Terraform and OpenTofu: the numbers of YAML 1.2, with the booleans and dates of
 * 1.1.
 */
import {
  boolValue,
  convert,
  nullValue,
  numberValue,
  numFromInt64,
  numFromJs,
  parseNum,
  STRING,
  stringValue,
  type Value,
} from "../../../values/mod.ts";
import { calendarMoment, formatWallClock } from "../time/timestamp.ts";

export const CORE_TAG_PREFIX = "tag:yaml.org,2002:";

const NULL = /^(?:|~|null|Null|NULL)$/;
const TRUE = /^(?:y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(?:n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const INFINITY = /^[+-]?\.(?:inf|Inf|INF)$/;
const NOT_A_NUMBER = /^\.(?:nan|NaN|NAN)$/;
const NUMBER = /^(?:[+-]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][+-]?\d+)?|\.\d+[pP][+-]?\d+|0o[0-7]+|0x[\da-fA-F]+)$/;
const DATE = /^(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(Z|[+-]\d\d:\d\d)?)?$/;

function number(text: string): Value | undefined {
  const parsed = parseNum(text);
  if (parsed !== undefined) return numberValue(parsed);
  const [, sign, digits] = /^([+-]?)(0[xX][\da-fA-F]+|0[oO][0-7]+|0[bB][01]+)$/.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const integer = sign === "-" ? -BigInt(digits) : BigInt(digits);
  return integer >= -(2n ** 63n) && integer < 2n ** 64n ? numberValue(numFromInt64(integer)) : undefined;
}

function date(text: string): Value | undefined {
  const [, year, month, day, separator = " ", hour = 0, minute = 0, second = 0, zone] = DATE.exec(text) ?? [];
  // A time after a "T" must have a zone, and one after a space must not.
  if (year === undefined || separator.startsWith(" ") !== (zone === undefined)) return undefined;
  const clock = calendarMoment([year, month, day, hour, minute, second].map(Number));
  const [hours = 0, minutes = 0] = zone?.match(/\d\d/g)?.map(Number) ?? [];
  if (!clock || hours > 24 || minutes > 60) return undefined;
  return stringValue(formatWallClock(clock, (zone?.startsWith("-") ? -1 : 1) * (hours * 60 + minutes)));
}

function tagged(text: string, tag: string): Value | undefined {
  switch (tag) {
    case "null":
      return nullValue();
    case "int":
    case "float":
      return number(text.replaceAll("_", ""));
    case "timestamp":
      return date(text);
    default:
      return undefined;
  }
}

function unquoted(text: string, tag: string | undefined): Value | undefined {
  if (NULL.test(text)) return nullValue();
  if (TRUE.test(text) || FALSE.test(text)) return boolValue(TRUE.test(text));
  if (INFINITY.test(text)) return numberValue(numFromJs(text.startsWith("-") ? -Infinity : Infinity));
  if (NOT_A_NUMBER.test(text)) return undefined;
  if (NUMBER.test(text)) return number(text);
  return tag === undefined ? date(text) ?? stringValue(text) : tagged(text, tag);
}

/** Undefined for a scalar that has no value in the language, or that does not fit its tag. */
export function resolveScalar(
  text: string,
  style: "plain" | "quoted" | "block",
  tag?: string,
): Value | undefined {
  const name = tag?.replace(CORE_TAG_PREFIX, "");
  if (name === "str") return stringValue(text);
  if (name === "binary") {
    const joined = text.replaceAll("\n", "");
    return joined.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(joined) ? stringValue(text) : undefined;
  }
  if (name !== undefined && !["null", "bool", "int", "float", "timestamp"].includes(name)) return undefined;
  if (style === "quoted") return stringValue(text);
  const value = unquoted(text, name);
  // Terraform and OpenTofu read a block like a plain scalar, and only then make a string of it.
  return value && style === "block" ? convert(value, STRING) : value;
}
