// Works on JSON as text, so that numbers keep every digit and keys keep their order.
// Every function expects valid JSON, and all but `compact` expect it without white space.
import { escapeMarkup } from "../values/mod.ts";

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const SPACE = 0x20;

function opens(code: number): boolean {
  return code === 0x7b || code === 0x5b;
}

function closes(code: number): boolean {
  return code === 0x7d || code === 0x5d;
}

/**
 * Matches part of a string's content. The repetition is bounded, since the matcher keeps a backtracking point
 * for each escape.
 */
const STRING_CONTENT = /[^"\\]*(?:\\[^][^"\\]*){0,1024}/y;
/** The only escapes that have another spelling. A match inside `\\u` costs time and changes nothing. */
const RESPELLED_ESCAPE = /\\[u/]/g;

/** The offset after the string that starts at `start`. */
function stringEnd(text: string, start: number): number {
  const quote = text.indexOf('"', start + 1);
  if (quote === -1) return text.length;
  if (text.charCodeAt(quote - 1) !== BACKSLASH) return quote + 1;
  // JSON inside a string has a quote every few characters, too many to search for one by one.
  for (let at = start + 1; at < text.length - 1;) {
    STRING_CONTENT.lastIndex = at;
    STRING_CONTENT.test(text);
    at = STRING_CONTENT.lastIndex;
    if (text.charCodeAt(at) === QUOTE) return at + 1;
  }
  return text.length;
}

function nextRespelledEscape(text: string, start: number): number {
  RESPELLED_ESCAPE.lastIndex = start;
  return RESPELLED_ESCAPE.exec(text)?.index ?? text.length;
}

/** The offset of the comma or bracket that follows the value at `start`. */
function valueEnd(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = stringEnd(text, at) - 1;
    else if (opens(code)) depth++;
    else if (closes(code) ? depth-- === 0 : code === COMMA && depth === 0) return at;
  }
  return text.length;
}

/** Drops white space, and escapes every string as Terraform and OpenTofu do. */
export function compact(text: string): string {
  const parts: string[] = [];
  let copied = 0;
  let nextEscape = -1;
  for (let at = 0; at < text.length;) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      const end = stringEnd(text, at);
      if (nextEscape < at) nextEscape = nextRespelledEscape(text, at);
      if (nextEscape < end) {
        parts.push(text.slice(copied, at), JSON.stringify(JSON.parse(text.slice(at, end))));
        copied = end;
      }
      at = end;
    } else if (code <= SPACE) {
      parts.push(text.slice(copied, at));
      while (text.charCodeAt(at) <= SPACE) at++;
      copied = at;
    } else at++;
  }
  parts.push(text.slice(copied));
  return escapeMarkup(parts.join(""));
}

/** Deeper levels stay on one line, or the padding would grow with the square of the depth. */
const MAX_INDENTED_DEPTH = 100;
/** A value that needs more white space than this stays on one line, so that it still fits in a string. */
const MAX_PADDING_LENGTH = 64 * 2 ** 20;

/** Lays out and escapes a value as Terraform does, for a place `depth` levels into the file. */
export function indent(text: string, depth: number): string {
  const parts: string[] = [];
  let copied = 0;
  let paddingLength = 0;
  const insert = (at: number, added: string): void => {
    paddingLength += added.length;
    parts.push(text.slice(copied, at), added);
    copied = at;
  };
  const breakLine = (at: number): void => {
    if (depth <= MAX_INDENTED_DEPTH) insert(at, "\n" + "  ".repeat(depth));
  };
  for (let at = 0; at < text.length; at++) {
    if (paddingLength > MAX_PADDING_LENGTH) return escapeMarkup(text);
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = stringEnd(text, at) - 1;
    else if (code === COLON) insert(at + 1, " ");
    else if (code === COMMA) breakLine(at + 1);
    else if (opens(code) && closes(text.charCodeAt(at + 1))) at++;
    else if (opens(code)) {
      depth++;
      breakLine(at + 1);
    } else if (closes(code)) {
      depth--;
      breakLine(at);
    }
  }
  parts.push(text.slice(copied));
  return escapeMarkup(parts.join(""));
}

/** The text of a value, and its parts if it has been taken apart. */
export interface Outline {
  readonly text: string;
  readonly items?: Outline[];
  readonly members?: Map<string, Outline>;
}

/** Takes `levels` levels of the value at `start` apart, in one pass however many they are. */
export function outline(text: string, levels: number, start: number = 0): Outline {
  if (levels === 0 || !opens(text.charCodeAt(start))) {
    return { text: text.slice(start, valueEnd(text, start)) };
  }
  const items: Outline[] | undefined = text[start] === "[" ? [] : undefined;
  const members = items ? undefined : new Map<string, Outline>();
  let at = start + 1;
  while (at < text.length && !closes(text.charCodeAt(at))) {
    const valueStart = members ? stringEnd(text, at) + 1 : at;
    const part = outline(text, levels - 1, valueStart);
    members?.set(JSON.parse(text.slice(at, valueStart - 1)), part);
    items?.push(part);
    at = valueStart + part.text.length;
    if (text.charCodeAt(at) === COMMA) at++;
  }
  return { text: text.slice(start, at + 1), items, members };
}

/** The elements of an array. Undefined for any other value. */
export function itemsOf(value: Outline): Outline[] | undefined {
  return value.items ?? outline(value.text, 1).items;
}

/** The members of an object, by name. Undefined for any other value. */
export function membersOf(value: Outline): Map<string, Outline> | undefined {
  return value.members ?? outline(value.text, 1).members;
}

/** A name and the text of its value. Undefined leaves the member out. */
export type JsonMember = readonly [string, string | undefined];

export function joinObject(members: readonly JsonMember[]): string {
  const present = members.filter(([, text]) => text !== undefined);
  return `{${present.map(([name, text]) => `${JSON.stringify(name)}:${text}`).join(",")}}`;
}

export function joinArray(items: readonly string[]): string {
  return `[${items.join(",")}]`;
}

function sortedText({ text, items, members }: Outline): string {
  if (items) return joinArray(items.map(sortedText));
  if (!members) return text;
  const sorted = [...members].sort(([a], [b]) => a < b ? -1 : 1);
  return joinObject(sorted.map(([name, value]) => [name, sortedText(value)]));
}

/** The same text for two values that differ only in the order of their keys. */
export function sortKeys(text: string): string {
  return sortedText(outline(text, MAX_INDENTED_DEPTH));
}
