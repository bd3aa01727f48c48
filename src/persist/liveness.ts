/**
 * Tells the journal of a live run from that of a killed one when there is no state lock.
 *
 * A run that holds the state lock knows that the journal's writer has ended. A run that writes without that
 * lock keeps a file in its data folder locked instead, so that other runs in the folder do not recover its
 * journal. The system releases the file lock when the process ends. If the folder cannot hold the file, the
 * run goes on without it.
 */
import { dirname } from "node:path";
import type { Backend } from "../backends/mod.ts";
import { coreLog, fail, messageOf } from "../diagnostics/mod.ts";
import { type FileSystem, makeFolders } from "../platform/mod.ts";

export function refuseLiveRun({ location }: Backend): never {
  return fail(
    "Another run is writing the state",
    `A run in this folder is writing ${location} without a lock. Nothing was changed. Try again when it has ended.`,
  );
}

export async function isLiveRunWriting({ livenessPath }: Backend, files: FileSystem): Promise<boolean> {
  using file = livenessPath === undefined ? undefined : await files.open(livenessPath).catch(() => undefined);
  return file !== undefined && !await file.tryLock();
}

/**
 * Marks this run as alive until the result is disposed. The file is never removed, since that would race with
 * other runs.
 */
export async function showLiveRun(backend: Backend, files: FileSystem): Promise<Disposable | undefined> {
  const path = backend.livenessPath;
  if (path === undefined) return undefined;
  using stack = new DisposableStack();
  try {
    await makeFolders(files, dirname(path));
    const file = stack.use(await files.open(path) ?? await files.create(path));
    if (await file.tryLock()) return stack.move();
  } catch (thrown) {
    coreLog().warn?.(`locking ${path}: ${messageOf(thrown)}`);
    return undefined;
  }
  return refuseLiveRun(backend);
}
