/** `TF_REATTACH_PROVIDERS` names providers that already run, under a debugger or a test harness. */
import {
  parseProvider,
  type ProviderAddress,
  providerIdentity,
  quote,
  TERRAFORM_REGISTRY,
} from "../addresses/mod.ts";
import { fail, messageOf } from "../diagnostics/mod.ts";
import type { ReattachedProvider } from "../providers/mod.ts";
import type { Environment } from "../platform/mod.ts";

function refuse(problem: string): never {
  return fail(
    "Invalid TF_REATTACH_PROVIDERS",
    `${problem} Set the variable to what the provider printed when it started, or unset it.`,
  );
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Go reads the names of fields in any case. */
function field(object: unknown, name: string): unknown {
  if (!isObject(object)) return undefined;
  return Object.entries(object).findLast(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
}

function endpointOf(source: string, addr: unknown): ReattachedProvider["endpoint"] {
  const [network, text] = [field(addr, "Network"), field(addr, "String")];
  if ((network !== "unix" && network !== "tcp") || typeof text !== "string" || text === "") {
    refuse(`${quote(source)} needs an "Addr" with a "Network" of "unix" or "tcp", and a "String".`);
  }
  if (network === "unix") return { path: text };
  const [, bracketed, plain, port] = /^(?:\[([^\]]+)\]|([^:]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535) {
    refuse(`The address ${quote(text)} of ${quote(source)} is not HOST:PORT.`);
  }
  return { host: bracketed || plain || "127.0.0.1", port: Number(port) };
}

function parseEntry(source: string, entry: unknown): ReattachedProvider {
  const address: ProviderAddress = parseProvider(source, () => TERRAFORM_REGISTRY) ??
    refuse(`${quote(source)} is not a provider's address, such as "registry.terraform.io/hashicorp/random".`);
  const endpoint = endpointOf(source, field(entry, "Addr"));
  // Providers from before protocol 6 give no version.
  const protocol = field(entry, "ProtocolVersion") || 5;
  if (field(entry, "Protocol") !== "grpc" || (protocol !== 5 && protocol !== 6)) {
    refuse(`${quote(source)} needs the "Protocol" "grpc", with a "ProtocolVersion" of 5 or 6.`);
  }
  return { address, protocol, endpoint };
}

export function reattachedProviders(env: Environment): ReattachedProvider[] {
  let entries: unknown;
  try {
    entries = JSON.parse(env.TF_REATTACH_PROVIDERS || "null") ?? {};
  } catch (thrown) {
    refuse(`It is not JSON: ${messageOf(thrown)}.`);
  }
  if (!isObject(entries)) refuse("It is not a JSON object.");
  return Object.entries(entries).map(([source, entry]) => parseEntry(source, entry));
}

export function findReattached(
  all: readonly ReattachedProvider[],
  provider: ProviderAddress,
): ReattachedProvider | undefined {
  return all.find(({ address }) => providerIdentity(address) === providerIdentity(provider));
}
