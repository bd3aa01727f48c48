import { collect, type Diagnostic, error, fail, type SourceRange, warning } from "../../diagnostics/mod.ts";
import { type BodySchema, type Expression, traversalsOf } from "../../hcl/mod.ts";
import { convertToConstraint, parseTypeConstraint, type TypeConstraint } from "../../lang/mod.ts";
import { ConversionError, formatPath, unknownValue, type Value } from "../../values/mod.ts";
import { type Layers, overrideContent, readBody } from "./bodies.ts";
import { readConditions } from "./conditions.ts";
import { boolArgument, checkName, constantValue, stringArgument } from "./constants.ts";
import type { Condition, Variable } from "../model.ts";
import { literalText } from "./references.ts";

const SCHEMA: BodySchema = {
  attributes: ["type", "default", "description", "sensitive", "ephemeral", "nullable", "deprecated", "const"],
  blocks: { validation: [] },
};

/** A module block could not set a variable of one of these names. */
const RESERVED = [
  "source",
  "version",
  "providers",
  "provider",
  "count",
  "for_each",
  "depends_on",
  "lifecycle",
  "locals",
  "_",
];

export function readType(expression: Expression): TypeConstraint {
  if (literalText(expression) === undefined) return parseTypeConstraint(expression);
  const detail = "Write the type without quotes, such as string or list(string).";
  return fail("Invalid quoted type", detail, expression.range);
}

/** Converts a variable's value, or throws an error with `summary` that says why it does not fit. */
export function convertVariable(
  value: Value,
  { name, constraint, sensitive }: Pick<Variable, "name" | "constraint" | "sensitive">,
  summary: string,
  range: SourceRange,
): Value {
  try {
    return constraint ? convertToConstraint(value, constraint) : value;
  } catch (thrown) {
    if (!(thrown instanceof ConversionError)) throw thrown;
    const place = `var.${name}${sensitive ? "" : formatPath(thrown.path)}`;
    return fail(
      summary,
      `${place} does not fit its type: ${thrown.message}. Change the value or the type.`,
      range,
    );
  }
}

function refersTo(name: string, { condition }: Condition): boolean {
  const traversals = collect([], () => traversalsOf(condition));
  return traversals?.some(({ root, steps: [step] }) =>
    root === "var" && step?.kind === "attribute" && step.name === name
  ) ?? true;
}

/** As in Terraform and OpenTofu, an override's type keeps the `optional` defaults of the original. */
function overrideType(
  original: TypeConstraint | undefined,
  override: TypeConstraint,
  range: SourceRange,
  into: Diagnostic[],
): TypeConstraint {
  if (override.defaults) {
    const detail = "A value that is passed in gets those of the original type. Write them there.";
    into.push(warning("The defaults in this override's type have no effect", detail, range));
  }
  return { type: override.type, defaults: original?.defaults };
}

export function readVariable(blocks: Layers, into: Diagnostic[]): Variable {
  const { labels: [name = ""], range } = blocks[0];
  checkName(name, "variable", blocks[0], into);
  if (RESERVED.includes(name)) {
    into.push(error("Invalid variable name", `"${name}" has a meaning in module blocks. Rename it.`, range));
  }
  const layers = blocks.map((block) => readBody(block.body, SCHEMA, into));
  const content = layers.reduce(overrideContent);
  const sensitive = boolArgument(content, "sensitive", into) ?? false;
  const ephemeral = boolArgument(content, "ephemeral", into) ?? false;
  const nullable = boolArgument(content, "nullable", into) ?? true;

  // Each layer converts the default that it finds, so an override's type applies to the original default.
  let constraint: TypeConstraint | undefined;
  let fallback: Value | undefined;
  for (const [index, { attributes }] of layers.entries()) {
    const type = attributes.get("type")?.expression;
    const written = attributes.get("default")?.expression;
    const own = type && collect(into, () => readType(type));
    if (index === 0) constraint = own;
    else if (own) constraint = overrideType(constraint, own, type.range, into);
    if (written === undefined && fallback === undefined) continue;
    const place = written && !sensitive ? written.range : blocks[index]!.range;
    // An invalid default still counts as a default. Otherwise every caller would be told to set the variable.
    fallback = collect(into, () => {
      const value = written ? constantValue(written) : fallback!;
      return convertVariable(
        value,
        { name, constraint: written && own || constraint, sensitive },
        "Invalid default value",
        place,
      );
    }) ?? unknownValue();
  }
  if (!nullable && fallback?.kind === "null") {
    into.push(error("Invalid default value", "With nullable = false it cannot be null. Remove one.", range));
  }
  if (boolArgument(content, "const", into) && (sensitive || ephemeral)) {
    into.push(error("Invalid const variable", "It cannot be sensitive or ephemeral too. Remove one.", range));
  }

  const validations = readConditions(layers, "validation", into);
  for (const { condition } of validations.filter((validation) => !refersTo(name, validation))) {
    const detail = `A validation must test its own variable. Refer to var.${name}.`;
    into.push(error("Invalid variable validation", detail, condition.range));
  }
  return {
    name,
    constraint,
    default: fallback,
    description: stringArgument(content, "description", into),
    sensitive,
    ephemeral,
    nullable,
    deprecated: stringArgument(content, "deprecated", into),
    validations,
    range,
  };
}
