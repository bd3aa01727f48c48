import { basename, dirname, join } from "node:path";
import { createSynced, type FileSystem, hasCode, overwrite, removeQuietly } from "../../platform/mod.ts";

// The lock is a lock on the state file, so there must be one. Terraform and OpenTofu make an empty file,
// which a reader cannot tell from a lost state. A placeholder is a valid state without resources, and is
// marked.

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

function temporaryPrefix(path: string): string {
  return `.${basename(path)}.holdfast-new-`;
}

function newTemporaryPath(path: string): string {
  return join(dirname(path), temporaryPrefix(path) + crypto.randomUUID());
}

/**
 * Whether a file can be created beside `path`. It has to try, since mode bits say nothing of mounts and
 * access control lists.
 */
export async function canCreateBeside(files: FileSystem, path: string): Promise<boolean> {
  const temporary = newTemporaryPath(path);
  try {
    (await files.create(temporary))[Symbol.dispose]();
  } catch (thrown) {
    return !hasCode(thrown, "EACCES", "EPERM", "EROFS");
  }
  await removeQuietly(files, temporary);
  return true;
}

/** Creates the file on a file system without hard links, such as FAT. The file is empty for a moment. */
async function createDirectly(files: FileSystem, path: string, content: Uint8Array): Promise<void> {
  try {
    using file = await files.create(path);
    if (await file.tryLock() && (await file.stat()).size === 0) await overwrite(file, content);
  } catch (thrown) {
    if (!hasCode(thrown, "EEXIST")) throw thrown;
  }
}

/**
 * Creates `path` atomically with `content`, which is a placeholder or the seed of `-state-out`. It does
 * nothing if another run creates the file first.
 */
export async function createWhole(files: FileSystem, path: string, content: Uint8Array): Promise<void> {
  const temporary = newTemporaryPath(path);
  (await createSynced(files, temporary, content)).file[Symbol.dispose]();
  try {
    await files.link(temporary, path);
  } catch (thrown) {
    if (hasCode(thrown, "ENOSPC", "EDQUOT", "EIO")) throw thrown;
    // ENOENT means that the run which created the file first has already removed our temporary file.
    if (!hasCode(thrown, "EEXIST", "ENOENT")) await createDirectly(files, path, content);
  } finally {
    await removeQuietly(files, temporary);
  }
}

/** Removes the temporary files of runs that were killed. Only the holder of the lock may call it. */
export async function removeTemporaryFiles(files: FileSystem, path: string): Promise<void> {
  const names = await files.list(dirname(path)).catch(() => []);
  for (const name of names.filter((name) => name.startsWith(temporaryPrefix(path)))) {
    await removeQuietly(files, join(dirname(path), name));
  }
}
