/**
 * `deno task install [--link=terraform] [--link=tofu] [PREFIX]`: puts the bundle and a copy of this Deno in
 * PREFIX/lib/holdfast, the command and its links in PREFIX/bin, and its completions in PREFIX/share. PREFIX is
 * ~/.local unless given. The checkout may then go.
 */
import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, relative, resolve } from "node:path";
import { messageOf } from "../src/diagnostics/mod.ts";
import { IS_WINDOWS, LINK_NAMES } from "../src/platform/mod.ts";
import { buildBundle, BUNDLE, runTask, RUNTIME_FLAGS } from "./release/bundle.ts";
import { windowsLauncher } from "./release/windows_launcher.ts";
import { deno, TaskError } from "./subprocess.ts";
import { PROJECT_DIR } from "./tools.ts";

/** Where each shell looks, below PREFIX/share. */
const COMPLETIONS: Readonly<Record<string, string>> = {
  bash: "bash-completion/completions/holdfast",
  zsh: "zsh/site-functions/_holdfast",
  fish: "fish/vendor_completions.d/holdfast.fish",
};

function place(path: string): string {
  mkdirSync(dirname(path), { recursive: true });
  return path;
}

/** Built beside `home` and renamed, so that a build that fails leaves the installed version working. */
async function installProgram(home: string): Promise<void> {
  if (existsSync(home) && !existsSync(join(home, "dist", BUNDLE))) {
    throw new TaskError(`${home} exists, and is not an installed holdfast. Move it, or give another PREFIX.`);
  }
  const staging = `${home}.${crypto.randomUUID().slice(0, 8)}`;
  try {
    await buildBundle(join(staging, "dist"));
    copyFileSync(Deno.execPath(), join(staging, IS_WINDOWS ? "deno.exe" : "deno"));
    copyFileSync(join(PROJECT_DIR, "bin", "holdfast"), place(join(staging, "bin", "holdfast")));
    if (existsSync(home)) renameSync(home, `${staging}.old`);
    renameSync(staging, home);
  } finally {
    for (const folder of [staging, `${staging}.old`]) rmSync(folder, { recursive: true, force: true });
  }
}

function commandPath(prefix: string, name: string): string {
  return join(prefix, "bin", IS_WINDOWS ? `${name}.cmd` : name);
}

function linkCommand(prefix: string, name: string, home: string): void {
  const command = place(commandPath(prefix, name));
  if (IS_WINDOWS) {
    // holdfast reads the name that it was started under, and a batch file can give that only by a copy of Deno.
    const program = name === "holdfast" ? "deno.exe" : `${name}.exe`;
    if (name !== "holdfast") copyFileSync(join(home, "deno.exe"), join(home, program));
    const way = relative(dirname(command), home);
    writeFileSync(command, windowsLauncher(join(way, program), join(way, "dist", BUNDLE)));
    return;
  }
  if (lstatSync(command, { throwIfNoEntry: false })) Deno.removeSync(command);
  Deno.symlinkSync(join(home, "bin", "holdfast"), command);
}

/** The links that were asked for, and those of an earlier install. Another tool's program is never replaced. */
function linksToMake(prefix: string, home: string, asked: readonly string[]): string[] {
  return LINK_NAMES.filter((name) => {
    const command = commandPath(prefix, name);
    const found = lstatSync(command, { throwIfNoEntry: false });
    if (found === undefined) return asked.includes(name);
    const isOurs = IS_WINDOWS
      ? readFileSync(command, "utf8").includes(BUNDLE)
      : found.isSymbolicLink() && readlinkSync(command) === join(home, "bin", "holdfast");
    if (isOurs || !asked.includes(name)) return isOurs;
    throw new TaskError(`${command} exists, and is not holdfast's link. Move it, or give another PREFIX.`);
  });
}

async function installCompletions(prefix: string, home: string): Promise<void> {
  for (const [shell, path] of Object.entries(COMPLETIONS)) {
    const script = await deno(["run", ...RUNTIME_FLAGS, join(home, "dist", BUNDLE), "completion", shell]);
    writeFileSync(place(join(prefix, "share", path)), script);
  }
}

await runTask(async () => {
  const asked = LINK_NAMES.filter((name) => Deno.args.includes(`--link=${name}`));
  const [given, ...more] = Deno.args.filter((word) => !asked.some((name) => word === `--link=${name}`));
  if (more.length > 0 || given?.startsWith("-")) {
    throw new TaskError("Usage: deno task install [--link=terraform] [--link=tofu] [PREFIX]");
  }
  // A task runs in the checkout, and INIT_CWD is where it was started.
  const prefix = resolve(Deno.env.get("INIT_CWD") ?? ".", given ?? join(homedir(), ".local"));
  const home = join(prefix, "lib", "holdfast");
  const command = commandPath(prefix, "holdfast");
  const names = ["holdfast", ...linksToMake(prefix, home, asked)];
  try {
    await installProgram(home);
    for (const name of names) linkCommand(prefix, name, home);
    if (!IS_WINDOWS) await installCompletions(prefix, home);
  } catch (thrown) {
    throw thrown instanceof TaskError ? thrown : new TaskError(`Cannot install: ${messageOf(thrown)}`);
  }
  for (const name of names) console.log(`Installed ${commandPath(prefix, name)}`);
  if (!Deno.env.get("PATH")?.split(delimiter).includes(dirname(command))) {
    console.log(`Add ${dirname(command)} to PATH to run it as "holdfast".`);
  }
});
