/**
 * The folders in which tests keep their states. Each has a lock file beside it, which its owner holds from before
 * the folder is made until after it is removed. The system releases the lock of a process that is killed, so a
 * folder whose lock can be taken has been left behind. docs/formats.md describes the files.
 */
import { join } from "node:path";
import { fail, messageOf } from "../../diagnostics/mod.ts";
import { hasCode, makeFolders, type OpenFile, pathKind, systemFiles } from "../../platform/mod.ts";

/** It is outside `.terraform`, which people delete freely, and matches the usual `*.tfstate.*` in a .gitignore. */
export const TEST_STATES: string = "holdfast-test.tfstate.d";

const ENTRY = /^([0-9a-f]{16})(?:\.lock)?$/;
const MAX_ATTEMPTS = 20;

/** A folder that this process owns. Disposing of it gives it up, and leaves it for a later `test`. */
export interface TestFolder extends Disposable {
  readonly id: string;
  readonly path: string;
  remove(): Promise<void>;
}

function removeIfEmpty(root: string): Promise<void> {
  return Deno.remove(root).catch(() => {});
}

/** Returns undefined if another process owns the folder, or has just removed its lock file. */
async function claim(root: string, id: string): Promise<TestFolder | undefined> {
  const [path, lockPath] = [join(root, id), join(root, `${id}.lock`)];
  using stack = new DisposableStack();
  let lock: OpenFile;
  try {
    lock = stack.use(await systemFiles.open(lockPath) ?? await systemFiles.create(lockPath));
  } catch (thrown) {
    if (hasCode(thrown, "EEXIST", "ENOENT")) return undefined;
    throw thrown;
  }
  if (
    !await lock.tryLock() || (await systemFiles.stat(lockPath))?.identity !== (await lock.stat()).identity
  ) return undefined;
  const held = stack.move();
  return {
    id,
    path,
    async remove(): Promise<void> {
      if (pathKind(path) === "folder") await Deno.remove(path, { recursive: true });
      await systemFiles.remove(lockPath);
      held.dispose();
      await removeIfEmpty(root);
    },
    [Symbol.dispose]: () => held.dispose(),
  };
}

/** Another `test` can take a new lock file for an abandoned one, or remove the empty parent, so this tries again. */
export async function createStateFolder(dir: string): Promise<TestFolder> {
  const root = join(dir, TEST_STATES);
  let reason = "other processes keep taking it";
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    let folder: TestFolder | undefined;
    try {
      await makeFolders(systemFiles, root);
      folder = await claim(root, crypto.getRandomValues(new Uint8Array(8)).toHex());
      if (folder === undefined) continue;
      await makeFolders(systemFiles, folder.path);
      return folder;
    } catch (thrown) {
      folder?.[Symbol.dispose]();
      reason = messageOf(thrown);
      if (!hasCode(thrown, "ENOENT")) break;
    }
  }
  return fail(
    "Cannot store the test's state",
    `Making a folder in ${root} failed: ${reason}. Nothing was changed.`,
  );
}

/** The paths of all state folders, by id, whether or not their owners are alive. */
export async function listStateFolders(dir: string): Promise<Map<string, string>> {
  const root = join(dir, TEST_STATES);
  const names = await systemFiles.list(root).catch((thrown) =>
    hasCode(thrown, "ENOENT") ? [] : Promise.reject(thrown)
  );
  return new Map(names.flatMap((name) => ENTRY.exec(name)?.[1] ?? []).map((id) => [id, join(root, id)]));
}

/** Takes over the folders whose owners have ended. */
export async function claimAbandoned(dir: string): Promise<TestFolder[]> {
  const ids = [...(await listStateFolders(dir)).keys()];
  if (ids.length === 0 && pathKind(join(dir, TEST_STATES)) === "folder") {
    await removeIfEmpty(join(dir, TEST_STATES));
  }
  return (await Promise.all(ids.map((id) => claim(join(dir, TEST_STATES), id)))).filter((each) =>
    each !== undefined
  );
}
