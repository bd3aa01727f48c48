import { resolve } from "node:path";
import { type Abort, createAbort } from "../abort/mod.ts";
import { OPENTOFU_REGISTRY, parseProvider, providerIdentity, quote } from "../addresses/mod.ts";
import { GATEWAY_PROVIDER } from "../aws/gateway/gateway.ts";
import type { Backend } from "../backends/mod.ts";
import { fail } from "../diagnostics/mod.ts";
import type { Provider, ProviderFactory } from "../providers/mod.ts";
import { processEnvironment } from "../platform/mod.ts";
import { impliedValue, parseJson } from "../values/mod.ts";
import type { FolderOptions } from "./folder/folder.ts";
import type { RunOptions } from "./run/plan.ts";
import type { ProviderOverride } from "./run/providers.ts";

/** Says which state to work on. */
export interface StateOptions {
  /**
   * The folder of the root module. One that uses plugins or a backend block must have been initialised.
   * @default the current folder
   */
  readonly dir?: string;
  /** @default `TF_WORKSPACE`, or else the folder's selected workspace */
  readonly workspace?: string;
  /** Values of root variables, as JSON can hold them. They win over `TF_VAR_*` and the folder's files. */
  readonly variables?: Readonly<Record<string, unknown>>;
  /** Keeps the state, its lock and its journal, in place of the backend that the configuration names. */
  readonly backend?: Backend;
  /**
   * How long to wait for the state's lock.
   * @default 0
   */
  readonly lockTimeoutMs?: number;
  /** Stops the run as one Ctrl-C would: nothing new starts, and running operations finish and are stored. */
  readonly signal?: AbortSignal;
}

/** Says what to plan. */
export interface PlanOptions extends StateOptions {
  /**
   * Plans to destroy all that the state tracks.
   * @default false
   */
  readonly destroy?: boolean;
  /**
   * How many operations may run at once.
   * @default 10
   */
  readonly parallelism?: number;
  /**
   * Merges the API calls of providers where the gateway can; docs/batching.md lists them.
   * @default true, unless `providers` replaces that provider
   */
  readonly batch?: boolean;
  /**
   * Sends providers' API calls through the gateway, which merges them and finishes a create that was cut off.
   * @default true, unless `providers` replaces the provider that the gateway serves
   */
  readonly gateway?: boolean;
  /**
   * Providers to use in place of installed plugins, by source such as `"hashicorp/random"`. A function may
   * be called several times in a run. Each result is configured at most once, and then disposed.
   */
  readonly providers?: Readonly<Record<string, () => Provider | Promise<Provider>>>;
}

export function libraryFolder(
  { dir = ".", workspace, backend, variables = {} }: StateOptions,
): FolderOptions {
  const given = Object.entries(variables).filter(([, value]) => value !== undefined);
  const values = new Map(
    given.map(([name, value]) => [name, impliedValue(parseJson(JSON.stringify(value)))]),
  );
  const env = processEnvironment();
  return { dir: resolve(dir), cwd: Deno.cwd(), env, workspace, backend, variables: { args: [], values } };
}

/** An abort machine that follows `signal` until it is disposed. */
export function libraryAbort(signal: AbortSignal | undefined): Abort & Disposable {
  const abort = createAbort();
  const stop = (): void => abort.stop("the caller's signal");
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  return { ...abort, [Symbol.dispose]: () => signal?.removeEventListener("abort", stop) };
}

function factoryOf(create: () => Provider | Promise<Provider>): ProviderFactory {
  const fetchSchema = async (): ReturnType<Provider["schema"]> => {
    await using provider = await create();
    return await provider.schema();
  };
  let schema: ReturnType<Provider["schema"]> | undefined;
  return { start: async () => await create(), schema: () => schema ??= fetchSchema() };
}

function overrideOf(providers: PlanOptions["providers"] = {}): ProviderOverride {
  const factories = new Map(
    Object.entries(providers).map(([source, create]) => {
      const address = parseProvider(source, () => OPENTOFU_REGISTRY) ??
        fail("Invalid provider source", `${quote(source)} does not have the form [[HOST/]NAMESPACE/]TYPE.`);
      return [providerIdentity(address), factoryOf(create)];
    }),
  );
  return (provider) => factories.get(providerIdentity(provider));
}

export function libraryRun(options: PlanOptions): Omit<RunOptions, "abort" | "onNotice" | "onProgress"> {
  const { parallelism = 10, lockTimeoutMs = 0 } = options;
  if (!Number.isInteger(parallelism) || parallelism < 1) {
    fail("Invalid parallelism", `It must be a whole number of at least 1, not ${parallelism}.`);
  }
  const providers = overrideOf(options.providers);
  return {
    mode: options.destroy ? "destroy" : "normal",
    refresh: true,
    targets: [],
    excludes: [],
    replace: [],
    parallelism,
    lock: true,
    lockTimeoutMs,
    providers,
    batch: options.batch,
    gateway: options.gateway ??
      (options.batch === true || providers({ host: OPENTOFU_REGISTRY, ...GATEWAY_PROVIDER }) === undefined),
  };
}
