/** Writes an archive's entries into a new folder, and nowhere else. */
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { quote } from "../../addresses/mod.ts";
import { ifPresent, writeWhole } from "../files.ts";

export type ArchiveEntry =
  & { readonly name: string }
  & (
    | { readonly kind: "folder" }
    | { readonly kind: "file"; readonly executable: boolean; readonly chunks: AsyncIterable<Uint8Array> }
    | { readonly kind: "symbolic-link" | "hard-link"; readonly target: string }
  );

export const MAX_UNPACKED_BYTES: number = 2 ** 30;
const MAX_ENTRIES = 200_000;

export function tooLarge(): Error {
  return new Error(`It unpacks to more than the limit of ${MAX_UNPACKED_BYTES} bytes.`);
}

function isInside(dir: string, path: string): boolean {
  const way = relative(dir, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/**
 * The path of an entry inside `dir`. The name is checked by the rules of every operating system, so that an
 * archive is accepted on all of them or on none.
 */
function pathIn(dir: string, name: string): string {
  if (/^(?:[A-Za-z]:|[/\\])/.test(name) || name.split(/[/\\]/).includes("..")) {
    throw new Error(`The entry ${quote(name)} leads out of the archive.`);
  }
  return join(dir, name);
}

/**
 * Throws if a link leads out of `dir`. Each link is resolved on disk, because links that each look harmless can
 * lead out together.
 */
export async function checkLinks(dir: string): Promise<void> {
  const top = await Deno.realPath(dir);
  const folders = [top];
  for (const folder of folders) {
    for (const { name, isDirectory, isSymlink } of await Array.fromAsync(Deno.readDir(folder))) {
      const path = join(folder, name);
      if (isDirectory) folders.push(path);
      if (!isSymlink) continue;
      const real = await ifPresent(Deno.realPath(path));
      if (!isInside(top, real ?? resolve(folder, await Deno.readLink(path)))) {
        throw new Error(`The link ${quote(relative(top, path))} leads out of the package.`);
      }
      // A broken link is removed, because nobody can check where it would lead once its target exists.
      if (real === undefined) await Deno.remove(path);
    }
  }
}

/**
 * Unpacks entries into the new folder `dir`, which the caller removes after a failure. If two files have one
 * name, the later one is kept.
 */
export async function unpack(entries: AsyncIterable<ArchiveEntry>, dir: string): Promise<void> {
  await Deno.mkdir(dir);
  const links = new Map<string, string>();
  let count = 0;
  let totalBytes = 0;
  const spend = (bytes: number): void => {
    if ((totalBytes += bytes) > MAX_UNPACKED_BYTES) throw tooLarge();
  };
  for await (const entry of entries) {
    if (++count > MAX_ENTRIES) throw new Error(`It has more than the limit of ${MAX_ENTRIES} entries.`);
    const path = pathIn(dir, entry.name);
    await Deno.mkdir(entry.kind === "folder" ? path : dirname(path), { recursive: true });
    if (entry.kind === "symbolic-link") links.set(path, entry.target);
    if (entry.kind === "hard-link") {
      const original = pathIn(dir, entry.target);
      spend((await Deno.stat(original)).size);
      if (original !== path) await Deno.copyFile(original, path);
    }
    if (entry.kind !== "file") continue;
    const mode = entry.executable ? 0o755 : 0o644;
    using file = await Deno.open(path, { write: true, create: true, truncate: true, mode });
    for await (const chunk of entry.chunks) {
      spend(chunk.length);
      await writeWhole(file, chunk);
    }
  }
  if (count === 0) throw new Error("It is empty.");
  // Links come last, when every folder exists, so nothing is ever written through one.
  for (const [path, target] of links) {
    const name = quote(relative(dir, path));
    const destination = resolve(dirname(path), target);
    if (!isInside(dir, destination)) throw new Error(`The link ${name} leads out of the package.`);
    if (await ifPresent(Deno.lstat(path))) throw new Error(`${name} is both a link and a file or folder.`);
    const isFolder = (await ifPresent(Deno.lstat(destination)))?.isDirectory;
    await Deno.symlink(target, path, { type: isFolder ? "dir" : "file" });
  }
  if (links.size > 0) await checkLinks(dir);
}
