import { quote } from "../../addresses/mod.ts";
import { collectVariables, type VariableOptions } from "../../config/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import type { Value } from "../../values/mod.ts";
import type { Site } from "./folder.ts";

/** Where values come from beside the environment and the folder's own variable files. */
export interface VariableInputs extends Pick<VariableOptions, "args" | "ask"> {
  /** They win over every other source. */
  readonly values?: ReadonlyMap<string, Value>;
}

/** With `allowMissing`, a required variable without a value is left out, and not asked for. */
export async function rootVariables(site: Site, allowMissing: boolean): ReturnType<typeof collectVariables> {
  const { args, ask, values: fixed = new Map<string, Value>() } = site.variables;
  const variables = new Map(site.root.module.variables);
  for (const [name, value] of fixed) {
    const variable = variables.get(name) ?? fail(
      "Value for undeclared variable",
      `The root module does not declare ${quote(name)}. Declare it, or remove the value.`,
    );
    variables.set(name, { ...variable, default: value });
  }
  const { dir, env } = site;
  const { values, warnings } = await collectVariables({
    module: { variables },
    dir,
    env,
    args,
    ask,
    allowMissing,
  });
  return { values: new Map([...values, ...fixed]), warnings };
}
