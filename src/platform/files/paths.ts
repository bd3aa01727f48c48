/** Paths with symbolic links in them, resolved as Terraform and OpenTofu resolve them. Errors are ignored here, because the code that opens the path gets the same error and can say what the path was for. */
import { dirname, isAbsolute, join, parse, posix, resolve, sep } from "node:path";
import { ifPossible } from "../best_effort.ts";
import { IS_WINDOWS } from "../os.ts";

/** A path with more links than this is treated as a loop. */
const MAX_LINKS = 255;
const SEPARATOR = IS_WINDOWS ? /[/\\]/ : "/";

/** Where `path` points. Undefined if it is no symbolic link. */
export function linkTarget(path: string): string | undefined {
  return ifPossible(() => Deno.lstatSync(path).isSymlink ? Deno.readLinkSync(path) : undefined);
}

/**
 * The absolute name of the file that a process in the folder `dir` opens as `path`. Unlike `resolve`, it knows
 * that `link/..` is the parent of the link's target. Windows has no such rule.
 */
export function pathFrom(dir: string, path: string): string {
  if (IS_WINDOWS || !path.includes("..")) return resolve(dir, path);
  let current = isAbsolute(path) ? sep : resolve(dir);
  for (const name of path.split(sep)) {
    if (name !== "..") current = join(current, name);
    else if (linkTarget(current) === undefined) current = dirname(current);
    else current = dirname(ifPossible(() => Deno.realPathSync(current)) ?? current);
  }
  return current;
}

/**
 * Replaces every link in `path`, which is relative to `dir`, by its target. The result has forward slashes, and
 * stays relative unless a target is absolute. A path that leads nowhere is returned unchanged.
 */
export function withoutLinks(dir: string, path: string): string {
  const { root } = parse(path);
  const pending = path.slice(root.length).split(SEPARATOR);
  let walked = root.replaceAll(sep, "/") || ".";
  let links = 0;
  while (pending.length > 0) {
    const next = posix.join(walked, pending.shift()!);
    const target = linkTarget(pathFrom(dir, next));
    if (target === undefined) walked = next;
    else if (++links > MAX_LINKS) return path;
    else if (!isAbsolute(target)) pending.unshift(...target.split(SEPARATOR));
    else {
      const real = ifPossible(() => Deno.realPathSync(target));
      if (real === undefined) return path;
      walked = real.replaceAll(sep, "/");
    }
  }
  return links === 0 ? path : walked;
}

/** The name under which the user's shell knows the folder `dir`: `$PWD` if that is this folder, or else `dir`. */
export function logicalPath(dir: string): string {
  const identity = (path: string): string => {
    const { dev, ino } = Deno.statSync(path);
    return `${dev}:${ino}`;
  };
  const pwd = IS_WINDOWS ? undefined : ifPossible(() => Deno.env.get("PWD"));
  if (pwd === undefined || pwd === dir || !isAbsolute(pwd)) return dir;
  return ifPossible(() => identity(pwd) === identity(dir)) ? resolve(pwd) : dir;
}

/**
 * Whether a path from a folder's listing cannot be opened because a name in it is not UTF-8. Deno lists such a
 * name with U+FFFD in place of its bad bytes.
 */
export function hasUndecodableName(path: string): boolean {
  return path.includes("\ufffd") && ifPossible(() => Deno.lstatSync(path)) === undefined;
}
