/** Parses the strings of the JSON syntax, which may hold templates or expressions. */
import { stringValue } from "../values/mod.ts";
import { readWholeExpression } from "./expression_parser.ts";
import { Reader } from "./reader.ts";
import type { Expression } from "./syntax.ts";
import { readWholeTemplate } from "./template_parser.ts";

type JsonString = Expression & { readonly kind: "jsonString" };

const templates: WeakMap<JsonString, Expression> = new WeakMap();

/** Reads the decoded text, with ranges that point at its spelling in the file. */
function readerOf({ text, range }: JsonString): Reader {
  const { file, start, end } = range;
  if (end - start - 2 === text.length) {
    return new Reader(file, {
      text,
      locate: (offset) => start + 1 + offset,
    });
  }
  const offsets: number[] = [];
  for (let at = start + 1; at < end; at += file.text[at] !== "\\" ? 1 : file.text[at + 1] === "u" ? 6 : 2) {
    offsets.push(at);
  }
  return new Reader(file, { text, locate: (offset) => offsets[offset] ?? end });
}

/** A JSON string parsed as the template that it is when evaluated. */
export function asTemplate(string: JsonString): Expression {
  let template = templates.get(string);
  if (!template) {
    template = /[$%]\{/.test(string.text)
      ? readWholeTemplate(readerOf(string))
      : { kind: "literal", value: stringValue(string.text), range: string.range };
    templates.set(string, template);
  }
  return template;
}

/** A JSON string parsed as an expression, which throws if it is none. Any other node stays as it is. */
export function asNative(expression: Expression): Expression {
  return expression.kind === "jsonString" ? readWholeExpression(readerOf(expression)) : expression;
}
