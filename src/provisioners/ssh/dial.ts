/** Opens a TCP connection, directly or through a proxy. */
import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { setImmediate } from "node:timers/promises";
import { connect as connectTls } from "node:tls";
import { messageOf } from "../../diagnostics/mod.ts";
import { trustedAuthorities } from "../../platform/mod.ts";
import { waitForDistantHosts } from "../../platform/slow_links.ts";
import { type Address, formatAddress, type ProxySettings } from "./settings.ts";

const MAX_HEAD_BYTES = 65_536;

async function open({ host, port }: Address, secure: boolean, signal: AbortSignal): Promise<Socket> {
  const ca = secure ? await trustedAuthorities() : undefined;
  signal.throwIfAborted();
  waitForDistantHosts();
  const socket = secure
    ? connectTls({ host, port, ca, rejectUnauthorized: true, servername: isIP(host) ? undefined : host })
    : connect({ host, port });
  signal.addEventListener("abort", () => socket.destroy());
  // Whoever uses the socket sees its failure as well.
  socket.on("error", () => {}).setNoDelay(true);
  await once(socket, secure ? "secureConnect" : "connect", { signal });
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

async function tunnelHttp(
  socket: Socket,
  to: Address,
  { user, password = "" }: ProxySettings,
): Promise<void> {
  const lines = [`CONNECT ${formatAddress(to)} HTTP/1.1`, `Host: ${formatAddress(to)}`];
  if (user) lines.push(`Proxy-Authorization: Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`);
  socket.write(`${lines.join("\r\n")}\r\n\r\n`);
  const [statusLine = ""] = (await readHead(socket)).split("\r\n");
  if (!/^HTTP\/1\.[01] 2\d\d/.test(statusLine)) throw new Error(`it answered ${statusLine.slice(0, 100)}`);
}

async function tunnelSocks(socket: Socket, destination: Address, proxy: ProxySettings): Promise<void> {
  const { SocksClient } = await import("socks");
  const { host, port, user: userId, password } = proxy;
  await SocksClient.createConnection({
    command: "connect",
    proxy: { type: 5, host, port, userId, password },
    destination,
    existing_socket: socket,
  });
  // In the next turn the library emits what came with the proxy's answer, whether or not anyone listens.
  const early: Buffer[] = [];
  const keep = (chunk: Buffer): void => void early.push(chunk);
  socket.on("data", keep);
  await setImmediate();
  socket.off("data", keep).pause().unshift(Buffer.concat(early));
}

/** The socket is destroyed when `signal` fires, also after this has returned. */
export async function dial(
  to: Address,
  proxy: ProxySettings | undefined,
  signal: AbortSignal,
): Promise<Socket> {
  if (proxy === undefined) return await open(to, false, signal);
  try {
    const socket = await open(proxy, proxy.scheme === "https", signal);
    await (proxy.scheme === "socks5" ? tunnelSocks : tunnelHttp)(socket, to, proxy);
    return socket;
  } catch (thrown) {
    throw new Error(`the proxy ${formatAddress(proxy)}: ${messageOf(thrown)}`);
  }
}
