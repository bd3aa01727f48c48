/** Checks how modules declare, use and pass on provider configurations. */
import { type DefaultHost, formatProvider, providerIdentity } from "../../addresses/mod.ts";
import { type Diagnostic, error, formatRange, warning } from "../../diagnostics/mod.ts";
import type { Config, ModuleCall, ProviderBlock } from "../model.ts";
import type { ParsedModule } from "../loading/module.ts";
import { providerKey } from "../blocks/references.ts";
import { impliedProvider } from "../blocks/required_providers.ts";

function isPassed(call: ModuleCall | undefined, key: string): boolean {
  return call?.providers?.some(({ inChild }) => providerKey(inChild) === key) ?? false;
}

/**
 * Decides which empty provider blocks are proxies for this call. A block for which the caller passes nothing does
 * not inherit, and is an empty configuration.
 */
export function resolveProxies(
  { module }: ParsedModule,
  call: ModuleCall | undefined,
): Map<string, ProviderBlock> {
  return new Map(
    [...module.providerBlocks].map((
      [key, block],
    ) => [key, { ...block, proxy: block.proxy && isPassed(call, key) }]),
  );
}

/**
 * Checks that each aliased configuration that a module uses exists, and is given a key if and only if it has
 * `for_each`.
 */
export function checkProviderReferences({ module, call }: Config, into: Diagnostic[]): void {
  const references = [
    ...[...module.resources.values()].map((resource) => resource.providerReference),
    ...[...module.calls.values()].flatMap(({ providers = [] }) => providers.map(({ inParent }) => inParent)),
  ];
  for (const reference of references) {
    const { localName, alias, key, range } = reference;
    if (alias === undefined) continue;
    const name = providerKey(reference);
    const block = module.providerBlocks.get(name);
    const expected = module.requiredProviders.get(localName)?.configurationAliases.includes(alias);
    if (!block && !expected && !isPassed(call, name)) {
      const detail =
        `Nothing configures ${name}. Add a provider "${localName}" block with alias = "${alias}"` +
        (call ? `, or pass one in the providers argument at ${formatRange(call.range)}.` : ".");
      into.push(error("Missing provider configuration", detail, range));
    } else if (block?.forEach && !key) {
      into.push(error("Missing provider instance key", `${name} has for_each. Write ${name}[KEY].`, range));
    } else if (!block?.forEach && key) {
      into.push(error("Unexpected provider instance key", `${name} has no for_each. Remove the key.`, range));
    }
  }
}

/**
 * Refuses `count`, `for_each`, `enabled` and `depends_on` on a module that configures a provider. A provider
 * configuration must outlive its objects, and would not inside a module instance that can be removed.
 */
function checkRepeatable(config: Config, { module }: ParsedModule, into: Diagnostic[]): void {
  const own = [...module.providerBlocks.values()].find((block) => !block.proxy);
  if (own === undefined) return;
  for (let at: Config | undefined = config; at?.call; at = at.parent) {
    const { repetition, dependsOn: [dependency] } = at.call;
    const range = repetition?.expression.range ?? dependency?.range;
    if (range === undefined) continue;
    const argument = repetition?.kind ?? "depends_on";
    const detail =
      `The module configures a provider itself, at ${formatRange(own.range)}. Remove ${argument}, ` +
      "or move that provider block to the root module and pass it down.";
    into.push(error(`This module cannot be used with ${argument}`, detail, range));
  }
}

/** Checks the `providers` argument of the call that leads to `config`. */
export function checkPassedProviders(
  config: Config,
  written: ParsedModule,
  defaultHost: DefaultHost,
  into: Diagnostic[],
): void {
  const { call, parent } = config;
  const { module, expectedProviders } = written;
  if (!call || !parent) return;
  checkRepeatable(config, written, into);
  for (const name of expectedProviders.map(providerKey)) {
    if (isPassed(call, name) || module.providerBlocks.get(name)?.proxy === false) continue;
    const detail = `The module expects a configuration called ${name}. Add providers = { ${name} = ... }.`;
    into.push(error("Missing required provider configuration", detail, call.range));
  }
  for (const { inChild, inParent } of call.providers ?? []) {
    const name = providerKey(inChild);
    const block = module.providerBlocks.get(name);
    const requirement = module.requiredProviders.get(inChild.localName);
    const wanted = requirement?.provider ?? impliedProvider(inChild.localName, defaultHost);
    const given = parent.module.requiredProviders.get(inParent.localName)!.provider;
    if (block && !block.proxy) {
      const detail = `The module configures ${name} itself, at ${
        formatRange(block.range)
      }. Remove one of the two.`;
      into.push(error("Cannot override a provider configuration", detail, inChild.range));
    } else if (providerIdentity(wanted) !== providerIdentity(given)) {
      const detail = `${name} is ${formatProvider(wanted)} in the module, but ${providerKey(inParent)} is ` +
        `${formatProvider(given)} here. Give both the same source in required_providers.`;
      into.push(error("Provider type mismatch", detail, inParent.range));
    } else if (
      inChild.alias !== undefined && !block && !requirement?.configurationAliases.includes(inChild.alias)
    ) {
      const detail = `The module does not declare ${name}. Add it to its configuration_aliases.`;
      into.push(warning("Reference to an undeclared provider", detail, inChild.range));
    }
  }
}
