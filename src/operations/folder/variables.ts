import { quote } from "../../addresses/mod.ts";
import { collectVariables, type LoadedRoot, type VariableOptions } from "../../config/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import type { Value } from "../../values/mod.ts";
import type { RootFolder } from "./folder.ts";

/** Where values come from beside the environment and the folder's own variable files. */
export interface VariableInputs extends Pick<VariableOptions, "args" | "ask"> {
  /** Values that take precedence over every other source. */
  readonly values?: ReadonlyMap<string, Value>;
  /** The values in a saved plan, once it has been read. Encryption uses them where no other source has one. */
  readonly planned?: ReadonlyMap<string, Value>;
}

/**
 * Collects the values of the root module's variables. With `allowMissing`, a required variable without a
 * value is left out, and the user is not asked for it.
 */
export async function rootVariables(
  folder: Pick<RootFolder, "dir" | "env" | "variables"> & { readonly root: Pick<LoadedRoot, "module"> },
  allowMissing: boolean,
): ReturnType<typeof collectVariables> {
  const { args, ask, values: fixed = new Map<string, Value>() } = folder.variables;
  const variables = new Map(folder.root.module.variables);
  for (const [name, value] of fixed) {
    const variable = variables.get(name) ?? fail(
      "Value for undeclared variable",
      `The root module does not declare ${quote(name)}. Declare it, or remove the value.`,
    );
    variables.set(name, { ...variable, default: value });
  }
  const { dir, env } = folder;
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
