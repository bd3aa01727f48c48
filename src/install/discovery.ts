/** Finds a host's registries through `/.well-known/terraform.json`, and the token that goes with them. */
import { fail } from "../diagnostics/mod.ts";
import type { Environment } from "../platform/mod.ts";
import { type CliConfig, loadCliConfig, normalHost } from "./cli_config.ts";
import { findToken } from "./credentials.ts";
import { createHttp, type Http, type HttpOptions, ifFound } from "./http.ts";

export type ServiceName = "providers.v1" | "modules.v1";

export interface RegistryService {
  /** Ends in a slash. */
  readonly url: URL;
  /** The token of the host that was asked. It is also sent if the service is on another host. */
  readonly token?: string;
}

/**
 * Everything that one `init` needs to reach other machines. It looks up each host's token and services only once.
 */
export interface Network extends Disposable {
  readonly env: Environment;
  readonly config: CliConfig;
  readonly http: Http;
  readonly signal?: AbortSignal;
  token(host: string): Promise<string | undefined>;
  discover(host: string): Promise<DiscoveryDocument>;
  service(host: string, name: ServiceName): Promise<RegistryService>;
}

/** A host's services by name. `url` is the base of the relative URLs in them. */
export interface DiscoveryDocument {
  readonly url: URL;
  readonly json: Readonly<Record<string, unknown>>;
}

export interface NetworkOptions extends HttpOptions {
  readonly cwd: string;
  /** Sends no stored token. A host may refuse an expired one, and `login` is there to replace it. */
  readonly anonymous?: boolean;
}

/** Adds a final slash, so that the URL can be the base of relative URLs. */
export function asFolderUrl(url: URL): URL {
  const folder = new URL(url);
  if (!folder.pathname.endsWith("/")) folder.pathname += "/";
  return folder;
}

function oncePerHost<T>(load: (host: string) => Promise<T>): (host: string) => Promise<T> {
  const known = new Map<string, Promise<T>>();
  return (name: string): Promise<T> => {
    const host = normalHost(name);
    if (!known.has(host)) known.set(host, load(host));
    return known.get(host)!;
  };
}

/** Reads the CLI configuration, whose relative paths start at `cwd`. It sends nothing until asked. */
export async function openNetwork(options: NetworkOptions): Promise<Network> {
  const { env, cwd, signal } = options;
  const config = await loadCliConfig(env, cwd);
  const http = createHttp(options, config.requestLimits);
  const token = oncePerHost((host) =>
    options.anonymous ? Promise.resolve(undefined) : findToken(config, env, host, signal)
  );
  const discover = oncePerHost(async (host): Promise<DiscoveryDocument> => {
    const url = URL.parse(`https://${host}/.well-known/terraform.json`) ??
      fail("Invalid registry host", `${host} is not a host name. Check the source address.`);
    const json = config.services.get(host);
    if (json !== undefined) return { url, json };
    return await ifFound(http.getJson(url, { token: await token(host) })) ?? { url, json: {} };
  });
  return {
    env,
    config,
    http,
    signal,
    token,
    discover,
    async service(host: string, name: ServiceName): Promise<RegistryService> {
      const { url: base, json } = await discover(host);
      const location = json[name];
      const url = typeof location === "string" ? URL.parse(location, base) : null;
      if (url !== null) return { url: asFolderUrl(url), token: await token(host) };
      const where = config.services.has(normalHost(host))
        ? "Its host block in the CLI configuration"
        : base.href;
      return fail(
        `${host} is not a registry of ${name.replace(".v1", "")}`,
        `${where} gives no URL for the service ${name}. Check the host in the source address.`,
      );
    },
    [Symbol.dispose]: (): void => http[Symbol.dispose](),
  };
}
