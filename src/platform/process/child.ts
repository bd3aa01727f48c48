// The one way in which holdfast starts another program.
//
// With a controlling terminal, the child stays in holdfast's process group: a process in another session cannot
// open `/dev/tty`, and one in a background group is stopped when it reads it. The child then gets the terminal's
// Ctrl-C too, as under Terraform. Without a terminal it leads a session of its own, so that a signal to
// holdfast's group reaches only holdfast.
//
// No child outlives a killed holdfast. On POSIX its watchdog sees to that, and on Windows Deno's job object.
import { ifPossible, within } from "../best_effort.ts";
import { type ChildEnvironment, processEnvironment } from "../environment.ts";
import { IS_WINDOWS } from "../os.ts";
import { type CommandLine, windowsProgram } from "./command_line.ts";
import { spawnWithOwnConsole } from "./own_console.ts";
import { type Process, spawnInNewSession, spawnInOurGroup } from "./spawn.ts";
import { hasTerminal, runningChildren } from "./terminal.ts";
import { startWatchdog } from "./watchdog.ts";

export interface ChildOptions extends CommandLine {
  readonly cwd?: string;
  /** The child's whole environment. By default it inherits holdfast's. */
  readonly env?: ChildEnvironment;
  /** Gives the child holdfast's standard input and error. Otherwise it has no input, and its errors are piped. */
  readonly interactive?: boolean;
  /** Is written to the child's standard input, which is then closed. Not with `interactive` or `ownConsole`. */
  readonly input?: Uint8Array;
  /** Lets the child live on when the terminal closes, so that holdfast can stop it in good order. */
  readonly ignoreHangup?: boolean;
  /** On Windows, keeps a Ctrl-C from the child, which then cannot prompt the user. */
  readonly ownConsole?: boolean;
  /** A folder that the watchdog removes if holdfast is killed. */
  readonly scratchDir?: string;
  /** Asks the child and its descendants to end, with SIGTERM. Windows can only kill them. */
  readonly graceful?: AbortSignal;
  /** Kills the child and its descendants. */
  readonly urgent?: AbortSignal;
}

/**
 * A running child process. If the child still runs or was asked to end, disposal kills it and its descendants. If
 * it ended by itself, whatever it left running is left alone from then on.
 */
export interface Child extends AsyncDisposable {
  readonly pid: number;
  readonly stdout: ReadableStream<Uint8Array<ArrayBuffer>>;
  /** Empty for an interactive child. */
  readonly stderr: ReadableStream<Uint8Array<ArrayBuffer>>;
  readonly status: Promise<Deno.CommandStatus>;
  /** Kills the child and its descendants, except for daemons, such as an agent that holds the user's keys. */
  close(): Promise<void>;
  /** Sets whether the child keeps holdfast from exiting. */
  keepAlive(wanted: boolean): void;
}

/**
 * A Ctrl-C reaches a child and holdfast together, but holdfast may notice the child's death up to this long
 * before the signal.
 */
const INTERRUPT_LAG_MS = 100;
/**
 * How long to wait for the watchdog to kill. After that holdfast kills the child itself, and leaves the
 * descendants to the watchdog.
 */
const WATCHDOG_LIMIT_MS = 1000;

/**
 * Whether `env` leaves out one of holdfast's own variables. If not, the child inherits them under `env`, which is
 * the only way for it to get those whose value is not UTF-8.
 */
function dropsVariables(env: ChildEnvironment): boolean {
  return Object.keys(Deno.env.toObject()).some((name) => !Object.hasOwn(env, name));
}

async function killTreeOnWindows(pid: number): Promise<void> {
  const args = ["/T", "/F", "/PID", String(pid)];
  await ifPossible(() =>
    new Deno.Command(windowsProgram("taskkill"), { args, stdin: "null", stdout: "null", stderr: "null" })
      .spawn().status
  );
}

/**
 * Throws if the program cannot be started: `Deno.errors.NotFound` if it does not exist. With `ownConsole` that error
 * may come inside a `FailedStart`.
 */
