/** A large body over TLS, whose reader pauses. Its sender must wait, or the rest would pile up in holdfast. */
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:https";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { createHttp } from "../../../src/install/http.ts";
import { createAuthority } from "../../../src/platform/certificates.ts";
import { connectionPool } from "../../../src/platform/network/connection_pool.ts";
import { proxiesOf } from "../../../src/platform/network/proxies.ts";
import { applyBackpressure } from "../../../src/platform/network/backpressure.ts";
import { keys, openGateway, requestThrough } from "../../aws/gateway/gateway_scene.ts";
import { temporaryFolder, testOnLinux } from "../../support/mod.ts";
import { startUserProxy } from "../../support/user_proxy.ts";

const HOST = "s3.amazonaws.com";
/** In MiB. The system's buffers on the way hold well under half of it. */
const SIZE = 120;
const PIECE = randomBytes(1 << 20);
const DIGEST = Array(SIZE).fill(PIECE).reduce((hash, piece) => hash.update(piece), createHash("sha256"))
  .digest("hex");

function largeBody() {
  let sent = 0;
  const pieces = function* () {
    for (; sent < SIZE; sent++) yield PIECE;
  };
  return {
    stream: Readable.from(pieces(), { highWaterMark: 1 }),
    /** Waits until the sender stands still, and only then reads. */
    async assertWaitsFor(reader) {
      for (let before = -1; before !== sent; await sleep(200)) before = sent;
      const [sentUnread, hash] = [sent, createHash("sha256")];
      for await (const chunk of reader) hash.update(chunk);
      assert.ok(sentUnread < SIZE * 0.75, `${sentUnread} MiB were sent before any was read`);
      assert.equal(hash.digest("hex"), DIGEST);
    },
  };
}

async function serverBehind(scheme, answer) {
  await using stack = new AsyncDisposableStack();
  const authority = await createAuthority();
  const home = stack.use(await temporaryFolder({ "ca.pem": authority.cert }));
  const server = createServer(await authority.issue(HOST), answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  stack.defer(() => (server.closeAllConnections(), void server.close()));
  const kind = scheme === "https" ? await authority.issue("127.0.0.1") : scheme;
  const proxy = stack.use(await startUserProxy(server.address().port, undefined, kind));
  const owned = stack.move();
  return { server, home, proxy, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}

async function requestByGateway(gateway, scene, method) {
  const settings = {
    ...keys("me"),
    https_proxy: scene.proxy.url,
    custom_ca_bundle: scene.home.join("ca.pem"),
  };
  const { proxy, ca } = await gateway.connect(settings);
  return await requestThrough(proxy, ca, new URL(`https://${HOST}`), { method, path: "/bucket/key" });
}

for (const scheme of ["http", "https", "socks5"]) {
  Deno.test(`a download through the gateway and a proxy for ${scheme} waits for the provider`, async () => {
    const body = largeBody();
    await using scene = await serverBehind(scheme, (_incoming, outgoing) => body.stream.pipe(outgoing));
    await using gateway = openGateway({});
    const [response] = await once((await requestByGateway(gateway, scene, "GET")).end(), "response");
    applyBackpressure(response.socket);
    await body.assertWaitsFor(response);
  });
}

Deno.test("an upload through the gateway waits for the server", async () => {
  await using scene = await serverBehind("http", (incoming) => applyBackpressure(incoming.socket));
  await using gateway = openGateway({});
  const [body, upload] = [largeBody(), await requestByGateway(gateway, scene, "PUT")];
  const [incoming, outgoing] = await once((body.stream.pipe(upload), scene.server), "request");
  await body.assertWaitsFor(incoming);
  outgoing.end();
  assert.equal((await once(upload, "response"))[0].resume().statusCode, 200);
});

testOnLinux("a download of init waits for the disk", async () => {
  const body = largeBody();
  await using scene = await serverBehind("http", (_incoming, outgoing) => body.stream.pipe(outgoing));
  const path = scene.home.join("slow-disk");
  await new Deno.Command("mkfifo", { args: [path] }).output();
  using http = createHttp({
    env: { HTTPS_PROXY: scene.proxy.url, SSL_CERT_FILE: scene.home.join("ca.pem") },
  });
  const downloading = http.download(new URL(`https://${HOST}`), path);
  const disk = await Deno.open(path);
  await Promise.all([body.assertWaitsFor(disk.readable), downloading]);
});

for (const scheme of ["http", "https", "socks5"]) {
  Deno.test(`behind a proxy for ${scheme}, a slow reader gets the whole of an answer that ends its connection`, async () => {
    await using scene = await serverBehind(scheme, ({ socket, url }) => {
      const [, length, size] = url.split("/");
      socket.write(`HTTP/1.1 200 OK\r\n${length ? `content-length: ${size}\r\n` : ""}\r\n`);
      socket.end(PIECE.subarray(0, Number(size)));
    });
    using pool = connectionPool(proxiesOf({ HTTPS_PROXY: scene.proxy.url }), {
      ca: scene.home.read("ca.pem"),
    });
    for (const size of [70_000, 140_000, 300_000, 1_000_000]) {
      for (const length of ["stated", ""]) {
        const prepared = await pool.prepare(new URL(`https://${HOST}`), `/${length}/${size}`, {
          connection: "close",
        });
        const [response] = await once(
          request({ ...prepared, signal: AbortSignal.timeout(20_000) }).end(),
          "response",
        );
        let received = 0;
        for await (const chunk of response) received += await sleep(5, chunk.length);
        assert.equal(received, size);
      }
    }
  });

  Deno.test(`behind a proxy for ${scheme}, an idle connection that the server has ended is not used again`, async () => {
    await using scene = await serverBehind(scheme, (_incoming, outgoing) => outgoing.end());
    using pool = connectionPool(proxiesOf({ HTTPS_PROXY: scene.proxy.url }), {
      ca: scene.home.read("ca.pem"),
    }, 600_000);
    for (const _ of [1, 2]) {
      const [response] = await once(
        request(await pool.prepare(new URL(`https://${HOST}`), "/", {})).end(),
        "response",
      );
      const closed = once(response.socket, "close");
      await response.toArray();
      scene.server.closeAllConnections();
      await closed;
    }
    assert.equal(scene.proxy.asked.length, 2);
  });
}
