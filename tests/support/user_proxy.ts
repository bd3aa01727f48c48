import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";

type Kind = "http" | "socks5" | { readonly cert: string; readonly key: string };

/** Reads a client's SOCKS request. Gives the name or address and the port that it asks for, if it may pass. */
async function greetSocks(client, login?: string) {
  const answer = async (...bytes) => (client.write(Buffer.from(bytes)), (await once(client, "data"))[0]);
  await once(client, "data");
  let request = await answer(5, login ? 2 : 0);
  if (login) {
    const given = `${request.subarray(2, 2 + request[1])}:${request.subarray(3 + request[1])}`;
    if (given !== login) return void client.end(Buffer.of(1, 1));
    request = await answer(1, 0);
  }
  client.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
  const host = request[3] === 3 ? request.subarray(5, -2) : request.subarray(4, -2).join(".");
  return `${host}:${request.readUInt16BE(request.length - 2)}`;
}

/**
 * A company's proxy, which speaks TLS if `kind` is a key pair. Whatever host it is asked for, it connects to `port`
 * on loopback, so no name is looked up.
 */
export async function startUserProxy(port: number, login?: string, kind: Kind = "http") {
  const [asked, sockets] = [[] as string[], new Set()];
  const splice = (socket) => pipeline(socket, connect(port, "127.0.0.1"), socket, () => {});
  const admits = ({ method, url, headers }) => {
    asked.push(`${method} ${url}`);
    return headers["proxy-authorization"] === (login && `Basic ${btoa(login)}`);
  };
  const forward = (incoming, outgoing) => {
    if (!admits(incoming)) return outgoing.writeHead(407).end();
    const { method, url, headers } = incoming;
    const path = url.replace(/^http:\/\/[^/]*/, "");
    incoming.pipe(http.request({ host: "127.0.0.1", port, method, path, headers, agent: false }, (reply) => {
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    }));
  };
  const serveSocks = async (socket) => {
    const target = await greetSocks(socket, login).catch(() => undefined);
    if (target) asked.push(`CONNECT ${target}`), splice(socket);
  };
  const scheme = typeof kind === "string" ? kind : "https";
  const server = {
    http: () => http.createServer(forward),
    https: () => https.createServer(kind, forward),
    socks5: () => createServer(serveSocks),
  }[scheme]();
  server.on("connect", (incoming, socket) => {
    if (!admits(incoming)) return socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    splice(socket);
  });
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `${scheme}://127.0.0.1:${server.address().port}`,
    /** The method and the target of each request. */
    asked,
    async [Symbol.asyncDispose]() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), "close");
    },
  };
}
