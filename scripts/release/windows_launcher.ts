/** The batch file that starts an installed holdfast on Windows, as `bin/holdfast` does elsewhere. */
import { HIDDEN_BY_LAUNCHER } from "../../src/platform/mod.ts";
import { RUNTIME_FLAGS } from "./bundle.ts";

/** `deno` and `bundle` are paths from the batch file's own folder. */
export function windowsLauncher(deno: string, bundle: string): string {
  return [
    // Delayed expansion copies quotes and `&` as text. It is then turned off, since it would drop an argument's `!`.
    "setlocal EnableDelayedExpansion",
    ...HIDDEN_BY_LAUNCHER.flatMap((name) => [
      `if defined ${name} set "HOLDFAST_${name}=!${name}!"`,
      `set "${name}="`,
    ]),
    'set "DENO_NO_UPDATE_CHECK=1"',
    "setlocal DisableDelayedExpansion",
    `"%~dp0${deno}" run ${RUNTIME_FLAGS.join(" ")} "%~dp0${bundle}" %*`,
  ].map((line) => `@${line}\r\n`).join("");
}
