/**
 * Downloads each module package of a run once, into a hidden staging folder, and copies it for each call that
 * uses it.
 */
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { renamePath } from "../../platform/mod.ts";
import type { Network } from "../discovery.ts";
import { ifPresent, namesIn, removeIfPresent } from "../files.ts";
import { fetchPackage, linkFolder } from "./fetch_package.ts";
import { formatSource, type ModulePackageSource } from "./source.ts";

/** No module's name starts with a dot, so this cannot clash with a module's folder. */
const STAGING_PREFIX = ".download-";
/** A staging folder is removed at this age. A younger one may belong to a run that is still going. */
const ABANDONED_AFTER_MS = 3_600_000;

export interface Downloads extends AsyncDisposable {
  /** A whole copy of the package, ready to be renamed. */
  copyOf(source: ModulePackageSource): Promise<string>;
  /** Moves a copy to `path`. The old folder is moved away in one step, so no reader sees a part of either. */
  moveInto(copy: string, path: string): Promise<void>;
}

async function removeAbandoned(dir: string): Promise<void> {
  for (const name of (await namesIn(dir)).filter((name) => name.startsWith(STAGING_PREFIX))) {
    const changedAt = (await ifPresent(Deno.lstat(join(dir, name))))?.mtime;
    if (changedAt && Date.now() - changedAt.getTime() > ABANDONED_AFTER_MS) {
      await removeIfPresent(join(dir, name));
    }
  }
}

/** Creates a staging folder inside `dir`. Disposal removes it. */
export async function startDownloads(dir: string, network: Network): Promise<Downloads> {
  await Deno.mkdir(dir, { recursive: true });
  await removeAbandoned(dir);
  const staging = await Deno.makeTempDir({ dir, prefix: STAGING_PREFIX });
  const packages = new Map<string, Promise<string>>();
  let count = 0;
  const newPath = (): string => join(staging, String(count++));
  return {
    async copyOf(source: ModulePackageSource): Promise<string> {
      const original = await packages.getOrInsertComputed(
        formatSource({ ...source, subdir: "" }),
        async () => {
          const path = newPath();
          await fetchPackage(source, path, network);
          return path;
        },
      );
      const copy = newPath();
      if ((await Deno.lstat(original)).isSymlink) await linkFolder(await Deno.readLink(original), copy);
      else await cp(original, copy, { recursive: true, verbatimSymlinks: true });
      return copy;
    },
    async moveInto(copy: string, path: string): Promise<void> {
      await ifPresent(renamePath(path, newPath()));
      await renamePath(copy, path);
    },
    [Symbol.asyncDispose]: (): Promise<void> => removeIfPresent(staging),
  };
}
