/** Finds and reads the files of a module, on disk or in a saved plan. */
import { posix } from "node:path";
import { decodeText, fail, messageOf, type SourceFile } from "../../diagnostics/mod.ts";
import { type Body, parseFile, parseJsonFile } from "../../hcl/mod.ts";
import { hasUndecodableName, pathFrom, readUpTo } from "../../platform/mod.ts";

const MAX_FILE_BYTES = 64 * 1024 * 1024;
const EXTENSION = /\.(?:tf|tofu)(?:\.json)?$/;

/** Where a configuration comes from. Paths are absolute or start at the working folder, with forward slashes. */
export interface ConfigReader {
  /** The names of the files in a folder. */
  listFiles(dir: string): Promise<readonly string[]>;
  readFile(path: string): Promise<string>;
}

/**
 * Refuses a file whose lines end in a carriage return alone. HCL does not take that for a line end, so the first
 * comment would silently hide the rest of the file.
 */
function withLineEnds(text: string, path: string): string {
  if (path.endsWith(".json") || text.includes("\n") || !text.trimEnd().includes("\r")) return text;
  return fail("Invalid line ends", `The lines of ${path} end in CR alone. Save it with LF or CRLF.`);
}

/** Reads the files below `base`. */
export function diskReader(base: string): ConfigReader {
  return {
    async listFiles(dir: string): Promise<readonly string[]> {
      try {
        const entries = await Array.fromAsync(Deno.readDir(pathFrom(base, dir)));
        return entries.filter((entry) => !entry.isDirectory).map((entry) => entry.name);
      } catch (thrown) {
        const reason = thrown instanceof Deno.errors.NotFound ? "it does not exist" : messageOf(thrown);
        return fail("Cannot read a module's folder", `Listing ${dir} failed: ${reason}. Check the path.`);
      }
    },
    async readFile(path: string): Promise<string> {
      let bytes: Uint8Array | undefined;
      try {
        bytes = await readBounded(pathFrom(base, path));
      } catch (thrown) {
        if (hasUndecodableName(pathFrom(base, path))) {
          fail("Cannot read a file", `The name of ${path} is not UTF-8. Rename it.`);
        }
        const reason = thrown instanceof Deno.errors.NotFound ? "it does not exist" : messageOf(thrown);
        fail("Cannot read a file", `Reading ${path} failed: ${reason}. Check the path.`);
      }
      if (bytes !== undefined) return withLineEnds(decodeText(bytes, path), path);
      return fail("File too large", `${path} is over the limit of ${MAX_FILE_BYTES >> 20} MiB. Split it.`);
    },
  };
}

/**
 * Reads a file, or returns undefined if it is over the size limit. The file may be a pipe, as in
 * `-var-file=<(...)`.
 */
async function readBounded(path: string): Promise<Uint8Array | undefined> {
  const info = await Deno.stat(path);
  if (info.isFile) return info.size > MAX_FILE_BYTES ? undefined : await Deno.readFile(path);
  return await readUpTo((await Deno.open(path)).readable, MAX_FILE_BYTES);
}

/** Reads the files below `base`, as if `added` were among those of that folder itself. */
export function readerWithFile(base: string, added: SourceFile): ConfigReader {
  const disk = diskReader(base);
  return {
    listFiles: async (
      dir: string,
    ): Promise<readonly string[]> => [
      ...new Set([...await disk.listFiles(dir), ...dir === "." ? [added.name] : []]),
    ],
    readFile: (path: string): Promise<string> =>
      path === added.name ? Promise.resolve(added.text) : disk.readFile(path),
  };
}

/**
 * Reads the `files` of an earlier load, so that a saved plan gets exactly the configuration that it was made
 * from.
 */
export function snapshotReader(files: ReadonlyMap<string, string>): ConfigReader {
  const folders = Map.groupBy(files.keys(), (path) => posix.dirname(path));
  return {
    listFiles: (dir: string): Promise<readonly string[]> =>
      Promise.resolve((folders.get(dir) ?? []).map((path) => posix.basename(path))),
    readFile: (path: string): Promise<string> =>
      Promise.resolve(files.get(path) ?? fail("Incomplete snapshot", `It lacks ${path}. Plan again.`)),
  };
}

/** The configuration files among a folder's names, in the order in which they take effect. */
export function configFileNames(names: readonly string[]): string[] {
  const present = new Set(names);
  const hidden = (name: string): boolean => {
    const twin = name.replace(/\.tf(\.json)?$/, ".tofu$1");
    return name.startsWith(".") || (twin !== name && present.has(twin));
  };
  const found = names.filter((name) => EXTENSION.test(name) && !hidden(name)).sort();
  return [...found.filter((name) => !isOverrideFile(name)), ...found.filter(isOverrideFile)];
}

export function isOverrideFile(path: string): boolean {
  return /(?:^|_)override$/.test(posix.basename(path).replace(EXTENSION, ""));
}

/** Parses a file in the syntax that its name calls for. */
export function parseByName(file: SourceFile): Body {
  return file.name.endsWith(".json") ? parseJsonFile(file) : parseFile(file);
}
