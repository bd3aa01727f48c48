/** The proxies and certificate authorities with which a block reaches AWS. */
import type { Agent, ClientRequest } from "node:http";
import type { NodeHttpHandler } from "@smithy/node-http-handler";
import { messageOf } from "../diagnostics/mod.ts";
import { trustedAuthorities } from "../platform/mod.ts";
import type { Arguments, Refuse } from "../values/mod.ts";

export interface TransportSettings {
  readonly caBundlePath?: string;
  readonly insecure: boolean;
  readonly httpProxy?: string;
  readonly httpsProxy?: string;
  readonly noProxy?: string;
}

export function transportSettings(given: Arguments): TransportSettings {
  return {
    caBundlePath: given.path("custom_ca_bundle", "AWS_CA_BUNDLE"),
    insecure: given.flag("insecure"),
    httpProxy: given.url("http_proxy", ["HTTP_PROXY", "http_proxy"], "http"),
    httpsProxy: given.url("https_proxy", ["HTTPS_PROXY", "https_proxy"], "http"),
    noProxy: given.text("no_proxy", "NO_PROXY", "no_proxy"),
  };
}

/** The certificates to trust, as PEM: the user's bundle, which replaces those of the system. */
export async function readAuthorities(
  { caBundlePath: path }: TransportSettings,
  refuse: Refuse,
): Promise<string> {
  if (!path) return (await trustedAuthorities()).join("\n");
  const text = await Deno.readTextFile(path).catch((thrown) =>
    refuse(`"custom_ca_bundle" (or AWS_CA_BUNDLE) cannot be read: ${messageOf(thrown)}`)
  );
  if (text.includes("-----BEGIN CERTIFICATE-----")) return text;
  return refuse(
    `"custom_ca_bundle" (or AWS_CA_BUNDLE) names ${path}, which holds no PEM certificate.`,
  );
}

/** As with Terraform and OpenTofu, this machine is never reached through a proxy, and a name covers its subdomains. */
function unproxiedHosts(noProxy: string = ""): string {
  const hosts = noProxy.split(",").map((host) => host.trim()).filter(Boolean);
  if (hosts.includes("*")) return "*";
  return ["localhost", "127.0.0.1", "::1", ...hosts.flatMap((host) => [host, `.${host}`])].join(",");
}

/**
 * Deno silently repeats a request that fails on a reused connection. Only the caller can repeat a
 * conditional write safely, so no request is marked as being on one.
 */
export function withoutSilentRetries<T extends Agent>(agent: T): T {
  const reuse = agent.reuseSocket.bind(agent);
  agent.reuseSocket = (socket, request: ClientRequest): void => {
    reuse(socket, request);
    request.reusedSocket = false;
  };
  return agent;
}

export async function requestHandler(
  settings: TransportSettings,
  timeoutMs: number,
  refuse: Refuse,
): Promise<NodeHttpHandler> {
  const [{ NodeHttpHandler }, { Agent: HttpAgent }, { Agent: HttpsAgent }] = await Promise.all([
    import("@smithy/node-http-handler"),
    import("node:http"),
    import("node:https"),
  ]);
  const { httpProxy, httpsProxy } = settings;
  const proxyEnv = {
    HTTP_PROXY: httpProxy,
    HTTPS_PROXY: httpsProxy,
    NO_PROXY: unproxiedHosts(settings.noProxy),
  };
  const shared = { keepAlive: true, ...(httpProxy || httpsProxy) && { proxyEnv } };
  return new NodeHttpHandler({
    connectionTimeout: timeoutMs,
    socketTimeout: timeoutMs,
    httpAgent: withoutSilentRetries(new HttpAgent(shared)),
    httpsAgent: withoutSilentRetries(
      new HttpsAgent({
        ...shared,
        rejectUnauthorized: !settings.insecure,
        ca: await readAuthorities(settings, refuse),
      }),
    ),
  });
}
