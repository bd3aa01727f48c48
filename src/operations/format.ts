/** Finds the files that `holdfast fmt` works on, and formats them. */
import { basename, dirname, join } from "node:path";
import { decodeText, type Diagnostic, diagnosticsOf, error, fail, messageOf } from "../diagnostics/mod.ts";
import { formatFile } from "../hcl/format/mod.ts";
import {
  createSynced,
  forbidsRename,
  hasUndecodableName,
  overwrite,
  pathKind,
  readAnyFile,
  removeQuietly,
  sameBytes,
  systemFiles,
  temporaryPathOf,
} from "../platform/mod.ts";
import { compareUtf8 } from "../values/mod.ts";

/** Those of Terraform and of OpenTofu. */
const EXTENSIONS = [".tf", ".tofu", ".tfvars", ".tftest.hcl", ".tofutest.hcl", ".tfmock.hcl", ".tfquery.hcl"];

export interface Formatted {
  readonly name: string;
  /** The text as it was, with its byte order mark if it had one in UTF-8. */
  readonly before: string;
  readonly after: string;
  /** Also true if only the encoding differs, since the result is UTF-8 without a byte order mark. */
  readonly changed: boolean;
}

export function formatBytes(name: string, bytes: Uint8Array): Formatted {
  const text = decodeText(bytes, name);
  const after = formatFile({ name, text });
  const before = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? `\ufeff${text}` : text;
  return { name, before, after, changed: !sameBytes(bytes, new TextEncoder().encode(after)) };
}

function hasExtension(name: string): boolean {
  return EXTENSIONS.some((extension) => name.endsWith(extension));
}

/** Hidden names and editors' backups, which a search of a folder passes over. */
function isIgnored(name: string): boolean {
  return /^\.|~$|^#.*#$/s.test(name);
}

function whyUnreadable(path: string, thrown: unknown): string {
  return hasUndecodableName(path) ? "Its name is not UTF-8. Rename it." : messageOf(thrown);
}

async function* filesIn(folder: string, recursive: boolean): AsyncGenerator<string | Diagnostic> {
  let entries: Deno.DirEntry[];
  try {
    entries = await Array.fromAsync(Deno.readDir(folder));
  } catch (thrown) {
    return yield error(`Cannot read the folder ${folder}`, whyUnreadable(folder, thrown));
  }
  for (const { name, isDirectory } of entries.sort((a, b) => compareUtf8(a.name, b.name))) {
    if (isIgnored(name)) continue;
    // A link to a folder is not a directory here, so the search never leaves the tree or goes in circles.
    if (isDirectory && recursive) yield* filesIn(join(folder, name), recursive);
    else if (!isDirectory && hasExtension(name)) yield join(folder, name);
  }
}

async function* filesAt(targets: readonly string[], recursive: boolean): AsyncGenerator<string | Diagnostic> {
  for (const target of targets) {
    if (!await Deno.stat(target).catch(() => undefined)) {
      return yield error(`No file or folder at ${target}`, "Check the path. Later ones were not looked at.");
    }
    if (pathKind(target) === "folder") yield* filesIn(target, recursive);
    else if (hasExtension(target)) yield target;
    else yield error(`Cannot format ${target}`, `The name must end in one of ${EXTENSIONS.join(", ")}.`);
  }
}

/**
 * Replaces a file by a rename, so that a kill leaves all of the old text or all of the new. A file that would lose
 * a hard link or its owner that way, or whose folder forbids it, is overwritten in place.
 */
async function replaceFile(name: string, bytes: Uint8Array): Promise<void> {
  if (pathKind(name) !== "file") throw new Error("It is a pipe or a device. Use -write=false.");
  const path = await systemFiles.resolve(name);
  // Opening it first refuses a read-only file, which a rename would replace all the same.
  using file = await systemFiles.open(path);
  if (file === undefined) throw new Error("It has been removed.");
  const model = await file.stat();
  // Hooks run several processes over one folder, so each needs a name of its own.
  const temporary = temporaryPathOf(join(dirname(path), `${basename(path).slice(0, 40)}.${Deno.pid}`));
  if (model.links <= 1) {
    try {
      const created = await createSynced(systemFiles, temporary, bytes, model);
      created.file[Symbol.dispose]();
      if (created.sameOwner) return await systemFiles.rename(temporary, path);
    } catch (thrown) {
      if (!forbidsRename(thrown)) throw thrown;
    } finally {
      await removeQuietly(systemFiles, temporary);
    }
  }
  await overwrite(file, bytes);
}

export interface FormatOptions {
  readonly recursive: boolean;
  readonly write: boolean;
  /** Stops the work before the next file. */
  readonly signal: AbortSignal;
  onFile(file: Formatted): void;
}

/** Formats the files and folders at `targets`. It goes on past a file that fails, and returns the errors. */
export async function formatTargets(
  targets: readonly string[],
  options: FormatOptions,
): Promise<Diagnostic[]> {
  const errors: Diagnostic[] = [];
  for await (const found of filesAt(targets, options.recursive)) {
    if (options.signal.aborted) return [...errors, error("Interrupted", "Not all files were looked at.")];
    if (typeof found !== "string") {
      errors.push(found);
      continue;
    }
    try {
      const bytes = await readAnyFile(found).catch((thrown) =>
        fail(`Cannot read ${found}`, whyUnreadable(found, thrown))
      );
      const file = formatBytes(found, bytes);
      options.onFile(file);
      if (!options.write || !file.changed) continue;
      await replaceFile(found, new TextEncoder().encode(file.after))
        .catch((thrown) => fail(`Cannot write ${found}`, messageOf(thrown)));
    } catch (thrown) {
      errors.push(...diagnosticsOf(thrown));
    }
  }
  return errors;
}
