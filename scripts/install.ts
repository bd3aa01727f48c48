/**
 * `deno task install [PREFIX]`: puts the bundle and a copy of this Deno in PREFIX/lib/holdfast, the command in
 * PREFIX/bin, and its completions in PREFIX/share. PREFIX is ~/.local unless given. The checkout may then go.
 */
import { copyFileSync, existsSync, lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, relative, resolve } from "node:path";
import { messageOf } from "../src/diagnostics/mod.ts";
import { IS_WINDOWS } from "../src/platform/mod.ts";
import { buildBundle, BUNDLE, deno, runTask, RUNTIME_FLAGS } from "./release/bundle.ts";
import { TaskError } from "./subprocess.ts";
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

function linkCommand(command: string, home: string): void {
  const way = relative(dirname(place(command)), home);
  if (IS_WINDOWS) {
    const [runtime, bundle] = ["deno.exe", join("dist", BUNDLE)].map((file) => `"%~dp0${join(way, file)}"`);
    writeFileSync(command, `@${runtime} run ${RUNTIME_FLAGS.join(" ")} ${bundle} %*\r\n`);
    return;
  }
  if (lstatSync(command, { throwIfNoEntry: false })) Deno.removeSync(command);
  Deno.symlinkSync(join(home, "bin", "holdfast"), command);
}

async function installCompletions(prefix: string, home: string): Promise<void> {
  for (const [shell, path] of Object.entries(COMPLETIONS)) {
    const script = await deno(["run", ...RUNTIME_FLAGS, join(home, "dist", BUNDLE), "completion", shell]);
    writeFileSync(place(join(prefix, "share", path)), script);
  }
}

await runTask(async () => {
  const [given, ...more] = Deno.args;
  if (more.length > 0 || given?.startsWith("-")) throw new TaskError("Usage: deno task install [PREFIX]");
  // A task runs in the checkout, and INIT_CWD is where it was started.
  const prefix = resolve(Deno.env.get("INIT_CWD") ?? ".", given ?? join(homedir(), ".local"));
  const home = join(prefix, "lib", "holdfast");
  const command = join(prefix, "bin", IS_WINDOWS ? "holdfast.cmd" : "holdfast");
  try {
    await installProgram(home);
    linkCommand(command, home);
    if (!IS_WINDOWS) await installCompletions(prefix, home);
  } catch (thrown) {
    throw thrown instanceof TaskError ? thrown : new TaskError(`Cannot install: ${messageOf(thrown)}`);
  }
  console.log(`Installed ${command}`);
  if (!Deno.env.get("PATH")?.split(delimiter).includes(dirname(command))) {
    console.log(`Add ${dirname(command)} to PATH to run it as "holdfast".`);
  }
});
