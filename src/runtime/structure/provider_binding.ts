import { formatProviderConfig, type ProviderAddress, providerIdentity } from "../../addresses/mod.ts";
import type { Config, ProviderBlock, ProviderReference, Resource } from "../../config/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import type { ProviderBinding, ProviderNode } from "./node.ts";

/** The provider configurations of a run, by `providerNodeKey`. */
export type ProviderNodes = Map<string, ProviderNode>;

export function providerNodeKey(
  module: readonly string[],
  provider: ProviderAddress,
  alias?: string,
): string {
  return `${module.join(".")} ${providerIdentity(provider)} ${alias ?? ""}`;
}

export function providerNode(
  config: Config,
  provider: ProviderAddress,
  block?: ProviderBlock,
  alias: string | undefined = block?.alias,
): ProviderNode {
  const address = { module: config.path, provider, alias };
  return { kind: "provider", id: formatProviderConfig(address), config, range: block?.range, address, block };
}

function names(
  config: Config,
  reference: ProviderReference,
  provider: ProviderAddress,
  alias?: string,
): boolean {
  const declared = config.module.requiredProviders.get(reference.localName)?.provider;
  const same = declared
    ? providerIdentity(declared) === providerIdentity(provider)
    : reference.localName === provider.type;
  return same && reference.alias === alias;
}

/**
 * Finds the block that configures a resource: in its own module, else as the caller passes it, else the
 * caller's default. A missing default of the root module is added to `nodes`, empty. So is an alias that the
 * root module expects from a caller, which lets a reusable module be validated by itself.
 */
export function bindProvider(nodes: ProviderNodes, from: Config, resource: Resource): ProviderBinding {
  const { provider, providerReference: written } = resource;
  let alias = written.alias;
  let key: ProviderBinding["key"] = written.key && { expression: written.key };
  for (let config = from;;) {
    const id = providerNodeKey(config.path, provider, alias);
    const node = nodes.get(id);
    if (node !== undefined) return checked({ node, key }, written);
    const passed = config.call?.providers?.find(({ inChild }) => names(config, inChild, provider, alias));
    if (passed === undefined && alias !== undefined && config.parent !== undefined) {
      return fail(
        "Provider configuration not present",
        `There is no configuration "${written.localName}.${alias}". Add a provider block with that alias, ` +
          "or pass one in the providers argument of the module call.",
        written.range,
      );
    }
    if (config.parent === undefined) {
      nodes.set(id, providerNode(config, provider, undefined, alias));
      continue;
    }
    if (passed?.inParent.key) key = { expression: passed.inParent.key, passedTo: config };
    alias = passed?.inParent.alias;
    config = config.parent;
  }
}

function checked(binding: ProviderBinding, written: ProviderReference): ProviderBinding {
  const repeated = binding.node.block?.forEach !== undefined;
  if (repeated === (binding.key !== undefined)) return binding;
  return fail(
    "Invalid provider instance",
    repeated
      ? `${binding.node.id} has for_each, so a key in brackets must say which instance to use.`
      : `${binding.node.id} has no for_each, so it takes no key.`,
    written.range,
  );
}
