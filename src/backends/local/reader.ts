import { sleep } from "../../abort/mod.ts";
import { type FileSystem, sameBytes } from "../../platform/mod.ts";
import type { Stored } from "../backend.ts";
import { type Layout, readCompanion } from "./layout.ts";
import { isPlaceholder } from "./placeholder.ts";
import { decodeSidecar, isTorn } from "./sidecar.ts";

const MAX_READ_TRIES = 50;
const READ_PAUSE_MS = 10;

/** Without the lock a write may be under way, so the content counts only if two reads agree on it. */
export async function readWhole(files: FileSystem, layout: Layout): Promise<Uint8Array | undefined> {
  for (let tries = 0; tries < MAX_READ_TRIES; tries++) {
    const content = await files.readFile(layout.state);
    if (!content) return undefined;
    const found = await readCompanion(files, layout.sidecar);
    if (sameBytes(content, await files.readFile(layout.state))) {
      const sidecar = found && decodeSidecar(found.bytes, found.location);
      return sidecar && isTorn(content, sidecar) ? sidecar.after : content;
    }
    await sleep(READ_PAUSE_MS);
  }
  throw new Error("the file keeps changing");
}

/** The journal comes first: a state read after it cannot be older than the journal's base. */
export async function readStored(
  files: FileSystem,
  layout: Layout,
  backupPath: string | undefined,
  readContent: () => Promise<Uint8Array | undefined>,
): Promise<Stored> {
  const journal = await readCompanion(files, layout.journal);
  const content = await readContent();
  const hasBackup = backupPath !== undefined && Boolean((await files.stat(backupPath))?.size);
  return {
    state: content && !isPlaceholder(content) ? content : undefined,
    journal,
    backupLocation: hasBackup ? backupPath : undefined,
  };
}
