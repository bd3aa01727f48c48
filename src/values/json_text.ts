/** Parses and writes JSON without losing the digits of large or precise numbers. */
import { MAX_JSON_DEPTH } from "./limits.ts";
import { formatNum, parseNum } from "./number_text.ts";
import { compareUtf8 } from "./text.ts";

/** A number whose digits a JavaScript number would lose. */
export class JsonNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type Json = null | boolean | number | string | JsonNumber | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

export function isJsonObject(json: Json | undefined): json is JsonObject {
  return typeof json === "object" && json !== null && !Array.isArray(json) && !(json instanceof JsonNumber);
}

/** Sets a member of an object, safely even for the key `__proto__`. */
export function setMember(object: JsonObject, key: string, value: Json): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Returns a plain number if JavaScript writes it with the same text, and otherwise a `JsonNumber`. */
export function jsonNumberOf(text: string): number | JsonNumber {
  const n = Number(text);
  const exact = String(n) === text && !text.includes("e") && Math.abs(n) <= Number.MAX_SAFE_INTEGER;
  return exact ? n : new JsonNumber(text);
}

const NUMBER_TOKEN = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
/** Any decimal of up to 15 digits survives a JavaScript number. */
const MAX_SHORT_NUMBER_LENGTH = 15;
/** Multiples of this are placeholders for long numbers. The numbers that stay in the text are all far smaller. */
const PLACEHOLDER_UNIT = 1e100;

/** The position of the quote that closes the string opened at `start`, or the end of the text. */
function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let before = end - 1;
    while (text[before] === "\\") before--;
    if ((end - before) % 2 === 1) return end;
  }
  return text.length;
}

/**
 * Checks the depth, and swaps each long number for a placeholder. The native parser can then run without
 * a reviver, which would make it several times slower on a whole state for the sake of one number.
 */
function setAsideLongNumbers(text: string, numbers: Json[]): string {
  let swapped = "";
  let copied = 0;
  let depth = 0;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code <= 0x20) continue;
    if (code === 0x22) i = endOfString(text, i);
    else if (code === 0x5d || code === 0x7d) depth--;
    else if (code === 0x5b || code === 0x7b) {
      if (++depth > MAX_JSON_DEPTH) {
        throw new SyntaxError(`JSON is nested more than ${MAX_JSON_DEPTH} levels deep`);
      }
    } else if (code === 0x2d || (code >= 0x30 && code <= 0x39)) {
      NUMBER_TOKEN.lastIndex = i;
      const token = NUMBER_TOKEN.exec(text)?.[0];
      if (token === undefined) continue;
      if (token.length > MAX_SHORT_NUMBER_LENGTH || token === "-0" || /[eE]/.test(token)) {
        // The spaces keep a malformed neighbour from joining the placeholder into a valid number.
        swapped += `${text.slice(copied, i)} ${numbers.push(jsonNumberOf(token))}e100 `;
        copied = i + token.length;
      }
      i += token.length - 1;
    }
  }
  return swapped + text.slice(copied);
}

function restoreNumbers(json: Json, numbers: readonly Json[]): Json {
  if (typeof json === "number") {
    return json < PLACEHOLDER_UNIT ? json : numbers[Math.round(json / PLACEHOLDER_UNIT) - 1]!;
  }
  if (Array.isArray(json)) {
    for (let i = 0; i < json.length; i++) json[i] = restoreNumbers(json[i]!, numbers);
  } else if (isJsonObject(json)) {
    for (const key in json) {
      const restored = restoreNumbers(json[key]!, numbers);
      if (restored !== json[key]) setMember(json, key, restored);
    }
  }
  return json;
}

function parseNatively(text: string): Json {
  try {
    return JSON.parse(text);
  } catch (thrown) {
    if (!(thrown instanceof SyntaxError)) throw thrown;
    // The engine quotes the text around some faults, and that may be a secret.
    throw new SyntaxError(
      thrown.message.endsWith("is not valid JSON") ? "Unexpected character in JSON" : thrown.message,
    );
  }
}

