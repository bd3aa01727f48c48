import { IS_WINDOWS } from "../os.ts";
import { linkTarget } from "./paths.ts";
import { isSpecialFile } from "./special_files.ts";

const BUSY_CODES: readonly unknown[] = ["EACCES", "EBUSY", "EPERM"];
/** About two seconds in all. */
const PAUSES_MS = [1, 2, 5, 10, 20, 50, 100, 200, 400, 400, 400, 400];

/**
 * Uses a file's name. Windows may refuse while another program has the file open, as readers, virus scanners
 * and the indexer do for a moment, so there a refusal counts only when it lasts. `codes` are further refusals.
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

/** Never replaces a device, pipe or socket: as root, a rename would put a plain file in the place of /dev/null. */
export async function renamePath(from: string, to: string): Promise<void> {
  if (linkTarget(to) === undefined && isSpecialFile(to)) throw new Error(`${to} is not a regular file`);
  await whenNotBusy(() => Deno.rename(from, to));
}
