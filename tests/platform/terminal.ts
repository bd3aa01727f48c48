/** Runs holdfast as a job of a shell, on a pseudo-terminal or with no terminal at all. Linux only. */
import { descendantsOf, type Folder, holdfast, SAFE_ENV, waitFor } from "../support/mod.ts";

const quoted = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

export function isAlive(pid: number): boolean {
  try {
    return !/\) Z /.test(Deno.readTextFileSync(`/proc/${pid}/stat`));
  } catch {
    return false;
  }
}

export function killIfAlive(pid: number): void {
  if (isAlive(pid)) Deno.kill(pid, "SIGKILL");
}

/** The process id that a command writes to the file `name`. */
export function pidIn(folder: Folder, name: string): Promise<number> {
  return waitFor(
    () => folder.exists(name) && Number(folder.read(name)),
    `a process id in ${name}`,
  ) as Promise<number>;
}

/** The shell outlives holdfast, as a user's does. Its end would hang up on whatever holdfast left behind. */
export function startJob(folder: Folder, args: string[], { terminal = true, env = {} } = {}) {
  const command = [...holdfast.argv, ...args].map(quoted).join(" ");
  const line = `trap : INT HUP; echo $$ > shell.pid; sh -c 'echo $$ > holdfast.pid; exec "$@"' sh ${command}
    echo "[exit $?]"; exec sleep 600`;
  const [program, ...rest] = terminal
    ? ["script", "-qfc", line, "/dev/null"]
    : ["setsid", "sh", "-c", `exec 2>&1; ${line}`];
  const variables = Object.entries({
    ...SAFE_ENV,
    SHELL: "/bin/sh",
    TERM: "xterm",
    TF_IN_AUTOMATION: undefined,
    ...env,
  });
  const child = new Deno.Command(program!, {
    args: rest,
    cwd: folder.path,
    clearEnv: true,
    env: Object.fromEntries(variables.filter(([, value]) => value !== undefined)),
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  let output = "";
  const drained = (async () => {
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) output += text;
  })();
  const keyboard = child.stdin.getWriter();
  const shows = (pattern: RegExp) =>
    waitFor(() => pattern.exec(output)).catch((cause) => {
      throw new Error(`No ${pattern} in:\n${output}`, { cause });
    });
  return {
    output: () => output,
    shows,
    type: (keys: string) => keyboard.write(new TextEncoder().encode(keys)),
    exitCode: async () => Number((await shows(/\[exit (\d+)\]/))[1]),
    async [Symbol.asyncDispose]() {
      [child.pid, ...descendantsOf(child.pid)].forEach((pid) => {
        try {
          killIfAlive(pid);
        } catch {
          // It ended with its terminal.
        }
      });
      await Promise.allSettled([child.status, drained, keyboard.close()]);
    },
  };
}
