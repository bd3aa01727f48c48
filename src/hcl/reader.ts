import { fail, type SourceFile, type SourceRange } from "../diagnostics/mod.ts";
import { identifierEnd } from "./identifier.ts";

/** How deep blocks, brackets, templates and conditionals may nest. With `MAX_HEIGHT`, it bounds the stack. */
export const MAX_NESTING: number = 256;
/** How many operators and attribute or index steps may be applied to one operand, nesting included. */
const MAX_HEIGHT: number = 1024;

const HINTS: Readonly<Record<string, string>> = {
  "'": ' Strings take double quotes (").',
  "`": " For a string of several lines, use a heredoc (<<EOT).",
  "“": ' Replace the curly quote with a straight one (").',
  "”": ' Replace the curly quote with a straight one (").',
  ";": " Separate arguments with line breaks, and items with commas.",
  "&": ' There are no bitwise operators; "and" is written &&.',
  "|": ' There are no bitwise operators; "or" is written ||.',
  "$": " Outside a string, write the expression without ${ and }.",
};

/** A position in a text, shared by the parsers, which read characters directly and make no tokens. */
export class Reader {
  readonly text: string;
  at: number = 0;
  /** A line break ends an expression in a body or an object, but not within other brackets. */
  newlinesMatter: boolean = false;
  /** The depth of the deepest node in the operand that is being read. */
  height: number = 0;
  depth: number = 0;
  readonly #file: SourceFile;
  readonly #locate: ((offset: number) => number) | undefined;

  /** `embedded` is a text inside `file`, with a function that maps its offsets to those of the file. */
  constructor(file: SourceFile, embedded?: { text: string; locate(offset: number): number }) {
    this.#file = file;
    this.#locate = embedded?.locate;
    this.text = embedded?.text ?? file.text;
    if (!embedded && this.text.startsWith("\ufeff")) this.at = 1;
  }

  range(start: number, end: number = this.at): SourceRange {
    const locate = this.#locate;
    return locate
      ? { file: this.#file, start: locate(start), end: locate(end) }
      : { file: this.#file, start, end };
  }

  /** From the start of `first` to the end of `last`. */
  span(first: SourceRange, last: SourceRange): SourceRange {
    return { file: this.#file, start: first.start, end: last.end };
  }

  /** Skips spaces and comments, and gives the next character: empty at the end, "\n" for either line end. */
  peek(): string {
    const text = this.text;
    for (;;) {
      const char = text.charAt(this.at);
      if (char === " " || char === "\t" || (char === "\n" && !this.newlinesMatter)) this.at++;
      else if (char === "\r" && text[this.at + 1] === "\n") this.at++;
      else if (char === "#" || (char === "/" && text[this.at + 1] === "/")) {
        const end = text.indexOf("\n", this.at);
        this.at = end === -1 ? text.length : end;
      } else if (char === "/" && text[this.at + 1] === "*") {
        const end = text.indexOf("*/", this.at + 2);
        if (end === -1) {
          fail("Unclosed comment", "End the comment with */.", this.range(this.at, this.at + 2));
        }
        this.at = end + 2;
      } else return char;
    }
  }

  /** Like `peek`, but goes past line breaks wherever it is. */
  peekPastNewlines(): string {
    while (this.peek() === "\n") this.at++;
    return this.text.charAt(this.at);
  }

  take(symbol: string): boolean {
    this.peek();
    if (!this.text.startsWith(symbol, this.at)) return false;
    this.at += symbol.length;
    return true;
  }

  takeIdentifier(): string | undefined {
    this.peek();
    const start = this.at;
    this.at = identifierEnd(this.text, start);
    return this.at === start ? undefined : this.text.slice(start, this.at);
  }

  takeKeyword(keyword: string): boolean {
    this.peek();
    const end = this.at + keyword.length;
    if (!this.text.startsWith(keyword, this.at) || identifierEnd(this.text, this.at) !== end) return false;
    this.at = end;
    return true;
  }

  /** Fails at the next character, where `wanted` should have been. */
  expected(summary: string, wanted: string): never {
    const code = this.text.codePointAt(this.at);
    const char = code === undefined ? "" : String.fromCodePoint(code);
    const end = Math.max(identifierEnd(this.text, this.at), this.at + char.length);
    // Other text is not repeated: it may be part of a secret given on the command line.
    const found = code === undefined
      ? ", but the text ends here"
      : char === "\n"
      ? ", but the line ends here"
      : /[\p{C}\p{Z}]/u.test(char)
      ? `, but found the invisible character U+${code.toString(16).toUpperCase().padStart(4, "0")}`
      : " here";
    return fail(summary, `Expected ${wanted}${found}.${HINTS[char] ?? ""}`, this.range(this.at, end));
  }

  /** Enters one level of nesting. Pass the result to `leave`. */
  enter(newlinesMatter: boolean): boolean {
    if (++this.depth > MAX_NESTING) {
      fail(
        "Nesting is too deep",
        `Blocks and expressions can nest ${MAX_NESTING} levels deep. Move inner parts into local values.`,
        this.range(Math.max(this.at - 1, 0)),
      );
    }
    const outer = this.newlinesMatter;
    this.newlinesMatter = newlinesMatter;
    return outer;
  }

  leave(outer: boolean): void {
    this.depth--;
    this.newlinesMatter = outer;
  }

  /**
   * Counts a node that wraps what has been read so far. A chain of operators makes the tree deeper without any
   * recursion in the parser, so `enter` does not see it.
   */
  grow(range: SourceRange): void {
    if (++this.height <= MAX_HEIGHT) return;
    fail(
      "Expression is too long",
      `An expression can chain ${MAX_HEIGHT} operations. Move parts of it into local values.`,
      range,
    );
  }
}
