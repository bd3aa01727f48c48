/** The `provider_installation` block of the CLI configuration. */
import { resolve } from "node:path";
import {
  isPublicRegistry,
  OPENTOFU_REGISTRY,
  parseProvider,
  type ProviderAddress,
  providerIdentity,
  quote,
} from "../addresses/mod.ts";
import {
  blocksOf,
  invalidSetting,
  type Setting,
  settingsOf,
  textOf,
  textsOf,
  wholeNumberOf,
} from "./cli_config_syntax.ts";

/**
 * A pattern in `include` or `exclude`. `*` matches any name, and a pattern without a host matches both public
 * registries.
 */
interface ProviderPattern {
  readonly host?: string;
  readonly namespace: string;
  readonly type: string;
}

export interface InstallationMethod {
  readonly kind: "direct" | "filesystem_mirror" | "network_mirror" | "oci_mirror";
  /** The absolute path, the URL or the repository template; empty for `direct`. */
  readonly location: string;
  readonly include: readonly ProviderPattern[];
  readonly exclude: readonly ProviderPattern[];
  /** Only for a network mirror. */
  readonly trustAllHashes?: boolean;
  /** Only for `direct` and a network mirror. */
  readonly downloadRetries?: number;
}

export interface ProviderInstallation {
  readonly methods: readonly InstallationMethod[];
  /** The folder of each overridden provider, by `providerIdentity`. */
  readonly devOverrides: ReadonlyMap<string, string>;
}

const LOCATION_ARGUMENTS: Readonly<Record<InstallationMethod["kind"], string | undefined>> = {
  direct: undefined,
  filesystem_mirror: "path",
  network_mirror: "url",
  oci_mirror: "repository_template",
};

function patternsOf(setting: Setting): ProviderPattern[] {
  return textsOf(setting).map((text): ProviderPattern => {
    const [, host, namespace, type] = /^(?:([^/]+)\/)?(\*|[^/*]+)\/(\*|[^/*]+)$/.exec(text.toLowerCase()) ??
      [];
    if (namespace && type) return { host, namespace, type };
    return invalidSetting(setting.place, `${quote(text)} is not of the form [HOST/]NAMESPACE/TYPE.`);
  });
}

function decodeMethod({ name, place }: Setting, body: readonly Setting[], cwd: string): InstallationMethod {
  if (!Object.hasOwn(LOCATION_ARGUMENTS, name)) {
    const known = Object.keys(LOCATION_ARGUMENTS).join(", ");
    invalidSetting(place, `${quote(name)} is no installation method. Use ${known} or dev_overrides.`);
  }
  const kind = name as InstallationMethod["kind"];
  const named = (wanted?: string): Setting[] => body.filter((setting) => setting.name === wanted);
  const argument = LOCATION_ARGUMENTS[kind];
  const location = named(argument).map(textOf).at(-1) ?? "";
  if (argument && !location) invalidSetting(place, `${kind} needs the argument ${argument}.`);
  if (kind === "network_mirror" && URL.parse(location)?.protocol !== "https:") {
    invalidSetting(place, 'The url of a network_mirror must start with "https://".');
  }
  const downloadRetries = named("download_retry_count").map(wholeNumberOf).at(-1);
  return {
    kind,
    location: kind === "filesystem_mirror" ? resolve(cwd, location) : location,
    include: named("include").flatMap(patternsOf),
    exclude: named("exclude").flatMap(patternsOf),
    ...named("trust_all_hashes").map(textOf).at(-1) === "true" && { trustAllHashes: true },
    ...downloadRetries !== undefined && { downloadRetries },
  };
}

export function decodeInstallation(block: Setting, cwd: string): ProviderInstallation {
  const methods: InstallationMethod[] = [];
  const devOverrides = new Map<string, string>();
  for (const setting of settingsOf(block)) {
    if (setting.name !== "dev_overrides") {
      methods.push(...blocksOf(setting).map((body) => decodeMethod(setting, body, cwd)));
      continue;
    }
    for (const override of settingsOf(setting)) {
      const provider = parseProvider(override.name, () => OPENTOFU_REGISTRY) ??
        invalidSetting(override.place, `${quote(override.name)} is not a provider's source address.`);
      devOverrides.set(providerIdentity(provider), resolve(cwd, textOf(override)));
    }
  }
  return { methods, devOverrides };
}

/**
 * A pattern for one public registry covers the other too. A file written for Terraform must still apply when
 * holdfast asks for the same provider under OpenTofu's name: it may be there to keep downloads in house.
 */
function matches({ host, namespace, type }: ProviderPattern, provider: ProviderAddress): boolean {
  const hostMatches = host === undefined || isPublicRegistry(host)
    ? isPublicRegistry(provider.host)
    : host === "*" || host === provider.host;
  return hostMatches && ["*", provider.namespace].includes(namespace) && ["*", provider.type].includes(type);
}

export function methodServes({ include, exclude }: InstallationMethod, provider: ProviderAddress): boolean {
  const covers = (pattern: ProviderPattern): boolean => matches(pattern, provider);
  return (include.length === 0 || include.some(covers)) && !exclude.some(covers);
}
