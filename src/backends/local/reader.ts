import { sleep } from "../../abort/mod.ts";
import { type FileSystem, sameBytes } from "../../platform/mod.ts";
import type { Stored } from "../backend.ts";
import { readCompanion, type StatePaths } from "./paths.ts";
import { isPlaceholder } from "./placeholder.ts";
import { decodeSidecar, isTorn } from "./sidecar.ts";

const MAX_READ_TRIES = 50;
const READ_PAUSE_MS = 10;

/** Without the lock a write may be under way, so the content counts only if two reads agree on it. */
export async function readWhole(files: FileSystem, paths: StatePaths): Promise<Uint8Array | undefined> {
  for (let tries = 0; tries < MAX_READ_TRIES; tries++) {
    const content = await files.readFile(paths.state);
    if (!content) return undefined;
    const found = await readCompanion(files, paths.sidecar);
    if (sameBytes(content, await files.readFile(paths.state))) {
      const sidecar = found && decodeSidecar(found.bytes, found.location);
      return sidecar && isTorn(content, sidecar) ? sidecar.after : content;
    }
    await sleep(READ_PAUSE_MS);
  }
  throw new Error("the file keeps changing");
}

/**
 * The journal is read first, because a state that is read after it cannot be older than the one that the
 * journal builds on.
 */
export async function readStored(
  files: FileSystem,
  paths: StatePaths,
  backupPath: string | undefined,
  readContent: () => Promise<Uint8Array | undefined>,
): Promise<Stored> {
  const journal = await readCompanion(files, paths.journal);
  const content = await readContent();
  const hasBackup = backupPath !== undefined && Boolean((await files.stat(backupPath))?.size);
  return {
    state: content && !isPlaceholder(content) ? content : undefined,
    journal,
    backupLocation: hasBackup ? backupPath : undefined,
  };
}
