/**
 * HTTP requests on `node:http`, since `fetch` can neither skip the check of a certificate nor tell a slow upload
 * from silence. It is not in `mod.ts`, so that a local run does not load it.
 */
import type {
  Agent,
  ClientRequest,
  IncomingHttpHeaders,
  IncomingMessage,
  OutgoingHttpHeaders,
} from "node:http";
import type { Socket } from "node:net";
import type { TLSSocket } from "node:tls";
import { gunzipSync } from "node:zlib";
import type { Environment } from "./environment.ts";
import { silenceLimitMs, UPLOAD_PIECE_BYTES, waitForDistantHosts } from "./slow_links.ts";
import { trustedAuthorities } from "./trust.ts";

// Every HTTP client on `node:http` imports this file.
waitForDistantHosts();

export interface HttpRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: Uint8Array;
}

export interface HttpReply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Uint8Array;
}

/** After a change of network all idle connections are dead, and a repeated request would wait on each in turn. */
const IDLE_MS = 15_000;
/** Many servers close a connection that is idle for 5 s, and a request that meets that has an unknown outcome. */
export const BRIEF_IDLE_MS: number = 4000;

/** As with Terraform and OpenTofu, this machine is never reached through a proxy, and a name covers its subdomains. */
export function unproxiedHosts(noProxy: string = ""): string {
  const hosts = noProxy.split(",").map((host) => host.trim()).filter(Boolean);
  if (hosts.includes("*")) return "*";
  return ["localhost", "127.0.0.1", "::1", ...hosts.flatMap((host) => [host, `.${host}`])].join(",");
}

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
 * An agent names each pool of connections by its options, and with the system's authorities that name is long.
 * They are the same for all requests of one agent, so the name can do without them.
 */
function shortenPoolNames(agent: Agent): void {
  const nameOf = agent.getName.bind(agent);
  agent.getName = (options): string => nameOf({ ...options, ca: undefined } as typeof options);
}

/**
 * Once the chain is verified, Deno checks the host's name, which needs only the host's own certificate. But it asks
 * for the whole chain, and for that parses every trusted authority anew, which costs each connection 40 ms.
 * A connection through a proxy's tunnel appears too late to be spared that.
 */
function skipChains(agent: Agent): void {
  const adding = agent as Agent & { addRequest(request: ClientRequest, ...rest: unknown[]): void };
  const add = adding.addRequest.bind(agent);
  const skip = (socket: TLSSocket): void => {
    socket.getPeerCertificate &&= Object.getPrototypeOf(socket).getPeerCertificate.bind(socket, false);
  };
  adding.addRequest = (request, ...rest): void => add(request.once("socket", skip), ...rest);
}

/** The option `timeout` would also limit the wait for a proxy's tunnel. */
function closeWhenIdle(agent: Agent, idleMs: number): void {
  const keep = agent.keepSocketAlive.bind(agent);
  agent.keepSocketAlive = (socket: Socket): unknown => {
    const isKept = keep(socket);
    socket.setTimeout(Math.min(socket.timeout || idleMs, idleMs));
    return isKept;
  };
}

/** Makes the changes above, which every agent of holdfast needs. */
export function adjustAgent<T extends Agent>(agent: T, idleMs: number = IDLE_MS): T {
  closeWhenIdle(agent, idleMs);
  preventSilentRetries(agent);
  shortenPoolNames(agent);
  skipChains(agent);
  return agent;
}

async function readBody(incoming: IncomingMessage, onProgress: () => void): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of incoming) {
    chunks.push(chunk);
    onProgress();
  }
  const body = Buffer.concat(chunks);
  const packed = incoming.headers["content-encoding"] === "gzip" && body.length > 0;
  return packed ? gunzipSync(body) : body;
}

/**
 * Sends one request through `agent`, which must suit its protocol. It fails once nothing has moved for `silenceMs`,
 * or for longer during a large upload.
 */
