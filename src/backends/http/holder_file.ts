/**
 * A plain server cannot tell whether a lock's holder lives. So a holder keeps a file in its data folder locked,
 * and a later run in that folder knows for certain that it has ended.
 */
import { dirname } from "node:path";
import { makeFolders, type OpenFile, removeQuietly, systemFiles } from "../../platform/mod.ts";
import { holderFilePath } from "../local_files.ts";

/** Ties the file to this host and inode. A copy, such as one from a CI cache, is unlocked but proves nothing. */
async function contentOf(file: OpenFile): Promise<string> {
  return `holdfast-holder 1 ${Deno.hostname()} ${(await file.stat()).identity}\n`;
}

/** Keeps the file locked until the result is disposed. A failure only means that there is no quick takeover. */
export async function createHolderFile(
  localJournal: string,
  lockId: string,
): Promise<Disposable | undefined> {
  try {
    using stack = new DisposableStack();
    await makeFolders(systemFiles, dirname(localJournal));
    const file = stack.use(await systemFiles.create(holderFilePath(localJournal, lockId)));
    if (!await file.tryLock()) return undefined;
    await file.write(Buffer.from(await contentOf(file)), 0);
    await file.sync();
    return stack.move();
  } catch {
    return undefined;
  }
}

export async function holderHasExited(localJournal: string, lockId: string): Promise<boolean> {
  try {
    using file = await systemFiles.open(holderFilePath(localJournal, lockId));
    if (!file || !await file.tryLock()) return false;
    return new TextDecoder().decode(await file.read((await file.stat()).size)) === await contentOf(file);
  } catch {
    return false;
  }
}

/** Call this once the server no longer has that lock. */
export function removeHolderFile(localJournal: string, lockId: string): Promise<void> {
  return removeQuietly(systemFiles, holderFilePath(localJournal, lockId));
}
