import { basename, dirname, join } from "node:path";
import { whenNotBusy } from "./busy_files.ts";
import { type FileStat, type FileSystem, hasCode, type OpenFile } from "./file_system.ts";

/** For tidying up after a failure, which must not hide that failure. */
export function removeQuietly(files: FileSystem, path: string): Promise<void> {
  return files.remove(path).catch(() => {});
}

/** The hidden name under which the next content of `path` is prepared. */
export function temporaryPathOf(path: string): string {
  return join(dirname(path), `.${basename(path)}.holdfast-tmp`);
}

/** False if the file could not be given the owner of `model`, which takes privileges. */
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

/** In place of any file at `path`. On Windows a removed file may keep its name until its last reader is done. */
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

/** Afterwards, and after a crash at any moment, `path` has its old content or all of the new. */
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

/** Not atomic. The file is never shorter than both its old and its new content. */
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

/** A file that is a mount point, or in a sticky or read-only folder, cannot be renamed over. */
export function forbidsRename(thrown: unknown): boolean {
  return hasCode(thrown, "EBUSY", "EXDEV", "EPERM", "EACCES", "EROFS");
}

export function sameBytes(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  return a && b ? Buffer.compare(a, b) === 0 : a === b;
}
