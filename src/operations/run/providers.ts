import { BUILTIN_PROVIDER, formatProvider, type ProviderAddress } from "../../addresses/mod.ts";
import { type Installation, userCacheDir } from "../../install/mod.ts";
import {
  builtinFactory,
  pluginFactory,
  type ProviderFactory,
  reattachedFactory,
} from "../../providers/mod.ts";
import type { ProviderSource } from "../../runtime/mod.ts";
import { dataDirOf, type Site } from "../folder/folder.ts";
import { remoteOutputs } from "../backend/remote_state.ts";

/** A caller's own provider for an address, or undefined for the installed one. */
export type ProviderOverride = (provider: ProviderAddress) => ProviderFactory | undefined;

/** A plugin's checksum is verified only when it is first needed. */
function onDemand(load: () => Promise<ProviderFactory>): ProviderFactory {
  let factory: Promise<ProviderFactory> | undefined;
  return {
    schema: async () => (await (factory ??= load())).schema(),
    start: async () => (await (factory ??= load())).start(),
    async startWith(env): ReturnType<ProviderFactory["start"]> {
      const loaded = await (factory ??= load());
      return await (loaded.startWith?.(env) ?? loaded.start());
    },
  };
}

/** Gives the same factory each time for one provider, so that its schema is loaded once. */
export function providerSource(
  site: Pick<Site, "dir" | "env">,
  installation: Installation,
  urgent: AbortSignal,
  override?: ProviderOverride,
): ProviderSource {
  const factories = new Map<string, ProviderFactory>();
  const create = (address: ProviderAddress): ProviderFactory => {
    if (formatProvider(address) === formatProvider(BUILTIN_PROVIDER)) {
      return builtinFactory({
        readRemoteState: (type, config, workspace) =>
          remoteOutputs(type, config, { dir: site.dir, dataDir: dataDirOf(site), workspace }),
      });
    }
    const running = installation.reattached(address);
    if (running) return reattachedFactory(running, urgent);
    return onDemand(async () => {
      const executable = await installation.executable(address);
      return pluginFactory({ address, executable, dir: site.dir, cacheDir: userCacheDir(), urgent });
    });
  };
  return (address) => {
    const name = formatProvider(address);
    if (!factories.has(name)) factories.set(name, override?.(address) ?? create(address));
    return factories.get(name)!;
  };
}
