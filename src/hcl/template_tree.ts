/** Turns the flat pieces of a template into an expression tree. */
import { fail, type SourceRange } from "../diagnostics/mod.ts";
import { stringValue } from "../values/mod.ts";
import type { Expression, ForExpression } from "./syntax.ts";

export type Directive =
  | { readonly kind: "if"; readonly condition: Expression }
  | { readonly kind: "for"; readonly head: Pick<ForExpression, "keyName" | "valueName" | "collection"> }
  | { readonly kind: "else" | "endif" | "endfor" };

/** A template as it is written: flat, with text cut at the ends of lines. */
export type Piece =
  & { readonly range: SourceRange }
  & (
    | { readonly kind: "text"; readonly text: string }
    | { readonly kind: "interpolation"; readonly expression: Expression }
    | Directive
  );

/** Unicode's white space, which is not quite what `String.prototype.trim` removes. */
const SPACE: RegExp = /\p{White_Space}/u;

export function trimStart(text: string): string {
  let start = 0;
  while (SPACE.test(text.charAt(start))) start++;
  return text.slice(start);
}

export function trimEnd(text: string): string {
  let end = text.length;
  while (SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

/** For `<<-`: removes the indent that all lines share. Blank lines neither count nor change. */
export function removeIndent(pieces: readonly Piece[]): readonly Piece[] {
  const lineStarts = new Set<Piece>();
  let indent = Infinity;
  let atLineStart = true;
  for (const piece of pieces) {
    if (atLineStart) {
      if (piece.kind !== "text") return pieces;
      const rest = trimStart(piece.text);
      if (rest !== "" || !piece.text.endsWith("\n")) {
        indent = Math.min(indent, piece.text.length - rest.length);
        lineStarts.add(piece);
      }
    }
    atLineStart = piece.kind === "text" && piece.text.endsWith("\n");
  }
  return pieces.map((piece) =>
    piece.kind === "text" && lineStarts.has(piece) ? { ...piece, text: piece.text.slice(indent) } : piece
  );
}

interface Cursor {
  readonly pieces: readonly Piece[];
  next: number;
}

/** Matches the directives with their ends. */
export function buildTemplate(pieces: readonly Piece[], range: SourceRange): Expression {
  const [first] = pieces;
  if (pieces.length === 1 && first?.kind === "interpolation") {
    return { kind: "group", inner: first.expression, range };
  }
  const cursor: Cursor = { pieces, next: 0 };
  const template = buildRun(cursor, range);
  const stray = pieces[cursor.next];
  if (stray) {
    const opener = stray.kind === "endfor" ? "for" : "if";
    fail(
      `Unexpected ${stray.kind} directive`,
      `No ${opener} directive is open here. Remove it.`,
      stray.range,
    );
  }
  return template;
}

/** Builds the pieces up to the next `else`, `endif` or `endfor` of this level. */
function buildRun(cursor: Cursor, range: SourceRange): Expression {
  const parts: Expression[] = [];
  let constant = true;
  for (let piece = cursor.pieces[cursor.next]; piece; piece = cursor.pieces[cursor.next]) {
    if (piece.kind === "text") {
      parts.push(buildText(cursor, piece.range));
      continue;
    }
    if (piece.kind !== "interpolation" && piece.kind !== "if" && piece.kind !== "for") break;
    cursor.next++;
    constant = false;
    parts.push(piece.kind === "interpolation" ? piece.expression : buildDirective(cursor, piece));
  }
  if (!constant) return { kind: "template", parts, range };
  return { ...parts[0] ?? { kind: "literal", value: stringValue("") }, range };
}

function buildText(cursor: Cursor, first: SourceRange): Expression {
  let text = "";
  let end = first.end;
  for (let piece = cursor.pieces[cursor.next]; piece?.kind === "text"; piece = cursor.pieces[++cursor.next]) {
    text += piece.text;
    end = piece.range.end;
  }
  return { kind: "literal", value: stringValue(text), range: { ...first, end } };
}

function buildDirective(cursor: Cursor, opener: Piece & { kind: "if" | "for" }): Expression {
  const body = buildRun(cursor, opener.range);
  if (opener.kind === "for") {
    const range = takeEnd(cursor, opener);
    return {
      kind: "join",
      tuple: { kind: "for", ...opener.head, value: body, grouped: false, range },
      range,
    };
  }
  const next = cursor.pieces[cursor.next];
  if (next?.kind === "else") cursor.next++;
  const no = buildRun(cursor, next?.range ?? opener.range);
  return { kind: "conditional", condition: opener.condition, yes: body, no, range: takeEnd(cursor, opener) };
}

/** Consumes the `endif` or `endfor` of a directive, and returns the range of the whole directive. */
function takeEnd(cursor: Cursor, opener: Piece): SourceRange {
  const wanted = `end${opener.kind}`;
  const end = cursor.pieces[cursor.next++];
  if (!end) fail(`Unclosed ${opener.kind} directive`, `End it with %{ ${wanted} }.`, opener.range);
  if (end.kind !== wanted) {
    fail(
      `Unexpected ${end.kind} directive`,
      `The open ${opener.kind} needs its %{ ${wanted} } first.`,
      end.range,
    );
  }
  return { ...opener.range, end: end.range.end };
}
