/** Retries file operations that Windows refuses because another program has the file open. */
import { IS_WINDOWS } from "../os.ts";
import { linkTarget } from "./paths.ts";
import { isSpecialFile } from "./special_files.ts";

const BUSY_CODES: readonly unknown[] = ["EACCES", "EBUSY", "EPERM"];
/** The pauses between attempts. They add up to about two seconds. */
const PAUSES_MS = [1, 2, 5, 10, 20, 50, 100, 200, 400, 400, 400, 400];

/**
 * Runs an operation on a path. Windows may refuse it while another program has the file open, as readers, virus
 * scanners and the indexer do for a moment, so on Windows a refused operation is retried. `codes` are further
 * error codes to retry.
 */
export async function whenNotBusy<T>(use: () => Promise<T>, ...codes: string[]): Promise<T> {
  for (const pauseMs of IS_WINDOWS ? PAUSES_MS : []) {
    try {
      return await use();
    } catch (thrown) {
      if (![...BUSY_CODES, ...codes].includes((thrown as { code?: unknown }).code)) throw thrown;
    }
    await new Promise((resume) => setTimeout(resume, pauseMs));
  }
  return await use();
}

/**
 * Renames a file, but never over a device, pipe or socket. As root, a rename would replace /dev/null with a plain
 * file.
 */
export async function renamePath(from: string, to: string): Promise<void> {
  if (linkTarget(to) === undefined && isSpecialFile(to)) throw new Error(`${to} is not a regular file`);
  await whenNotBusy(() => Deno.rename(from, to));
}