export async function sendRequest(
  outgoing: Omit<HttpRequest, "headers"> & { readonly headers?: OutgoingHttpHeaders },
  agent: Agent,
  silenceMs: number,
): Promise<HttpReply> {
  const { url, method, headers, body = new Uint8Array() } = outgoing;
  const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const { promise, resolve, reject } = Promise.withResolvers<HttpReply>();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let ended = false;
  const onProgress = (limitMs: number = silenceMs): void => {
    clearTimeout(timer);
    if (ended) return;
    timer = setTimeout(() => reject(new Error(`no answer for ${limitMs / 1000} s`)), limitMs);
  };
  // A tunnel through a proxy takes its TLS settings from the request.
  const { rejectUnauthorized, ca, cert, key } = (agent as Agent & { options: Record<string, never> }).options;
  const tls = url.protocol === "https:" ? { rejectUnauthorized, ca, cert, key } : {};
  const sent = request(`${url.origin}${url.pathname}${url.search}`, { method, headers, agent, ...tls });
  sent.on("error", reject).on("response", (incoming) => {
    const { statusCode: status = 0, headers } = incoming;
    readBody(incoming, onProgress).then((body) => resolve({ status, headers, body }), reject);
  });
  const upload = (start: number): void => {
    if (ended) return;
    onProgress(silenceLimitMs(silenceMs, Math.min(start, body.length)));
    if (start >= body.length) return void sent.end();
    const next = start + UPLOAD_PIECE_BYTES;
    sent.write(body.subarray(start, next), () => upload(next));
  };
  upload(0);
  let answered = false;
  try {
    const reply = await promise;
    answered = true;
    return reply;
  } finally {
    ended = true;
    clearTimeout(timer);
    // Only a connection whose request and reply are both complete can serve another request.
    if (!answered || !sent.writableEnded) sent.destroy();
  }
}

/** As in Terraform and OpenTofu, a proxy's address needs no scheme. */
function proxyUrl(text: string | undefined): string | undefined {
  return text ? (text.includes("://") ? text : `http://${text}`) : undefined;
}

/** The options with which an agent uses the proxies that `env` names. */
export function proxyOptions(env: Environment): { readonly proxyEnv?: Environment } {
  const proxyEnv = {
    HTTP_PROXY: proxyUrl(env.HTTP_PROXY || env.http_proxy),
    HTTPS_PROXY: proxyUrl(env.HTTPS_PROXY || env.https_proxy),
    NO_PROXY: unproxiedHosts(env.NO_PROXY || env.no_proxy),
  };
  return proxyEnv.HTTP_PROXY || proxyEnv.HTTPS_PROXY ? { proxyEnv } : {};
}

/** In PEM: the authorities to trust in place of the system's, and a client certificate with its key. */
export interface TlsSettings {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
}

/** An agent that keeps its connections open, and trusts the system's authorities unless `tls` names others. */
export async function createAgent(
  protocol: string,
  proxies: ReturnType<typeof proxyOptions>,
  tls: TlsSettings & { readonly rejectUnauthorized?: boolean },
  idleMs?: number,
): Promise<Agent> {
  const options = { keepAlive: true, ...proxies };
  const agent = protocol === "https:"
    ? new (await import("node:https")).Agent({ ...options, ...tls, ca: tls.ca ?? await trustedAuthorities() })
    : new (await import("node:http")).Agent(options);
  return adjustAgent(agent, idleMs);
}

/** Sends a request once. It rejects only if there is no answer. */
export type HttpSender = (request: HttpRequest) => Promise<HttpReply>;

/** It uses the proxies that `env` names and the system's authorities, and keeps its connections open. */
export function httpSender(env: Environment, silenceMs: number, tls: TlsSettings = {}): HttpSender {
  const agents = new Map<string, Promise<Agent>>();
  return async (request) => {
    const { url: { protocol }, body } = request;
    if (!agents.has(protocol)) agents.set(protocol, createAgent(protocol, proxyOptions(env), tls));
    const length = body && { "content-length": String(body.length) };
    const headers = { "user-agent": "holdfast", ...request.headers, ...length };
    return await sendRequest({ ...request, headers }, await agents.get(protocol)!, silenceMs);
  };
}
