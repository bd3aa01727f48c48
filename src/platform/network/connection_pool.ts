/**
 * The connections of one HTTP client. Every client on `node:http` gets its agents here, so that all of them treat
 * proxies and certificates alike. Deno's own support for proxies is not used: it lacks SOCKS, reads `NO_PROXY` by
 * other rules than Go, and rewrites a path such as `a/../b`, which breaks a signature.
 */
import { Agent, type ClientRequest, type OutgoingHttpHeaders } from "node:http";
import { isIP, type Socket } from "node:net";
import type { TLSSocket } from "node:tls";
import { trustedAuthorities } from "../trust.ts";
import { type Address, addressOf, hostOf, type UrlOrigin } from "./address.ts";
import { applyBackpressure } from "./backpressure.ts";
import { type ProxyChoice, proxyHeaders, type ProxySettings } from "./proxies.ts";
import { waitForDistantHosts } from "./slow_links.ts";

/** Certificates and keys are PEM. All but `servername` also hold for an HTTPS proxy. */
export interface TlsSettings {
  /** The authorities to trust in place of the system's. */
  readonly ca?: string | string[];
  readonly cert?: string;
  readonly key?: string;
  readonly insecure?: boolean;
  /** The name to expect in the server's certificate, if it is not the server's host. */
  readonly servername?: string;
}

/** What `request` of `node:http` needs besides the method, for HTTP and HTTPS alike. */
export interface PooledRequest<Headers> extends Address {
  readonly protocol: string;
  readonly servername: string;
  readonly path: string;
  readonly headers: Headers;
  readonly agent: Agent;
}

export interface ConnectionPool extends Disposable {
  /** `target` is the path and the query, which are sent exactly as given. */
  prepare<Headers extends OutgoingHttpHeaders>(
    origin: UrlOrigin,
    target: string,
    headers: Headers,
  ): Promise<PooledRequest<Headers>>;
}

/** The method with which an agent opens a connection for one request. Node's types leave it out. */
interface OpeningAgent extends Agent {
  createSocket(
    request: ClientRequest,
    options: Address & { readonly socket?: Socket },
    done: (error: Error | null, socket?: Socket) => void,
  ): void;
}

/** After a change of network all idle connections are dead, and a repeated request would wait on each in turn. */
const IDLE_MS = 15_000;
/** Many servers close a connection that is idle for 5 s, and a request that meets that has an unknown outcome. */
export const BRIEF_IDLE_MS: number = 4000;

/**
 * Deno silently repeats a request that fails on a reused connection. Only the caller can repeat a
 * conditional write safely, so no request is marked as being on one.
 */
function preventSilentRetries(agent: Agent): void {
  const reuse = agent.reuseSocket.bind(agent);
  agent.reuseSocket = (socket, request: ClientRequest): void => {
    reuse(socket, request);
    request.reusedSocket = false;
  };
}

/**
 * Once the chain is verified, Deno checks the host's name, which needs only the host's own certificate. But it asks
 * for the whole chain, and for that parses every trusted authority anew, which costs each connection 40 ms.
 */
function skipChain(socket: TLSSocket): void {
  Object.assign(socket, { getPeerCertificate: socket.getPeerCertificate.bind(socket, false) });
}

function adjustTlsSockets(agent: Agent): void {
  const connect = agent.createConnection.bind(agent);
  agent.createConnection = (options, done): TLSSocket => {
    const socket = connect(options, done) as TLSSocket;
    // A tunnel that closed as it ended would take with it what is still unread. The socket on top closes it instead.
    const { socket: tunnel } = options as { socket?: TLSSocket };
    if (tunnel?.encrypted) tunnel.allowHalfOpen = true;
    skipChain(socket);
    return socket.once("secureConnect", () => applyBackpressure(socket));
  };
}

/** The option `timeout` would also fire on a request that is connecting or waiting for its answer. */
function closeWhenIdle(agent: Agent, idleMs: number): void {
  const keep = agent.keepSocketAlive.bind(agent);
  agent.keepSocketAlive = (socket: Socket): unknown => {
    const isKept = keep(socket);
    socket.setTimeout(idleMs);
    return isKept;
  };
}

/** An HTTP proxy is handed a plain request whole. Everything else goes through a tunnel. */
function isForwarded(protocol: string, proxy: ProxySettings): boolean {
  return protocol === "http:" && proxy.scheme !== "socks5";
}

async function connectThrough(
  agent: OpeningAgent,
  protocol: string,
  proxy: ProxySettings,
  tls: TlsSettings,
): Promise<void> {
  const { dialProxy } = await import("./dial.ts");
  const open = agent.createSocket.bind(agent);
  if (protocol === "http:") {
    agent.createConnection = (options): Socket => (options as { socket: Socket }).socket.resume();
  }
  agent.createSocket = (request, options, done): void => {
    // A request that is destroyed before it has a socket tells nobody, and would wait for the proxy.
    const [givenUp, destroy] = [new AbortController(), request.destroy];
    request.destroy = (error): ClientRequest => {
      givenUp.abort(error);
      return destroy.call(request, error);
    };
    if (request.destroyed) givenUp.abort();
    dialProxy(proxy, givenUp.signal, tls, isForwarded(protocol, proxy) ? undefined : options)
      .finally(() => request.destroy = destroy)
      .then((socket) => open(request, { ...options, socket }, done)).catch(done);
  };
}

async function createTlsAgent(options: object, tls: TlsSettings): Promise<Agent> {
  const [https, { createSecureContext }] = await Promise.all([import("node:https"), import("node:tls")]);
  const { ca = await trustedAuthorities(), cert, key, insecure, servername } = tls;
  const agent = new https.Agent({
    ...options,
    secureContext: createSecureContext({ ca, cert, key }),
    rejectUnauthorized: !insecure,
    ...servername && { servername },
  });
  adjustTlsSockets(agent);
  return agent;
}

/** Keeps connections open until they have been idle for `idleMs`. Nothing is loaded before a request needs it. */
export function connectionPool(
  proxyFor: ProxyChoice,
  tls: TlsSettings = {},
  idleMs: number = IDLE_MS,
): ConnectionPool {
  waitForDistantHosts();
  const agents = new Map<string, Promise<Agent>>();

  async function createAgent(protocol: string, proxy: ProxySettings | undefined): Promise<Agent> {
    // Without `proxyEnv`, Deno would choose a proxy by itself if NODE_USE_ENV_PROXY is set.
    const options = { keepAlive: true, proxyEnv: {} };
    const agent = protocol === "https:" ? await createTlsAgent(options, tls) : new Agent(options);
    closeWhenIdle(agent, idleMs);
    preventSilentRetries(agent);
    if (proxy) await connectThrough(agent as OpeningAgent, protocol, proxy, tls);
    return agent;
  }

  return {
    async prepare(origin, target, headers) {
      const [{ protocol }, address, proxy] = [origin, addressOf(origin), proxyFor(origin)];
      const key = JSON.stringify([protocol, proxy]);
      if (!agents.has(key)) agents.set(key, createAgent(protocol, proxy));
      const wording = proxy && isForwarded(protocol, proxy)
        ? { path: `http://${hostOf(origin)}${target}`, headers: { ...headers, ...proxyHeaders(proxy) } }
        : { path: target, headers };
      // By default the certificate is checked against the Host header, which may hold another name.
      const servername = isIP(address.host) ? "" : address.host;
      return { protocol, ...address, servername, ...wording, agent: await agents.get(key)! };
    },
    [Symbol.dispose](): void {
      for (const made of agents.values()) made.then((agent) => agent.destroy(), () => {});
    },
  };
}
