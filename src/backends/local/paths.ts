import { basename, dirname, join } from "node:path";
import type { FileSystem } from "../../platform/mod.ts";
import { canCreateBeside } from "./placeholder.ts";

/**
 * A file that belongs to the state, such as its journal. It is beside the state, or in the fallback folder if
 * nothing can be created there.
 */
export interface CompanionFile {
  /** Where it is written. */
  readonly path: string;
  /** Where an earlier run may have left it. The same as `path` if there is no other place. */
  readonly otherPath: string;
}

export interface StatePaths {
  /**
   * The state file, with symbolic links followed, so that every folder that links to one state finds the same
   * journal.
   */
  readonly state: string;
  /**
   * The file that describes the lock's holder. It is beside the path as it was given, which is where
   * Terraform and OpenTofu look.
   */
  readonly lockInfo: string;
  readonly journal: CompanionFile;
  readonly sidecar: CompanionFile;
  /** A folder of the user's that takes the companion files. Set only if the state's folder is read-only. */
  readonly fallbackFolder?: string;
}

function userStateFolder(): string {
  const home = Deno.env.get("HOME") ?? Deno.env.get("USERPROFILE") ?? "/var/tmp";
  return Deno.env.get("XDG_STATE_HOME") || Deno.env.get("LOCALAPPDATA") || join(home, ".local", "state");
}

/** A reader looks in both places, so only `forWriting` finds out whether the folder is read-only. */
export async function statePathsOf(
  files: FileSystem,
  path: string,
  forWriting: boolean,
): Promise<StatePaths> {
  const state = await files.resolve(path);
  // Every command comes here, and Web Crypto loads far more quickly than `sha256` does.
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(state)));
  const fallback = join(userStateFolder(), "holdfast", digest.toHex().slice(0, 32));
  const readOnly = forWriting && await files.stat(state) !== undefined &&
    !await canCreateBeside(files, state);
  const companion = (suffix: string): CompanionFile => {
    const [beside, away] = [state + suffix, join(fallback, basename(state) + suffix)];
    return readOnly ? { path: away, otherPath: beside } : { path: beside, otherPath: away };
  };
  return {
    state,
    lockInfo: join(dirname(path), `.${basename(path).replace(/^\./, "")}.lock.info`),
    journal: companion(".journal"),
    sidecar: companion(".sidecar"),
    fallbackFolder: readOnly ? fallback : undefined,
  };
}

/** The other place may be in a home folder that does not exist or cannot be entered. */
async function existsElsewhere(files: FileSystem, companion: CompanionFile): Promise<boolean> {
  if (companion.otherPath === companion.path) return false;
  return await files.stat(companion.otherPath).catch(() => undefined) !== undefined;
}

export async function readCompanion(
  files: FileSystem,
  companion: CompanionFile,
): Promise<{ bytes: Uint8Array; location: string } | undefined> {
  const bytes = await files.readFile(companion.path);
  if (bytes) return { bytes, location: companion.path };
  const other = await existsElsewhere(files, companion) && await files.readFile(companion.otherPath);
  return other ? { bytes: other, location: companion.otherPath } : undefined;
}

export async function removeElsewhere(files: FileSystem, companion: CompanionFile): Promise<void> {
  if (!await existsElsewhere(files, companion)) return;
  await files.remove(companion.otherPath);
  await files.syncFolder(dirname(companion.otherPath));
}

/**
 * Whether `path` is mounted by itself. Only Linux's mount table can tell, since a bind mount may be on the
 * same device as its folder.
 */
export async function isMountPoint(files: FileSystem, path: string): Promise<boolean> {
  if (Deno.build.os !== "linux") return false;
  const table = await files.readFile("/proc/self/mountinfo").catch(() => undefined);
  const listed = path.replace(/[ \t\n\\]/g, (sign) => `\\${sign.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return new TextDecoder().decode(table).split("\n").some((line) => line.split(" ")[4] === listed);
}
