/** Parses quoted strings, heredocs and template files into flat pieces, which `template_tree.ts` nests. */
import { fail, type SourceFile } from "../diagnostics/mod.ts";
import { stringValue } from "../values/mod.ts";
import { readExpression, readForHead } from "./expression_parser.ts";
import { identifierEnd } from "./identifier.ts";
import { Reader } from "./reader.ts";
import type { Expression } from "./syntax.ts";
import {
  buildTemplate,
  type Directive,
  type Piece,
  removeIndent,
  trimEnd,
  trimStart,
} from "./template_tree.ts";

const PLAIN_QUOTED: RegExp = /[^"\\$%\r\n]*/y;
const PLAIN_LINE: RegExp = /[^$%\n]*/y;
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t", '"': '"', "\\": "\\" };
const UNICODE_ESCAPE: RegExp = /\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})/y;

/** The pieces of a template so far. */
interface TemplateBuilder {
  readonly pieces: Piece[];
  /** The last sequence ended with `~}`. */
  stripNext: boolean;
  /** What `Reader.enter` gave for each directive that is still open. */
  readonly open: boolean[];
}

/** Parses a text that is a template from its first character to its last, such as a file for `templatefile`. */
export function parseTemplate(file: SourceFile): Expression {
  return readWholeTemplate(new Reader(file));
}

export function readWholeTemplate(reader: Reader): Expression {
  const builder: TemplateBuilder = { pieces: [], stripNext: false, open: [] };
  while (reader.at < reader.text.length) readLine(reader, builder);
  return buildTemplate(builder.pieces, reader.range(0));
}

function takeMatch(reader: Reader, pattern: RegExp): string {
  const start = pattern.lastIndex = reader.at;
  if (pattern.test(reader.text)) reader.at = pattern.lastIndex;
  return reader.text.slice(start, reader.at);
}

function atSequence({ text, at }: Reader): boolean {
  return text[at + 1] === "{" && (text[at] === "$" || text[at] === "%");
}

/** A `$` or `%` that begins no sequence: itself, or the escape `$${` or `%%{`. */
function takeSign(reader: Reader): string {
  const sign = reader.text.charAt(reader.at++);
  if (!reader.text.startsWith(`${sign}{`, reader.at)) return sign;
  reader.at += 2;
  return `${sign}{`;
}

