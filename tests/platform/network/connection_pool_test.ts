import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:https";
import { createServer as createTcpServer } from "node:net";
import { connectionPool } from "../../../src/platform/network/connection_pool.ts";
import { httpSender, sendRequest } from "../../../src/platform/network/http.ts";
import { parseProxy } from "../../../src/platform/network/proxies.ts";
import { startUserProxy } from "../../support/user_proxy.ts";
import { makeCertificates } from "../../support/certificates.ts";
import { testWithTools } from "../../support/mod.ts";

testWithTools("a server needs a certificate for its own name from a trusted authority", async () => {
  const [own, other] = [await makeCertificates("nobody"), await makeCertificates("nobody")];
  const server = createServer(own.server, (_incoming, outgoing) => outgoing.end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await using proxy = await startUserProxy(port);
  const get = (host, ca) =>
    httpSender({ HTTPS_PROXY: proxy.url }, 30_000, { ca })({
      method: "GET",
      url: new URL(`https://${host}:${port}`),
    });
  try {
    assert.equal((await get("localhost", own.ca)).status, 200);
    await assert.rejects(get("localhost", other.ca), /certificate/i);
    for (const host of ["127.0.0.1", "proxied.test"]) await assert.rejects(get(host, own.ca), /altnames/);
    assert.deepEqual(proxy.asked, [`CONNECT proxied.test:${port}`]);
  } finally {
    server.closeAllConnections();
    await once(server.close(), "close");
  }
});

testWithTools(
  "an idle connection is closed, also through a proxy, and one that waits for an answer is not",
  async () => {
    const { server: keyPair } = await makeCertificates("nobody");
    const options = { ...keyPair, keepAliveTimeout: 0 };
    const server = createServer(
      options,
      ({ url }, outgoing) => setTimeout(() => outgoing.end(), Number(url.slice(1))),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { port } = server.address();
    await using proxy = await startUserProxy(port);
    for (const through of [undefined, parseProxy(proxy.url, "proxy")]) {
      const pool = connectionPool(() => through, { insecure: true }, 200);
      const closed = once(server, "secureConnection").then(([socket]) => once(socket, "close"));
      for (const delayMs of [0, 500]) {
        const url = new URL(`https://127.0.0.1:${port}/${delayMs}`);
        assert.equal((await sendRequest({ method: "GET", url }, pool, 30_000)).status, 200);
      }
      await closed;
    }
    assert.equal(proxy.asked.length, 1);
    await once(server.close(), "close");
  },
);

Deno.test("a request that gives up on a silent proxy closes its connection to it", async () => {
  const proxy = createTcpServer((socket) => socket.resume());
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const request = { method: "GET", url: new URL("https://service.test") };
  for (const scheme of ["http", "https", "socks5"]) {
    using pool = connectionPool(() => parseProxy(`${scheme}://127.0.0.1:${proxy.address().port}`, "proxy"));
    await assert.rejects(sendRequest(request, pool, 60_000, AbortSignal.abort()), /aborted/);
    for (const isAborted of [true, false]) {
      const stop = new AbortController();
      const sending = sendRequest(request, pool, isAborted ? 60_000 : 300, stop.signal);
      const failed = assert.rejects(sending, isAborted ? /aborted/ : /no answer for/);
      const [socket] = await once(proxy, "connection");
      if (isAborted) stop.abort();
      await Promise.all([failed, once(socket, "close")]);
    }
  }
  await once(proxy.close(), "close");
});
