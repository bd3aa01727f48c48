import { formatKey, type InstanceKey } from "./resource.ts";
import { parseModule, parseParts } from "./target.ts";

/** A provider's source, for example `registry.opentofu.org/hashicorp/random`. All parts are lower case. */
export interface ProviderAddress {
  readonly host: string;
  readonly namespace: string;
  readonly type: string;
}

/** One `provider` block, or the empty one that stands in for a missing default block. */
export interface ProviderConfigAddress {
  /** The names of the module calls that lead to the block. Such modules cannot be repeated. */
  readonly module: readonly string[];
  readonly provider: ProviderAddress;
  readonly alias?: string;
  /** Set when the block has `for_each`. */
  readonly key?: InstanceKey;
}

export const OPENTOFU_REGISTRY: string = "registry.opentofu.org";
export const TERRAFORM_REGISTRY: string = "registry.terraform.io";
export const BUILTIN_PROVIDER: ProviderAddress = {
  host: "terraform.io",
  namespace: "builtin",
  type: "terraform",
};

export function formatProvider(provider: ProviderAddress): string {
  return `${provider.host}/${provider.namespace}/${provider.type}`;
}

export function isPublicRegistry(host: string): boolean {
  return host === OPENTOFU_REGISTRY || host === TERRAFORM_REGISTRY;
}

/** A key that is equal for one provider under either public registry, since the two serve the same plugins. */
export function providerIdentity(provider: ProviderAddress): string {
  return isPublicRegistry(provider.host)
    ? `${provider.namespace}/${provider.type}`
    : formatProvider(provider);
}

/** Returns the registry host that this working folder uses for a provider whose source names none. */
export type DefaultHost = (namespace: string, type: string) => string;

/** Reads `[[HOST/]NAMESPACE/]TYPE`; undefined if the text has another shape. */
export function parseProvider(source: string, defaultHost: DefaultHost): ProviderAddress | undefined {
  const [type, namespace = "hashicorp", host, extra] = source.toLowerCase().split("/").reverse();
  const name = /^[\p{L}\d](?:[\p{L}\d_-]*[\p{L}\d])?$/u;
  if (type === undefined || extra !== undefined || !name.test(type) || !name.test(namespace)) {
    return undefined;
  }
  if (host !== undefined && !/^[\p{L}\d][\p{L}\d.-]*(?::\d+)?$/u.test(host)) return undefined;
  return { host: host ?? defaultHost(namespace, type), namespace, type };
}

/**
 * The address of the provider that Terraform 0.12 and earlier called `type`. Those versions stored no namespace,
 * and `-` stands for that.
 */
export function legacyProvider(type: string): ProviderAddress {
  return type === "terraform" ? BUILTIN_PROVIDER : { host: TERRAFORM_REGISTRY, namespace: "-", type };
}

export function isLegacyProvider(provider: ProviderAddress): boolean {
  return provider.namespace === "-";
}

/**
 * Like `parseProvider`, but also accepts `[HOST/]-/TYPE` under either public registry. Only a state may have that
 * form.
 */
export function parseStoredProvider(source: string, defaultHost: DefaultHost): ProviderAddress | undefined {
  const [, host = TERRAFORM_REGISTRY, type] = /^(?:([^/]+)\/)?-\/([^/]+)$/.exec(source.toLowerCase()) ?? [];
  if (type === undefined) return parseProvider(source, defaultHost);
  return isPublicRegistry(host) && parseProvider(type, defaultHost) ? legacyProvider(type) : undefined;
}

/**
 * Formats the address as a state spells it: `module.a.provider["HOST/NAMESPACE/TYPE"].ALIAS`. A legacy provider
 * keeps its old form, `provider.TYPE`, since Terraform and OpenTofu each refuse `-` under the other's host.
 */
export function formatProviderConfig(config: ProviderConfigAddress): string {
  const module = config.module.map((name) => `module.${name}.`).join("");
  const alias = config.alias === undefined ? "" : `.${config.alias}`;
  const { provider } = config;
  const source = isLegacyProvider(provider) ? `.${provider.type}` : `["${formatProvider(provider)}"]`;
  return `${module}provider${source}${alias}${formatKey(config.key)}`;
}

export function parseProviderConfig(text: string): ProviderConfigAddress | undefined {
  const current = /^(?:(.*?)\.)?provider\["([^"]+)"\](?:\.(.+))?$/s.exec(text);
  const legacy = /^(?:(module\.[^.]+(?:\.module\.[^.]+)*)\.)?provider\.([^.]+)(?:\.([^.]+))?$/;
  const [, path = "", name, rest = ""] = current ?? legacy.exec(text) ?? [];
  const source = name && (current ? name : `-/${name}`);
  const module = parseModule(path);
  const provider = source === undefined ? undefined : parseStoredProvider(source, () => TERRAFORM_REGISTRY);
  const parts = parseParts(rest);
  if (!module || !provider || !parts || parts.length > 1) return undefined;
  return { module: module.map((step) => step.name), provider, alias: parts[0]?.name, key: parts[0]?.key };
}
