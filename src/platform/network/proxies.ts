/** Chooses the proxy for a request by the rules of Go, which Terraform, OpenTofu and their providers all follow. */
import { BlockList, isIP } from "node:net";
import { unescape } from "node:querystring";
import type { Environment } from "../environment.ts";
import { type Address, addressOf, type UrlOrigin } from "./address.ts";
import { InvalidProxyError } from "./faults.ts";

export const PROXY_PORTS = { http: 80, https: 443, socks5: 1080 } as const;

export interface ProxySettings extends Address {
  readonly scheme: keyof typeof PROXY_PORTS;
  readonly user?: string;
  readonly password?: string;
}

/** The proxy for `origin`, or undefined for a direct connection. It may throw an `InvalidProxyError`. */
export type ProxyChoice = (origin: UrlOrigin) => ProxySettings | undefined;

/** The values of `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`, or of the settings that replace them. */
export interface ProxyRules {
  readonly httpProxy?: string;
  readonly httpsProxy?: string;
  readonly noProxy?: string;
}

/** A SOCKS proxy always resolves the server's name, so both of its spellings mean the same. */
const SCHEMES: Readonly<Record<string, ProxySettings["scheme"]>> = {
  "http:": "http",
  "https:": "https",
  "socks5:": "socks5",
  "socks5h:": "socks5",
};
const LOOPBACK = ["127.0.0.0/8", "::1"];

/** An address without a scheme is an HTTP proxy's. `source` names the setting, for the error. */
export function parseProxy(text: string, source: string): ProxySettings {
  const url = URL.parse(text.includes("://") ? text : `http://${text.trim()}`);
  const scheme = url?.hostname && SCHEMES[url.protocol];
  if (!url || !scheme) throw new InvalidProxyError(source);
  const login = url.username ? { user: unescape(url.username), password: unescape(url.password) } : {};
  return { scheme, ...addressOf(url, PROXY_PORTS[scheme]), ...login };
}

export function proxyHeaders({ user, password = "" }: ProxySettings): Record<string, string> {
  return user
    ? { "Proxy-Authorization": `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}` }
    : {};
}

/** `network` is a CIDR range or one address. Any other text holds no address. */
function isInNetwork(address: string, network: string): boolean {
  const [, base = network, bits] = /^(.*)\/(\d+)$/.exec(network) ?? [];
  const [family, allBits] = isIP(base) === 4 ? ["ipv4", 32] as const : ["ipv6", 128] as const;
  if (isIP(base) !== isIP(address) || Number(bits) > allBits) return false;
  const list = new BlockList();
  list.addSubnet(base, Number(bits ?? allBits), family);
  return list.check(address, family);
}

/**
 * An entry of `NO_PROXY` is a network, or a host with an optional port. A name covers its subdomains, and with
 * `.` or `*.` in front only those.
 */
function isExempt({ host, port }: Address, entry: string): boolean {
  if (entry === "*") return true;
  const [, name = entry, onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== undefined && Number(onlyPort) !== port) return false;
  const bare = name.replace(/^\*(?=\.)|^\[|\]$/g, "");
  if (isIP(host)) return isInNetwork(host, bare);
  return host === bare || host.endsWith(bare.startsWith(".") ? bare : `.${bare}`);
}

/** This machine is never reached through a proxy. A proxy's address is read only once a request needs it. */
export function proxiesByRules({ httpProxy, httpsProxy, noProxy = "" }: ProxyRules): ProxyChoice {
  const exemptions = [...LOOPBACK, ...noProxy.toLowerCase().split(",")].map((entry) => entry.trim());
  return (origin) => {
    const [source, proxy] = origin.protocol === "https:"
      ? ["HTTPS_PROXY", httpsProxy]
      : ["HTTP_PROXY", httpProxy];
    if (!proxy?.trim() || origin.hostname === "localhost") return undefined;
    const address = addressOf(origin);
    return exemptions.some((entry) => entry && isExempt(address, entry))
      ? undefined
      : parseProxy(proxy, source);
  };
}

export function proxiesOf(env: Environment): ProxyChoice {
  return proxiesByRules({
    httpProxy: env.HTTP_PROXY || env.http_proxy,
    httpsProxy: env.HTTPS_PROXY || env.https_proxy,
    noProxy: env.NO_PROXY || env.no_proxy,
  });
}
