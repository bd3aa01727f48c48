/** The errors for a body that does not fit its schema, which both syntaxes share. */
import { type Diagnostic, error, formatRange, type SourceRange, throwIfErrors } from "../diagnostics/mod.ts";
import { didYouMean } from "./suggestion.ts";
import type { Attribute, BodySchema } from "./syntax.ts";

/** The names of a block type's labels, or undefined if `schema` has no such type. */
export function labelsOf(schema: BodySchema, type: string): readonly string[] | undefined {
  return schema.blocks && Object.hasOwn(schema.blocks, type) ? schema.blocks[type] : undefined;
}

/** Runs `read`, which adds each error that it finds to a list, and then throws them all together. */
export function readOrThrow<T>(read: (errors: Diagnostic[]) => T): T {
  const errors: Diagnostic[] = [];
  const result = read(errors);
  throwIfErrors(errors);
  return result;
}

export function duplicateArgument(first: Attribute, range: SourceRange): Diagnostic {
  const detail = `"${first.name}" was already set at ${formatRange(first.range)}. Remove one of the two.`;
  return error("Duplicate argument", detail, range);
}

export function missingArguments(
  schema: BodySchema,
  attributes: ReadonlyMap<string, Attribute>,
  range: SourceRange,
): Diagnostic[] {
  return (schema.required ?? []).filter((name) => !attributes.has(name)).map((name) =>
    error("Missing required argument", `The argument "${name}" is required. Add it here.`, range)
  );
}

export function unsupportedArgument(schema: BodySchema, name: string, range: SourceRange): Diagnostic {
  const advice = labelsOf(schema, name)
    ? ` It is a block: write ${name} { ... } without the equals sign.`
    : didYouMean(name, [...schema.attributes ?? [], ...Object.keys(schema.blocks ?? {})]) || " Remove it.";
  return error("Unsupported argument", `There is no argument named "${name}" here.${advice}`, range);
}

export function unsupportedBlock(schema: BodySchema, type: string, range: SourceRange): Diagnostic {
  const advice = schema.attributes?.includes(type)
    ? ` It is an argument: write ${type} = ... with an equals sign.`
    : didYouMean(type, [...Object.keys(schema.blocks ?? {}), ...schema.attributes ?? []]) || " Remove it.";
  return error("Unsupported block type", `There is no block type named "${type}" here.${advice}`, range);
}
