/** Collects the values of the root module's variables from the environment, files, options and prompts. */
import {
  collect,
  type Diagnostic,
  DiagnosticError,
  error,
  formatRange,
  type SourceFile,
  throwIfErrors,
  warning,
} from "../diagnostics/mod.ts";
import { type Attribute, type Body, parseExpression, parseFile, parseJsonFile } from "../hcl/mod.ts";
import type { Environment } from "../platform/mod.ts";
import { stringValue, type Value } from "../values/mod.ts";
import { constantValue } from "./blocks/constants.ts";
import { diskReader } from "./loading/files.ts";
import type { Module, Variable } from "./model.ts";

/** A `-var` or `-var-file` option. */
export type VariableArgument =
  | { readonly kind: "var"; readonly text: string }
  | { readonly kind: "file"; readonly path: string };

export interface VariableOptions {
  readonly module: Pick<Module, "variables">;
  readonly dir: string;
  readonly env: Environment;
  /** In the order of the command line. */
  readonly args: readonly VariableArgument[];
  /** Asks the user for a required variable that has no value. */
  readonly ask?: (variable: Variable) => Promise<string>;
  /** For commands such as `init`, which need only the variables that early evaluation reaches. */
  readonly allowMissing?: boolean;
  /** Leaves out `terraform.tfvars` and the other files that are read without being named. */
  readonly skipAutomaticFiles?: boolean;
}

type VariableInput =
  | { readonly from: "environment" | "option" | "prompt"; readonly text: string }
  | { readonly from: "file"; readonly attribute: Attribute; readonly hasSecrets: boolean };

const ENV_PREFIX = "TF_VAR_";
const VAR_FORM = "It needs a name, an equals sign and a value: -var NAME=VALUE.";

function isSecret({ sensitive, ephemeral }: Variable): boolean {
  return sensitive || ephemeral;
}

/**
 * Runs `step`. With `secret` set, its errors say only where they are, because a snippet or a detail could quote
 * the value.
 */
function hidingSecrets<T>(secret: boolean, into: Diagnostic[], step: () => T): T | undefined {
  if (!secret) return collect(into, step);
  const found: Diagnostic[] = [];
  const result = collect(found, step);
  for (const { range } of found) {
    const detail =
      `Check the syntax${range ? ` at ${formatRange(range)}` : ""}: values are constants, and strings ` +
      "need quotes. The text is not shown, since it holds a sensitive value.";
    into.push(error("Invalid variable value", detail));
  }
  return result;
}

/** The variable files among a folder's names that are read without being named, in their order. */
export function automaticFiles(names: readonly string[]): string[] {
  const fixed = ["terraform.tfvars", "terraform.tfvars.json"].filter((name) => names.includes(name));
  return [...fixed, ...names.filter((name) => /\.auto\.tfvars(?:\.json)?$/.test(name)).sort()];
}

/**
 * Caches the text of each `-var-file`. A run may collect its variables twice, first for the backend, and a pipe
 * can be read only once.
 */
const namedFiles = new WeakMap<object, Promise<string>>();

function fileText(file: { readonly path: string }, dir: string): Promise<string> {
  if (!namedFiles.has(file)) namedFiles.set(file, diskReader(dir).readFile(file.path));
  return namedFiles.get(file)!;
}

/**
 * The name of a pipe or a temporary file does not show its syntax, so a leading brace also means JSON. No file in
 * the native syntax can start with one.
 */
function parseVariablesFile(file: SourceFile): Body {
  return file.name.endsWith(".json") || file.text.trimStart().startsWith("{")
    ? parseJsonFile(file)
    : parseFile(file);
}

async function readVariablesFile(
  file: { readonly path: string },
  { dir, module }: VariableOptions,
  given: Map<string, VariableInput>,
  into: Diagnostic[],
): Promise<void> {
  const { path } = file;
  let text: string;
  try {
    text = await fileText(file, dir);
  } catch (thrown) {
    if (!(thrown instanceof DiagnosticError)) throw thrown;
    into.push(...thrown.diagnostics);
    return;
  }
  // One line can set several variables, so if the file has a secret, errors show no snippet of it at all.
  const hasSecrets = [...module.variables.values()].some((variable) =>
    isSecret(variable) && text.includes(variable.name)
  );
  const attributes = hidingSecrets(
    hasSecrets,
    into,
    () => parseVariablesFile({ name: path, text }).justAttributes(),
  );
  for (const [name, attribute] of attributes ?? []) given.set(name, { from: "file", attribute, hasSecrets });
}