export function startChild(options: ChildOptions): Child {
  const { program, interactive = false, graceful, urgent } = options;
  const onTerminal = hasTerminal();
  // The watchdog starts first, so that there is no moment in which a kill would leave the child behind.
  const watchdog = IS_WINDOWS ? undefined : startWatchdog(options.scratchDir);
  const settings: Deno.CommandOptions = {
    args: [...options.args ?? []],
    windowsRawArguments: options.windowsRawArguments ?? false,
    cwd: options.cwd,
    clearEnv: options.env !== undefined && dropsVariables(options.env),
    env: { ...options.env ?? processEnvironment(), ...watchdog?.marker },
    stdin: interactive ? "inherit" : options.input ? "piped" : "null",
    stdout: "piped",
    stderr: interactive ? "inherit" : "piped",
  };
  let process: Process;
  try {
    if (IS_WINDOWS && options.ownConsole) process = spawnWithOwnConsole(program, settings);
    else if (onTerminal) process = spawnInOurGroup(program, settings, options.ignoreHangup ?? false);
    else process = spawnInNewSession(program, settings);
  } catch (thrown) {
    watchdog?.dismiss();
    throw thrown;
  }
  const { pid } = process;
  watchdog?.watch(pid);
  runningChildren.set(pid, { interactive });
  // A child may end without reading its input. Its exit status then says whether that was a failure.
  if (options.input) ReadableStream.from([options.input]).pipeTo(process.stdin!).catch(() => {});

  let exited = false;
  /** Set by the first call that kills the child's processes or leaves them running. Later calls wait for it. */
  let ending: Promise<void> | undefined;
  const askedToEnd = Promise.withResolvers<void>();

  function signalDirectly(signal: Deno.Signal): void {
    if (!exited) ifPossible(() => process.kill(signal));
    if (!IS_WINDOWS && !onTerminal) ifPossible(() => Deno.kill(-pid, signal));
  }

  /** Every run ends its providers this way, so this does not wait for the watchdog to read the process table. */
  async function killAllButDaemons(): Promise<void> {
    signalDirectly("SIGKILL");
    // Without a terminal, that signal has reached the child's whole process group.
    await (onTerminal ? watchdog?.killLeftovers() : watchdog?.dismiss());
  }

  async function killAll(): Promise<void> {
    if (watchdog) await within(WATCHDOG_LIMIT_MS, watchdog.kill());
    // On Windows, the id of a process that has exited may already belong to another process.
    else if (IS_WINDOWS && !exited) await killTreeOnWindows(pid);
    signalDirectly("SIGKILL");
  }

  function kill(): void {
    ending ??= killAll();
  }

  function terminate(): void {
    askedToEnd.resolve();
    if (IS_WINDOWS) kill();
    else if (watchdog === undefined) signalDirectly("SIGTERM");
    else if (ending === undefined) watchdog.terminate().catch(() => signalDirectly("SIGTERM"));
  }

  graceful?.addEventListener("abort", terminate);
  urgent?.addEventListener("abort", kill);
  if (urgent?.aborted) kill();
  else if (graceful?.aborted) terminate();

  const status = process.status.then(async (status) => {
    exited = true;
    runningChildren.delete(pid);
    // If a Ctrl-C killed the child, the caller must see the abort before it sees the failure.
    if (onTerminal && graceful && !status.success) await within(INTERRUPT_LAG_MS, askedToEnd.promise);
    return status;
  });

  async function finish(end: () => Promise<void> | undefined): Promise<void> {
    graceful?.removeEventListener("abort", terminate);
    urgent?.removeEventListener("abort", kill);
    process.ref();
    await Promise.all([ending ??= end() ?? Promise.resolve(), status]);
  }

  return {
    pid,
    stdout: process.stdout,
    stderr: interactive ? ReadableStream.from([]) : process.stderr,
    status,
    close: () => finish(killAllButDaemons),
    keepAlive(wanted: boolean): void {
      process[wanted ? "ref" : "unref"]();
      watchdog?.keepAlive(wanted);
    },
    [Symbol.asyncDispose]: () => finish(() => exited && !graceful?.aborted ? watchdog?.dismiss() : killAll()),
  };
}

/** Runs a program to its end, and gives what it printed. */
export async function childOutput(
  options: ChildOptions,
): Promise<Deno.CommandStatus & { readonly stdout: string; readonly stderr: string }> {
  await using child = startChild(options);
  const texts = Promise.all([new Response(child.stdout).text(), new Response(child.stderr).text()]);
  const status = await child.status;
  // Descendants that ignore the request to end would hold the pipes open.
  if (options.graceful?.aborted) await child[Symbol.asyncDispose]();
  const [stdout, stderr] = await texts;
  return { ...status, stdout, stderr };
}
