/** Runs the programs that the tasks need, such as deno, npm and git. */
import { PROJECT_DIR } from "./tools.ts";

/** A failure whose message is all that a user needs. */
export class TaskError extends Error {}

/** Starts a program with its output in pipes. By default it runs in the checkout. */
export function start(
  [program, ...args]: readonly string[],
  options?: Deno.CommandOptions,
): Deno.ChildProcess {
  const pipes = { stdin: "null", stdout: "piped", stderr: "piped" } as const;
  return new Deno.Command(program!, { args, cwd: PROJECT_DIR, ...pipes, ...options }).spawn();
}

/**
 * Waits for a program and returns its standard output. If the program fails, throws a `TaskError` that names
 * `step` and quotes the last `maxLines` lines of each stream.
 */
export async function outputOf(
  step: string,
  child: Deno.ChildProcess,
  maxLines: number = Infinity,
): Promise<string> {
  const { success, stdout, stderr } = await child.output();
  const texts = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  if (success) return texts[0]!;
  const lines = texts.filter(Boolean).flatMap((text) => text.trimEnd().split("\n").slice(-maxLines));
  throw new TaskError([`${step} failed:`, ...lines].join("\n"));
}

/** Runs Deno, by default in the checkout, and gives its standard output. */
export function deno(args: readonly string[], cwd: string = PROJECT_DIR): Promise<string> {
  const env = { NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1" };
  return outputOf(`deno ${args[0]}`, start([Deno.execPath(), ...args], { env, cwd }));
}
