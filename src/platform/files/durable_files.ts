/** Ways to write files and folders so that they survive a crash or a power cut. */
import { basename, dirname, join } from "node:path";
import { whenNotBusy } from "./busy_files.ts";
import { type FileStat, type FileSystem, hasCode, type OpenFile } from "./file_system.ts";

/**
 * Removes a file and ignores any error. It is for cleaning up after a failure, which a second error must not
 * hide.
 */
export function removeQuietly(files: FileSystem, path: string): Promise<void> {
  return files.remove(path).catch(() => {});
}

/** The hidden file beside `path` in which its next content is written before the rename. */
export function temporaryPathOf(path: string): string {
  return join(dirname(path), `.${basename(path)}.holdfast-tmp`);
}

/**
 * Gives a file the owner and mode of `model`. Returns false if it could not set the owner, which takes
 * privileges.
 */
async function copyAccess(files: FileSystem, path: string, own: FileStat, model: FileStat): Promise<boolean> {
  const { owner, mode } = model;
  const permitted = (call: Promise<void>): Promise<boolean> =>
    call.then(() => true, (thrown) => hasCode(thrown, "EPERM", "EINVAL") ? false : Promise.reject(thrown));
  let sameOwner = !owner || (own.owner?.uid === owner.uid && own.owner.gid === owner.gid);
  let sameGroup = !owner || own.owner?.gid === owner.gid;
  if (owner && own.owner && !sameOwner) {
    sameOwner = await permitted(files.chown(path, owner.uid, owner.gid));
    sameGroup ||= sameOwner || await permitted(files.chown(path, own.owner.uid, owner.gid));
  }
  // Rights that were meant for one group must not go to another.
  const wanted = mode === undefined || sameGroup ? mode : mode & ~0o070;
  if (wanted !== undefined && wanted !== own.mode) await permitted(files.chmod(path, wanted));
  return sameOwner;
}

/**
 * Creates a file in place of any that is at `path`. On Windows a removed file may keep its name until its last
 * reader closes it, so `EEXIST` is retried.
 */
export function createAnew(files: FileSystem, path: string): Promise<OpenFile> {
  return whenNotBusy(async () => {
    await files.remove(path);
    return await files.create(path);
  }, "EEXIST");
}

/** Makes `path` anew, with the mode and owner of `model`, and syncs its content. A failure leaves no file. */
export async function createSynced(
  files: FileSystem,
  path: string,
  bytes: Uint8Array,
  model?: FileStat,
): Promise<{ file: OpenFile; sameOwner: boolean }> {
  const file = await createAnew(files, path);
  try {
    const sameOwner = !model || await copyAccess(files, path, await file.stat(), model);
    await file.write(bytes, 0);
    await file.sync();
    return { file, sameOwner };
  } catch (thrown) {
    file[Symbol.dispose]();
    await removeQuietly(files, path);
    throw thrown;
  }
}

/**
 * Replaces a file by a rename. After a crash at any moment, `path` has either its old content or all of the new.
 */
export async function writeAtomically(
  files: FileSystem,
  path: string,
  bytes: Uint8Array,
  model?: FileStat,
): Promise<void> {
  const temporary = temporaryPathOf(path);
  (await createSynced(files, temporary, bytes, model)).file[Symbol.dispose]();
  try {
    await files.rename(temporary, path);
  } catch (thrown) {
    await removeQuietly(files, temporary);
    throw thrown;
  }
  await files.syncFolder(dirname(path));
}

/**
 * Overwrites a file in place, which is not atomic. At no moment is the file shorter than both its old and its new
 * content.
 */
export async function overwrite(file: OpenFile, bytes: Uint8Array): Promise<void> {
  await file.write(bytes, 0);
  await file.truncate(bytes.length);
  await file.sync();
}

export async function makeFolders(files: FileSystem, folder: string): Promise<void> {
  if (dirname(folder) === folder || await files.stat(folder)) return;
  await makeFolders(files, dirname(folder));
  await files.makeFolder(folder);
  await files.syncFolder(dirname(folder));
}

/**
 * Whether an error says that a file cannot be replaced by a rename, as for a mount point or a file in a sticky or
 * read-only folder.
 */
export function forbidsRename(thrown: unknown): boolean {
  return hasCode(thrown, "EBUSY", "EXDEV", "EPERM", "EACCES", "EROFS");
}

export function sameBytes(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  return a && b ? Buffer.compare(a, b) === 0 : a === b;
}