/** Keeps every digit of every number. Throws a `SyntaxError` that quotes none of the text. */
export function parseJson(text: string): Json {
  const numbers: Json[] = [];
  const swapped = setAsideLongNumbers(text, numbers);
  if (numbers.length === 0) return parseNatively(text);
  try {
    return restoreNumbers(parseNatively(swapped), numbers);
  } catch (thrown) {
    // Parsing the original text fails too, and its error names the position in that text.
    parseNatively(text);
    throw thrown;
  }
}

function startsWithDigit(key: string): boolean {
  const code = key.charCodeAt(0);
  return code >= 0x30 && code <= 0x39;
}

/** Deeper JSON goes through `write`, which takes less stack for each level than `JSON.stringify` does. */
const MAX_PLAIN_DEPTH = 500;

/** Whether `JSON.stringify` would get `json` right. */
function isPlain(json: Json | undefined, depth: number = 0): boolean {
  if (typeof json === "number") return Number.isSafeInteger(json) || !String(json).includes("e");
  if (typeof json !== "object" || json === null) return true;
  if (depth > MAX_PLAIN_DEPTH) return false;
  if (Array.isArray(json)) return json.every((item) => isPlain(item, depth + 1));
  if (json instanceof JsonNumber) return false;
  for (const key in json) if (startsWithDigit(key) || !isPlain(json[key], depth + 1)) return false;
  return true;
}

function scalarText(json: null | undefined | boolean | number | string | JsonNumber): string {
  if (json instanceof JsonNumber) return json.text;
  return typeof json === "number" && !isPlain(json)
    ? formatNum(parseNum(String(json))!)
    : JSON.stringify(json ?? null);
}

/** Appends with `+`, which copies nothing. A `join` on each level would copy a deep value once for each. */
function write(json: Json | undefined, unit: string, margin: string): string {
  if (typeof json !== "object" || json === null || json instanceof JsonNumber) return scalarText(json);
  const inner = margin + unit;
  let text = "";
  if (Array.isArray(json)) {
    for (let i = 0; i < json.length; i++) text += (i === 0 ? "[" : ",") + inner + write(json[i], unit, inner);
    return text === "" ? "[]" : `${text}${margin}]`;
  }
  const keys = Object.keys(json).filter((key) => json[key] !== undefined);
  if (keys.length === 0) return "{}";
  if (startsWithDigit(keys[0]!)) keys.sort(compareUtf8);
  const colon = unit === "" ? ":" : ": ";
  for (let i = 0; i < keys.length; i++) {
    text += (i === 0 ? "{" : ",") + inner + JSON.stringify(keys[i]) + colon +
      write(json[keys[i]!], unit, inner);
  }
  return `${text}${margin}}`;
}

/**
 * JSON as Terraform and OpenTofu write it: numbers without exponents, and `<`, `>` and `&` escaped. Keys keep
 * their order, except that JavaScript forgets the place of keys such as "10": an object that has one is written
 * sorted.
 */
export function stringifyJson(json: Json, indent: number = 0): string {
  const text = isPlain(json)
    ? JSON.stringify(json, undefined, indent)
    : write(json, " ".repeat(indent), indent > 0 ? "\n" : "");
  return escapeMarkup(text);
}

/** Escapes `<`, `>`, `&` and the line separators in JSON text, as Terraform does. */
export function escapeMarkup(text: string): string {
  if (!/[<>&\u2028\u2029]/.test(text)) return text;
  // These replacements use no callback. With one, V8 would first list all matches, and end the process if they
  // are too many.
  return text.replace(/</g, "\\u003c").replace(/>/g, "\\u003e").replace(/&/g, "\\u0026")
    .replace(/\u2028/g, "\\u2028").replace(/\u2029/g, "\\u2029");
}
