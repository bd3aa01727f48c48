/** How the runtime's own errors for a failed connection are shown, and which of them prove that nothing was sent. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:net";
import { wasNeverSent } from "../../../src/aws/gateway/call.ts";
import { messageOf } from "../../../src/diagnostics/mod.ts";
import { freePort } from "../../support/free_port.ts";
import { temporaryFolder, testOnPosix } from "../../support/mod.ts";

async function faultOf(options) {
  const [thrown] = await once(request({ ...options, agent: false }).end(), "error");
  return thrown;
}

Deno.test("a host with several addresses has the fault of each in its message", async () => {
  const port = freePort();
  const addresses = ["127.0.0.1", "127.0.0.2"];
  const lookup = (_name, _options, done) => done(null, addresses.map((address) => ({ address, family: 4 })));
  const thrown = await faultOf({ host: "two.test", port, lookup });
  assert.equal(
    messageOf(thrown),
    addresses.map((address) => `connect ECONNREFUSED ${address}:${port}`).join(", "),
  );
  assert.ok(wasNeverSent(thrown));
});

testOnPosix("any failure to connect means that nothing was sent", async () => {
  await using folder = await temporaryFolder();
  const thrown = await faultOf({ socketPath: folder.join("absent") });
  assert.match(messageOf(thrown), /^connect ENOENT/);
  assert.ok(wasNeverSent(thrown));
});

Deno.test("a connection that is reset after the request leaves its outcome unknown", async () => {
  await using server = createServer((socket) => socket.once("data", () => socket.resetAndDestroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const thrown = await faultOf({ host: "127.0.0.1", port: server.address().port });
  assert.equal(thrown.code, "ECONNRESET");
  assert.ok(!wasNeverSent(thrown));
});
