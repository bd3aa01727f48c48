/** The whole program as plain JavaScript, and the licences of the packages in it. */
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deno, TaskError } from "../subprocess.ts";
import { PROJECT_DIR } from "../tools.ts";
import { ENTRY_PART, finishParts } from "./parts.ts";

export const DIST_DIR: string = join(PROJECT_DIR, "dist");
export const BUNDLE: string = "holdfast.js";
const PARTS = "parts";
export const LICENCES: string = "LICENSES.txt";

/** For whatever runs the bundle, which has no deno.json and must not pick up the user's. */
const BUNDLE_FLAGS: readonly string[] = ["-qA", "--no-config", "--no-lock", "--unstable-no-legacy-abort"];

/** For an executable. It often runs in a new container, where `--no-lazy` would find no code cache. */
export const COMPILE_FLAGS: readonly string[] = [
  ...BUNDLE_FLAGS,
  // Collects garbage sooner than V8 would. At 2,000 resources that saves a third of the memory for a tenth more CPU.
  "--v8-flags=--max-semi-space-size=4,--heap-growing-percent=50",
];
/** For an installed bundle. */
export const RUNTIME_FLAGS: readonly string[] = [
  ...BUNDLE_FLAGS,
  // Deno caches a module's code before it runs, so by default each run compiles every function that it calls again.
  // With `--no-lazy` the first run compiles them all, and the cache keeps them. The smaller semi-space wins back
  // most of the memory that they take.
  "--v8-flags=--max-semi-space-size=2,--heap-growing-percent=50,--no-lazy",
  // Deno reads only the parts that a command imports. An executable would lack the others.
  "--unstable-lazy-dynamic-imports",
];

/** `ssh2` tries to load these, and does without them. */
const NATIVE_ADD_ONS: readonly string[] = ["cpu-features", "*.node"];

/** Runs a task's steps. A `TaskError` ends it with its message alone. */
export async function runTask(steps: () => Promise<void>): Promise<void> {
  try {
    await steps();
  } catch (thrown) {
    if (!(thrown instanceof TaskError)) throw thrown;
    console.error(thrown.message);
    Deno.exit(1);
  }
}

interface Package {
  readonly name: string;
  readonly version: string;
  readonly dependencies: readonly string[];
  readonly localPath: string;
}

async function bundledPackages(): Promise<Package[]> {
  const { modules, npmPackages }: {
    modules: readonly { readonly npmPackage?: string }[];
    npmPackages: Readonly<Record<string, Package>>;
  } = JSON.parse(await deno(["info", "--json", "cli.ts"]));
  const ids = new Set(modules.flatMap(({ npmPackage }) => npmPackage ?? []));
  for (const id of ids) npmPackages[id]?.dependencies.forEach((dependency) => ids.add(dependency));
  return [...ids].sort().flatMap((id) => npmPackages[id] ?? []);
}

function licenceOf({ name, version, localPath }: Package): string {
  const read = (file: string): string => readFileSync(join(localPath, file), "utf8").trim();
  const { license }: { license?: string } = JSON.parse(read("package.json"));
  const texts = readdirSync(localPath).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file)).sort();
  return [`${name} ${version} (${license ?? "see below"})`, ...texts.map(read)].join("\n\n");
}

/**
 * Writes the entry file into `dir`, and the rest into its folder `PARTS`. It is split where the source imports on
 * demand, since in one file every command would load all of Node's modules that any of them needs. It is minified,
 * since Deno reads each part whole. With `--keep-names`, `require` would not work.
 */
export async function buildBundle(dir: string): Promise<string> {
  const [bundle, parts] = [join(dir, BUNDLE), join(dir, PARTS)];
  rmSync(parts, { recursive: true, force: true });
  mkdirSync(parts, { recursive: true });
  await deno([
    "bundle",
    "--quiet",
    "--minify",
    ...NATIVE_ADD_ONS.map((name) => `--external=${name}`),
    "--code-splitting",
    "--outdir",
    parts,
    "cli.ts",
  ]);
  await finishParts(parts);
  writeFileSync(bundle, `import "./${PARTS}/${ENTRY_PART}";\n`);
  const own = `holdfast\n\n${readFileSync(join(PROJECT_DIR, "LICENSE"), "utf8").trim()}`;
  const sections = [own, ...(await bundledPackages()).map(licenceOf)];
  writeFileSync(join(dir, LICENCES), `${sections.join(`\n\n${"-".repeat(80)}\n\n`)}\n`);
  return bundle;
}
