/** The functions `templatefile` and `templatestring`. */
import { DiagnosticError, fail, formatRange, type SourceFile } from "../../../diagnostics/mod.ts";
import {
  type Expression,
  isIdentifier,
  parseTemplate,
  type Traversal,
  traversalsOf,
} from "../../../hcl/mod.ts";
import {
  convert,
  describeType,
  DYNAMIC,
  isMapping,
  isPrimitiveType,
  STRING,
  type Value,
  withMarks,
} from "../../../values/mod.ts";
import { evaluate } from "../../evaluate.ts";
import {
  type CallContext,
  type FunctionEnvironment,
  FunctionError,
  type LanguageFunction,
} from "../../function.ts";
import type { Resolved } from "../../scope.ts";
import { stringOf, stringParameter } from "../define.ts";
import { readTemplate } from "./files.ts";

const MAX_NESTING = 100;
const MAX_CACHED_TEMPLATES = 256;

/** The state of the templates of one run. */
interface Rendering {
  readonly parsed: Map<string, Expression>;
  depth: number;
  /** Stays set until the outermost template ends, so that one that calls itself twice fails at once. */
  isTooDeep: boolean;
}

function parse(rendering: Rendering, file: SourceFile): Expression {
  const cached = rendering.parsed.get(file.name);
  if (cached?.range.file.text === file.text) return cached;
  if (rendering.parsed.size >= MAX_CACHED_TEMPLATES) rendering.parsed.clear();
  const template = parseTemplate(file);
  rendering.parsed.set(file.name, template);
  return template;
}

function variablesOf(value: Value | undefined): ReadonlyMap<string, Value> {
  if (value === undefined || !isMapping(value)) {
    throw new FunctionError(
      `The variables must be a map or an object, not ${describeType(value?.type ?? DYNAMIC)}.`,
      1,
    );
  }
  for (const name of value.entries.keys()) {
    if (isIdentifier(name)) continue;
    throw new FunctionError(
      `${
        JSON.stringify(name)
      } cannot name a variable. Start with a letter; go on with letters, digits, _ and -.`,
      1,
    );
  }
  return value.entries;
}

function render(
  rendering: Rendering,
  file: SourceFile,
  given: Value | undefined,
  { scope }: CallContext,
): Value {
  const variables = variablesOf(given);
  const template = parse(rendering, file);
  const resolve = ({ root, range }: Traversal): Resolved => ({
    consumed: 0,
    value: variables.get(root) ??
      fail(
        "Unknown template variable",
        `Add "${root}" to the variables that the call gives the template.`,
        range,
      ),
  });
  // A missing variable is an error even in a branch that is not taken.
  traversalsOf(template).forEach(resolve);
  rendering.isTooDeep ||= rendering.depth === MAX_NESTING;
  rendering.depth++;
  try {
    if (!rendering.isTooDeep) {
      const result = evaluate(template, { resolve, lookupFunction: (name) => scope.lookupFunction(name) });
      if (!rendering.isTooDeep) return result;
    }
  } catch (thrown) {
    if (!rendering.isTooDeep) throw thrown;
  } finally {
    if (--rendering.depth === 0) rendering.isTooDeep = false;
  }
  throw new FunctionError(
    `Templates call each other more than ${MAX_NESTING} deep. End the recursion sooner.`,
  );
}

/**
 * Rethrows a diagnostic as a `FunctionError`. A diagnostic would show the template's name and source, while a
 * `FunctionError` is withheld if an argument is sensitive.
 */
function withoutSource(step: () => Value): Value {
  try {
    return step();
  } catch (thrown) {
    if (!(thrown instanceof DiagnosticError)) throw thrown;
    const range = thrown.diagnostics[0]?.range;
    throw new FunctionError(range ? `${formatRange(range)}: ${thrown.message}` : thrown.message);
  }
}

export function functions(environment: FunctionEnvironment): Record<string, LanguageFunction> {
  const rendering: Rendering = { parsed: new Map(), depth: 0, isTooDeep: false };
  const vars = { name: "vars", type: DYNAMIC };
  return {
    templatefile: {
      parameters: [{ name: "path", type: STRING, allowMarks: true }, vars],
      returns: DYNAMIC,
      call([path, variables]: readonly Value[], context: CallContext): Value {
        const name = stringOf(path);
        const text = readTemplate(name, environment);
        const step = (): Value => render(rendering, { name, text }, variables, context);
        return path?.marks ? withMarks(withoutSource(step), path.marks) : step();
      },
    },
    templatestring: {
      parameters: [stringParameter("template"), vars],
      returns: STRING,
      call([template, variables]: readonly Value[], context: CallContext): Value {
        const file = { name: "template", text: stringOf(template) };
        const result = withoutSource(() => render(rendering, file, variables, context));
        // Terraform gives only strings. OpenTofu lets a lone interpolation give a collection.
        return isPrimitiveType(result.type) ? convert(result, STRING) : result;
      },
    },
  };
}
