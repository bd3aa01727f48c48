import { collectVariables, type Variable } from "../../config/mod.ts";
import { type Diagnostic, error, throwIfErrors } from "../../diagnostics/mod.ts";
import { convertToConstraint } from "../../lang/mod.ts";
import type { SavedPlan } from "../../planfile/mod.ts";
import { ConversionError, identical, stringValue, type Value } from "../../values/mod.ts";
import type { Site } from "../folder/folder.ts";

function agree({ constraint }: Variable, given: Value, planned: Value | undefined): boolean {
  if (planned === undefined) return false;
  if (constraint === undefined) return identical(given, planned);
  try {
    return identical(convertToConstraint(given, constraint), convertToConstraint(planned, constraint));
  } catch (thrown) {
    if (thrown instanceof ConversionError) return false;
    throw thrown;
  }
}

/** Only the command line counts: the environment and the folder's files may have moved on, as its code may. */
async function refuseOtherValues({ dir, root, variables }: Site, { plan }: SavedPlan): Promise<void> {
  const { module } = root;
  const { values } = await collectVariables({
    module,
    dir,
    env: {},
    args: variables.args,
    allowMissing: true,
    skipAutomaticFiles: true,
  });
  throwIfErrors([...values].flatMap(([name, given]): Diagnostic[] => {
    const variable = module.variables.get(name)!;
    if (variable.ephemeral || agree(variable, given, plan.variables.get(name) ?? variable.default)) return [];
    return [error(
      "A saved plan's variables cannot be changed",
      `-var or -var-file gives var.${name} another value than the plan was made with. Leave it out, or plan again.`,
    )];
  }));
}

/** The plan's own values, and the ephemeral ones, which it does not hold. */
export async function savedPlanVariables(site: Site, saved: SavedPlan): Promise<Map<string, Value>> {
  await refuseOtherValues(site, saved);
  const values = new Map(saved.plan.variables);
  const { dir, env, root: { module }, variables: { args, ask } } = site;
  const ephemeral = [...module.variables.values()].filter((variable) => variable.ephemeral);
  if (ephemeral.length === 0) return values;

  // One that was set needs a value even if it has a default. The others are never asked for.
  const variables = new Map([...module.variables].map(([name, variable]) => [name, {
    ...variable,
    default: saved.ephemeralVariables.includes(name) ? undefined : stringValue(""),
  }]));
  const allowMissing = ask === undefined;
  const given = (await collectVariables({ module: { variables }, dir, env, args, ask, allowMissing })).values;
  for (const { name } of ephemeral) if (given.has(name)) values.set(name, given.get(name)!);
  throwIfErrors(
    saved.ephemeralVariables.filter((name) => !values.has(name)).map((name) =>
      error(
        "No value for ephemeral variable",
        `var.${name} was set when the plan was made, and a saved plan holds no ephemeral value. ` +
          `Set it again with -var, -var-file or TF_VAR_${name}.`,
      )
    ),
  );
  return values;
}
