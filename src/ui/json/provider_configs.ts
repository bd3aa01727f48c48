import { formatModule, formatProvider, moduleAt, providerIdentity } from "../../addresses/mod.ts";
import { type Config, providerKey, type ProviderReference, walkConfig } from "../../config/mod.ts";
import { normalConstraints } from "../../install/mod.ts";
import type { ConfigWithSchemas } from "../../operations/mod.ts";
import type { JsonObject } from "../../values/mod.ts";
import { bodyJson } from "./expressions.ts";
import { byName, objectOf, present } from "./value.ts";

type ProviderName = Pick<ProviderReference, "localName" | "alias">;

function moduleAddress({ path }: Config): string {
  return formatModule(moduleAt(path));
}

function ownKey(config: Config, name: ProviderName): string {
  return config.parent ? `${moduleAddress(config)}:${providerKey(name)}` : providerKey(name);
}

/** The key in `provider_config` of the configuration that `name` stands for in a module. */
export function providerConfigKey(config: Config, name: ProviderName): string {
  const { module, parent, call } = config;
  const block = module.providerBlocks.get(providerKey(name));
  if (parent === undefined || (block && !block.proxy)) return ownKey(config, name);
  const passed = call?.providers?.find(({ inChild }) => providerKey(inChild) === providerKey(name));
  if (passed) return providerConfigKey(parent, passed.inParent);
  // Terraform and OpenTofu look only at the calling module here, although a default configuration is
  // inherited from any ancestor.
  const [own, theirs] = [module, parent.module].map((each) =>
    each.requiredProviders.get(name.localName)?.provider
  );
  const inherited = !name.alias && own && theirs && providerIdentity(own) === providerIdentity(theirs);
  return inherited ? providerConfigKey(parent, name) : ownKey(config, name);
}

/** Each `provider` block, and each provider that a module needs and does not get from its caller. */
export function providerConfigsJson(
  { config: root, providerBlock }: Pick<ConfigWithSchemas, "config" | "providerBlock">,
): JsonObject {
  const entries: [string, JsonObject][] = [];
  for (const config of walkConfig(root)) {
    const { providerBlocks, requiredProviders } = config.module;
    const names: ProviderName[] = [
      ...providerBlocks.values(),
      ...[...requiredProviders.keys()].filter((name) => !providerBlocks.has(name))
        .map((localName) => ({ localName })),
      // A module that is shown alone has no caller to pass these.
      ...[...config.parent ? [] : requiredProviders].flatMap(([localName, { configurationAliases }]) =>
        configurationAliases.map((alias) => ({ localName, alias }))
      ),
    ];
    for (const name of names) {
      const key = ownKey(config, name);
      const required = requiredProviders.get(name.localName);
      if (required === undefined || providerConfigKey(config, name) !== key) continue;
      const block = providerBlocks.get(providerKey(name));
      entries.push([
        key,
        present({
          name: name.localName,
          full_name: formatProvider(required.provider),
          alias: block?.alias,
          version_constraint: normalConstraints(required.versions) || undefined,
          module_address: moduleAddress(config) || undefined,
          expressions: block && bodyJson(block.body, providerBlock(block.provider)),
        }),
      ]);
    }
  }
  return objectOf(byName(entries));
}
