import { join } from "node:path";
import { IS_WINDOWS } from "../os.ts";

export interface CommandLine {
  readonly program: string;
  readonly args?: readonly string[];
  /** On Windows, passes the arguments without quoting them. */
  readonly windowsRawArguments?: boolean;
}

/** The full path of a Windows system program. Windows would look for a bare name in the working folder first. */
export function windowsProgram(name: string): string {
  return join(Deno.env.get("SystemRoot") ?? "C:\\Windows", "System32", `${name}.exe`);
}

/** The command line that runs `command` in the system's shell. */
export function shellCommand(command: string): CommandLine {
  // cmd has quoting rules of its own. With /S it drops the outer quotes, and takes the rest as it stands.
  return IS_WINDOWS
    ? { program: windowsProgram("cmd"), args: ["/S", "/C", `"${command}"`], windowsRawArguments: true }
    : { program: "/bin/sh", args: ["-c", command] };
}
