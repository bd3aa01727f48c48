/** A slow link makes a run slower, and no timeout stops it. The timeouts here are short, and the links fast to match. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { HttpRequest } from "@smithy/core/protocols";
import { requestHandler } from "../../src/aws/mod.ts";
import { connectionPool } from "../../src/platform/network/connection_pool.ts";
import { dial } from "../../src/platform/network/dial.ts";
import { sendRequest } from "../../src/platform/network/http.ts";
import { startMinio, startTcpProxy, testOnLinux, testWithTools } from "../support/mod.ts";
import { bytesOf, openRequest, stateBytes, textOf } from "../support/store.ts";
import { addressesOf, httpScene } from "./http_server.ts";
import { pgScene, sharedPostgres } from "./pg_scene.ts";
import { LOCKFILE, s3Scene, sharedServer } from "./s3_store.ts";
import { journalText, stateText } from "./settings.ts";

const minio = sharedServer(startMinio, { dynamodb: false });
const postgres = sharedPostgres();
const TIMING = { requestTimeoutMs: 1000, leaseMs: 30_000, patienceMs: 5000 };
const BYTES_PER_SECOND = 1_200_000;
const LARGE_TEXT = "x".repeat(4_000_000);

async function slowLinkTo(url) {
  const link = await startTcpProxy(Number(new URL(url).port));
  link.throttle(BYTES_PER_SECOND);
  return { ...link, url: `http://127.0.0.1:${link.port}` };
}

async function assertStoresLargeState(slow, direct) {
  const bytes = stateBytes({ a: LARGE_TEXT });
  await using writer = await slow.open(openRequest());
  await writer.writeState(bytes);
  assert.ok(await stateText(direct) === textOf(bytes));
}

testWithTools("s3: a state that takes several timeouts to upload is stored", async () => {
  await using scene = await s3Scene(minio, LOCKFILE);
  await using link = await slowLinkTo(scene.url);
  const slow = await scene.open(link.url, {}, { timing: TIMING });
  await assertStoresLargeState(slow.backend("default"), scene.backend());
});

Deno.test("http: a state that takes several timeouts to upload is stored", async () => {
  await using scene = await httpScene("stored", TIMING);
  await using link = await slowLinkTo(scene.url);
  await assertStoresLargeState((await scene.open(addressesOf(link.url))).backend("default"), scene.other());
});

testWithTools("pg: a journal write that takes several timeouts to upload is stored", async () => {
  await using scene = await pgScene(await postgres(), TIMING);
  await using writer = await scene.backend().open(openRequest());
  scene.proxy.throttle(BYTES_PER_SECOND);
  await writer.startJournal(bytesOf(LARGE_TEXT));
  assert.ok(await journalText(scene.other()) === LARGE_TEXT);
});

/** Uploads 64 MiB, which no buffer holds, to a server that reads them as `read` does. Returns what it answers. */
async function uploadWithSdk(socketTimeout, read) {
  const server = createServer(async (incoming, outgoing) => outgoing.end(String(await read(incoming))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const handler = await requestHandler({}, socketTimeout, assert.fail);
  const body = new Uint8Array(64 << 20);
  const address = { protocol: "http:", hostname: "127.0.0.1", port: server.address().port };
  const headers = { "content-length": String(body.length) };
  try {
    const { response } = await handler.handle(new HttpRequest({ ...address, method: "PUT", headers, body }));
    return (await response.body.toArray()).join("");
  } finally {
    server.closeAllConnections();
    await once(server.close(), "close");
  }
}

Deno.test("an upload of the AWS SDK goes on past the longest silence while it makes progress", async () => {
  const answer = await uploadWithSdk(200, async (incoming) => {
    const beganMs = performance.now();
    let size = 0;
    for await (const chunk of incoming) {
      size += chunk.length;
      await sleep(Math.max(0, beganMs + size / 8000 - performance.now()));
    }
    return size;
  });
  assert.equal(answer, String(64 << 20));
});

Deno.test("an upload of the AWS SDK that makes no progress fails", async () => {
  await assert.rejects(uploadWithSdk(10, () => new Promise(() => {})), { name: "TimeoutError" });
});

testOnLinux(
  "a host that takes a second to connect is reached, although its last address refuses",
  async () => {
    // Linux drops a connection's first packet while the backlog is full, and the client repeats it after a second.
    using listener = Deno.listen({ hostname: "127.0.0.1", port: 0, tcpBacklog: 1 });
    const { port } = listener.addr;
    using queued = new DisposableStack();
    for (const _ of [1, 2]) queued.use(await Deno.connect({ hostname: "127.0.0.1", port }));
    const addresses = ["127.0.0.1", "127.0.0.2"].map((address) => ({ address, family: 4 }));
    const [url, pool] = [new URL(`http://far.test:${port}`), connectionPool(() => undefined)];
    const { agent } = await pool.prepare(url, "/", {});
    agent.options.lookup = (_name, _options, done) => done(null, addresses);
    const replied = sendRequest({ method: "GET", url }, pool, 10_000);
    await sleep(200);
    for (const _ of [1, 2]) queued.use(await listener.accept());
    const answer = async () => {
      const connection = queued.use(await listener.accept());
      await connection.read(new Uint8Array(1000));
      await connection.write(bytesOf("HTTP/1.1 204 No Content\r\n\r\n"));
    };
    const [reply] = await Promise.all([replied, answer()]);
    assert.equal(reply.status, 204);
  },
);

testWithTools("SSH and PostgreSQL also give each address 2.5 s", async () => {
  const server = await postgres();
  await using scene = await pgScene(server);
  const connections = [
    () => scene.other().read(),
    async () =>
      (await dial({ host: "127.0.0.1", port: server.port }, undefined, new AbortController().signal))
        .destroy(),
  ];
  for (const connect of connections) {
    net.setDefaultAutoSelectFamilyAttemptTimeout(500);
    await connect();
    assert.equal(net.getDefaultAutoSelectFamilyAttemptTimeout(), 2500);
  }
});
