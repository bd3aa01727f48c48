/** Formats one value for one `%` verb of `format`. */
import {
  BOOL,
  ConversionError,
  convert,
  describeType,
  formatNumAs,
  isInfinite,
  isIntegral,
  type Num,
  NUMBER,
  numToBigInt,
  numToJs,
  STRING,
  type Type,
  type Value,
} from "../../../values/mod.ts";
import { FunctionError } from "../../function.ts";
import { numOf, stringOf } from "../define.ts";
import { countGraphemes, sliceGraphemes } from "./graphemes.ts";
import { jsonText, quoteJson } from "../encoding/json_text.ts";

/** One `%` sequence of a format string. */
export interface Verb {
  /** The verb as it was written, for error messages. */
  readonly text: string;
  readonly flags: string;
  readonly width: number;
  readonly precision?: number;
  /** Which value the verb formats, counting from one. That is also the value's position in the call. */
  readonly argument: number;
  readonly letter: string;
}

const RADIXES: Readonly<Record<string, number>> = { b: 2, o: 8, d: 10, x: 16, X: 16 };
const RADIX_PREFIXES: Readonly<Record<string, string>> = { b: "0b", o: "0", d: "", x: "0x", X: "0X" };

function refuse(verb: Verb, reason: string): never {
  throw new FunctionError(`Cannot format a value with ${verb.text}: ${reason}.`);
}

function converted(verb: Verb, value: Value, type: Type): Value {
  try {
    return convert(value, type);
  } catch (thrown) {
    if (!(thrown instanceof ConversionError)) throw thrown;
    return refuse(verb, `it takes a ${describeType(type)}, which this ${describeType(value.type)} is not`);
  }
}

function padText(verb: Verb, text: string): string {
  if (verb.width === 0) return text;
  const padding = (verb.flags.includes("0") ? "0" : " ").repeat(
    verb.width === 0 ? 0 : Math.max(0, verb.width - countGraphemes(text)),
  );
  return verb.flags.includes("-") ? text + padding : padding + text;
}

function padNumber(verb: Verb, lead: string, digits: string, withZeros: boolean): string {
  if (withZeros) return lead + digits.padStart(verb.width - lead.length, "0");
  return verb.flags.includes("-") ? (lead + digits).padEnd(verb.width) : (lead + digits).padStart(verb.width);
}

function signOf(verb: Verb, isNegative: boolean): string {
  if (isNegative) return "-";
  return verb.flags.includes("+") ? "+" : verb.flags.includes(" ") ? " " : "";
}

function formatInteger(verb: Verb, number: Num): string {
  if (!isIntegral(number)) refuse(verb, "it takes a whole number; use %f or %g for others");
  const integer = numToBigInt(number);
  if (integer === 0n && verb.precision === 0) return "";
  const digits = (integer < 0n ? -integer : integer).toString(RADIXES[verb.letter]);
  return padNumber(
    verb,
    signOf(verb, integer < 0n) + (verb.flags.includes("#") ? RADIX_PREFIXES[verb.letter] : ""),
    (verb.letter === "X" ? digits.toUpperCase() : digits).padStart(verb.precision ?? 0, "0"),
    verb.flags.includes("0") && !verb.flags.includes("-") && verb.precision === undefined,
  );
}

function formatFloat(verb: Verb, number: Num, style: "e" | "f" | "g"): string {
  if (isInfinite(number)) {
    return padNumber(verb, numToJs(number) < 0 ? "-" : verb.flags.includes(" ") ? " " : "+", "Inf", false);
  }
  const text = formatNumAs(number, style, verb.precision ?? (style === "g" ? undefined : 6));
  const digits = text.replace(/^-/, "");
  return padNumber(
    verb,
    signOf(verb, text.startsWith("-")),
    verb.letter === style ? digits : digits.toUpperCase(),
    verb.flags.includes("0"),
  );
}

function formatString(verb: Verb, text: string): string {
  // Terraform and OpenTofu treat a precision of zero as no precision.
  const cut = verb.precision ? sliceGraphemes(text, 0, verb.precision) : text;
  return padText(verb, verb.letter === "q" ? quoteJson(cut) : cut);
}

function defaultText(verb: Verb, value: Value): string {
  if (verb.flags.includes("#")) return jsonText(value);
  if (value.kind === "string") return value.value;
  if (value.kind !== "number") return jsonText(value);
  if (isInfinite(value.value)) return numToJs(value.value) < 0 ? "-Inf" : "+Inf";
  return formatNumAs(value.value, "g", undefined);
}

/** The text that `verb` makes of a wholly known value. */
export function applyVerb(verb: Verb, value: Value): string {
  if (verb.letter === "v") return padText(verb, defaultText(verb, value));
  if (value.kind === "null") refuse(verb, "the value is null, which only %v takes");
  if (verb.letter in RADIXES) return formatInteger(verb, numOf(converted(verb, value, NUMBER)));
  switch (verb.letter) {
    case "s":
    case "q":
      return formatString(verb, stringOf(converted(verb, value, STRING)));
    case "t":
      return jsonText(converted(verb, value, BOOL));
    case "e":
    case "E":
      return formatFloat(verb, numOf(converted(verb, value, NUMBER)), "e");
    case "f":
      return formatFloat(verb, numOf(converted(verb, value, NUMBER)), "f");
    case "g":
    case "G":
      return formatFloat(verb, numOf(converted(verb, value, NUMBER)), "g");
    default:
      return refuse(verb, "there is no such verb; use one of v, s, q, t, d, b, o, x, X, e, E, f, g and G");
  }
}
