/** `deno task compile [TARGET...]`: makes dist/holdfast_TARGET from the bundle, and dist/SHA256SUMS. */
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildBundle, COMPILE_FLAGS, DIST_DIR, runTask } from "./release/bundle.ts";
import { deno, TaskError } from "./subprocess.ts";

/** Deno's names, by the names that providers use. */
const TARGETS: ReadonlyMap<string, string> = new Map([
  ["linux_amd64", "x86_64-unknown-linux-gnu"],
  ["linux_arm64", "aarch64-unknown-linux-gnu"],
  ["darwin_amd64", "x86_64-apple-darwin"],
  ["darwin_arm64", "aarch64-apple-darwin"],
  ["windows_amd64", "x86_64-pc-windows-msvc"],
]);

function fileName(target: string): string {
  return `holdfast_${target}${target.startsWith("windows") ? ".exe" : ""}`;
}

function chosenTargets(words: readonly string[]): string[] {
  const known = [...TARGETS.keys()];
  const own = known.find((target) => TARGETS.get(target) === Deno.build.target) ?? Deno.build.target;
  const chosen = words.length === 0 ? [own] : words.flatMap((word) => word === "all" ? known : word);
  const unknown = chosen.find((target) => !TARGETS.has(target));
  if (unknown === undefined) return [...new Set(chosen)];
  throw new TaskError(`There is no target ${unknown}. Choose from: ${known.join(", ")}, or all.`);
}

function withoutRuntime(triple: string, cause: string): string {
  return `${cause}\n\nAn executable is the bundle joined to Deno's runtime, and the runtime could not be ` +
    `downloaded. Get\n  https://dl.deno.land/release/v${Deno.version.deno}/denort-${triple}.zip\n` +
    "on another machine, unpack it, and set DENORT_BIN to the program in it. " +
    'Or run "deno task install", which needs no such download.';
}

async function compile(bundle: string, target: string): Promise<void> {
  const triple = TARGETS.get(target)!;
  const output = join(DIST_DIR, fileName(target));
  rmSync(output, { force: true });
  try {
    await deno(["compile", ...COMPILE_FLAGS, "--no-check", "--target", triple, "--output", output, bundle]);
  } catch (thrown) {
    const isDownload = thrown instanceof TaskError && /denort-[\w-]+\.zip/.test(thrown.message);
    throw isDownload ? new TaskError(withoutRuntime(triple, thrown.message)) : thrown;
  }
  console.log(`Compiled ${output}`);
}

/** Of every executable in dist/, in the form that `sha256sum --check` reads. */
function writeChecksums(): void {
  const names = [...TARGETS.keys()].map(fileName).filter((name) => existsSync(join(DIST_DIR, name)));
  const lines = names.map((name) =>
    `${createHash("sha256").update(readFileSync(join(DIST_DIR, name))).digest("hex")}  ${name}\n`
  );
  writeFileSync(join(DIST_DIR, "SHA256SUMS"), lines.join(""));
}

await runTask(async () => {
  const targets = chosenTargets(Deno.args);
  if (targets.length > 1 && Deno.env.get("DENORT_BIN")) {
    throw new TaskError("DENORT_BIN is the runtime of one target. Unset it, or name one target.");
  }
  const bundle = await buildBundle(DIST_DIR);
  try {
    for (const target of targets) await compile(bundle, target);
  } finally {
    writeChecksums();
  }
});
