/**
 * Go never sends a request for this machine through a proxy, so the gateway would miss the calls to an emulator.
 * The provider is therefore given such an endpoint under an alias, which Go does not take for this machine. The
 * gateway turns the alias back when it connects. The Host header keeps the alias, since the provider signed it.
 */
import type { ProviderEnvironment } from "../../gateway/mod.ts";
import type { Environment } from "../../platform/mod.ts";

/** The variables that name endpoints. The last ones are the provider's own, from before the SDK had any. */
const ENDPOINT_VARIABLE = /^(AWS_ENDPOINT_URL(_\w+)?|(TF_)?AWS_(DYNAMODB|IAM|S3|STS)_ENDPOINT)$/;
/** Each alias is an address like its original, so that S3 puts the bucket in the same part of the URL. */
const ALIASES: ReadonlyMap<string, string> = new Map([
  ["localhost", "localhost."],
  ["127.0.0.1", "0.0.0.0"],
  ["[::1]", "[::]"],
]);

/** Undefined for a host that is not this machine. */
export function aliasOf(hostname: string): string | undefined {
  return ALIASES.get(hostname) ??
    (/^127(\.\d+){3}$/.test(hostname) ? hostname.replace("127", "0") : undefined);
}

/** The endpoint under its alias, or undefined if it needs none. */
export function aliased(endpoint: string): string | undefined {
  const url = URL.parse(endpoint);
  const alias = url && aliasOf(url.hostname);
  if (!url || !alias) return undefined;
  url.hostname = alias;
  return endpoint.endsWith("/") ? url.href : url.href.replace(/\/$/, "");
}

export function endpointVariables(env: Environment): [name: string, endpoint: string][] {
  return Object.entries(env).flatMap(([name, value]) =>
    value && ENDPOINT_VARIABLE.test(name) ? [[name, value]] : []
  );
}

/** The variables of `env` that name this machine as an endpoint, with aliases in their place. */
export function aliasedVariables(env: Environment): ProviderEnvironment {
  return Object.fromEntries(
    endpointVariables(env).flatMap(([name, endpoint]) => {
      const alias = aliased(endpoint);
      return alias === undefined ? [] : [[name, alias]];
    }),
  );
}
