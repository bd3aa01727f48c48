import { join } from "node:path";
import { fail, messageOf } from "../diagnostics/mod.ts";
import { type FileSystem, writeAtomically } from "../platform/mod.ts";

/** Writes STEM.tfstate, or STEM.1.tfstate and so on: an earlier copy may be the only one, so it stays. */
export async function writeCopy(
  files: FileSystem,
  folder: string,
  stem: string,
  bytes: Uint8Array,
): Promise<string> {
  for (let number = 0;; number++) {
    const path = join(folder, number === 0 ? `${stem}.tfstate` : `${stem}.${number}.tfstate`);
    if (await files.stat(path)) continue;
    await writeAtomically(files, path, bytes);
    return path;
  }
}

/** Keeps a state that is about to be overwritten, and says where. */
export function keepReplaced(files: FileSystem, folder: string, bytes: Uint8Array): Promise<string> {
  return writeCopy(files, folder, "replaced", bytes).catch((thrown) =>
    fail(
      "Cannot keep a copy of the state",
      `Writing it to ${folder} failed: ${messageOf(thrown)}. The stored state was not overwritten.`,
    )
  );
}
