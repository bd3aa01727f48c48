import { once } from "node:events";
import http from "node:http";
import { connect } from "node:net";
import { pipeline } from "node:stream";

/** A company's proxy. Whatever host it is asked for, it connects to `port` on loopback, so no name is looked up. */
export async function startUserProxy(port: number, login?: string) {
  const [asked, sockets] = [[] as string[], new Set()];
  const admits = ({ method, url, headers }) => {
    asked.push(`${method} ${url}`);
    return headers["proxy-authorization"] === (login && `Basic ${btoa(login)}`);
  };
  const server = http.createServer((incoming, outgoing) => {
    if (!admits(incoming)) return outgoing.writeHead(407).end();
    const { method, url, headers } = incoming;
    const path = url.replace(/^http:\/\/[^/]*/, "");
    incoming.pipe(http.request({ host: "127.0.0.1", port, method, path, headers, agent: false }, (reply) => {
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    }));
  });
  server.on("connect", (incoming, socket) => {
    if (!admits(incoming)) return socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(socket, connect(port, "127.0.0.1"), socket, () => {});
  });
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** The method and the target of each request. */
    asked,
    async [Symbol.asyncDispose]() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), "close");
    },
  };
}
