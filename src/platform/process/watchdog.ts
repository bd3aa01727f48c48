// A watchdog is a `/bin/sh` that signals one child of holdfast together with its descendants. It takes orders
// from a pipe that only holdfast holds. When that pipe ends, as it does even when holdfast is killed, the
// watchdog kills them all. It has a session of its own, so no signal to holdfast's process group reaches it.
//
// A child on a terminal has no process group of its own, and a descendant can leave any group. So the watchdog
// reads the process table, where a process belongs to the child if any of these holds:
//
// - it is the child, or in the child's process group;
// - its environment has the child's marker, a variable with a random name, which orphans keep too;
// - on Linux, its limit on file locks is the child's. The kernel has long ignored that limit, so the watchdog
//   sets it to a random number, which is inherited also where the environment is cleared or overwritten;
// - its parent belongs to the child.
import { ifPossible } from "../best_effort.ts";
import type { ChildEnvironment } from "../environment.ts";
import { spawnInNewSession } from "./spawn.ts";

export interface Watchdog {
  /** The variable that the caller adds to the child's environment, by which the watchdog finds its processes. */
  readonly marker: ChildEnvironment;
  /** Tells the watchdog the child's process id. Until then it finds the child by the marker alone. */
  watch(pid: number): void;
  /** Tells the watchdog to send SIGTERM. Rejects if the watchdog is gone. */
  terminate(): Promise<void>;
  /** Tells the watchdog to send SIGKILL, and resolves when the watchdog has ended. */
  kill(): Promise<void>;
  /**
   * Like `kill`, but spares daemons, which are orphans outside holdfast's process group. It does not wait for the
   * watchdog.
   */
  killLeftovers(): Promise<void>;
  /** Ends the watchdog, and leaves the child's processes running. */
  dismiss(): Promise<void>;
  keepAlive(wanted: boolean): void;
}

/**
 * An awk program that reads the process table, as Linux's `/proc` or as `ps` gives it. It prints the living
 * processes that belong to the child, except those in its process group, which one signal reaches. Parents come
 * first, so that no shell sees its command die and goes on to the next.
 */
const SELECT = String.raw`
function note(id, state, up, leader) { if (state !~ /^[ZX]/) { parent[id] = up; group[id] = leader } }
function visit(id,  other) {
  if (seen[id]++) return
  if (group[id] != child) print id
  for (other in parent) if (parent[other] == id) visit(other)
}
function belongs(id) {
  return id == child || group[id] == child || (id in marked && (!spare || group[id] == ours))
}
function isTop(id,  steps) {
  while ((id = parent[id]) in parent && steps++ < 1000) if (belongs(id)) return 0
  return 1
}
/^\/proc\/[0-9]+\/(environ|limits)$/ { split($0, path, "/"); marked[path[3]]; next }
/^\/proc\// { split($0, path, "/"); if (sub(/.*\) /, "")) note(path[3], $1, $2, $3); next }
{ note($1, $2, $3, $4); if (index($0, marker "=")) marked[$1] }
END { for (id in parent) if (belongs(id) && isTop(id)) visit(id) }`;

/**
 * The watchdog's shell script. Its arguments are the marker's name, the limit on file locks, and a folder to
 * remove. `ours` is holdfast's process group, which the script reads while holdfast is alive. It does not read a
 * `/proc` that belongs to another PID namespace. Without `-z`, BusyBox's `grep` sees only the first variable.
 */
const SCRIPT = `trap '' HUP INT TERM
marker=$1 limit=$2 child=none spare=0
if [ /proc/self -ef /proc/$$ ]; then
  third() { ours=$3; }
  read -r stat < /proc/$PPID/stat; third \${stat##*) }
  table() {
    grep -lzF -e "$marker=" /proc/[0-9]*/environ
    grep -l "^Max file locks  *$limit " /proc/[0-9]*/limits
    grep -aH '' /proc/[0-9]*/stat
  }
elif [ ! -d /proc/1 ]; then
  ours=$(ps -o pgid= -p $PPID | tr -d " ")
  table() { ps -AEww -o pid= -o state= -o ppid= -o pgid= -o command=; }
fi
send() {
  found=$(table | awk -v marker="$marker" -v child="$child" -v ours="$ours" -v spare="$spare" "$SELECT")
  kill -s "$1" -- "-$child"
  [ -n "$found" ] && kill -s "$1" -- $found
}
while read -r order value; do
  case $order in
    watch) child=$value; prlimit --pid "$child" --locks="$limit": ;;
    terminate) send TERM ;;
    spare) spare=1 ;;
  esac
done
for round in 1 2 3 4 5; do send KILL; [ -n "$found" ] || break; done
kill -s KILL -- "$child"
[ -z "$3" ] || rm -rf -- "$3"`;

/**
 * Starts a watchdog, or returns undefined if there is no shell. The watchdog removes `scratchDir` after it has
 * killed the child.
 */
export function startWatchdog(scratchDir: string = ""): Watchdog | undefined {
  const name = `HOLDFAST_CHILD_${crypto.getRandomValues(new Uint8Array(12)).toHex()}`;
  const limit = String(2n ** 52n + (crypto.getRandomValues(new BigUint64Array(1))[0]! >> 12n));
  const process = ifPossible(() =>
    spawnInNewSession("/bin/sh", {
      args: ["-c", 'eval "$SCRIPT"', "holdfast-watchdog", name, limit, scratchDir],
      cwd: "/",
      clearEnv: true,
      // The scripts are passed in the environment, so that they do not clutter the output of `ps`.
      env: { SCRIPT, SELECT, LC_ALL: "C", PATH: `/usr/bin:/bin:${Deno.env.get("PATH") || "/usr/local/bin"}` },
      stdin: "piped",
      stdout: "null",
      stderr: "null",
    })
  );
  if (process === undefined) return undefined;
  const orders = process.stdin.getWriter();
  const send = (line: string): Promise<void> => orders.write(new TextEncoder().encode(`${line}\n`));
  const closeAndWait = async (): Promise<void> => {
    process.ref();
    await Promise.allSettled([orders.close(), process.status]);
  };
  return {
    marker: { [name]: "1" },
    watch: (pid: number): void => void send(`watch ${pid}`).catch(() => {}),
    terminate: (): Promise<void> => send("terminate"),
    kill: closeAndWait,
    async killLeftovers(): Promise<void> {
      process.unref();
      await Promise.allSettled([send("spare"), orders.close()]);
    },
    dismiss(): Promise<void> {
      ifPossible(() => process.kill("SIGKILL"));
      return closeAndWait();
    },
    keepAlive: (wanted: boolean): void => process[wanted ? "ref" : "unref"](),
  };
}
