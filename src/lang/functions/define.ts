/** Helpers for defining built-in functions and reading their arguments. */
import { LimitError } from "../../diagnostics/mod.ts";
import {
  isIntegral,
  isSequence,
  limitElements,
  MAX_ELEMENTS,
  type Num,
  NUMBER,
  numToBigInt,
  STRING,
  stringValue,
  type Type,
  type Value,
} from "../../values/mod.ts";
import { FunctionError, type Parameter, type ValueFunction } from "../function.ts";

export function stringParameter(name: string): Parameter {
  return { name, type: STRING };
}

export function numberParameter(name: string): Parameter {
  return { name, type: NUMBER };
}

/** The text of an argument that the call has already converted to a known string. */
export function stringOf(value: Value | undefined): string {
  if (value?.kind !== "string") throw new FunctionError("A string is required.");
  return value.value;
}

export function numOf(value: Value | undefined): Num {
  if (value?.kind !== "number") throw new FunctionError("A number is required.");
  return value.value;
}

export function itemsOf(value: Value | undefined): readonly Value[] {
  if (value === undefined || !isSequence(value)) throw new FunctionError("A list is required.");
  return value.items;
}

export function bigIntAt(args: readonly Value[], position: number): bigint {
  const number = numOf(args[position]);
  if (!isIntegral(number)) throw new FunctionError("A whole number is required.", position);
  return numToBigInt(number);
}

/** A whole number that fits in 64 bits, as Terraform and OpenTofu demand of counts and offsets. */
export function integerAt(args: readonly Value[], position: number): number {
  const integer = bigIntAt(args, position);
  if (BigInt.asIntN(64, integer) !== integer) {
    throw new FunctionError(`The number must fit in 64 bits, and ${integer} does not.`, position);
  }
  return Number(integer);
}

/**
 * Throws a `LimitError` for a very long text. It guards functions that build something for each character, which
 * takes far more memory than the text does.
 */
export function limitCharacters(text: string): void {
  if (text.length <= MAX_ELEMENTS) return;
  const detail =
    `This function takes strings of up to ${MAX_ELEMENTS} characters, and one has ${text.length}.`;
  throw new LimitError("Value too large", detail);
}

/**
 * Throws a `LimitError` if decoding `text` could give too many elements. Each comma or line end may begin another
 * one.
 */
export function limitSeparators(text: string, maxCount: number = MAX_ELEMENTS): void {
  if (text.length <= maxCount) return;
  let count = 0;
  for (let at = 0; at < text.length; at++) if (text[at] === "," || text[at] === "\n") count++;
  if (count <= maxCount) return;
  throw new LimitError(
    "Value too large",
    `This function takes text with up to ${maxCount} commas and line ends.`,
  );
}

/**
 * Splits text, into code points if the separator is empty. Too many parts throw a `LimitError`, since V8 would
 * end the process.
 */
export function splitText(text: string, separator: string): string[] {
  if (separator === "") limitCharacters(text);
  const parts = separator === "" ? [...text] : text.split(separator, MAX_ELEMENTS + 1);
  limitElements(parts.length);
  return parts;
}

/** A function whose parameters are all strings. */
export function ofStrings(
  names: readonly string[],
  returns: Type,
  compute: (...texts: string[]) => Value,
): ValueFunction {
  return { parameters: names.map(stringParameter), returns, call: (args) => compute(...args.map(stringOf)) };
}

/** A function from strings to a string. */
export function textFunction(
  names: readonly string[],
  compute: (...texts: string[]) => string,
): ValueFunction {
  return ofStrings(names, STRING, (...texts) => stringValue(compute(...texts)));
}
