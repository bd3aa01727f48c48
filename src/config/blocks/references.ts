/** Reads arguments that name something and are not evaluated, such as `depends_on` and `provider`. */
import { collect, type Diagnostic, error, fail, textOf, warning } from "../../diagnostics/mod.ts";
import { asList, asNative, asTraversal, type Expression, type Traversal } from "../../hcl/mod.ts";
import type { ProviderReference } from "../model.ts";

/** A name with the expression in the brackets after it. */
export interface NamePart {
  readonly name: string;
  readonly key?: Expression;
}

/** The text of a native string that has nothing interpolated. */
export function literalText(expression: Expression): string | undefined {
  if (expression.kind !== "literal") return undefined;
  return expression.value.kind === "string" ? expression.value.value : undefined;
}

/**
 * Accepts a reference or keyword in quotes, with a warning. Terraform before 0.12 quoted them, and the JSON
 * syntax still does.
 */
export function unquoted(expression: Expression, into: Diagnostic[]): Expression {
  const text = literalText(expression);
  if (text === undefined) return expression;
  const { range } = expression;
  // An object's bare key is also a string literal, and needs no warning.
  if (textOf(range).startsWith('"')) {
    into.push(warning("Quoted references are deprecated", `Write ${text} without the quotes.`, range));
  }
  return { kind: "jsonString", text, range };
}

export function listItems(expression: Expression, name: string, into: Diagnostic[]): readonly Expression[] {
  const items = asList(expression);
  if (items === undefined) {
    into.push(
      error(`Invalid ${name}`, "It must be a list written out in square brackets.", expression.range),
    );
  }
  return items ?? [];
}

/** A list of references that are read and not evaluated. */
export function traversalList(expression: Expression, name: string, into: Diagnostic[]): Traversal[] {
  return listItems(expression, name, into).flatMap((item) => {
    const traversal = asTraversal(unquoted(item, into));
    if (traversal !== undefined) return [traversal];
    const detail =
      "Each item must be a plain reference: names with dots and constant keys, and nothing computed.";
    into.push(error(`Invalid ${name}`, detail, item.range));
    return [];
  });
}

/** Splits `a.b[KEY].c` into names and keys, which may be any expression; undefined for another shape. */
export function nameParts(expression: Expression): NamePart[] | undefined {
  const parts: NamePart[] = [];
  let key: Expression | undefined;
  for (let node = collect([], () => asNative(expression)); node !== undefined;) {
    if (node.kind === "index" && key === undefined) {
      key = node.key;
      node = node.source;
    } else if (node.kind === "attribute") {
      parts.push({ name: node.name, key });
      key = undefined;
      node = node.source;
    } else {
      // The provider called `null` parses as a literal.
      const isNull = node.kind === "literal" && node.value.kind === "null";
      const name = node.kind === "variable" ? node.name : isNull ? "null" : undefined;
      return name === undefined ? undefined : [{ name, key }, ...parts.reverse()];
    }
  }
  return undefined;
}

export function providerReference(expression: Expression, into: Diagnostic[]): ProviderReference | undefined {
  const { range } = expression;
  const [first, second, extra] = nameParts(unquoted(expression, into)) ?? [];
  return collect(into, () => {
    if (first === undefined || first.key !== undefined || extra !== undefined) {
      fail(
        "Invalid provider reference",
        "Write NAME, NAME.ALIAS or NAME.ALIAS[KEY], such as google.west.",
        range,
      );
    }
    return { localName: first.name, alias: second?.name, key: second?.key, range };
  });
}

/** `NAME` or `NAME.ALIAS`. */
export function providerKey({ localName, alias }: Pick<ProviderReference, "localName" | "alias">): string {
  return alias === undefined ? localName : `${localName}.${alias}`;
}
