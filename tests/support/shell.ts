/** Runs holdfast from bash, for what only a shell can set up: pipes, descriptors, and bytes that are not UTF-8. */
import { commandLine, holdfast } from "./cli.ts";
import type { Folder } from "./folder.ts";

export const bash = commandLine("bash", ["bash", "-c"]);

/** The arguments for a bash line in which `hf` is holdfast. */
export function script(line: string): string[] {
  return [`argv=("$@"); hf() { "\${argv[@]}" "$@"; }; ${line}`, "bash", ...holdfast.argv];
}

export const shell = (folder: Folder, line: string, code = 0) => bash.run(folder, script(line), { code });
