import { resolve } from "node:path";
import { fail, messageOf } from "../../diagnostics/mod.ts";
import { encodeSavedPlan, looksLikePlan, type SavedPlan } from "../../planfile/mod.ts";
import {
  isSpecialFile,
  pathFrom,
  pathKind,
  readAnyFile,
  systemFiles,
  writeAtomically,
  writeSpecialFile,
} from "../../platform/mod.ts";
import type { Folder } from "../folder/folder.ts";
import { readIfPresent } from "../folder/optional_file.ts";

const CONFIG_OR_STATE_FILE = /\.(?:(?:tf|tofu|tfvars)(?:\.json)?|tfstate(?:\..*)?|lock\.hcl)$/;

/** Reads a saved plan or a state file that the user named. */
export async function readNamedFile(dir: string, name: string): Promise<Uint8Array> {
  const path = pathFrom(dir, name);
  if (pathKind(path) === "folder") {
    fail(
      "A file is required",
      `${name} is a folder. To work in another folder, put -chdir=DIR before the command.`,
    );
  }
  return await readAnyFile(path).catch((thrown) =>
    fail(
      "Cannot read a file",
      thrown instanceof Deno.errors.NotFound
        ? `${name} does not exist. Check the path.`
        : `Reading ${name}: ${messageOf(thrown)}`,
    )
  );
}

/**
 * Returns the path to write the plan to, with symbolic links followed. It refuses a state or a configuration
 * file, which a mistyped `-out` must not overwrite.
 */
export async function planDestination({ dir, backend }: Folder, name: string): Promise<string> {
  const named = pathFrom(dir, name);
  if (isSpecialFile(named)) return named;
  if (pathKind(named) === "folder") fail("Cannot save the plan", `${name} is a folder. Name a file.`);
  const path = await systemFiles.resolve(named)
    .catch((thrown) => fail("Cannot save the plan", `Writing ${named}: ${messageOf(thrown)}`));
  // The location of a remote state is not a path, so resolving it may fail.
  const isState = path === await systemFiles.resolve(resolve(dir, backend.location)).catch(() => undefined);
  const existing = CONFIG_OR_STATE_FILE.test(path) ? await readIfPresent(path) : undefined;
  if (!isState && (!existing?.length || looksLikePlan(existing))) return path;
  return fail(
    "Invalid value for -out",
    `The plan would overwrite ${name}, which is a state or part of the configuration. Choose another name.`,
  );
}

export async function writePlanFile(path: string, saved: SavedPlan): Promise<void> {
  try {
    const bytes = encodeSavedPlan(saved);
    if (isSpecialFile(path)) await writeSpecialFile(path, bytes);
    else await writeAtomically(systemFiles, path, bytes);
  } catch (thrown) {
    fail("Cannot save the plan", `Writing ${path}: ${messageOf(thrown)}`);
  }
}
