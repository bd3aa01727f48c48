import { dirname } from "node:path";
import { fail, warning } from "../../diagnostics/mod.ts";
import { createAnew, type FileSystem, hasCode, makeFolders, removeQuietly } from "../../platform/mod.ts";
import type { OpenRequest } from "../backend.ts";
import { describeLock, type LockInfo, parseLockInfo } from "../lock_info.ts";
import { type LockAttempt, waitForLock } from "../lock_wait.ts";
import type { Layout } from "./layout.ts";
import { sweepDrafts } from "./placeholder.ts";
import { StateFile, type StateFileOptions } from "./state_file.ts";

const POLL_MS = 100;

async function readHolder(files: FileSystem, layout: Layout): Promise<LockInfo | undefined> {
  const bytes = await files.readFile(layout.lockInfo).catch(() => undefined);
  return bytes && parseLockInfo(bytes);
}

/** The peers wait for a lock only if this file describes its holder. It need not survive a crash. */
async function writeHolder(files: FileSystem, layout: Layout, holder: LockInfo): Promise<void> {
  try {
    using file = await createAnew(files, layout.lockInfo);
    await file.write(new TextEncoder().encode(JSON.stringify(holder)), 0);
  } catch (thrown) {
    if (!hasCode(thrown, "EACCES", "EPERM", "EROFS")) throw thrown;
  }
}

async function prepareFolders({ files, layout }: StateFileOptions, request: OpenRequest): Promise<void> {
  await makeFolders(files, layout.spareFolder ?? dirname(layout.state));
  if (layout.spareFolder === undefined) return;
  request.onWarning(warning(
    "The folder of the state is read-only",
    `holdfast overwrites ${layout.state} in place, and keeps its journal and backup in ` +
      `${layout.spareFolder}. After a crash, recover as the same user on this machine.`,
  ));
}

/** Opens, locks and loads the state file. `stack` gets what undoes that. */
export async function acquire(
  options: StateFileOptions,
  location: string,
  request: OpenRequest,
  stack: AsyncDisposableStack,
): Promise<StateFile> {
  const { files, layout } = options;
  await prepareFolders(options, request);
  const file = stack.use(
    await waitForLock(location, request, POLL_MS, async (): Promise<LockAttempt<StateFile>> => {
      const lock = await StateFile.open(options);
      return lock ? { kind: "taken", lock } : { kind: "held", holder: await readHolder(files, layout) };
    }),
  );
  if (request.lock) {
    const holder = { ...request.lock, Path: location };
    stack.defer(async () => {
      // After a lost lock the file may describe a successor.
      const described = await readHolder(files, layout);
      if (!described || described.ID === holder.ID) await removeQuietly(files, layout.lockInfo);
    });
    await writeHolder(files, layout, holder);
    await sweepDrafts(files, layout.state);
  }
  await file.load();
  return file;
}

/** The system releases a lock when its process ends, so all that can be left is the description. */
export async function forceUnlock(files: FileSystem, layout: Layout, id: string): Promise<void> {
  const refuse = (detail: string): never => fail("Cannot unlock the local state", detail);
  using file = await files.open(layout.state);
  const free = !file || await file.tryLock();
  const holder = await readHolder(files, layout);
  const described = holder ? `\n\n${describeLock(holder)}` : "";
  if (!free) refuse(`A running process holds the lock of ${layout.state}. End it to release it.${described}`);
  if (holder?.ID !== id) refuse(`${layout.state} has no lock with the id "${id}".${described}`);
  await files.remove(layout.lockInfo);
}
