// On Windows a Ctrl-C reaches every process of a console. If it ends `cmd` first, nothing leads to the programs
// that `cmd` started any more. A child with a hidden console of its own is ended by holdfast alone, as a whole
// tree. `Deno.Command` cannot ask for such a console, and Node's `spawn` can.
import type { Readable } from "node:stream";
import { hasCode } from "../files/file_system.ts";
import type { Process } from "./spawn.ts";

/** A start that has failed. Node gives the cause only later. */
export class FailedStart extends Error {
  /** Resolves to the cause, which is `Deno.errors.NotFound` if the program does not exist. */
  readonly reason: Promise<Error>;

  constructor(program: string, reason: Promise<Error>) {
    super(`${program} could not be started`);
    this.reason = reason;
  }
}

/** Starts a program without input, and with its output and errors in pipes. Throws a `FailedStart` if it cannot. */
export function spawnWithOwnConsole(program: string, options: Deno.CommandOptions): Process {
  // Loaded here, so that other systems do not pay for it at every start.
  const { spawn } = globalThis.process.getBuiltinModule("node:child_process");
  const { toWeb } = globalThis.process.getBuiltinModule("node:stream").Readable;
  const child = spawn(program, options.args ?? [], {
    cwd: options.cwd,
    env: options.clearEnv ? options.env : { ...Deno.env.toObject(), ...options.env },
    stdio: ["ignore", "pipe", "pipe"],
    windowsHide: true,
    windowsVerbatimArguments: options.windowsRawArguments,
  });
  const failure = new Promise<Error>((resolve) =>
    child.on(
      "error",
      (cause) => resolve(hasCode(cause, "ENOENT") ? new Deno.errors.NotFound(cause.message) : cause),
    )
  );
  if (child.pid === undefined) throw new FailedStart(program, failure);
  const web = (stream: Readable): Process["stdout"] => toWeb(stream) as Process["stdout"];
  return {
    pid: child.pid,
    stdout: web(child.stdout),
    stderr: web(child.stderr),
    status: new Promise((resolve) =>
      child.on("exit", (code) => resolve({ success: code === 0, code: code ?? 1, signal: null }))
    ),
    kill: (): void => void child.kill(),
    ref: (): void => child.ref(),
    unref: (): void => child.unref(),
  };
}
