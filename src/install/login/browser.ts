import {
  type CommandLine,
  type Environment,
  ifPossible,
  IS_WINDOWS,
  processEnvironment,
  windowsProgram,
} from "../../platform/mod.ts";

function opener(env: Environment): CommandLine {
  if (IS_WINDOWS) return { program: windowsProgram("rundll32"), args: ["url.dll,FileProtocolHandler"] };
  return { program: env.BROWSER || (Deno.build.os === "darwin" ? "open" : "xdg-open") };
}

/**
 * Tries to show a page in the user's browser. A failure is no error, since the address is printed too. It does not
 * use `startChild`, whose watchdog would close the browser when holdfast ends.
 */
export function openBrowser(page: URL, env: Environment): void {
  const { program, args = [] } = opener(env);
  const options: Deno.CommandOptions = {
    args: [...args, page.href],
    env: processEnvironment(),
    stdin: "null",
    stdout: "null",
    stderr: "null",
    detached: true,
  };
  ifPossible(() => new Deno.Command(program, options).spawn().unref());
}
