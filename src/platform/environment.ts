import { basename, delimiter } from "node:path";
import { ifPossible } from "./best_effort.ts";
import { IS_WINDOWS } from "./os.ts";

/** Environment variables by name, for code that reads them. A name that is not set gives undefined. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** Environment variables to give to another program. Every name has a value. */
export type ChildEnvironment = Readonly<Record<string, string>>;

/**
 * Variables that users set for their own programs, and that Deno would apply to holdfast: to load other code,
 * print passwords, send telemetry or write files. Deno reads these only while it starts, so a launcher renames each
 * to `HOLDFAST_NAME` for that time. `bin/holdfast` repeats the list.
 */
export const HIDDEN_BY_LAUNCHER: readonly string[] = [
  "NODE_OPTIONS",
  "NODE_DEBUG",
  "NODE_CHANNEL_FD",
  "OTEL_DENO",
  "DENO_AUDIT_PERMISSIONS",
  "DENO_COVERAGE_DIR",
  "DENO_LOG",
  "SSLKEYLOGFILE",
];

/** More such variables, which are read later, and so stay out of this process's environment for good. */
const WITHHELD_NAMES: readonly string[] = [
  // Deno would move the first listener to this address, even the gateway's or that of a server without a token.
  "DENO_SERVE_ADDRESS",
  // These turn on the logs of libraries. Google's has access tokens in it.
  "GOOGLE_SDK_NODE_LOGGING",
  "AZURE_LOG_LEVEL",
  "TYPESPEC_RUNTIME_LOG_LEVEL",
  "DEBUG",
];

/** The user's values of `WITHHELD_NAMES`, for child processes. */
const withheld: Record<string, string> = {};

/**
 * The variables of this process, with `overrides` on top. On Windows names that differ only in case are one
 * variable, which any spelling reads. Each keeps its own spelling, since the case of `TF_VAR_name` counts.
 */
export function processEnvironment(overrides: ChildEnvironment = {}): Record<string, string> {
  const variables = { ...withheld, ...Deno.env.toObject(), ...overrides };
  if (!IS_WINDOWS) return variables;
  const entries = [...Object.entries(variables), ...Object.entries(overrides)];
  const byUpperCase = new Map(entries.map((entry) => [entry[0].toUpperCase(), entry]));
  return new Proxy(Object.fromEntries(byUpperCase.values()), {
    get: (own, name) => Reflect.get(own, name) ?? byUpperCase.get(String(name).toUpperCase())?.[1],
  });
}

/** Removes a variable from this process's environment, and returns its value. */
function takeVariable(name: string): string | undefined {
  const value = ifPossible(() => Deno.env.get(name));
  if (value !== undefined) Deno.env.delete(name);
  return value;
}

/**
 * Undoes what starting holdfast did to the user's environment, so that child processes get it as they would from
 * Terraform. It also withholds from Deno and from libraries the variables that are not meant for them.
 */
export function restoreEnvironment(): void {
  const { env } = Deno;
  for (const name of HIDDEN_BY_LAUNCHER) {
    const value = takeVariable(`HOLDFAST_${name}`);
    if (value !== undefined) env.set(name, value);
  }
  for (const name of WITHHELD_NAMES) {
    const value = takeVariable(name);
    if (value !== undefined) withheld[name] = value;
  }

  // On a machine without Node.js, Deno puts a folder first on PATH in which `node` is a link to Deno.
  if (!env.has("DENO_NODE_SHIM_ACTIVE")) return;
  const [first = "", ...rest] = ifPossible(() => env.get("PATH"))?.split(delimiter) ?? [];
  if (basename(first) !== "node_compat_bin") return;
  env.delete("DENO_NODE_SHIM_ACTIVE");
  if (rest.length > 0) env.set("PATH", rest.join(delimiter));
  else env.delete("PATH");
}

/**
 * The names of the variables that this process was started with, but that `env` lacks. Deno leaves out those
 * whose value is not UTF-8. Only Linux tells their names.
 */
export function variablesMissingFrom(env: Environment): string[] {
  const entries = IS_WINDOWS ? undefined : ifPossible(() => Deno.readTextFileSync("/proc/self/environ"));
  return entries?.match(/(?<=^|\0)[^=\0]+(?==)/g)?.filter((name) => env[name] === undefined) ?? [];
}

/** The tools that holdfast stands in for, when it is started through a link of that name. */
export const LINK_NAMES = ["terraform", "tofu"] as const;

export type LinkName = typeof LINK_NAMES[number];

/** The name that holdfast was started under, if it is one of `LINK_NAMES`. Unlike a variable, no child inherits it. */
export function startedAs(): LinkName | undefined {
  const name = process.argv0.replace(/^.*[/\\]|\.exe$/gi, "").toLowerCase();
  return LINK_NAMES.find((known) => known === name);
}
