/** How the runtime's own errors for a failed connection are shown, and which of them prove that nothing was sent. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createServer as createTlsServer } from "node:tls";
import { wasNeverSent } from "../../../src/aws/gateway/call.ts";
import { createForwarder } from "../../../src/aws/gateway/forwarder.ts";
import { messageOf } from "../../../src/diagnostics/mod.ts";
import { makeCertificates } from "../../support/certificates.ts";
import { freePort } from "../../support/free_port.ts";
import { testWithTools } from "../../support/mod.ts";
import { startUserProxy } from "../../support/user_proxy.ts";

const FAULTS = {
  silence: (socket) => socket.resume(),
  close: (socket) => socket.once("data", () => socket.end()),
  reset: (socket) => socket.once("data", () => socket.destroy()),
};

/** The fault of one call to `server`, which is reached directly, through a proxy, or is itself the proxy. */
async function faultAt(
  server,
  { way = "direct", protocol = "https:", ca = "", limitMs = 30_000, silenceMs, isRead },
) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await using proxy = await startUserProxy(port);
  const httpsProxy = { proxied: proxy.url, proxy: `http://127.0.0.1:${port}` }[way];
  using forwarder = createForwarder({ httpsProxy, insecure: true }, ca, { connectMs: limitMs, silenceMs });
  const origin = new URL(`${protocol}//${httpsProxy ? "service.test" : "localhost"}:${port}`);
  const call = { origin, method: "POST", target: "/", headers: {}, body: Buffer.from("call"), isRead };
  const fault = await forwarder.send(call, new AbortController().signal).catch((thrown) => thrown);
  assert.ok(fault instanceof Error);
  for (const socket of sockets) socket.destroy();
  await once(server.close(), "close");
  return fault;
}

Deno.test("a host with several addresses has the fault of each in its message", async () => {
  const port = freePort();
  const addresses = ["127.0.0.1", "127.0.0.2"];
  const lookup = (_name, _options, done) => done(null, addresses.map((address) => ({ address, family: 4 })));
  const [thrown] = await once(request({ host: "two.test", port, lookup, agent: false }).end(), "error");
  assert.equal(
    messageOf(thrown),
    addresses.map((address) => `connect ECONNREFUSED ${address}:${port}`).join(", "),
  );
});

testWithTools("a fault in the tunnel or the TLS handshake ends the call, which was never sent", async () => {
  const { ca } = await makeCertificates("nobody");
  for (const [name, misbehave] of Object.entries(FAULTS)) {
    for (const way of ["direct", "proxied", "proxy"]) {
      const fault = await faultAt(createServer(misbehave), {
        way,
        ca,
        limitMs: name === "silence" ? 100 : 30_000,
      });
      assert.ok(wasNeverSent(fault), `${name}, ${way}: ${fault.message}`);
    }
  }
});

testWithTools("a fault after the request leaves its outcome unknown", async () => {
  const { ca, server: pair } = await makeCertificates("nobody");
  for (const misbehave of [FAULTS.close, FAULTS.reset]) {
    for (const way of ["direct", "proxied"]) {
      assert.ok(!wasNeverSent(await faultAt(createTlsServer(pair, misbehave), { way, ca })), way);
    }
    assert.ok(!wasNeverSent(await faultAt(createServer(misbehave), { protocol: "http:" })));
  }
});

testWithTools("the limit on connecting does not limit the wait for an answer", async () => {
  const { ca, server: pair } = await makeCertificates("nobody");
  const slowly = (socket) => socket.once("data", () => setTimeout(() => socket.end(), 3500));
  for (
    const fault of await Promise.all(
      ["direct", "proxied"].map((way) => faultAt(createTlsServer(pair, slowly), { way, ca, limitMs: 3000 })),
    )
  ) assert.match(fault.message, /socket hang up/);
});

testWithTools("a silent read fails, and a silent change is waited for", async () => {
  const { ca, server: pair } = await makeCertificates("nobody");
  const slowly = (socket) => socket.once("data", () => setTimeout(() => socket.end(), 1500));
  await Promise.all(["direct", "proxied"].map(async (way) => {
    const options = { way, ca, silenceMs: 100 };
    const read = await faultAt(createTlsServer(pair, FAULTS.silence), { ...options, isRead: true });
    assert.equal(read.message, "the connection was silent for 0.1 s");
    assert.match((await faultAt(createTlsServer(pair, slowly), options)).message, /socket hang up/);
  }));
});

Deno.test("a read's limit on silence does not carry over to a change on the same connection", async () => {
  const ports = new Set();
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async ({ method }, info) => {
      ports.add(info.remoteAddr.port);
      await sleep(method === "POST" ? 2500 : 0);
      return new Response(method);
    },
  );
  using forwarder = createForwarder({}, "", { connectMs: 30_000, silenceMs: 1000 });
  const call = {
    origin: new URL(`http://127.0.0.1:${server.addr.port}`),
    target: "/",
    headers: {},
    body: Buffer.of(),
  };
  for (const method of ["GET", "POST"]) {
    const { body } = await forwarder.send(
      { ...call, method, isRead: method === "GET" },
      new AbortController().signal,
    );
    assert.equal(`${body}`, method);
  }
  assert.equal(ports.size, 1);
});
