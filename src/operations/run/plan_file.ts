import { resolve } from "node:path";
import { fail, messageOf } from "../../diagnostics/mod.ts";
import type { Encryption } from "../../state/mod.ts";
import {
  decodeSavedPlan,
  decryptPlanFile,
  encodeSavedPlan,
  encryptPlanFile,
  isEncryptedPlan,
  looksLikePlan,
  type SavedPlan,
} from "../../planfile/mod.ts";
import {
  isSpecialFile,
  pathFrom,
  pathKind,
  readAnyFile,
  systemFiles,
  writeAtomically,
  writeSpecialFile,
} from "../../platform/mod.ts";
import type { Value } from "../../values/mod.ts";
import { type Folder, type FolderOptions, isConfigOrStateName } from "../folder/folder.ts";
import { readIfPresent } from "../folder/optional_file.ts";
import { folderEncryption } from "../folder/state_folder.ts";

/** Reads a saved plan or a state file that the user named. */
export async function readNamedFile(dir: string, name: string): Promise<Uint8Array> {
  if (name === "") {
    fail("A file is required", "The file's name is empty. Check for a shell variable that is not set.");
  }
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
  const existing = isConfigOrStateName(path) ? await readIfPresent(path) : undefined;
  if (!isState && (!existing?.length || looksLikePlan(existing))) return path;
  return fail(
    "Invalid value for -out",
    `The plan would overwrite ${name}, which is a state or part of the configuration. Choose another name.`,
  );
}

/** A plan holds the whole state, so without a `plan` block it is encrypted as the state is. */
function planCipher(encryption: Encryption | undefined): Encryption["plan"] {
  return encryption?.plan ?? encryption?.state;
}

/** A saved plan, with the encryption of the folder that it was read in. */
export interface OpenedPlan {
  readonly saved: SavedPlan;
  readonly encryption: Encryption | undefined;
}

/** The key comes from the folder's present configuration, since the plan's own is inside the plan. */
export async function openPlanFile(
  options: FolderOptions,
  bytes: Uint8Array,
  name: string,
): Promise<OpenedPlan> {
  const planned = new Map<string, Value>();
  const variables = { ...options.variables, planned };
  const encryption = await folderEncryption({ ...options, variables });
  const cipher = isEncryptedPlan(bytes) ? planCipher(encryption) : undefined;
  const saved = decodeSavedPlan(cipher ? await decryptPlanFile(bytes, name, cipher) : bytes, name);
  if (!cipher) encryption?.plan?.admitPlain(name);
  for (const [variable, value] of saved.plan.variables) planned.set(variable, value);
  return { saved, encryption };
}

export async function writePlanFile(
  path: string,
  saved: SavedPlan,
  encryption: Encryption | undefined,
): Promise<void> {
  const cipher = planCipher(encryption);
  try {
    const plain = encodeSavedPlan(saved);
    const bytes = cipher ? await encryptPlanFile(plain, cipher) : plain;
    if (isSpecialFile(path)) await writeSpecialFile(path, bytes);
    else await writeAtomically(systemFiles, path, bytes);
  } catch (thrown) {
    fail("Cannot save the plan", `Writing ${path}: ${messageOf(thrown)}`);
  }
}
