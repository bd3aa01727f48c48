/** The controlling terminal, which child processes share with holdfast so that they can prompt on it. */
import { ifPossible } from "../best_effort.ts";
import { IS_WINDOWS } from "../os.ts";

/** How long an answer of `childIsPrompting` is reused, since finding it reads many files. */
const REUSE_MS = 100;

/** The ids of the running children, each with whether it was given holdfast's standard input and error. */
export const runningChildren: Map<number, { readonly interactive: boolean }> = new Map();

let terminal: boolean | undefined;
let lastCheck = { atMs: -Infinity, prompting: false };

/** Whether this process has a controlling terminal, wherever its standard streams lead. POSIX only. */
export function hasTerminal(): boolean {
  return terminal ??= !IS_WINDOWS && (ifPossible(() => {
    Deno.openSync("/dev/tty").close();
    return true;
  }) ?? false);
}

function namesIn(dir: string): string[] {
  return ifPossible(() => Array.from(Deno.readDirSync(dir), ({ name }) => name)) ?? [];
}

function childrenOf(pid: string): string[] {
  return namesIn(`/proc/${pid}/task`).flatMap((thread) =>
    ifPossible(() => Deno.readTextFileSync(`/proc/${pid}/task/${thread}/children`))?.match(/\d+/g) ?? []
  );
}

/** Whether the process, or one below it, has the terminal open. */
function holdsTerminal(pid: string, devices: readonly (string | undefined)[]): boolean {
  const files = ifPossible(() => Array.from(Deno.readDirSync(`/proc/${pid}/fd`)));
  // The open files of another user's process are hidden. Such a process is probably sudo, which may be asking for
  // a password.
  if (files === undefined) return namesIn(`/proc/${pid}/task`).length > 0;
  const paths = files.values().map(({ name }) =>
    ifPossible(() => Deno.readLinkSync(`/proc/${pid}/fd/${name}`))
  );
  return paths.some((path) => path !== undefined && devices.includes(path)) ||
    childrenOf(pid).some((child) => holdsTerminal(child, devices));
}

/**
 * Whether a child may be asking the user something. Call it only when standard output is the terminal. Only Linux
 * shows who has opened the terminal; elsewhere only a child that was given holdfast's streams counts.
 */
export function childIsPrompting(): boolean {
  if (runningChildren.values().some(({ interactive }) => interactive)) return true;
  if (Deno.build.os !== "linux" || runningChildren.size === 0) return false;
  if (performance.now() - lastCheck.atMs > REUSE_MS) {
    const devices = ["/dev/tty", ifPossible(() => Deno.readLinkSync("/proc/self/fd/1"))];
    const prompting = runningChildren.keys().some((pid) => holdsTerminal(String(pid), devices));
    lastCheck = { atMs: performance.now(), prompting };
  }
  return lastCheck.prompting;
}