/** The last value given for each name. */
async function gather(options: VariableOptions, into: Diagnostic[]): Promise<Map<string, VariableInput>> {
  const given = new Map<string, VariableInput>();
  for (const [name, text] of Object.entries(options.env)) {
    if (text === undefined || !name.startsWith(ENV_PREFIX)) continue;
    given.set(name.slice(ENV_PREFIX.length), { from: "environment", text });
  }
  const names = options.skipAutomaticFiles ? [] : await diskReader(options.dir).listFiles(".");
  for (const path of automaticFiles(names)) {
    await readVariablesFile({ path }, options, given, into);
  }
  for (const argument of options.args) {
    if (argument.kind === "file") {
      await readVariablesFile(argument, options, given, into);
      continue;
    }
    const at = argument.text.indexOf("=");
    if (at > 0) given.set(argument.text.slice(0, at), { from: "option", text: argument.text.slice(at + 1) });
    else into.push(error("Invalid -var option", VAR_FORM));
  }
  return given;
}

/** Text is taken as it is for a variable without a type or of a primitive one, and as an expression otherwise. */
function parseGiven(variable: Variable, given: VariableInput, into: Diagnostic[]): Value | undefined {
  if (given.from === "file") {
    return hidingSecrets(given.hasSecrets, into, () => constantValue(given.attribute.expression));
  }
  if (["string", "number", "bool"].includes(variable.constraint?.type.kind ?? "string")) {
    return stringValue(given.text);
  }
  const file = { name: `<value for var.${variable.name}>`, text: given.text };
  return hidingSecrets(isSecret(variable), into, () => constantValue(parseExpression(file)));
}

function reportUndeclared(name: string, given: VariableInput, into: Diagnostic[]): void {
  const summary = "Value for undeclared variable";
  const rest = `sets ${
    JSON.stringify(name)
  }, which the root module does not declare. Declare it, or remove the value.`;
  if (given.from === "option") into.push(error(summary, `A -var option ${rest}`));
  // The warning has no snippet, because the value may be a secret under a misspelt name.
  if (given.from === "file") into.push(warning(summary, `${formatRange(given.attribute.range)} ${rest}`));
}

/**
 * The values that the user gave the root module's variables, not yet converted to their types and without
 * defaults. Later sources win: `TF_VAR_*`, `terraform.tfvars`, `terraform.tfvars.json`, `*.auto.tfvars` by name,
 * then the options.
 */
export async function collectVariables(
  options: VariableOptions,
): Promise<{ values: Map<string, Value>; warnings: Diagnostic[] }> {
  const { module: { variables }, ask, allowMissing } = options;
  const diagnostics: Diagnostic[] = [];
  const values = new Map<string, Value>();
  function accept(variable: Variable, given: VariableInput): void {
    const value = parseGiven(variable, given, diagnostics);
    if (value !== undefined) values.set(variable.name, value);
    if (variable.deprecated === undefined) return;
    diagnostics.push({
      ...warning(`The variable "${variable.name}" is deprecated`, variable.deprecated, variable.range),
      deprecation: "local",
    });
  }
  for (const [name, given] of await gather(options, diagnostics)) {
    const variable = variables.get(name);
    if (variable) accept(variable, given);
    else reportUndeclared(name, given, diagnostics);
  }
  throwIfErrors(diagnostics);

  for (const name of allowMissing ? [] : [...variables.keys()].sort()) {
    const variable = variables.get(name)!;
    if (variable.default !== undefined || values.has(name)) continue;
    if (ask) accept(variable, { from: "prompt", text: await ask(variable) });
    else {
      const detail = `var.${name} has no default. Set it with -var, -var-file or ${ENV_PREFIX}${name}.`;
      diagnostics.push(error("No value for required variable", detail, variable.range));
    }
  }
  throwIfErrors(diagnostics);
  return { values, warnings: diagnostics };
}

/** Reads the same sources for tests, where each module under test has other variables and no name is undeclared. */
export async function variableLookup(
  options: VariableOptions,
): Promise<(variable: Variable) => Value | undefined> {
  const problems: Diagnostic[] = [];
  const inputs = await gather(options, problems);
  throwIfErrors(problems);
  return (variable) => {
    const [given, mistakes] = [inputs.get(variable.name), [] as Diagnostic[]];
    const value = given && parseGiven(variable, given, mistakes);
    throwIfErrors(mistakes);
    return value;
  };
}
