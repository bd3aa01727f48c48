/**
 * Unicode's simple case mapping, one character to one, as Terraform and OpenTofu have it. JavaScript has the full
 * mapping, which makes "SS" of "ß" and looks at the neighbours of a sigma.
 */
import { limitCharacters } from "../define.ts";

const NOT_ASCII = /[\u0080-\uffff]/;

/** Terraform and OpenTofu use Unicode 15. These letters got their other case only in later versions. */
const NEWER_LETTERS =
  /[\u019b\u0264\u1c89\u1c8a\ua7cb-\ua7cf\ua7d2-\ua7d5\ua7da-\ua7dc\u{10d50}-\u{10d85}\u{16ea0}-\u{16ed3}]/u;

function single(mapped: string, character: string): string {
  const isSingle = mapped.length === character.length;
  return isSingle && !NEWER_LETTERS.test(character) ? mapped : character;
}

function shifted(character: string, distance: number): string {
  return String.fromCharCode(character.charCodeAt(0) + distance);
}

function upperCharacter(character: string): string {
  // Greek letters with an iota below, whose full mapping has two characters.
  if (/[\u1f80-\u1f87\u1f90-\u1f97\u1fa0-\u1fa7]/.test(character)) return shifted(character, 8);
  if (/[\u1fb3\u1fc3\u1ff3]/.test(character)) return shifted(character, 9);
  return single(character.toUpperCase(), character);
}

function lowerCharacter(character: string): string {
  return character === "\u0130" ? "i" : single(character.toLowerCase(), character);
}

function titleCharacter(character: string): string {
  // Four digraphs come as upper, title and lower case in a row. Georgian has no title case.
  const digraph = ["\u01c5", "\u01c8", "\u01cb", "\u01f2"].find((title) =>
    Math.abs(title.charCodeAt(0) - character.charCodeAt(0)) <= 1
  );
  return digraph ?? (/[\u10d0-\u10ff]/.test(character) ? character : upperCharacter(character));
}

/** V8 lists all matches before the first call of `map`, and ends the process if they are too many. */
function mapCharacters(text: string, pattern: RegExp, map: (character: string) => string): string {
  limitCharacters(text);
  return text.replace(pattern, map);
}

export function toUpper(text: string): string {
  return NOT_ASCII.test(text) ? mapCharacters(text, /./gsu, upperCharacter) : text.toUpperCase();
}

export function toLower(text: string): string {
  return NOT_ASCII.test(text) ? mapCharacters(text, /./gsu, lowerCharacter) : text.toLowerCase();
}

/** A word starts after white space, or after any ASCII character other than a letter, a digit or `_`. */
export function toTitle(text: string): string {
  return mapCharacters(text, /(?<=^|\p{White_Space}|[^\w\P{ASCII}])./gsu, titleCharacter);
}
