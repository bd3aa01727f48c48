// Takes a state file apart. A state can be larger than the longest string, so a large one is cut up as bytes.
import { decodeText, messageOf } from "../diagnostics/mod.ts";
import { MAX_LINE_BYTES } from "../values/mod.ts";
import { compact, type Outline, outline } from "./json_text.ts";

const [QUOTE, COMMA, COLON, BACKSLASH, SPACE] = [0x22, 0x2c, 0x3a, 0x5c, 0x20];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
const NOT_JSON = "it is not complete, valid JSON";

/**
 * Throws unless `text` is JSON. The parser's own message is dropped, since it may quote the text, which holds
 * secrets. Its line number is kept for a whole file, where it is right.
 */
function requireJson(text: string, isWholeFile: boolean): void {
  if (isWholeFile && text.trim() === "") throw new Error("it is empty");
  try {
    JSON.parse(text);
  } catch (thrown) {
    const [, line] = /\(line (\d+) column \d+\)$/.exec(messageOf(thrown)) ?? [];
    throw new Error(line !== undefined && isWholeFile ? `${NOT_JSON} (line ${line})` : NOT_JSON);
  }
}

function outlineAsText(bytes: Uint8Array, levels: number, isWholeFile: boolean): Outline {
  let text: string;
  try {
    text = decodeText(bytes, "the state");
  } catch {
    throw new Error("it is not text in UTF-8 or UTF-16");
  }
  requireJson(text, isWholeFile);
  return outline(compact(text), levels);
}

function trim(bytes: Uint8Array): Uint8Array {
  const isContent = (byte: number): boolean => byte > SPACE;
  return bytes.subarray(bytes.findIndex(isContent), bytes.findLastIndex(isContent) + 1);
}

/** Cuts at each `separator` that is in no string and no bracket, into at most `maxParts`. */
function split(bytes: Uint8Array, separator: number, maxParts: number = Infinity): Uint8Array[] {
  const parts: Uint8Array[] = [];
  let start = 0;
  for (let at = 0, depth = 0, inString = false; at < bytes.length && parts.length + 1 < maxParts; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) inString = !inString;
    else if (inString) at += byte === BACKSLASH ? 1 : 0;
    else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) depth++;
    else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
    else if (byte === separator && depth === 0) {
      parts.push(bytes.subarray(start, at));
      start = at + 1;
    }
  }
  return [...parts, bytes.subarray(start)];
}

function outlinePart(
  bytes: Uint8Array,
  levels: number,
  maxBytes: number,
  isWholeFile: boolean = false,
): Outline {
  if (bytes.length <= maxBytes || levels === 0) return outlineAsText(bytes, levels, isWholeFile);
  const value = trim(bytes);
  const isArray = value[0] === OPEN_ARRAY && value.at(-1) === CLOSE_ARRAY;
  const isObject = value[0] === OPEN_OBJECT && value.at(-1) === CLOSE_OBJECT;
  const inside = trim(value.subarray(1, -1));
  if (!(isArray || isObject) || inside.length === 0) return outlineAsText(bytes, levels, isWholeFile);
  const parts = split(inside, COMMA);
  const member = (part: Uint8Array): [string, Outline] => {
    const [name, content] = split(part, COLON, 2);
    const { text } = outlineAsText(name!, 0, false);
    if (content === undefined || text[0] !== '"') throw new Error(NOT_JSON);
    return [JSON.parse(text), outlinePart(content, levels - 1, maxBytes)];
  };
  return {
    items: isArray ? parts.map((part) => outlinePart(part, levels - 1, maxBytes)) : undefined,
    members: isObject ? new Map(parts.map(member)) : undefined,
    /** The text is made only on demand, since it may be too long for a string. */
    get text(): string {
      return outlineAsText(value, 0, false).text;
    },
  };
}

/**
 * Checks that `bytes` are JSON, and takes `levels` levels of it apart. Parts of more than `maxBytes` are cut up
 * before they become text. Throws an `Error` that quotes none of the content.
 */
export function outlineFile(bytes: Uint8Array, levels: number, maxBytes: number = MAX_LINE_BYTES): Outline {
  return outlinePart(bytes, levels, maxBytes, true);
}
