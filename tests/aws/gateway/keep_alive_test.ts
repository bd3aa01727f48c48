import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { createForwarder } from "../../../src/aws/gateway/forwarder.ts";
import { makeCertificates } from "../../support/certificates.ts";
import { testOnLinux } from "../../support/mod.ts";
import { startUserProxy } from "../../support/user_proxy.ts";

const [SOL_SOCKET, SO_KEEPALIVE] = [1, 9];

/** Asks Linux, for each of this process's connections to `port`, whether it has keep-alive probes on. */
function probing(port: number): boolean[] {
  const libc = Deno.dlopen("libc.so.6", {
    getpeername: { parameters: ["i32", "buffer", "buffer"], result: "i32" },
    getsockopt: { parameters: ["i32", "i32", "i32", "buffer", "buffer"], result: "i32" },
  });
  const found = readdirSync("/proc/self/fd").map(Number).flatMap((fd) => {
    const [peer, isOn] = [Buffer.alloc(128), new Int32Array(1)];
    if (libc.symbols.getpeername(fd, peer, Int32Array.of(128)) !== 0 || peer.readUInt16BE(2) !== port) {
      return [];
    }
    libc.symbols.getsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, isOn, Int32Array.of(4));
    return [isOn[0] === 1];
  });
  libc.close();
  return found;
}

testOnLinux("calls and tunnels have TCP probes on while they wait, with and without a proxy", async () => {
  const { ca, server: pair } = await makeCertificates("nobody");
  for (const isProxied of [false, true]) {
    let whileWaiting;
    await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {}, ...pair }, () => {
      whileWaiting = probing(isProxied ? Number(new URL(proxy.url).port) : server.addr.port);
      return new Response();
    });
    await using proxy = await startUserProxy(server.addr.port);
    using forwarder = createForwarder(isProxied ? { httpsProxy: proxy.url, insecure: true } : {}, ca);
    const origin = new URL(`https://${isProxied ? "service.test" : "localhost"}:${server.addr.port}`);
    const tunnel = await forwarder.tunnel(origin);
    const request = { origin, method: "GET", target: "/", headers: {}, body: Buffer.of() };
    await forwarder.send(request, new AbortController().signal).finally(() => tunnel.destroy());
    assert.deepEqual(whileWaiting, [true, true]);
  }
});
