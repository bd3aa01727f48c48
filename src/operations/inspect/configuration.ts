/** Loads a configuration, or one module of it, for `show`. It reads no state. */
import { OPENTOFU_REGISTRY, type ProviderAddress, providerIdentity } from "../../addresses/mod.ts";
import { type Config, loadModuleAlone, walkConfig } from "../../config/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import { fetchSchemas, type ProviderSource, type Schemas } from "../../runtime/mod.ts";
import type { BlockSchema } from "../../values/mod.ts";
import { configurationAlone } from "../dependencies/configuration.ts";
import { type FolderOptions, selectedWorkspace } from "../folder/folder.ts";
import { rootVariables } from "../folder/variables.ts";
import { providerSource } from "../run/providers.ts";

export interface ConfigWithSchemas {
  readonly config: Config;
  readonly schemas: Schemas;
  /** The schema of a `provider` block. */
  providerBlock(provider: ProviderAddress): BlockSchema | undefined;
}

/** Loads the schemas of the providers that `config` uses, and of `others`. */
export async function withSchemas(
  config: Config,
  source: ProviderSource,
  others: readonly ProviderAddress[] = [],
): Promise<ConfigWithSchemas> {
  const declared = [...walkConfig(config)].flatMap(({ module }) => [
    ...module.resources.values(),
    ...module.providerBlocks.values(),
  ]);
  const providers = [...declared.map(({ provider }) => provider), ...others];
  const all = await fetchSchemas(providers, (provider) => source(provider).schema());
  return {
    config,
    schemas: (provider, mode, type) => all.get(providerIdentity(provider))?.resource(mode, type),
    providerBlock: (provider) => all.get(providerIdentity(provider))?.provider,
  };
}

function requireFiles(files: ReadonlyMap<string, string>, dir: string): void {
  if (files.size === 0) fail("No configuration files", `${dir} has no .tf file.`);
}

/** Needs the modules and the providers to be installed. */
export async function wholeConfiguration(
  options: FolderOptions,
  urgent: AbortSignal,
): Promise<ConfigWithSchemas> {
  const { folder, installation, config } = await configurationAlone(options);
  requireFiles(folder.root.files, folder.dir);
  installation.checkLocked(config);
  return await withSchemas(config, providerSource(folder, installation, urgent));
}

/** The module in `moduleDir`, without those that it calls. It needs nothing to be installed. */
export async function singleModule(options: FolderOptions, moduleDir: string): Promise<Config> {
  const { dir, cwd } = options;
  const { config, files } = await loadModuleAlone(
    { dir, cwd, workspace: await selectedWorkspace(options), defaultHost: () => OPENTOFU_REGISTRY },
    moduleDir,
    async (module) => (await rootVariables({ ...options, root: { module } }, true)).values,
  );
  requireFiles(files, moduleDir);
  return config;
}
