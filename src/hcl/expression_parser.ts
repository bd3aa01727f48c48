/** A recursive-descent parser for the expressions of the native syntax. */
import { fail, type SourceFile } from "../diagnostics/mod.ts";
import { boolValue, nullValue, numberValue, parseNum, stringValue } from "../values/mod.ts";
import { isDigit } from "./identifier.ts";
import { Reader } from "./reader.ts";
import type { BinaryOperator, Expression, ObjectItem } from "./syntax.ts";
import { readHeredoc, readQuoted } from "./template_parser.ts";

const PRECEDENCE: Readonly<Record<BinaryOperator, number>> = {
  "||": 1,
  "&&": 2,
  "==": 3,
  "!=": 3,
  "<": 4,
  "<=": 4,
  ">": 4,
  ">=": 4,
  "+": 5,
  "-": 5,
  "*": 6,
  "/": 6,
  "%": 6,
};

const NUMBER: RegExp = /\d+(?:\.\d+|\.(?=[eE][+-]?\d))?(?:[eE][+-]?\d+)?/y;

/** Parses a text that is one expression, such as the value of `-var`. */
export function parseExpression(file: SourceFile): Expression {
  return readWholeExpression(new Reader(file));
}

export function readWholeExpression(reader: Reader): Expression {
  const expression = readExpression(reader);
  if (reader.peek() !== "") reader.expected("Extra text after the expression", "the end of the expression");
  return expression;
}

export function readExpression(reader: Reader): Expression {
  const condition = readBinary(reader, 1);
  if (reader.peek() !== "?") return condition;
  reader.at++;
  const outer = reader.enter(reader.newlinesMatter);
  const yes = readExpression(reader);
  if (!reader.take(":")) reader.expected("Incomplete conditional", "a colon and the result for false");
  const no = readExpression(reader);
  reader.leave(outer);
  return { kind: "conditional", condition, yes, no, range: reader.span(condition.range, no.range) };
}

function peekOperator(reader: Reader): BinaryOperator | undefined {
  const char = reader.peek();
  const next = reader.text[reader.at + 1];
  switch (char) {
    case "+":
    case "-":
    case "*":
    case "/":
    case "%":
      return char;
    case "<":
    case ">":
      return next === "=" ? `${char}=` : char;
    case "=":
    case "!":
      return next === "=" ? `${char}=` : undefined;
    case "&":
      return next === "&" ? "&&" : undefined;
    case "|":
      return next === "|" ? "||" : undefined;
    default:
      return undefined;
  }
}

function readBinary(reader: Reader, minPrecedence: number): Expression {
  const heightBefore = reader.height;
  reader.height = reader.depth;
  let left = readUnary(reader);
  for (;;) {
    const operator = peekOperator(reader);
    if (operator === undefined || PRECEDENCE[operator] < minPrecedence) break;
    reader.at += operator.length;
    const outer = reader.enter(reader.newlinesMatter);
    const right = readBinary(reader, PRECEDENCE[operator] + 1);
    reader.leave(outer);
    reader.grow(right.range);
    left = { kind: "binary", operator, left, right, range: reader.span(left.range, right.range) };
  }
  reader.height = Math.max(reader.height, heightBefore);
  return left;
}

function readUnary(reader: Reader): Expression {
  const operator = reader.peek();
  if (operator !== "-" && operator !== "!") return readSteps(reader, readTerm(reader));
  const range = reader.range(reader.at, ++reader.at);
  const outer = reader.enter(reader.newlinesMatter);
  const operand = readUnary(reader);
  reader.leave(outer);
  return { kind: "unary", operator, operand, range: reader.span(range, operand.range) };
}

/** Takes a dot that begins a step, and not the `...` that follows an argument. */
function takeDot(reader: Reader): boolean {
  if (reader.peek() !== "." || reader.text.startsWith("...", reader.at)) return false;
  reader.at++;
  return true;
}

function readSteps(reader: Reader, term: Expression): Expression {
  for (let source = term;; reader.grow(source.range)) {
    if (takeDot(reader)) {
      source = reader.take("*") ? readAttributeSplat(reader, source) : readDotStep(reader, source);
    } else if (reader.text[reader.at] === "[") source = readBracketStep(reader, source);
    else return source;
  }
}

