import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:https";
import { httpSender } from "../../src/platform/http.ts";
import { startUserProxy } from "../aws/gateway/user_proxy.ts";
import { makeCertificates } from "../support/certificates.ts";
import { testWithTools } from "../support/mod.ts";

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
