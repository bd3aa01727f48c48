/** Patterns for one file name: `*`, `?`, `[a-z]`, `[!a-z]` and backslash escapes. */
import { FunctionError } from "../../function.ts";

/** An escaped character, a character class (which may lack its end), or any one character. */
export const PIECE = /\\.|\[(?:\\.|[^\]\\])*\]?|./gsu;

/** A star, or the test of one code point. */
type WildcardToken = "*" | ((code: number) => boolean);

export function refusePattern(problem: string): never {
  throw new FunctionError(
    `The pattern ${problem}. Write a backslash before a character to take it as it is.`,
    1,
  );
}

function codeOf(piece: string): number {
  return piece.codePointAt(piece.startsWith("\\") ? 1 : 0)!;
}

function classToken(piece: string): WildcardToken {
  const [, inside] = /^\[((?:\\.|[^\]\\])+)\]$/su.exec(piece) ?? refusePattern("has an unfinished [");
  const isNegated = /^[!^]/.test(inside!);
  const ranges = Array.from(
    inside!.slice(isNegated ? 1 : 0).matchAll(/(\\.|.)(?:-(\\.|.))?/gsu),
    ([, low, high = low]) => [codeOf(low!), codeOf(high!)] as const,
  );
  if (ranges.some(([low, high]) => low > high)) {
    refusePattern("has a range of characters that runs backwards");
  }
  return (code) => ranges.some(([low, high]) => low <= code && code <= high) !== isNegated;
}

function tokenOf(piece: string): WildcardToken {
  if (piece === "*") return piece;
  if (piece === "?") return () => true;
  if (piece === "\\") refusePattern("has an unfinished \\");
  if (piece.startsWith("[")) return classToken(piece);
  const wanted = codeOf(piece);
  return (code) => code === wanted;
}

/** After a mismatch only the latest star takes one more character, so the cost is at most tokens times codes. */
function matches(tokens: readonly WildcardToken[], codes: readonly number[]): boolean {
  let next = 0;
  let star: { readonly next: number; end: number } | undefined;
  for (let at = 0; at < codes.length;) {
    const token = tokens[next++];
    if (token === "*") star = { next, end: at };
    else if (token?.(codes[at]!)) at++;
    else if (star === undefined) return false;
    else [next, at] = [star.next, ++star.end];
  }
  return next + (tokens[next] === "*" ? 1 : 0) === tokens.length;
}

/** Returns a function that tests a name against `pattern`. Throws a `FunctionError` for a malformed pattern. */
export function wildcardMatcher(pattern: string): (name: string) => boolean {
  const tokens = Array.from(pattern.matchAll(PIECE), ([piece]) => tokenOf(piece))
    .filter((token, at, all) => token !== "*" || all[at - 1] !== "*");
  return (name) => matches(tokens, Array.from(name, (character) => character.codePointAt(0)!));
}
