import { dirname } from "node:path";
import { fail, warning } from "../../diagnostics/mod.ts";
import { createAnew, type FileSystem, hasCode, makeFolders, removeQuietly } from "../../platform/mod.ts";
import type { OpenRequest } from "../backend.ts";
import { describeLock, type LockInfo, parseLockInfo } from "../lock_info.ts";
import { type LockAttempt, waitForLock } from "../lock_wait.ts";
import type { StatePaths } from "./paths.ts";
import { removeTemporaryFiles } from "./placeholder.ts";
import { StateFile, type StateFileOptions } from "./state_file.ts";

const POLL_MS = 100;

async function readHolder(files: FileSystem, paths: StatePaths): Promise<LockInfo | undefined> {
  const bytes = await files.readFile(paths.lockInfo).catch(() => undefined);
  return bytes && parseLockInfo(bytes);
}

/**
 * Terraform and OpenTofu wait for a lock only if this file describes its holder. It need not survive a crash.
 */
async function writeHolder(files: FileSystem, paths: StatePaths, holder: LockInfo): Promise<void> {
  try {
    using file = await createAnew(files, paths.lockInfo);
    await file.write(new TextEncoder().encode(JSON.stringify(holder)), 0);
  } catch (thrown) {
    if (!hasCode(thrown, "EACCES", "EPERM", "EROFS")) throw thrown;
  }
}

async function prepareFolders({ files, paths }: StateFileOptions, request: OpenRequest): Promise<void> {
  await makeFolders(files, paths.fallbackFolder ?? dirname(paths.state));
  if (paths.fallbackFolder === undefined) return;
  request.onWarning(warning(
    "The folder of the state is read-only",
    `holdfast overwrites ${paths.state} in place, and keeps its journal and backup in ` +
      `${paths.fallbackFolder}. After a crash, recover as the same user on this machine.`,
  ));
}

/** Opens, locks and loads the state file. Disposing of `stack` unlocks and closes it. */
export async function acquire(
  options: StateFileOptions,
  location: string,
  request: OpenRequest,
  stack: AsyncDisposableStack,
): Promise<StateFile> {
  const { files, paths } = options;
  await prepareFolders(options, request);
  const file = stack.use(
    await waitForLock(location, request, POLL_MS, async (): Promise<LockAttempt<StateFile>> => {
      const lock = await StateFile.open(options);
      return lock ? { kind: "taken", lock } : { kind: "held", holder: await readHolder(files, paths) };
    }),
  );
  if (request.lock) {
    const holder = { ...request.lock, Path: location };
    stack.defer(async () => {
      // If this run has lost the lock, the file may describe the run that holds it now.
      const described = await readHolder(files, paths);
      if (!described || described.ID === holder.ID) await removeQuietly(files, paths.lockInfo);
    });
    await writeHolder(files, paths, holder);
    await removeTemporaryFiles(files, paths.state);
  }
  await file.load();
  return file;
}

/**
 * The operating system releases a lock when its process ends, so only the file that describes the holder can
 * be left to remove.
 */
export async function forceUnlock(files: FileSystem, paths: StatePaths, id: string): Promise<void> {
  const refuse = (detail: string): never => fail("Cannot unlock the local state", detail);
  using file = await files.open(paths.state);
  const free = !file || await file.tryLock();
  const holder = await readHolder(files, paths);
  const described = holder ? `\n\n${describeLock(holder)}` : "";
  if (!free) refuse(`A running process holds the lock of ${paths.state}. End it to release it.${described}`);
  if (holder?.ID !== id) refuse(`${paths.state} has no lock with the id "${id}".${described}`);
  await files.remove(paths.lockInfo);
}
