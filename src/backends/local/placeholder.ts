import { basename, dirname, join } from "node:path";
import { createSynced, type FileSystem, hasCode, overwrite, removeQuietly } from "../../platform/mod.ts";

// The lock is a lock on the state file, so there must be one. The peers make an empty file, which a
// reader cannot tell from a lost state. A placeholder is a valid state without resources, and is marked.

const START = '{"version":4,"holdfast_placeholder":1,';
const MAX_BYTES = 200;

export function placeholder(): Uint8Array {
  const rest = `"serial":0,"lineage":"${crypto.randomUUID()}","outputs":{},"resources":[]}\n`;
  return new TextEncoder().encode(START + rest);
}

export function isPlaceholder(bytes: Uint8Array): boolean {
  if (bytes.length > MAX_BYTES) return false;
  const text = new TextDecoder().decode(bytes);
  return text.startsWith(START) && text.endsWith('"outputs":{},"resources":[]}\n');
}

function draftPrefix(path: string): string {
  return `.${basename(path)}.holdfast-new-`;
}

function newDraftPath(path: string): string {
  return join(dirname(path), draftPrefix(path) + crypto.randomUUID());
}

/** Only trying tells: mode bits say nothing of mounts and access control lists. */
export async function canCreateBeside(files: FileSystem, path: string): Promise<boolean> {
  const draft = newDraftPath(path);
  try {
    (await files.create(draft))[Symbol.dispose]();
  } catch (thrown) {
    return !hasCode(thrown, "EACCES", "EPERM", "EROFS");
  }
  await removeQuietly(files, draft);
  return true;
}

/** For file systems without hard links, such as FAT. The file is empty for a moment. */
async function createDirectly(files: FileSystem, path: string, content: Uint8Array): Promise<void> {
  try {
    using file = await files.create(path);
    if (await file.tryLock() && (await file.stat()).size === 0) await overwrite(file, content);
  } catch (thrown) {
    if (!hasCode(thrown, "EEXIST")) throw thrown;
  }
}

/** Puts all of `content`, a placeholder or a seed, at `path`, unless another run is quicker. */
export async function createWhole(files: FileSystem, path: string, content: Uint8Array): Promise<void> {
  const draft = newDraftPath(path);
  (await createSynced(files, draft, content)).file[Symbol.dispose]();
  try {
    await files.link(draft, path);
  } catch (thrown) {
    if (hasCode(thrown, "ENOSPC", "EDQUOT", "EIO")) throw thrown;
    // ENOENT: the run that won has already swept our draft away.
    if (!hasCode(thrown, "EEXIST", "ENOENT")) await createDirectly(files, path, content);
  } finally {
    await removeQuietly(files, draft);
  }
}

/** Removes the drafts of runs that were killed. Only the holder of the lock may call it. */
export async function sweepDrafts(files: FileSystem, path: string): Promise<void> {
  const names = await files.list(dirname(path)).catch(() => []);
  for (const name of names.filter((name) => name.startsWith(draftPrefix(path)))) {
    await removeQuietly(files, join(dirname(path), name));
  }
}
