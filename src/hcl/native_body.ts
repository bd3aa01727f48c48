/** Parses the blocks and arguments of the native syntax, and implements `Body` for them. */
import {
  type Diagnostic,
  DiagnosticError,
  error,
  fail,
  type SourceFile,
  type SourceRange,
  throwIfErrors,
} from "../diagnostics/mod.ts";
import {
  duplicateArgument,
  labelsOf,
  missingArguments,
  readOrThrow,
  unsupportedArgument,
  unsupportedBlock,
} from "./body_errors.ts";
import { readExpression } from "./expression_parser.ts";
import { Reader } from "./reader.ts";
import type { Attribute, Block, Body, BodyContent, BodySchema } from "./syntax.ts";
import { readQuoted } from "./template_parser.ts";

class NativeBody implements Body {
  readonly range: SourceRange;
  readonly #attributes: ReadonlyMap<string, Attribute>;
  readonly #blocks: readonly Block[];

  constructor(range: SourceRange, attributes: ReadonlyMap<string, Attribute>, blocks: readonly Block[]) {
    this.range = range;
    this.#attributes = attributes;
    this.#blocks = blocks;
  }

  content(schema: BodySchema): BodyContent {
    return readOrThrow((errors) => {
      const { attributes, blocks, rest } = this.#split(schema, errors);
      for (const { name, range } of rest.#attributes.values()) {
        errors.push(unsupportedArgument(schema, name, { ...range, end: range.start + name.length }));
      }
      for (const { type, range } of rest.#blocks) errors.push(unsupportedBlock(schema, type, range));
      return { attributes, blocks };
    });
  }

  partialContent(schema: BodySchema): BodyContent & { readonly rest: Body } {
    return readOrThrow((errors) => this.#split(schema, errors));
  }

  justAttributes(): ReadonlyMap<string, Attribute> {
    throwIfErrors(
      this.#blocks.map(({ type, range }) =>
        error(
          "Unexpected block",
          `Only arguments are allowed here. Write ${type} = { ... } for an object.`,
          range,
        )
      ),
    );
    return this.#attributes;
  }

  #split(schema: BodySchema, errors: Diagnostic[]): BodyContent & { readonly rest: NativeBody } {
    const attributes = new Map<string, Attribute>();
    const otherAttributes = new Map<string, Attribute>();
    for (const [name, attribute] of this.#attributes) {
      (schema.attributes?.includes(name) ? attributes : otherAttributes).set(name, attribute);
    }
    errors.push(...missingArguments(schema, attributes, this.range));
    const blocks: Block[] = [];
    const otherBlocks: Block[] = [];
    for (const block of this.#blocks) {
      const labels = labelsOf(schema, block.type);
      if (!labels) otherBlocks.push(block);
      else if (labels.length === block.labels.length) blocks.push(block);
      else errors.push(wrongLabels(block, labels));
    }
    return { attributes, blocks, rest: new NativeBody(this.range, otherAttributes, otherBlocks) };
  }
}

function wrongLabels(block: Block, labels: readonly string[]): Diagnostic {
  const form = [block.type, ...labels.map((label) => `"${label.toUpperCase()}"`), "{ ... }"].join(" ");
  const summary = block.labels.length < labels.length ? "Missing block label" : "Extra block label";
  return error(summary, `Write this block as ${form}.`, block.range);
}

/** Parses a file in the native syntax. It stops at the first error, since what follows one is guesswork. */
export function parseFile(file: SourceFile): Body {
  const reader = new Reader(file);
  reader.newlinesMatter = true;
  return readBody(reader, reader.range(0, 0), "");
}

/** Reads up to `closer`, which is empty for the end of the file. */
function readBody(reader: Reader, range: SourceRange, closer: "}" | ""): Body {
  const attributes = new Map<string, Attribute>();
  const blocks: Block[] = [];
  for (let char = reader.peekPastNewlines(); char !== closer; char = reader.peekPastNewlines()) {
    if (char === "") fail("Unclosed block", "Add the } that closes this block.", range);
    const start = reader.at;
    const name = readName(reader);
    if (reader.take("=")) {
      const attribute = readAttribute(reader, name, start);
      const first = attributes.get(name);
      if (first) throw new DiagnosticError([duplicateArgument(first, attribute.range)]);
      attributes.set(name, attribute);
    } else blocks.push(readBlock(reader, name, start));
    const next = reader.peek();
    if (next !== "\n" && next !== "") {
      reader.expected("Missing line break", `a line break${next === "," ? ", not a comma," : ""}`);
    }
  }
  return new NativeBody(range, attributes, blocks);
}

function readName(reader: Reader): string {
  return reader.takeIdentifier() ??
    reader.expected("Argument or block required", "the unquoted name of an argument or a block");
}

function readAttribute(reader: Reader, name: string, start: number): Attribute {
  const expression = readExpression(reader);
  return { name, expression, range: reader.range(start, expression.range.end) };
}

function readLabel(reader: Reader, type: string): string {
  if (reader.peek() !== '"') {
    return reader.takeIdentifier() ??
      reader.expected("Invalid argument or block", `= to set the argument "${type}", or { to open a block`);
  }
  const label = readQuoted(reader);
  if (label.kind === "literal" && label.value.kind === "string") return label.value.value;
  return fail("Invalid block label", "A label is a fixed string. Remove the template sequence.", label.range);
}

function readBlock(reader: Reader, type: string, start: number): Block {
  const labels: string[] = [];
  let end = start + type.length;
  while (!reader.take("{")) {
    labels.push(readLabel(reader, type));
    end = reader.at;
  }
  const range = reader.range(start, end);
  const outer = reader.enter(true);
  const next = reader.peek();
  const body = next === "\n" || next === "" || next === "}"
    ? readBody(reader, range, "}")
    : readOneLine(reader, range);
  reader.at++;
  reader.leave(outer);
  return { type, labels, body, range };
}

function readOneLine(reader: Reader, range: SourceRange): Body {
  const rule = "(a block on one line holds one argument; for more, break the line after the opening brace)";
  const start = reader.at;
  const name = readName(reader);
  if (!reader.take("=")) reader.expected("Invalid one-line block", `an equals sign ${rule}`);
  const attribute = readAttribute(reader, name, start);
  if (reader.peek() !== "}") reader.expected("Invalid one-line block", `a closing brace ${rule}`);
  return new NativeBody(range, new Map([[name, attribute]]), []);
}
