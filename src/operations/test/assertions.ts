/** Evaluates a run's `assert` blocks and its outputs, once its plan or apply has ended. */
import type { Condition } from "../../config/mod.ts";
import { collect, type Diagnostic, diagnosticsOf, error, fail } from "../../diagnostics/mod.ts";
import { type Traversal, traversalsOf } from "../../hcl/mod.ts";
import { formatExpression } from "../../hcl/writer.ts";
import {
  abridged,
  evaluate,
  parseReference,
  referencedValues,
  type Resolved,
  type Scope,
} from "../../lang/mod.ts";
import type { Plan } from "../../plan/mod.ts";
import {
  converted,
  inScope,
  messageText,
  type Node,
  referenceTargets,
  type Walk,
} from "../../runtime/mod.ts";
import type { State } from "../../state/mod.ts";
import {
  BOOL,
  deepMarks,
  isWhollyKnown,
  STRING,
  unknownAsNull,
  unknownValue,
  type Value,
} from "../../values/mod.ts";
import { completeValues } from "./final_values.ts";
import { ephemeralOutputName } from "./run_config.ts";
import type { RunSetup } from "./run_setup.ts";
import { nameIn, unavailableVariable } from "./run_values.ts";

export const ASSERTION_FAILED: string = "Test assertion failed";
export const UNKNOWN_CONDITION: string = "Unknown condition value";

/** Whether only the test file knows what a reference means. */
function isOwnReference({ engine }: Walk, traversal: Traversal): boolean {
  const { root } = traversal;
  return root === "run" || root === "output" ||
    (root === "var" && !engine.config.module.variables.has(nameIn(traversal)));
}

/** The nodes that give a reference its value. Throws if it names something that the module does not declare. */
function nodesOf(walk: Walk, traversal: Traversal): Node[] {
  if (isOwnReference(walk, traversal)) return [];
  return referenceTargets(walk.structure.nodes, walk.engine.config, parseReference(traversal));
}

/** The nodes that give the root module's outputs their values. */
function outputNodes({ structure: { nodes }, engine: { config: { module } } }: Walk): Node[] {
  const ids = [...module.outputs.keys()].flatMap((
    name,
  ) => [`output.${name}`, `local.${ephemeralOutputName(name)}`]);
  return ids.flatMap((id) => nodes.get(id) ?? []);
}

function outputValue({ root, phase }: Walk, name: string): Value {
  const value = root.locals.get(ephemeralOutputName(name)) ?? root.outputs.get(name) ?? unknownValue();
  return phase === "apply" ? unknownAsNull(value) : value;
}

function assertionScope(
  walk: Walk,
  { values }: RunSetup,
  outputs: ReadonlyMap<string, Value>,
  module: Scope,
): Scope {
  return {
    lookupFunction: module.lookupFunction,
    resolve(traversal: Traversal): Resolved {
      if (!isOwnReference(walk, traversal)) return module.resolve(traversal);
      const [name, { root, range }] = [nameIn(traversal), traversal];
      if (root === "run") return values.earlierRun(traversal);
      if (root === "var") {
        return { value: values.variable(name) ?? unavailableVariable(name, range), consumed: 1 };
      }
      const detail = `The module under test has no output "${name}". Declare it, or correct the name.`;
      return {
        value: outputs.get(name) ?? fail("Reference to undeclared output value", detail, range),
        consumed: 1,
      };
    },
  };
}

function statementOf(value: Value): string {
  if (deepMarks(value) !== 0) return "has a sensitive value";
  if (!isWhollyKnown(value)) return "is known only after apply";
  return `is ${abridged(formatExpression(value).replace(/\n\s*/g, " "))}`;
}

function check({ condition, errorMessage }: Condition, scope: Scope): Diagnostic[] {
  const { range } = condition;
  const result = converted(evaluate(condition, scope), BOOL, "Invalid condition result", range);
  if (result.kind === "null") fail("Invalid condition result", "It must be true or false, not null.", range);
  if (result.kind === "bool" && result.value) return [];
  const values = referencedValues(traversalsOf(condition), scope, statementOf);
  if (result.kind !== "bool") {
    const detail =
      "The condition depends on a value that is not known yet. Use command = apply, or give a mock " +
      "or an override override_during = plan.";
    return [{ ...error(UNKNOWN_CONDITION, detail, range), values }];
  }
  const message = converted(
    evaluate(errorMessage, scope),
    STRING,
    "Invalid error message",
    errorMessage.range,
  );
  return [{ ...error(ASSERTION_FAILED, messageText(message), range), values }];
}

/** `state` has the resources that `walk` has not reached. There is no `plan` if it has failed as expected. */
export async function checkAssertions(
  walk: Walk,
  setup: RunSetup,
  state: State,
  plan: Plan | undefined,
): Promise<{ outputs: Map<string, Value>; diagnostics: Diagnostic[] }> {
  const diagnostics: Diagnostic[] = [];
  const wanted = outputNodes(walk);
  const valid = setup.run.assertions.filter(({ condition, errorMessage }) =>
    collect(diagnostics, () => {
      const traversals = [...traversalsOf(condition), ...traversalsOf(errorMessage)];
      wanted.push(...traversals.flatMap((traversal) => nodesOf(walk, traversal)));
      return true;
    })
  );
  await completeValues(walk, wanted, state, plan);
  const outputs = new Map(
    [...walk.engine.config.module.outputs.keys()].map((name) => [name, outputValue(walk, name)]),
  );
  for (const assertion of valid) {
    const checking = inScope(
      walk,
      { module: walk.root },
      (scope) => check(assertion, assertionScope(walk, setup, outputs, scope)),
    );
    diagnostics.push(...await checking.catch(diagnosticsOf));
  }
  return { outputs, diagnostics };
}
