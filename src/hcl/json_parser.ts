import { fail, type SourceFile } from "../diagnostics/mod.ts";
import { boolValue, nullValue, numberValue, parseNum } from "../values/mod.ts";
import { Reader } from "./reader.ts";
import type { Expression, ObjectItem } from "./syntax.ts";

const NUMBER: RegExp = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const INVALID: string = "Invalid JSON";

/** Parses JSON into expression nodes. Unlike `JSON.parse`, it keeps ranges, repeated keys and every digit. */
export function parseJsonTree(file: SourceFile): Expression {
  const reader = new Reader(file);
  const root = readValue(reader);
  if (peek(reader) !== "") reader.expected(INVALID, "the end of the file");
  return root;
}

function peek(reader: Reader): string {
  for (;; reader.at++) {
    const char = reader.text.charAt(reader.at);
    if (char !== " " && char !== "\n" && char !== "\t" && char !== "\r") return char;
  }
}

function take(reader: Reader, symbol: string): boolean {
  peek(reader);
  if (!reader.text.startsWith(symbol, reader.at)) return false;
  reader.at += symbol.length;
  return true;
}

function readValue(reader: Reader): Expression {
  const char = peek(reader);
  const start = reader.at;
  if (char === '"') return readString(reader);
  if (char === "{") {
    return { kind: "object", items: readList(reader, "}", readProperty), range: reader.range(start) };
  }
  if (char === "[") {
    return { kind: "tuple", items: readList(reader, "]", readValue), range: reader.range(start) };
  }
  if (take(reader, "null")) return { kind: "literal", value: nullValue(), range: reader.range(start) };
  if (take(reader, "true") || take(reader, "false")) {
    return { kind: "literal", value: boolValue(char === "t"), range: reader.range(start) };
  }
  NUMBER.lastIndex = start;
  if (!NUMBER.test(reader.text)) reader.expected(INVALID, "a JSON value");
  reader.at = NUMBER.lastIndex;
  const range = reader.range(start);
  const number = parseNum(reader.text.slice(start, reader.at)) ??
    fail("Invalid number", "The exponent of this number is out of range.", range);
  return { kind: "literal", value: numberValue(number), range };
}

function readList<T>(reader: Reader, closer: string, readItem: (reader: Reader) => T): T[] {
  reader.at++;
  const items: T[] = [];
  if (take(reader, closer)) return items;
  const outer = reader.enter(false);
  for (;;) {
    items.push(readItem(reader));
    if (take(reader, closer)) break;
    if (!take(reader, ",")) reader.expected(INVALID, `a comma or ${closer}`);
    const comma = reader.at - 1;
    if (peek(reader) === closer) {
      fail(INVALID, "JSON allows no comma after the last item. Remove it.", reader.range(comma, comma + 1));
    }
  }
  reader.leave(outer);
  return items;
}

function readProperty(reader: Reader): ObjectItem {
  if (peek(reader) !== '"') reader.expected(INVALID, "a property name in double quotes");
  const key = readString(reader);
  if (!take(reader, ":")) reader.expected(INVALID, "a colon after the property name");
  return { key, value: readValue(reader) };
}

function readString(reader: Reader): Expression {
  const { text, at: start } = reader;
  let end = start + 1;
  for (; text[end] !== '"'; end += text[end] === "\\" ? 2 : 1) {
    if (end >= text.length || text[end] === "\n") {
      const range = reader.range(start, Math.min(end, text.length));
      fail(INVALID, "A string must end on its line. Add the closing quote.", range);
    }
  }
  const range = reader.range(start, reader.at = end + 1);
  try {
    const decoded: string = JSON.parse(text.slice(start, reader.at));
    return { kind: "jsonString", text: decoded.toWellFormed(), range };
  } catch {
    return fail(INVALID, "Escape the backslashes and control characters in this string.", range);
  }
}