function readDotStep(reader: Reader, source: Expression): Expression {
  const name = reader.takeIdentifier();
  if (name !== undefined) {
    return { kind: "attribute", source, name, range: reader.span(source.range, reader.range(reader.at)) };
  }
  if (!isDigit(reader.text.charCodeAt(reader.at))) {
    reader.expected("Invalid attribute name", "an attribute name after the dot");
  }
  const start = reader.at;
  const key = readNumber(reader);
  if (reader.text.slice(start, reader.at).includes(".")) {
    fail(
      "Invalid legacy index",
      "Two indexes with dots read as one number. Write them as [0][1].",
      key.range,
    );
  }
  return { kind: "index", source, key, range: reader.span(source.range, key.range) };
}

/** The older splat, `.*`, takes in only the steps that are written with a dot. */
function readAttributeSplat(reader: Reader, source: Expression): Expression {
  let each: Expression = { kind: "element", range: reader.range(reader.at - 1) };
  while (takeDot(reader)) {
    if (reader.peek() === "*") {
      fail(
        "Nested splat",
        "A .* cannot follow another .*; write both as [*].",
        reader.range(reader.at, reader.at + 1),
      );
    }
    each = readDotStep(reader, each);
    reader.grow(each.range);
  }
  return { kind: "splat", source, each, range: reader.span(source.range, each.range) };
}

function readBracketStep(reader: Reader, source: Expression): Expression {
  const start = reader.at++;
  const outer = reader.enter(false);
  const key = reader.take("*") ? undefined : readExpression(reader);
  close(reader, start, "]", "a closing bracket");
  const range = reader.range(start);
  if (key) {
    reader.leave(outer);
    return { kind: "index", source, key, range: reader.span(source.range, range) };
  }
  reader.newlinesMatter = outer;
  const each = readSteps(reader, { kind: "element", range });
  reader.leave(outer);
  return { kind: "splat", source, each, range: reader.span(source.range, each.range) };
}

/** At the end of the text, the opening bracket is the more useful place to show. */
function failIfUnclosed(reader: Reader, start: number, closer: string): void {
  if (reader.peek() !== "") return;
  fail("Unclosed bracket", `Add the ${closer} that closes this bracket.`, reader.range(start, start + 1));
}

function close(reader: Reader, start: number, closer: string, wanted: string): void {
  if (reader.take(closer)) return;
  failIfUnclosed(reader, start, closer);
  reader.expected("Missing separator or closing bracket", wanted);
}

function readNumber(reader: Reader): Expression {
  const start = NUMBER.lastIndex = reader.at;
  NUMBER.test(reader.text);
  reader.at = NUMBER.lastIndex;
  const range = reader.range(start);
  const number = parseNum(reader.text.slice(start, reader.at)) ??
    fail("Invalid number", "The exponent of this number is out of range.", range);
  return { kind: "literal", value: numberValue(number), range };
}

function readTerm(reader: Reader): Expression {
  const start = reader.at;
  const char = reader.text[start];
  if (char === '"') return readQuoted(reader);
  if (char === "[") return readTuple(reader);
  if (char === "{") return readObject(reader);
  if (char === "(") return readGroup(reader);
  if (reader.text.startsWith("<<", start)) return readHeredoc(reader);
  if (isDigit(reader.text.charCodeAt(start))) return readNumber(reader);
  const name = reader.takeIdentifier() ?? reader.expected("Invalid expression", "an expression");
  const range = reader.range(start);
  const next = reader.peek();
  if (next === "(" || (next === ":" && reader.text[reader.at + 1] === ":")) {
    return readCall(reader, start, name);
  }
  if (name === "true" || name === "false") {
    return { kind: "literal", value: boolValue(name === "true"), range };
  }
  if (name === "null") return { kind: "literal", value: nullValue(), range };
  return { kind: "variable", name, range };
}

function readGroup(reader: Reader): Expression {
  const start = reader.at++;
  const outer = reader.enter(false);
  const inner = readExpression(reader);
  close(reader, start, ")", "a closing parenthesis");
  reader.leave(outer);
  return { kind: "group", inner, range: reader.range(start) };
}

