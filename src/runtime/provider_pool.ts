import type { Abort } from "../abort/mod.ts";
import {
  formatProviderConfig,
  type ProviderAddress,
  type ProviderConfigAddress,
  providerIdentity,
} from "../addresses/mod.ts";
import { isError } from "../diagnostics/mod.ts";
import type { Gateway, Route } from "../gateway/mod.ts";
import type { Provider, ProviderFactory, ProviderSchema, Reply } from "../providers/mod.ts";
import { identical, isWhollyKnown, type Value } from "../values/mod.ts";

/** Finds an installed provider, or throws a `DiagnosticError` that says how to install it. */
export type ProviderSource = (provider: ProviderAddress) => ProviderFactory;

export interface Configured extends Reply {
  readonly provider: Provider;
  /** Set if the provider sends its calls through the gateway. */
  readonly route?: Route;
}

/** The provider processes of one run. Each serves from validation to the end of the apply where it can. */
export interface ProviderPool extends AsyncDisposable {
  schema(provider: ProviderAddress): Promise<ProviderSchema>;
  /** A running provider, configured or not, for validation and functions. */
  any(provider: ProviderAddress): Promise<Provider>;
  /** With `reuse`, a provider that was given this very configuration before is not started again. */
  configure(address: ProviderConfigAddress, config: Value, reuse: boolean): Promise<Configured>;
  /** Replaces a provider that has died. The new one keeps its route, and so what the gateway has been told. */
  restart(address: ProviderConfigAddress, config: Value, route: Route | undefined): Promise<Configured>;
}

interface Plugin {
  readonly factory: ProviderFactory;
  schema?: Promise<ProviderSchema>;
  /** The first process. It lives to the end, since calls through `any` may be running on it. */
  first?: Promise<Provider>;
  firstIsConfigured: boolean;
}

const validations = new WeakMap<Provider, { readonly config: Value; readonly reply: Promise<Reply> }[]>();

/** Asks one process only once about one configuration, since a large provider takes a tenth of a second. */
export function validateProviderConfig(provider: Provider, config: Value): Promise<Reply> {
  if (!isWhollyKnown(config)) return provider.validateConfig(config);
  const asked = validations.get(provider) ?? [];
  const earlier = asked.find((each) => identical(each.config, config));
  if (earlier !== undefined) return earlier.reply;
  const reply = provider.validateConfig(config);
  validations.set(provider, [...asked, { config, reply }]);
  return reply;
}

async function configureProvider(
  starting: Promise<Provider>,
  config: Value,
  findRoute: () => Promise<Route | undefined>,
): Promise<Configured> {
  const provider = await starting;
  const { diagnostics } = await validateProviderConfig(provider, config);
  if (diagnostics.some(isError)) return { provider, diagnostics };
  const route = await findRoute();
  const reply = await provider.configure(route?.config ?? config);
  return { provider, route, diagnostics: [...diagnostics, ...reply.diagnostics] };
}

export function createProviderPool(source: ProviderSource, abort: Abort, gateway?: Gateway): ProviderPool {
  const plugins = new Map<string, Plugin>();
  const configured = new Map<string, { config: Value; result: Promise<Configured> }>();
  const started: Promise<Provider>[] = [];

  function pluginOf(address: ProviderAddress): Plugin {
    const key = providerIdentity(address);
    let plugin = plugins.get(key);
    if (plugin === undefined) {
      plugins.set(key, plugin = { factory: source(address), firstIsConfigured: false });
    }
    return plugin;
  }

  function start(plugin: Plugin): Promise<Provider> {
    const starting = plugin.factory.start();
    started.push(starting);
    return starting;
  }

  function unconfigured(plugin: Plugin): Promise<Provider> {
    if (plugin.firstIsConfigured) return start(plugin);
    plugin.firstIsConfigured = true;
    return (plugin.first ??= start(plugin)).then((provider) => provider.crash?.() ? start(plugin) : provider);
  }

  function configureAnew(
    address: ProviderConfigAddress,
    config: Value,
    findRoute: () => Promise<Route | undefined>,
  ): Promise<Configured> {
    const result = configureProvider(unconfigured(pluginOf(address.provider)), config, findRoute);
    configured.set(formatProviderConfig(address), { config, result });
    return result;
  }

  // A provider that cannot be reached has nothing left to stop, and its calls report the failure.
  const stopAll = (): void =>
    void Promise.allSettled(started.map(async (starting) => (await starting).stop()));
  abort.graceful.addEventListener("abort", stopAll);

  return {
    async schema(address: ProviderAddress): Promise<ProviderSchema> {
      const plugin = pluginOf(address);
      return await (plugin.schema ??= plugin.factory.schema());
    },
    async any(address: ProviderAddress): Promise<Provider> {
      const plugin = pluginOf(address);
      const starting = plugin.first ??= start(plugin);
      const provider = await starting;
      if (provider.crash?.() === undefined) return provider;
      if (plugin.first === starting) [plugin.first, plugin.firstIsConfigured] = [start(plugin), false];
      return await plugin.first;
    },
    async configure(address: ProviderConfigAddress, config: Value, reuse: boolean): Promise<Configured> {
      const key = formatProviderConfig(address);
      const earlier = configured.get(key);
      if (reuse && earlier !== undefined && identical(earlier.config, config)) return await earlier.result;
      const routable = gateway?.serves(address.provider) && isWhollyKnown(config) &&
        !pluginOf(address.provider).factory.reattached;
      return await configureAnew(
        address,
        config,
        async () => routable ? await gateway?.route(key, config) : undefined,
      );
    },
    async restart(
      address: ProviderConfigAddress,
      config: Value,
      route: Route | undefined,
    ): Promise<Configured> {
      return await configureAnew(address, config, () => Promise.resolve(route));
    },
    async [Symbol.asyncDispose](): Promise<void> {
      abort.graceful.removeEventListener("abort", stopAll);
      await Promise.allSettled(started.map(async (starting) => (await starting)[Symbol.asyncDispose]()));
    },
  };
}
