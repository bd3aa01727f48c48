/** Reads arguments whose values must be constants. */
import { collect, type Diagnostic, error, fail } from "../../diagnostics/mod.ts";
import {
  type Attribute,
  type Block,
  type BodyContent,
  type Expression,
  isIdentifier,
  traversalsOf,
} from "../../hcl/mod.ts";
import { constantScope, evaluate, type Scope } from "../../lang/mod.ts";
import {
  BOOL,
  ConversionError,
  convert,
  STRING,
  stringValue,
  type Type,
  type Value,
} from "../../values/mod.ts";

/** Where nothing can be referred to, a JSON string is plain text and not a template. */
function withoutTemplates(expression: Expression): Expression {
  switch (expression.kind) {
    case "jsonString":
      return { kind: "literal", value: stringValue(expression.text), range: expression.range };
    case "tuple":
      return { ...expression, items: expression.items.map(withoutTemplates) };
    case "object":
      return {
        ...expression,
        items: expression.items.map((item) => ({
          key: withoutTemplates(item.key),
          value: withoutTemplates(item.value),
        })),
      };
    default:
      return expression;
  }
}

/** The value of an expression that may use neither references nor functions. */
export function constantValue(expression: Expression): Value {
  const plain = withoutTemplates(expression);
  const [reference] = traversalsOf(plain);
  if (reference !== undefined) {
    fail("References are not allowed here", "This value must be a constant. Write it out.", reference.range);
  }
  return evaluate(plain, constantScope());
}

/** Whether an expression has a value without any scope. A JSON string counts as a template here. */
export function isConstant(expression: Expression): boolean {
  return collect([], () => evaluate(expression, { ...constantScope(), plainJsonStrings: false })) !==
    undefined;
}

/** Whether an argument is set to `null`, which for a version constraint is the same as leaving it out. */
export function isSetToNull({ expression }: Attribute): boolean {
  return collect([], () => constantValue(expression))?.kind === "null";
}

/** Returns undefined if the value cannot be converted. */
export function convertOrUndefined(value: Value, type: Type): Value | undefined {
  try {
    return convert(value, type);
  } catch (thrown) {
    if (thrown instanceof ConversionError) return undefined;
    throw thrown;
  }
}

export function constantString(
  { name, expression }: Pick<Attribute, "name" | "expression">,
  into: Diagnostic[],
): string | undefined {
  return collect(into, () => {
    const value = convertOrUndefined(constantValue(expression), STRING);
    if (value?.kind === "string") return value.value;
    return fail("Invalid value", `"${name}" must be a string. Write it in quotes.`, expression.range);
  });
}

export function stringArgument(content: BodyContent, name: string, into: Diagnostic[]): string | undefined {
  const attribute = content.attributes.get(name);
  return attribute && constantString(attribute, into);
}

export function boolArgument(content: BodyContent, name: string, into: Diagnostic[]): boolean | undefined {
  const expression = content.attributes.get(name)?.expression;
  return expression && collect(into, () => {
    const value = convertOrUndefined(constantValue(expression), BOOL);
    if (value?.kind === "bool") return value.value;
    return fail("Invalid value", `Set "${name}" to true or false.`, expression.range);
  });
}

export function checkName(
  name: string,
  what: string,
  { range }: Pick<Block, "range">,
  into: Diagnostic[],
): void {
  if (isIdentifier(name)) return;
  const rule =
    "A name starts with a letter or underscore, and has only letters, digits, underscores and dashes.";
  into.push(error(`Invalid ${what} name`, `${rule} Rename ${JSON.stringify(name)}.`, range));
}

/** Evaluates a string before planning, and returns undefined for null. `what` names it in errors. */
export function earlyString(expression: Expression, what: string, scope: Scope): string | undefined {
  const value = convertOrUndefined(evaluate(expression, scope), STRING);
  if (value?.marks) {
    const detail = "It is printed and stored, so it cannot come from a sensitive or ephemeral value.";
    fail(`Invalid ${what}`, detail, expression.range);
  }
  if (value?.kind === "null") return undefined;
  if (value?.kind === "string") return value.value;
  return fail(`Invalid ${what}`, "It must be a string that is known before planning.", expression.range);
}
