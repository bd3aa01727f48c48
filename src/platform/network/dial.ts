/** Opens a TCP connection, directly or through a proxy. */
import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { setImmediate } from "node:timers/promises";
import { connect as connectTls } from "node:tls";
import { trustedAuthorities } from "../trust.ts";
import { type Address, formatAddress } from "./address.ts";
import { applyBackpressure } from "./backpressure.ts";
import type { TlsSettings } from "./connection_pool.ts";
import { proxyHeaders, type ProxySettings } from "./proxies.ts";
import { waitForDistantHosts } from "./slow_links.ts";

const MAX_HEAD_BYTES = 65_536;
/** How long a connection is silent before TCP probes it, as in Go. */
const KEEP_ALIVE_MS = 30_000;

/** Without probes, a NAT gateway drops a connection that is silent for long, and neither end learns of it. */
export function keepAlive(socket: Socket): void {
  socket.setKeepAlive(true, KEEP_ALIVE_MS).setNoDelay(true);
}

async function open({ host, port }: Address, signal: AbortSignal, tls?: TlsSettings): Promise<Socket> {
  const secure = tls && {
    ca: tls.ca ?? await trustedAuthorities(),
    cert: tls.cert,
    key: tls.key,
    rejectUnauthorized: !tls.insecure,
    servername: isIP(host) ? undefined : host,
  };
  signal.throwIfAborted();
  waitForDistantHosts();
  const socket = secure ? connectTls({ host, port, ...secure }) : connect({ host, port });
  const close = (): unknown => socket.destroy();
  signal.addEventListener("abort", close);
  // Whoever uses the socket sees its failure as well.
  socket.on("error", () => {}).once("close", () => signal.removeEventListener("abort", close));
  await once(socket, secure ? "secureConnect" : "connect", { signal });
  keepAlive(socket);
  if (secure) applyBackpressure(socket);
  return socket;
}

/** The head of an HTTP answer. The server's first bytes may arrive with it, and are left to be read. */
function readHead(socket: Socket): Promise<string> {
  return new Promise((resolve, reject) => {
    let received = Buffer.alloc(0);
    const onData = (chunk: Buffer): void => {
      received = Buffer.concat([received, chunk]);
      const end = received.indexOf("\r\n\r\n");
      if (end === -1) return void (received.length > MAX_HEAD_BYTES && socket.destroy());
      socket.off("data", onData).pause().unshift(received.subarray(end + 4));
      resolve(received.toString("latin1", 0, end));
    };
    socket.on("data", onData).once("close", () => reject(new Error("it gave no HTTP answer")));
  });
}

async function tunnelHttp(socket: Socket, to: Address, proxy: ProxySettings): Promise<void> {
  const headers = Object.entries({ Host: formatAddress(to), ...proxyHeaders(proxy) });
  const lines = [`CONNECT ${formatAddress(to)} HTTP/1.1`, ...headers.map((header) => header.join(": "))];
  socket.write(`${lines.join("\r\n")}\r\n\r\n`);
  const [statusLine = ""] = (await readHead(socket)).split("\r\n");
  if (!/^HTTP\/1\.[01] 2\d\d/.test(statusLine)) throw new Error(`it answered ${statusLine.slice(0, 100)}`);
}

async function tunnelSocks(socket: Socket, to: Address, proxy: ProxySettings): Promise<void> {
  const { SocksClient } = await import("socks");
  // The library would wait half a minute for a socket that closed while it was loading.
  if (socket.destroyed) throw new Error("it closed the connection");
  const { host, port, user: userId, password } = proxy;
  await SocksClient.createConnection({
    command: "connect",
    proxy: { type: 5, host, port, userId, password },
    destination: { host: to.host, port: to.port },
    existing_socket: socket,
  });
  // In the next turn the library emits what came with the proxy's answer, whether or not anyone listens.
  const early: Buffer[] = [];
  const keep = (chunk: Buffer): void => void early.push(chunk);
  socket.on("data", keep);
  await setImmediate();
  socket.off("data", keep).pause().unshift(Buffer.concat(early));
}

/**
 * A connection to the proxy, or with `to` a tunnel through it. An error names the proxy, and keeps the code by which
 * callers decide whether to try again.
 */
export async function dialProxy(
  proxy: ProxySettings,
  signal: AbortSignal,
  tls: TlsSettings,
  to?: Address,
): Promise<Socket> {
  let socket: Socket | undefined;
  try {
    socket = await open(proxy, signal, proxy.scheme === "https" ? tls : undefined);
    if (to) await (proxy.scheme === "socks5" ? tunnelSocks : tunnelHttp)(socket, to, proxy);
    return socket;
  } catch (thrown) {
    socket?.destroy();
    const { code, message } = (signal.aborted ? signal.reason : thrown) as Error & { code?: string };
    throw Object.assign(new Error(`the proxy ${formatAddress(proxy)}: ${message || code}`), { code });
  }
}

/** The socket is destroyed when `signal` fires, also after this has returned. `tls` is for an HTTPS proxy. */
export function dial(
  to: Address,
  proxy: ProxySettings | undefined,
  signal: AbortSignal,
  tls: TlsSettings = {},
): Promise<Socket> {
  return proxy ? dialProxy(proxy, signal, tls, to) : open(to, signal);
}
