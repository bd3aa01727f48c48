import { fail } from "../../diagnostics/mod.ts";
import type { Environment } from "../../operations/mod.ts";
import { variablesMissingFrom } from "../../platform/mod.ts";

const PIECE = /(\s+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)/sy;

/** Splits as a POSIX shell does, but expands nothing. Undefined if a quote or an escape is left open. */
export function splitWords(text: string): string[] | undefined {
  const words: string[] = [];
  let open = false;
  for (let at = 0; at < text.length; at = PIECE.lastIndex) {
    PIECE.lastIndex = at;
    const [matched, space, single, double, escaped, bare] = PIECE.exec(text) ?? [];
    if (matched === undefined) return undefined;
    const piece = single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? bare ?? "";
    if (space === undefined) words.push((open ? words.pop() : "") + piece);
    open = space === undefined;
  }
  return words;
}

/**
 * Returns the arguments in the `TF_CLI_ARGS` variables, in the order that Terraform and OpenTofu use. They go
 * between a command's name and its own arguments.
 */
export function environmentArgs(command: string, env: Environment): string[] {
  return [`TF_CLI_ARGS_${command.replace(/[ -]/g, "_")}`, "TF_CLI_ARGS"].flatMap((name) =>
    splitWords(env[name] ?? "") ??
      fail(`Invalid ${name}`, `${name} is split as a shell would, but a quote or a backslash is left open.`)
  );
}

/** Refuses a `TF_` variable that cannot be read. Without it a run would use a default, or lose its `-target`. */
export function refuseUnreadableSettings(env: Environment): void {
  const name = variablesMissingFrom(env).find((missing) => missing.startsWith("TF_"));
  if (name !== undefined) fail(`Invalid ${name}`, `The value of ${name} is not UTF-8. Set it in UTF-8.`);
}
