/** Starts the command of a `local-exec` provisioner, and reads its output line by line. */
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { ReadableStream as NodeStream } from "node:stream/web";
import type { Abort } from "../abort/mod.ts";
import {
  type Child,
  type ChildEnvironment,
  FailedStart,
  IS_WINDOWS,
  pathFrom,
  processEnvironment,
  shellCommand,
  startChild,
  within,
} from "../platform/mod.ts";

export interface LocalCommand {
  readonly command: string;
  /** The program and the arguments that run `command`. If this is empty, the system's shell runs it. */
  readonly interpreter: readonly string[];
  readonly environment: ChildEnvironment;
  /** The root module's folder, which `workingDir` is relative to. */
  readonly dir: string;
  readonly workingDir?: string;
}

/**
 * How long to wait for output after the command exits. A process that it left in the background keeps the pipes
 * open, so they may never end.
 */
const DRAIN_MS = 200;

export function argumentsOf({ interpreter, command }: LocalCommand): string[] {
  return [...interpreter.length > 0 ? interpreter : IS_WINDOWS ? ["cmd", "/C"] : ["/bin/sh", "-c"], command];
}

async function start(command: LocalCommand, { graceful, urgent }: Abort): Promise<Child> {
  const [program = "", ...args] = argumentsOf(command);
  const commandLine = command.interpreter.length === 0 ? shellCommand(command.command) : { program, args };
  const cwd = pathFrom(command.dir, command.workingDir ?? ".");
  // The folder is checked first, because the system's error for a missing one would blame the program.
  if (!(await Deno.stat(cwd).catch(() => undefined))?.isDirectory) {
    throw new Error(`its working_dir, ${cwd}, is not a folder`);
  }
  try {
    return startChild({
      ...commandLine,
      cwd,
      env: processEnvironment(command.environment),
      ownConsole: true,
      graceful,
      urgent,
    });
  } catch (thrown) {
    const cause = thrown instanceof FailedStart ? await thrown.reason : thrown;
    if (!(cause instanceof Deno.errors.NotFound)) throw cause;
    throw new Error(`there is no program ${JSON.stringify(commandLine.program)}`);
  }
}

/**
 * Runs a command. An abort reaches every process that it started: a graceful one asks them to end, and an urgent
 * one kills them. Returns the exit status or signal as text, or undefined if the command succeeded.
 */
export async function runCommand(
  command: LocalCommand,
  onLine: (line: string) => void,
  abort: Abort,
): Promise<string | undefined> {
  await using child = await start(command, abort);
  const inputs = [child.stdout, child.stderr].map((stream) => Readable.fromWeb(stream as NodeStream));
  const drained = Promise.all(
    inputs.map((input) =>
      new Promise((done) => createInterface({ input }).on("line", onLine).on("close", done).on("error", done))
    ),
  );
  const { success, code, signal } = await child.status;
  await within(DRAIN_MS, drained);
  for (const input of inputs) input.destroy();
  if (success) return undefined;
  return signal ? `signal ${signal}` : `exit status ${code}`;
}
