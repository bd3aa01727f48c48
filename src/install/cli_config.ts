/** The user's settings for Terraform and OpenTofu, from the files and variables where those look. */
import { join, resolve } from "node:path";
import { type Diagnostic, warning } from "../diagnostics/mod.ts";
import { type Environment, IS_WINDOWS } from "../platform/mod.ts";
import {
  invalidSetting,
  parseSettings,
  plainObject,
  type Setting,
  settingsOf,
  textOf,
  textsOf,
  wholeNumberOf,
} from "./cli_config_syntax.ts";
import { namesIn, readTextIfPresent } from "./files.ts";
import type { RequestLimits } from "./http.ts";
import { decodeInstallation, type ProviderInstallation } from "./installation_methods.ts";

/** The CLI configuration. Its hosts are spelled as `normalHost` returns them. */
export interface CliConfig {
  readonly tokens: ReadonlyMap<string, string>;
  /** Where each host's `credentials` blocks are, as `FILE, line N`. */
  readonly credentialsPlaces: readonly { readonly host: string; readonly place: string }[];
  readonly credentialsHelper?: { readonly name: string; readonly args: readonly string[] };
  /** For each host, the URLs of its services, such as `modules.v1`. They replace service discovery. */
  readonly services: ReadonlyMap<string, Readonly<Record<string, unknown>>>;
  readonly installation?: ProviderInstallation;
  /** The blocks with credentials for OCI registries, which `oci/` decodes when it needs them. */
  readonly ociSettings: readonly Setting[];
  readonly pluginCacheDir?: string;
  readonly cacheMayBreakLockFile: boolean;
  /** From the `registry_protocols` block. */
  readonly requestLimits: RequestLimits;
  readonly warnings: readonly Diagnostic[];
}

/** The files of the user's folder that are read. */
export const SETTINGS_FILE: RegExp = /\.tfrc(\.json)?$/;

/** Normalises a host name to lower case and Punycode, without the default port. */
export function normalHost(host: string): string {
  return URL.parse(`https://${host}`)?.host ?? host.toLowerCase();
}

/**
 * Joins `names` to `base`, which comes from an environment variable. Returns no path if the variable is not set.
 */
export function below(base: string | undefined, ...names: string[]): string[] {
  return base ? [join(base, ...names)] : [];
}

/** The configuration folders of Terraform and OpenTofu for this user, in order of preference. */
export function userConfigDirs(env: Environment): string[] {
  return IS_WINDOWS
    ? below(env.APPDATA, "terraform.d")
    : [...below(env.HOME, ".terraform.d"), ...below(env.XDG_CONFIG_HOME, "opentofu")];
}

async function readSettings(path: string): Promise<Setting[] | undefined> {
  const text = await readTextIfPresent(path);
  return text === undefined ? undefined : parseSettings(text, path);
}

/** Reads the first main file that exists, then every `*.tfrc` and `*.tfrc.json` in the user's folder. */
async function defaultSettings(env: Environment): Promise<Setting[]> {
  const mainFiles = IS_WINDOWS ? [below(env.APPDATA, "tofu.rc"), below(env.APPDATA, "terraform.rc")] : [
    below(env.HOME, ".tofurc"),
    below(env.HOME, ".terraformrc"),
    below(env.XDG_CONFIG_HOME, "opentofu", "tofurc"),
  ];
  let main: Setting[] | undefined;
  for (const path of mainFiles.flat()) main ??= await readSettings(path);
  const settings = main ?? [];
  for (const dir of userConfigDirs(env)) {
    const names = (await namesIn(dir)).filter((name) => SETTINGS_FILE.test(name));
    for (const name of names) settings.push(...await readSettings(join(dir, name)) ?? []);
    if (names.length > 0) break;
  }
  return settings;
}

export function environmentTokens(env: Environment): [string, string][] {
  return Object.entries(env).flatMap(([name, token]): [string, string][] => {
    const host = /^TF_TOKEN_(.+)$/.exec(name)?.[1]?.replaceAll("__", "-").replaceAll("_", ".");
    return host && token ? [[normalHost(host), token]] : [];
  });
}

function expandVariables(text: string, env: Environment): string {
  return text.replace(/\$(?:(\w+)|\{(\w+)\})/g, (_, bare, braced) => env[bare ?? braced] ?? "");
}

function decode(settings: readonly Setting[], env: Environment, cwd: string): Omit<CliConfig, "warnings"> {
  const all = (name: string, among: readonly Setting[] = settings): Setting[] =>
    among.filter((setting) => setting.name === name);
  const labelled = (name: string): Setting[] => all(name).flatMap(settingsOf);
  const atMostOne = (found: readonly Setting[], name: string): Setting | undefined =>
    found[1] ? invalidSetting(found[1].place, `Only one ${name} block is allowed.`) : found[0];

  const fileTokens = labelled("credentials").flatMap((block) =>
    all("token", settingsOf(block)).map((token): [string, string] => [normalHost(block.name), textOf(token)])
  );
  const services = labelled("host").map((block): [string, Record<string, unknown>] => [
    normalHost(block.name),
    plainObject(all("services", settingsOf(block)).flatMap(settingsOf)),
  ]);
  const helper = atMostOne(labelled("credentials_helper"), "credentials_helper");
  const installation = atMostOne(all("provider_installation"), "provider_installation");
  const cacheDir = env.TF_PLUGIN_CACHE_DIR ||
    expandVariables(all("plugin_cache_dir").map(textOf)[0] ?? "", env);
  const mayBreak = [
    env.TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE ?? "",
    ...all("plugin_cache_may_break_dependency_lock_file").map(textOf),
  ];
  const limit = (name: string): number | undefined =>
    all(name, labelled("registry_protocols")).map(wholeNumberOf)[0];
  return {
    tokens: new Map([...fileTokens, ...environmentTokens(env)]),
    credentialsPlaces: labelled("credentials").map(({ name, place }) => ({ host: normalHost(name), place })),
    credentialsHelper: helper &&
      { name: helper.name, args: all("args", settingsOf(helper)).flatMap(textsOf) },
    services: new Map(services),
    installation: installation && decodeInstallation(installation, cwd),
    ociSettings: [...all("oci_credentials"), ...all("oci_default_credentials")],
    pluginCacheDir: cacheDir ? resolve(cwd, cacheDir) : undefined,
    cacheMayBreakLockFile: mayBreak.some((text) => !["", "0", "false"].includes(text)),
    requestLimits: { retries: limit("retry_count"), silenceSeconds: limit("request_timeout_seconds") },
  };
}

/**
 * Loads the CLI configuration. Relative paths start at `cwd`. Settings for features that holdfast lacks, such as
 * checkpoints, are skipped.
 */
export async function loadCliConfig(env: Environment, cwd: string): Promise<CliConfig> {
  const chosen = env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG;
  const settings = chosen ? await readSettings(resolve(cwd, chosen)) : await defaultSettings(env);
  const warnings = settings ? [] : [
    warning("No CLI configuration file", `TF_CLI_CONFIG_FILE names ${chosen}, which does not exist.`),
  ];
  return { ...decode(settings ?? [], env, cwd), warnings };
}
