/** Finds the folder of a module inside its package, which a source names after `//`. */
import { join, posix } from "node:path";
import { quote } from "../../addresses/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import { FunctionError, wildcardMatcher } from "../../lang/mod.ts";
import { isFolder, namesIn } from "../files.ts";

/** A hidden folder, such as `.git`, matches only a part that begins with a dot. A malformed pattern is a plain name. */
function folderMatcher(part: string): (name: string) => boolean {
  try {
    const matches = wildcardMatcher(part);
    return (name) => name === part || (matches(name) && (part.startsWith(".") || !name.startsWith(".")));
  } catch (thrown) {
    if (!(thrown instanceof FunctionError)) throw thrown;
    return (name) => name === part;
  }
}

/** The one folder below `dir` that `pattern` names, with slashes. Each part may have `*`, `?` and `[...]`. */
export async function findSubdir(dir: string, pattern: string): Promise<string> {
  let found = [""];
  for (const part of pattern.split("/").filter(Boolean)) {
    const next: string[] = [];
    for (const parent of found) {
      const names = /[*?[]/.test(part)
        ? (await namesIn(join(dir, parent))).filter(folderMatcher(part))
        : [part];
      for (const name of names) {
        if (await isFolder(join(dir, parent, name))) next.push(posix.join(parent, name));
      }
    }
    found = next;
  }
  if (found.length === 1) return found[0]!;
  const problem = found.length === 0
    ? `The package has no folder ${quote(pattern)}.`
    : `${quote(pattern)} must match one folder of the package, but matches ${found.map(quote).join(", ")}.`;
  return fail("Invalid module folder", `${problem} Check what follows "//" in the source.`);
}
