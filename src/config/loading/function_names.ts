import type { SourceFile } from "../../diagnostics/mod.ts";

/** A name, then whether a bracket or a comment (which could hide one) comes next. */
const NAME = /([A-Za-z_][\w-]*(?:\s*::\s*[\w-]+)*)(?=(\s*(?:\(|\/[*/]|#))?)/g;

function unescapeJson(text: string): string {
  return text.replace(
    /\\(?:u([0-9a-fA-F]{4})|(.))/g,
    (_, code?: string, single?: string) =>
      code ? String.fromCharCode(parseInt(code, 16)) : single === "/" ? "/" : " ",
  );
}

/**
 * Adds to `into` the name of every function that a file calls, and maybe some other names. The text is scanned,
 * since most bodies cannot be read before a provider has given their schema.
 */
export function scanFunctionNames(file: SourceFile, into: Set<string>): void {
  const text = file.name.endsWith(".json") ? unescapeJson(file.text) : file.text;
  for (const [, name = "", follows] of text.matchAll(NAME)) {
    if (follows === undefined) continue;
    // No built-in function has a dash, so one here is the minus of, say, `1e3-abs(x)`.
    into.add(name.includes("::") ? name.replace(/\s/g, "") : name.slice(name.lastIndexOf("-") + 1));
  }
}
