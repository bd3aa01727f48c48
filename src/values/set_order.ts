/** Puts the elements of a set into the same order as Terraform and OpenTofu do. */
import { identical } from "./identical.ts";
import { asSafeInteger, compareNums } from "./number.ts";
import { formatNum, formatNumAs } from "./number_text.ts";
import { compareUtf8 } from "./text.ts";
import { isWhollyKnown, type Value } from "./value.ts";

const NOT_PLAIN_ASCII = /[^ !#-[\]-~]/;
/** The letters that stand for the characters 7 to 13. */
const ESCAPE_LETTERS = "abtnvfr";

function escapeCharacter(character: string): string {
  if (character === '"' || character === "\\") return `\\${character}`;
  const code = character.codePointAt(0)!;
  if (code >= 7 && code <= 13) return `\\${ESCAPE_LETTERS[code - 7]}`;
  const [letter, width] = code < 0x80 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
  return `\\${letter}${code.toString(16).padStart(width, "0")}`;
}

/** The pattern is not a constant of the module, since building it would add a millisecond to every start. */
function escaped(text: string): string {
  return text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, escapeCharacter);
}

function quote(text: string): string {
  return `"${NOT_PLAIN_ASCII.test(text) ? escaped(text) : text}"`;
}

/**
 * The text by which Terraform and OpenTofu order elements that are not primitive. The order shows in every list
 * made from a set, so it has to match theirs. Numbers have ten digits here, so different values may share a text.
 */
function sortText(value: Value): string {
  let text = "";
  switch (value.kind) {
    case "unknown":
      return "?";
    case "null":
      return "~";
    case "bool":
      return value.value ? "T" : "F";
    case "string":
      return quote(value.value);
    case "number":
      return Math.abs(asSafeInteger(value.value) ?? Infinity) < 1e10
        ? formatNum(value.value)
        : formatNumAs(value.value, "g", 10);
    case "map":
      for (const [key, item] of value.entries) text += `${quote(key)}:${sortText(item)};`;
      return `{${text}}`;
    case "object":
      for (const item of value.entries.values()) text += `${sortText(item)};`;
      return `<${text}>`;
    default:
      for (const item of value.items) text += `${sortText(item)};`;
      return value.kind === "tuple" ? `<${text}>` : `[${text}]`;
  }
}

interface Keyed {
  readonly value: Value;
  readonly text: string;
}

function rank(value: Value): number {
  return value.kind === "null" ? 2 : value.kind === "unknown" ? 1 : 0;
}

function compareKeyed(a: Keyed, b: Keyed): number {
  if (a.value.kind === "number" && b.value.kind === "number") {
    return compareNums(a.value.value, b.value.value);
  }
  return rank(a.value) - rank(b.value) || compareUtf8(a.text, b.text);
}

function keyed(value: Value): Keyed {
  if (value.kind === "string") return { value, text: value.value };
  return { value, text: value.kind === "number" ? "" : sortText(value) };
}

/** Sorts, and drops repeats. An element with an unknown part is never a repeat: it may turn out to differ. */
export function orderSetItems(items: readonly Value[]): readonly Value[] {
  if (items.length < 2) return items;
  const sorted = items.map(keyed).sort(compareKeyed);
  const result: Value[] = [];
  let firstTied = 0;
  sorted.forEach((item, i) => {
    // Numbers of different precision can be equal without tying, and are then neighbours.
    if (item.value.kind === "number") firstTied = Math.max(0, result.length - 1);
    else if (i > 0 && compareKeyed(sorted[i - 1]!, item) !== 0) firstTied = result.length;
    for (let j = firstTied; j < result.length && isWhollyKnown(item.value); j++) {
      if (identical(result[j]!, item.value)) return;
    }
    result.push(item.value);
  });
  return result;
}
