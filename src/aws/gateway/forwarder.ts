/** Sends requests on as the provider would have: through the user's own proxy, and with the user's authorities. */
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { BlockList, connect, isIP, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { unescape } from "node:querystring";
import { createSecureContext } from "node:tls";
import { createGunzip } from "node:zlib";
import { adjustAgent, BRIEF_IDLE_MS } from "../../platform/http.ts";
import type { TransportSettings } from "../transport.ts";
import { exchange, type ExchangeLimits } from "./exchange.ts";
import {
  addressOf,
  endToEndHeaders,
  hostOf,
  type HttpRequest,
  type HttpResponse,
  type Origin,
  readBody,
  withBody,
} from "./http.ts";
import { aliasOf } from "./loopback.ts";

export interface Forwarder extends Disposable {
  /** Throws when there is no whole answer. The outcome is then unknown, unless `wasNeverSent` says otherwise. */
  send(
    request: Omit<HttpRequest, "abandoned"> & { readonly isRead?: boolean },
    signal: AbortSignal,
  ): Promise<HttpResponse>;
  tunnel(origin: Origin): Promise<Duplex>;
}

/** Larger answers are downloads, and stream. */
const MAX_HELD_BYTES = 4 << 20;
const AGENT_OPTIONS = { keepAlive: true, timeout: BRIEF_IDLE_MS, noDelay: true };
/** How long a connection is silent before TCP probes it, as with the provider's own connections. */
const KEEP_ALIVE_MS = 30_000;
/**
 * Deno cannot set the pace of TCP's probes, which by default take 12 minutes to find a dead connection. So a silent
 * read fails sooner, and is repeated. A change may be slow for a reason, and repeating it may make a second object.
 */
const READ_LIMITS: ExchangeLimits = { connectMs: 30_000, silenceMs: 120_000 };

/**
 * Without probes, a NAT gateway drops the connection of a long call unseen, and the provider then waits forever:
 * its own probes only reach holdfast.
 */
function keepAlive(socket: Socket): void {
  socket.setKeepAlive(true, KEEP_ALIVE_MS).setNoDelay(true);
}

function isInNetwork(address: string, network: string): boolean {
  const [, base = "", bits] = /^(.*)\/(\d+)$/.exec(network) ?? [];
  if (!isIP(address) || isIP(base) !== isIP(address)) return false;
  const [list, family] = [new BlockList(), isIP(base) === 4 ? "ipv4" : "ipv6"] as const;
  list.addSubnet(base, Math.min(Number(bits), family === "ipv4" ? 32 : 128), family);
  return list.check(address, family);
}

/** Go's rules for `no_proxy`: a network, or a host with an optional port. A name covers its subdomains. */
function isExempt(origin: Origin, entry: string): boolean {
  const { host, port } = addressOf(origin);
  if (entry.includes("/")) return isInNetwork(host, entry);
  const [, name = entry, onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  const domain = name.replace(/^\*(?=\.)|^\[|\]$/g, "");
  if (onlyPort !== undefined && Number(onlyPort) !== port) return false;
  return name === "*" || host === domain || host.endsWith(domain.startsWith(".") ? domain : `.${domain}`);
}

/** The user's proxy for `origin`, or undefined if the provider would have connected directly. */
export function proxyFor(
  { httpProxy, httpsProxy, noProxy = "" }: TransportSettings,
  origin: Origin,
): URL | undefined {
  const proxy = origin.protocol === "https:" ? httpsProxy : httpProxy;
  if (proxy === undefined || aliasOf(origin.hostname) !== undefined) return undefined;
  const entries = noProxy.toLowerCase().split(",").map((entry) => entry.trim()).filter(Boolean);
  return entries.some((entry) => isExempt(origin, entry)) ? undefined : new URL(proxy);
}

function proxyHeaders({ username, password }: URL): Record<string, string> {
  const basic = Buffer.from(`${unescape(username)}:${unescape(password)}`).toString("base64");
  return username ? { "proxy-authorization": `Basic ${basic}` } : {};
}

async function readResponse(incoming: IncomingMessage, mayUnpack: boolean): Promise<HttpResponse> {
  const [status, headers] = [incoming.statusCode!, endToEndHeaders(incoming)];
  if (!mayUnpack || headers["content-encoding"] !== "gzip") {
    return { status, headers, body: await readBody(incoming, MAX_HELD_BYTES) };
  }
  const unpacked = await readBody(pipeline(incoming, createGunzip(), () => {}), MAX_HELD_BYTES);
  return withBody({ status, headers, body: incoming }, unpacked);
}

/** `authorities` are the certificates to trust, as PEM. */
export function createForwarder(
  settings: TransportSettings,
  authorities: string,
  readLimits: ExchangeLimits = READ_LIMITS,
): Forwarder {
  const { connectMs } = readLimits;
  const agents = new Map<string, http.Agent>();

  function createAgent(protocol: string, through: URL | undefined): http.Agent {
    if (protocol === "http:") return new http.Agent(AGENT_OPTIONS);
    const secureContext = createSecureContext({ ca: authorities });
    const trust = { secureContext, rejectUnauthorized: !settings.insecure };
    // With a proxy, the agent's timeout would also limit the wait for the tunnel.
    const proxied = through && { proxyEnv: { HTTPS_PROXY: through.href }, timeout: connectMs };
    return new https.Agent({ ...AGENT_OPTIONS, ...trust, ...proxied });
  }

  function open(
    next: Origin | URL,
    through: URL | undefined,
    options: http.RequestOptions,
  ): http.ClientRequest {
    const key = `${next.protocol} ${through !== undefined}`;
    if (!agents.has(key)) agents.set(key, adjustAgent(createAgent(next.protocol, through), BRIEF_IDLE_MS));
    const address = addressOf(next);
    // The Host header may hold an alias, so the name to check the certificate against is given apart.
    const servername = isIP(address.host) ? "" : address.host;
    const all = { ...options, ...address, servername, agent: agents.get(key) };
    return (next.protocol === "https:" ? https : http).request(all).once("socket", keepAlive);
  }

  return {
    async send({ origin, method, target, headers, body, isRead }, signal): Promise<HttpResponse> {
      const proxy = proxyFor(settings, origin);
      const outgoing = proxy && origin.protocol === "http:"
        ? open(proxy, undefined, {
          method,
          signal,
          path: `http://${hostOf(origin)}${target}`,
          headers: { ...headers, ...proxyHeaders(proxy) },
        })
        : open(origin, proxy, { method, signal, path: target, headers });
      const incoming = await exchange(outgoing, body, isRead ? readLimits : { connectMs });
      // Go asks for gzip by itself, and unpacks it unseen. A client that wants the stored bytes asks for "identity".
      return await readResponse(incoming, headers["accept-encoding"] === "gzip" && method !== "HEAD");
    },

    async tunnel(origin: Origin): Promise<Duplex> {
      const [proxy, address] = [proxyFor(settings, origin), addressOf(origin)];
      if (proxy === undefined) {
        const socket = connect(address);
        await once(socket, "connect");
        keepAlive(socket);
        return socket;
      }
      const path = `${origin.hostname}:${address.port}`;
      const asking = open(proxy, undefined, {
        method: "CONNECT",
        path,
        headers: { host: path, ...proxyHeaders(proxy) },
      });
      const [{ statusCode }, socket] = await once(asking.end(), "connect") as [IncomingMessage, Duplex];
      if (statusCode === 200) return socket;
      socket.destroy();
      throw new Error(`the proxy answered ${statusCode}`);
    },

    [Symbol.dispose](): void {
      for (const agent of agents.values()) agent.destroy();
    },
  };
}