function takeEscape(reader: Reader): string {
  const start = reader.at;
  const simple = ESCAPES[reader.text.charAt(start + 1)];
  if (simple !== undefined) {
    reader.at += 2;
    return simple;
  }
  const code = parseInt(takeMatch(reader, UNICODE_ESCAPE).slice(2), 16);
  if (code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return String.fromCodePoint(code);
  return fail(
    "Invalid escape sequence",
    Number.isNaN(code)
      ? 'A backslash can begin \\n, \\r, \\t, \\", \\uNNNN or \\UNNNNNNNN. For a backslash itself, write \\\\.'
      : "This is not a Unicode character. Write one above U+FFFF as \\UNNNNNNNN, not as a surrogate pair.",
    reader.range(start, Math.min(Math.max(reader.at, start + 2), reader.text.length)),
  );
}

function addText(reader: Reader, builder: TemplateBuilder, text: string, start: number): void {
  if (reader.at === start) return;
  builder.pieces.push({
    kind: "text",
    text: builder.stripNext ? trimStart(text) : text,
    range: reader.range(start),
  });
  builder.stripNext = false;
}

export function readQuoted(reader: Reader): Expression {
  const open = reader.at++;
  let start = reader.at;
  let text = takeMatch(reader, PLAIN_QUOTED);
  if (reader.text[reader.at] === '"') {
    return { kind: "literal", value: stringValue(text), range: reader.range(open, ++reader.at) };
  }
  const builder: TemplateBuilder = { pieces: [], stripNext: false, open: [] };
  for (let char = reader.text[reader.at]; char !== '"'; char = reader.text[reader.at]) {
    if (atSequence(reader)) {
      addText(reader, builder, text, start);
      readSequence(reader, builder);
      start = reader.at;
      text = "";
    } else if (char === "$" || char === "%") text += takeSign(reader);
    else if (char === "\\") text += takeEscape(reader);
    else {
      fail(
        "Unclosed string",
        "A quoted string must end on its line. Add the closing quote; for several lines use \\n or a heredoc.",
        reader.range(open),
      );
    }
    text += takeMatch(reader, PLAIN_QUOTED);
  }
  addText(reader, builder, text, start);
  return buildTemplate(builder.pieces, reader.range(open, ++reader.at));
}

/** Each line is a piece of its own, because a strip marker reaches no further than one line. */
function readLine(reader: Reader, builder: TemplateBuilder): void {
  let start = reader.at;
  let text = takeMatch(reader, PLAIN_LINE);
  while (reader.at < reader.text.length && reader.text[reader.at] !== "\n") {
    if (atSequence(reader)) {
      addText(reader, builder, text, start);
      readSequence(reader, builder);
      start = reader.at;
      text = "";
    } else text += takeSign(reader);
    text += takeMatch(reader, PLAIN_LINE);
  }
  if (reader.at < reader.text.length) text += reader.text[reader.at++];
  addText(reader, builder, text, start);
}

export function readHeredoc(reader: Reader): Expression {
  const { text, at: start } = reader;
  const indented = text[start + 2] === "-";
  const markerStart = start + (indented ? 3 : 2);
  const markerEnd = identifierEnd(text, markerStart);
  const marker = text.slice(markerStart, markerEnd);
  const opening = reader.range(start, markerEnd);
  reader.at = text[markerEnd] === "\r" ? markerEnd + 1 : markerEnd;
  if (marker === "" || text[reader.at++] !== "\n") {
    fail("Invalid heredoc", "Write a marker such as <<EOT, with nothing after it on the line.", opening);
  }
  const builder: TemplateBuilder = { pieces: [], stripNext: false, open: [] };
  for (;;) {
    if (reader.at >= text.length) {
      fail("Unclosed heredoc", `End the text with a line that holds only ${marker}.`, opening);
    }
    const newline = text.indexOf("\n", reader.at);
    const line = trimEnd(text.slice(reader.at, newline === -1 ? text.length : newline));
    if (trimStart(line) === marker) {
      reader.at += line.length;
      return buildTemplate(indented ? removeIndent(builder.pieces) : builder.pieces, reader.range(start));
    }
    readLine(reader, builder);
  }
}

/** `${ ... }` or `%{ ... }`. */
function readSequence(reader: Reader, builder: TemplateBuilder): void {
  const { text, at: start } = reader;
  reader.at += 2;
  if (text[reader.at] === "~") {
    reader.at++;
    const last = builder.pieces.at(-1);
    if (last?.kind === "text") {
      builder.pieces[builder.pieces.length - 1] = { ...last, text: trimEnd(last.text) };
    }
  }
  const outer = reader.enter(false);
  const piece = text[start] === "$"
    ? { kind: "interpolation" as const, expression: readExpression(reader) }
    : readDirective(reader);
  builder.stripNext = reader.take("~}");
  if (!builder.stripNext && !reader.take("}")) {
    const sign = text[start];
    reader.expected(
      "Unclosed template sequence",
      `a closing brace (for a literal ${sign}{, write ${sign}${sign}{)`,
    );
  }
  reader.leave(outer);
  builder.pieces.push({ ...piece, range: reader.range(start) });
  if (piece.kind === "if" || piece.kind === "for") builder.open.push(reader.enter(outer));
  else if ((piece.kind === "endif" || piece.kind === "endfor") && builder.open.length > 0) {
    reader.leave(builder.open.pop()!);
  }
}

function readDirective(reader: Reader): Directive {
  if (reader.takeKeyword("if")) return { kind: "if", condition: readExpression(reader) };
  if (reader.takeKeyword("for")) return { kind: "for", head: readForHead(reader) };
  for (const kind of ["else", "endif", "endfor"] as const) if (reader.takeKeyword(kind)) return { kind };
  return reader.expected(
    "Invalid template directive",
    "if, else, endif, for or endfor (for a literal %{, write %%{)",
  );
}
