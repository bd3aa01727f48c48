/** The batch file that starts an installed holdfast on Windows, as `bin/holdfast` does elsewhere. */
import { RUNTIME_FLAGS } from "./bundle.ts";

/** `deno` and `bundle` are paths from the batch file's own folder. */
export function windowsLauncher(deno: string, bundle: string): string {
  return [
    // Delayed expansion copies quotes and `&` as text. It is then turned off, since it would drop an argument's `!`.
    "setlocal EnableDelayedExpansion",
    'if defined NODE_OPTIONS set "HOLDFAST_NODE_OPTIONS=!NODE_OPTIONS!"',
    'set "NODE_OPTIONS="',
    'set "DENO_NO_UPDATE_CHECK=1"',
    "setlocal DisableDelayedExpansion",
    `"%~dp0${deno}" run ${RUNTIME_FLAGS.join(" ")} "%~dp0${bundle}" %*`,
  ].map((line) => `@${line}\r\n`).join("");
}
