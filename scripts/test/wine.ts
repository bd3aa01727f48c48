/** The Windows build of Deno on Linux: under the Wine on PATH, or else under Debian 13's in a chroot. */
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ChildEnvironment } from "../../src/platform/mod.ts";
import { outputOf, start, TaskError } from "../subprocess.ts";
import { PROJECT_DIR, TOOLS_DIR } from "../tools.ts";

/** Deno crashes under Debian 12's Wine 8. */
const MIN_WINE_VERSION = 10;
const DEBIAN_SUITE = "trixie";
const HOME = join(TOOLS_DIR, "windows");
const ROOT = join(HOME, "debian");
const PREFIX = join(HOME, "prefix");
const DENO = join(HOME, "deno");
const PACKAGES = join(HOME, "packages");
const SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin";

/** The mounts, and every process that is left, end with these namespaces. */
const IN_NAMESPACES = ["unshare", "--mount", "--pid", "--fork", "--kill-child"];
const ENTER_ROOT = `set -e; root=$1 project=$2; shift 2
mount -t proc proc "$root/proc"; mount -t tmpfs tmp "$root/tmp"; mount --rbind /dev "$root/dev"
mkdir -p "$root$project"; mount --bind "$project" "$root$project"
exec chroot "$root" env -C "$project" PATH=${SYSTEM_PATH} "$@"`;
/** Wine's server would stay for a while. This ends the one of our prefix, and no other. */
const WITH_SERVER = 'wine "$@"; status=$?; wineserver -k; wineserver -w; exit $status';

/** Runs a Windows program in the project's folder. */
type Wine = (argv: readonly string[], env?: ChildEnvironment) => Deno.ChildProcess;

/** Returns what a program prints, or undefined if the program is missing or fails. */
async function ask(program: string, ...args: string[]): Promise<string | undefined> {
  try {
    return (await outputOf(program, start([program, ...args]))).trim();
  } catch (thrown) {
    if (thrown instanceof TaskError || thrown instanceof Deno.errors.NotFound) return undefined;
    throw thrown;
  }
}

/** Installers print a lot, so a failure quotes only their last lines. */
async function succeed(step: string, child: Deno.ChildProcess): Promise<void> {
  await outputOf(step, child, 20);
}

/** Makes `folder` anew unless it holds `what`. The receipt comes last, so a broken installation is redone. */
async function installOnce(folder: string, what: string, install: () => Promise<void>): Promise<void> {
  const receipt = join(folder, "installed");
  if (existsSync(receipt) && readFileSync(receipt, "utf8") === what) return;
  console.log(`Installing ${what} into .tools/windows/ (needed once)`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  await install();
  writeFileSync(receipt, what);
}

/** The one that apt uses. Without one, debootstrap takes its default. */
async function debianMirror(): Promise<string[]> {
  const listed = await ask("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian");
  return listed ? listed.split("\n", 1) : [];
}

/** The words that run a command in the chroot. */
async function installDebian(): Promise<string[]> {
  const refuse = (lack: string): never => {
    throw new Error(
      `The Windows tests need Wine ${MIN_WINE_VERSION} or later on PATH. Without it they install one in a ` +
        `chroot, which takes root, debootstrap and unshare, but ${lack}.`,
    );
  };
  if (Deno.uid() !== 0) refuse("this user is not root");
  if (await ask("env", ...IN_NAMESPACES, "true") === undefined) refuse("unshare cannot make namespaces here");
  await installOnce(ROOT, `Debian ${DEBIAN_SUITE} with Wine`, async () => {
    if (await ask("debootstrap", "--version") === undefined) refuse("debootstrap is not on PATH");
    const args = ["--variant=minbase", "--include=wine,wine64", DEBIAN_SUITE, ROOT, ...await debianMirror()];
    await succeed("debootstrap", start([...IN_NAMESPACES, "debootstrap", ...args]));
  });
  return [...IN_NAMESPACES, "sh", "-c", ENTER_ROOT, "sh", ROOT, PROJECT_DIR];
}

async function installWine(): Promise<Wine> {
  const version = Number(/^wine-(\d+)/.exec(await ask("wine", "--version") ?? "")?.[1] ?? 0);
  const entry = version >= MIN_WINE_VERSION ? [] : await installDebian();
  const wine: Wine = (argv, env) =>
    start([...entry, "sh", "-c", WITH_SERVER, "sh", ...argv], {
      clearEnv: true,
      env: {
        PATH: Deno.env.get("PATH") ?? SYSTEM_PATH,
        HOME,
        // Wine names files in this encoding.
        LC_ALL: "C.UTF-8",
        WINEPREFIX: PREFIX,
        WINEDEBUG: "-all",
        // Wine would offer to download Mono and Gecko, and add menu entries.
        WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe=",
        ...env,
      },
    });
  await installOnce(PREFIX, "Wine's drive C:", () => succeed("wineboot", wine(["wineboot", "--init"])));
  return wine;
}

/** Fills a cache, so that the Windows side needs no network. Gives the variables with which it finds that. */
async function installDeno(): Promise<ChildEnvironment> {
  const registry = await ask("npm", "config", "get", "registry");
  if (!registry) throw new Error("The Windows tests need npm on PATH, to get the Windows build of Deno.");
  const name = `@deno/win32-x64@${Deno.version.deno}`;
  await installOnce(DENO, name, async () => {
    await succeed("npm pack", start(["npm", "pack", name], { cwd: DENO }));
    const archive = `deno-win32-x64-${Deno.version.deno}.tgz`;
    await succeed("tar", start(["tar", "-xzf", archive, "--strip-components=1"], { cwd: DENO }));
    rmSync(join(DENO, archive));
  });
  const env = { DENO_NO_UPDATE_CHECK: "1", NPM_CONFIG_REGISTRY: registry };
  const filling = start([Deno.execPath(), "install", "--frozen"], { env: { ...env, DENO_DIR: PACKAGES } });
  await succeed("deno install", filling);
  return { ...env, DENO_DIR: windowsPath(PACKAGES) };
}

function windowsPath(path: string): string {
  return `Z:${path.replaceAll("/", "\\")}`;
}

/** Installs what is missing. The result starts `deno.exe`, with its output in pipes. */
export async function installWindowsDeno(): Promise<(args: readonly string[]) => Deno.ChildProcess> {
  const installing = [installWine(), installDeno()] as const;
  // A failure of one must not leave the other running.
  await Promise.allSettled(installing);
  const [wine, env] = await Promise.all(installing);
  return (args) =>
    wine([windowsPath(join(DENO, "deno.exe")), ...args], { ...env, CI: Deno.env.get("CI") ?? "" });
}
