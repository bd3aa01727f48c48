/** holdfast and its peers as command lines, driven alike. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { type Finished, type ProcessOptions, type Running, startProcess } from "./process.ts";
import { PROJECT_DIR, PROVIDER_MIRROR, TERRAFORM, TOFU } from "./tools.ts";

export interface RunOptions extends ProcessOptions {
  /**
   * The exit status to insist on.
   * @default 0
   */
  readonly code?: number | "any";
}

/** A working folder, or its path. */
type Place = string | { readonly path: string };

export interface Cli {
  readonly name: string;
  readonly argv: readonly string[];
  /** Runs to the end. Another exit status than the expected one fails the test, and shows the output. */
  run(place: Place, args: readonly string[], options?: RunOptions): Promise<Finished>;
  /** `await using running = holdfast.start(folder, ["apply", "-auto-approve"])`. */
  start(place: Place, args: readonly string[], options?: ProcessOptions): Running;
  /** `init` with the providers of the test mirror. */
  init(place: Place, args?: readonly string[], options?: RunOptions): Promise<Finished>;
}

const RUN_TIMEOUT_MS = 300_000;

export function commandLine(name: string, argv: readonly string[]): Cli {
  const cli: Cli = {
    name,
    argv,
    start: (place, args, options) =>
      startProcess([...argv, ...args], typeof place === "string" ? place : place.path, options),
    async run(place, args, { code = 0, ...options } = {}) {
      const running = cli.start(place, args, options);
      const timer = setTimeout(running.killTree, RUN_TIMEOUT_MS);
      const done = await running.finished.finally(() => clearTimeout(timer));
      assert.ok(
        code === "any" || done.code === code,
        `${name} ${args.join(" ")} ended with ${done.signal ?? done.code}, not ${code}:\n${done.output}`,
      );
      return done;
    },
    init: (place, args = [], options) =>
      cli.run(place, ["init", `-plugin-dir=${PROVIDER_MIRROR}`, ...args], options),
  };
  return cli;
}

/** HOLDFAST names another build to test: words apart by spaces, in quotes if they hold any. */
function holdfastArgv(): string[] {
  const words = Deno.env.get("HOLDFAST")?.match(/"[^"]*"|'[^']*'|\S+/g);
  return words?.map((word) => word.replace(/^(["'])(.*)\1$/, "$2")) ??
    [Deno.execPath(), "run", "-qA", "-c", join(PROJECT_DIR, "deno.json"), join(PROJECT_DIR, "cli.ts")];
}

export const holdfast = commandLine("holdfast", holdfastArgv());
export const terraform = commandLine("terraform", [TERRAFORM]);
export const tofu = commandLine("tofu", [TOFU]);

/** holdfast from source, with a lease of TEST_LEASE_MS and a remote snapshot after 200 ms. */
export const shortLease = commandLine("holdfast", [
  ...[Deno.execPath(), "run", "-qA", "-c", `${PROJECT_DIR}/deno.json`],
  `${PROJECT_DIR}/tests/support/short_lease_cli.ts`,
]);