function readCall(reader: Reader, start: number, firstName: string): Expression {
  let name = firstName;
  while (reader.take("::")) {
    name += `::${reader.takeIdentifier() ?? reader.expected("Invalid function name", "a name after ::")}`;
  }
  if (!reader.take("(")) reader.expected("Invalid function call", "the arguments in parentheses");
  const open = reader.at - 1;
  const outer = reader.enter(false);
  const args = readItems(reader, open, ")");
  const expand = args.length > 0 && reader.take("...");
  close(reader, open, ")", expand ? "a closing parenthesis after ..." : "a comma or a closing parenthesis");
  reader.leave(outer);
  return { kind: "call", name, args, expand, range: reader.range(start) };
}

function readItems(reader: Reader, start: number, closer: string): Expression[] {
  const items: Expression[] = [];
  while (reader.peek() !== closer) {
    failIfUnclosed(reader, start, closer);
    items.push(readExpression(reader));
    if (!reader.take(",")) break;
  }
  return items;
}

function readTuple(reader: Reader): Expression {
  const start = reader.at++;
  const outer = reader.enter(false);
  let tuple: Expression;
  if (reader.takeKeyword("for")) tuple = readFor(reader, start, "]");
  else {
    const items = readItems(reader, start, "]");
    close(reader, start, "]", "a comma or a closing bracket");
    tuple = { kind: "tuple", items, range: reader.range(start) };
  }
  reader.leave(outer);
  return tuple;
}

function readObject(reader: Reader): Expression {
  const start = reader.at++;
  const outer = reader.enter(false);
  const object = reader.takeKeyword("for") ? readFor(reader, start, "}") : readObjectItems(reader, start);
  reader.leave(outer);
  return object;
}

function readObjectItems(reader: Reader, start: number): Expression {
  reader.newlinesMatter = true;
  const items: ObjectItem[] = [];
  while (reader.peekPastNewlines() !== "}") {
    failIfUnclosed(reader, start, "}");
    const key = readKey(reader);
    if (!reader.take("=") && !reader.take(":")) {
      reader.expected("Missing value in an object", "an equals sign and the value for this key");
    }
    items.push({ key, value: readExpression(reader) });
    if (!reader.take(",") && reader.peek() !== "\n") break;
  }
  close(reader, start, "}", "a comma, a line break or a closing brace");
  return { kind: "object", items, range: reader.range(start) };
}

/** A key that is a bare name, even `null`, is that name as a string. */
function readKey(reader: Reader): Expression {
  const start = reader.at;
  const name = reader.takeIdentifier();
  reader.at = start;
  const key = readExpression(reader);
  if (name === undefined || (key.kind !== "variable" && key.kind !== "literal")) return key;
  return { kind: "literal", value: stringValue(name), range: key.range };
}

/** What follows `for`, in an expression or a template, up to the end of the collection. */
export function readForHead(reader: Reader): { keyName?: string; valueName: string; collection: Expression } {
  const readName = (): string =>
    reader.takeIdentifier() ?? reader.expected("Invalid for expression", "a variable name");
  const first = readName();
  const second = reader.take(",") ? readName() : undefined;
  if (!reader.takeKeyword("in")) reader.expected("Invalid for expression", '"in" and a collection');
  const collection = readExpression(reader);
  return second === undefined
    ? { valueName: first, collection }
    : { keyName: first, valueName: second, collection };
}

function readFor(reader: Reader, start: number, closer: "]" | "}"): Expression {
  const head = readForHead(reader);
  if (!reader.take(":")) reader.expected("Invalid for expression", "a colon after the collection");
  let key: Expression | undefined;
  if (closer === "}") {
    key = readExpression(reader);
    if (!reader.take("=>")) reader.expected("Invalid for expression", "=> and a value after the key");
  }
  const value = readExpression(reader);
  const grouped = key !== undefined && reader.take("...");
  const condition = reader.takeKeyword("if") ? readExpression(reader) : undefined;
  const wanted = key ? "a closing brace" : "a closing bracket (=> and ... need a for expression in braces)";
  close(reader, start, closer, wanted);
  return { kind: "for", ...head, key, value, condition, grouped, range: reader.range(start) };
}
