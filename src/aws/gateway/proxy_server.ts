/**
 * The HTTP proxy that providers are pointed at. It ends TLS for API hosts, with certificates of an authority
 * that exists only in this process, and tunnels every other connection.
 */
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createTlsServer, type Server as TlsServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { type Duplex, pipeline, Readable } from "node:stream";
import { conceal } from "../../diagnostics/mod.ts";
import { createAuthority } from "../../platform/certificates.ts";
import { hostOf } from "../../platform/network/address.ts";
import { applyBackpressure } from "../../platform/network/backpressure.ts";
import {
  endToEndHeaders,
  type Origin,
  parseOrigin,
  type ProxiedRequest,
  type ProxiedResponse,
  readBody,
} from "./http.ts";

/** What the proxy does for one provider block. */
export interface ProxyHandler {
  /** Whether to end TLS for this host, and so to see its requests. */
  intercepts(hostname: string): boolean;
  answer(request: ProxiedRequest): Promise<ProxiedResponse>;
  /** Connects to a host that is not intercepted. */
  tunnel(origin: Origin): Promise<Duplex>;
}

export interface ProxyServer extends AsyncDisposable {
  /** The certificate of the authority, as PEM. */
  readonly authority: string;
  /** Returns the proxy's URL for `handler`. It holds the secret. */
  add(handler: ProxyHandler): string;
}

const SECRET_BYTES = 24;
const CHALLENGE = 'Basic realm="holdfast"';
/** The gateway reads a body up to this size into memory. A larger one is an upload, and streams. */
const MAX_HELD_BYTES = 1 << 20;
/** An upload may take hours, and closing an idle connection just as the provider reuses it would repeat a call. */
const NO_TIMEOUTS = { requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: 1 << 16, noDelay: true };

/**
 * Deno takes a server without a port for one that is shutting down, and closes each connection after its first
 * answer. Every call would then pay for a TLS handshake.
 */
function keepingConnections(server: TlsServer): TlsServer {
  return Object.defineProperty(server, "listening", { value: true });
}

async function relay(
  handler: ProxyHandler,
  origin: Origin,
  target: string,
  incoming: IncomingMessage,
  outgoing: ServerResponse,
): Promise<void> {
  const abandoned = new AbortController();
  outgoing.on("close", () => outgoing.writableFinished || abandoned.abort());
  try {
    const body = await readBody(incoming, MAX_HELD_BYTES);
    const request = { origin, target, method: incoming.method!, headers: endToEndHeaders(incoming), body };
    const response = await handler.answer({ ...request, abandoned: abandoned.signal });
    // An upload that was answered without being sent must still be read, or its sender would wait.
    if (body instanceof Readable) body.unpipe().resume();
    // The provider sets its clock by an answer's date, so it must get that of AWS or none.
    outgoing.sendDate = false;
    outgoing.writeHead(response.status, response.headers);
    if (response.body instanceof Readable) pipeline(response.body, outgoing, () => {});
    else outgoing.end(response.body);
  } catch {
    outgoing.destroy();
  }
}

/** The proxy has a password, since any local user can reach a loopback port and the gateway may sign what it is sent. */
export async function listen(): Promise<ProxyServer> {
  const secret = randomBytes(SECRET_BYTES).toString("hex");
  conceal(secret);
  const authority = await createAuthority();
  const handlers: ProxyHandler[] = [];
  const tlsServers = new Map<string, Promise<TlsServer>>();
  const sockets = new Set<Socket>();

  function handlerOf({ headers }: IncomingMessage): ProxyHandler | undefined {
    const basic = headers["proxy-authorization"]?.replace(/^Basic /, "") ?? "";
    const [user, password = ""] = Buffer.from(basic, "base64").toString().split(":");
    const [given, expected] = [Buffer.from(password), Buffer.from(secret)];
    return given.length === expected.length && timingSafeEqual(given, expected)
      ? handlers[Number(user)]
      : undefined;
  }

  /** The server that ends TLS for `origin`. It has no port: `connect` hands it the connections. */
  function tlsServerFor(handler: ProxyHandler, origin: Origin): Promise<TlsServer> {
    const key = `${handlers.indexOf(handler)} ${hostOf(origin)}`;
    const server = tlsServers.get(key) ??
      authority.issue(origin.hostname).then((credentials) =>
        keepingConnections(
          createTlsServer(
            { ...credentials, ...NO_TIMEOUTS },
            (incoming, outgoing) => relay(handler, origin, incoming.url!, incoming, outgoing),
          ).on("secureConnection", applyBackpressure),
        )
      );
    tlsServers.set(key, server);
    return server;
  }

  async function connect(incoming: IncomingMessage, socket: Duplex): Promise<void> {
    const [handler, origin] = [handlerOf(incoming), parseOrigin("https:", incoming.url!)];
    if (!handler) {
      return void socket.end(
        `HTTP/1.1 407 Proxy Authentication Required\r\nproxy-authenticate: ${CHALLENGE}\r\n\r\n`,
      );
    }
    if (!origin) return void socket.end("HTTP/1.1 400 Bad Request\r\n\r\n");
    const established = (): boolean => socket.write("HTTP/1.1 200 Connection Established\r\n\r\n");
    if (handler.intercepts(origin.hostname)) {
      const server = await tlsServerFor(handler, origin);
      established();
      server.emit("connection", socket);
      return;
    }
    const remote = await handler.tunnel(origin);
    established();
    pipeline(socket, remote, socket, () => remote.destroy());
  }

  const server = createServer(NO_TIMEOUTS, (incoming, outgoing) => {
    const [, host = "", target] = /^http:\/\/([^/?]*)(.*)$/.exec(incoming.url!) ?? [];
    const [handler, origin] = [handlerOf(incoming), parseOrigin("http:", host)];
    if (!handler) outgoing.writeHead(407, { connection: "close", "proxy-authenticate": CHALLENGE }).end();
    else if (!origin) outgoing.writeHead(400, { connection: "close" }).end();
    else void relay(handler, origin, target || "/", incoming, outgoing);
  });
  server.on("connect", (incoming: IncomingMessage, socket: Duplex) => {
    connect(incoming, socket).catch(() => socket.end("HTTP/1.1 502 Bad Gateway\r\n\r\n"));
  });
  server.on("connection", (socket: Socket) => {
    sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    authority: authority.cert,
    add: (handler: ProxyHandler): string =>
      `http://${handlers.push(handler) - 1}:${secret}@127.0.0.1:${port}`,
    [Symbol.asyncDispose](): Promise<void> {
      for (const socket of sockets) socket.destroy();
      return new Promise((resolve) => server.close(() => resolve()));
    },
  };
}
