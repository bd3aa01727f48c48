/**
 * Matches the patterns of `fileset`. A glob library would not do, because those give meaning to more characters,
 * such as `(`, `+` and `!`.
 */
import { join } from "node:path";
import { hasUndecodableName, ifPossible } from "../../../platform/mod.ts";
import { FunctionError } from "../../function.ts";
import { PIECE, refusePattern, wildcardMatcher } from "./wildcard.ts";

const MAX_ALTERNATIVES = 10_000;
/**
 * Limits the total length of the copies of the pattern that expanding its braces makes, including the
 * intermediate ones.
 */
const MAX_EXPANDED_LENGTH = 10_000_000;

/** One pattern without braces for each choice of alternatives. */
function expandBraces(pattern: string): string[] {
  const done: string[] = [];
  const waiting = [pattern];
  let expandedLength = 0;
  for (let text = waiting.pop(); text !== undefined; text = waiting.pop()) {
    const cuts: number[] = [];
    let depth = 0;
    for (const { 0: piece, index } of text.matchAll(PIECE)) {
      if (piece === "{" && depth++ === 0) cuts.push(index);
      else if (depth === 1 && (piece === "," || piece === "}")) cuts.push(index);
      if (piece === "}" && depth > 0 && --depth === 0) break;
    }
    if (depth > 0) refusePattern("has a { without a }");
    if (cuts.length === 0) done.push(text);
    const [before, after] = [text.slice(0, cuts[0]), text.slice((cuts.at(-1) ?? 0) + 1)];
    for (let at = 1; at < cuts.length; at++) {
      const alternative = before + text.slice((cuts[at - 1] ?? 0) + 1, cuts[at]) + after;
      expandedLength += alternative.length;
      if (expandedLength > MAX_EXPANDED_LENGTH) {
        refusePattern(`has braces that expand to more than ${MAX_EXPANDED_LENGTH} characters`);
      }
      waiting.push(alternative);
    }
    if (done.length > MAX_ALTERNATIVES) refusePattern(`has more than ${MAX_ALTERNATIVES} alternatives`);
  }
  return done;
}

/** A step down from a folder: to one name, to the names that match, or through any number of folders. */
type GlobStep = { kind: "name"; name: string } | { kind: "match"; matches(name: string): boolean } | {
  kind: "descend";
};

function parseStep(segment: string): GlobStep {
  if (segment === "**") return { kind: "descend" };
  if (!/[*?[\\]/.test(segment)) return { kind: "name", name: segment };
  return { kind: "match", matches: wildcardMatcher(segment) };
}

function entriesOf(folder: string): Deno.DirEntry[] {
  return ifPossible(() => [...Deno.readDirSync(folder)]) ?? [];
}

/** Refuses an entry that cannot be opened by its listed name, since the result would silently lack its files. */
function pathOf(folder: string, { name }: Deno.DirEntry): string {
  const path = join(folder, name);
  if (!hasUndecodableName(path)) return path;
  throw new FunctionError(`The name of ${JSON.stringify(path)} is not UTF-8. Rename it.`, 0);
}

/** A folder and all below it. Links are followed, but never into a folder that the walk is already inside. */
function* foldersFrom(folder: string, inside: readonly string[]): Generator<string> {
  const real = ifPossible(() => Deno.realPathSync(folder));
  if (real === undefined || inside.includes(real)) return;
  yield folder;
  for (const entry of entriesOf(folder)) {
    if (!entry.isFile) yield* foldersFrom(pathOf(folder, entry), [...inside, real]);
  }
}

function follow(path: string, step: GlobStep, isLast: boolean): string[] {
  switch (step.kind) {
    case "name":
      return [join(path, step.name)];
    case "match":
      return entriesOf(path).filter(({ name }) => step.matches(name))
        .map((entry) => entry.isFile && !isLast ? join(path, entry.name) : pathOf(path, entry));
    case "descend":
      return [...foldersFrom(path, [])];
  }
}

/** The paths of the regular files that `pattern` matches from `folder`. As in Terraform and OpenTofu, a folder that cannot be read has no matches. */
export function globFiles(folder: string, pattern: string): string[] {
  const found = expandBraces(pattern).flatMap((alternative) => {
    const segments = alternative.split("/").filter((segment) => segment !== "")
      .filter((segment, at, all) => segment !== "**" || all[at - 1] !== "**");
    if (segments.at(-1) === "**") segments.push("*");
    const last = segments.length - 1;
    return segments.map(parseStep).reduce(
      (paths, step, at) => [...new Set(paths.flatMap((path) => follow(path, step, at === last)))],
      [folder],
    );
  });
  return found.filter((path) => ifPossible(() => Deno.statSync(path).isFile));
}
