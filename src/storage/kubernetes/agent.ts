/** Makes the HTTP agent for an API server, with its TLS settings and its proxy. */
import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { BlockList, isIPv6 } from "node:net";
import { proxyOptions } from "../../platform/http.ts";
import { type Environment, ifPossible, trustedAuthorities } from "../../platform/mod.ts";

/** Certificates and keys are PEM. */
export interface AgentSettings {
  readonly ca?: string;
  readonly insecure?: boolean;
  /** The name to expect in the server's certificate, if it is not the server's host. */
  readonly serverName?: string;
  readonly proxy?: string;
  readonly cert?: string;
  readonly key?: string;
}

/** NO_PROXY often names a cluster by a CIDR range, which an agent does not understand. */
function isInUnproxiedRange({ hostname }: URL, env: Environment): boolean {
  const familyOf = (address: string): "ipv4" | "ipv6" => isIPv6(address) ? "ipv6" : "ipv4";
  const ranges = new BlockList();
  for (const [, address = "", bits] of (env.NO_PROXY || env.no_proxy || "").matchAll(/([\w.:]+)\/(\d+)/g)) {
    ifPossible(() => ranges.addSubnet(address, Number(bits), familyOf(address)));
  }
  const host = hostname.replace(/[[\]]/g, "");
  return ranges.check(host, familyOf(host));
}

export async function agentFor(server: URL, settings: AgentSettings, env: Environment): Promise<HttpAgent> {
  const { ca = await trustedAuthorities(), insecure, serverName: servername, proxy, cert, key } = settings;
  const options = { keepAlive: true, ca, rejectUnauthorized: !insecure, servername, cert, key };
  if (proxy?.startsWith("socks5:")) {
    const { SocksProxyAgent } = await import("socks-proxy-agent");
    // With "socks5h" the proxy resolves the server's name, as it does for kubectl.
    return new SocksProxyAgent(proxy.replace(":", "h:"), options);
  }
  const proxies = proxy
    ? { proxyEnv: { HTTP_PROXY: proxy, HTTPS_PROXY: proxy } }
    : !isInUnproxiedRange(server, env) && proxyOptions(env);
  return new (server.protocol === "http:" ? HttpAgent : HttpsAgent)({ ...options, ...proxies });
}
