/** Every HTTP client of holdfast, through every kind of proxy. The server's name is never looked up. */
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { HttpRequest } from "@smithy/core/protocols";
import { createForwarder } from "../../../src/aws/gateway/forwarder.ts";
import { requestHandler } from "../../../src/aws/mod.ts";
import { createTransport } from "../../../src/backends/http/transport.ts";
import { createHttp } from "../../../src/install/http.ts";
import { createAuthority } from "../../../src/platform/certificates.ts";
import { httpSender } from "../../../src/platform/network/http.ts";
import { TransientError } from "../../../src/storage/mod.ts";
import { temporaryFolder } from "../../support/mod.ts";
import { startUserProxy } from "../../support/user_proxy.ts";

const HOST = "service.test";
const LARGE_BODY = Buffer.alloc(300_000, "x");
const decode = (bytes) => new TextDecoder().decode(bytes);
const envOf = (proxy) => ({ HTTP_PROXY: proxy, HTTPS_PROXY: proxy });
const bySender = (send) => async (url) => decode((await send({ method: "GET", url })).body);

/** Each gives a function that asks for a URL, with `target` as its path where the client has to keep that. */
const CLIENTS = {
  "the plain sender": (proxy, { ca }) => bySender(httpSender(envOf(proxy), 30_000, { ca })),
  "the http backend": (proxy, { ca }) =>
    bySender(createTransport({ env: envOf(proxy), tls: { verify: true, ca } }, 30_000)),
  "init": (proxy, { caPath }) => {
    const client = createHttp({ env: { ...envOf(proxy), SSL_CERT_FILE: caPath }, retryDelayMs: 1 });
    return async (url) => decode((await client.get(url)).body);
  },
  "the AWS SDK": async (proxy, { caPath }) => {
    const settings = { httpProxy: proxy, httpsProxy: proxy, caBundlePath: caPath };
    const handler = await requestHandler(settings, 30_000, assert.fail);
    const headers = { "host": HOST, "content-length": `${LARGE_BODY.length}`, "Expect": "100-continue" };
    return async ({ protocol, hostname, pathname }, path = pathname) => {
      const request = new HttpRequest({ protocol, hostname, path, method: "PUT", headers, body: LARGE_BODY });
      return await text((await handler.handle(request)).response.body);
    };
  },
  "the gateway": (proxy, { ca }) => {
    const forwarder = createForwarder({ httpProxy: proxy, httpsProxy: proxy }, ca);
    return async (origin, target = origin.pathname) => {
      const request = { origin, method: "PUT", target, headers: { host: HOST }, body: LARGE_BODY };
      return decode((await forwarder.send(request, new AbortController().signal)).body);
    };
  },
};

/** A server that answers with the host and the path that it was asked for, behind a proxy with a password. */
async function behindProxy(protocol, scheme, certifiedName = HOST) {
  await using stack = new AsyncDisposableStack();
  const authority = await createAuthority();
  const folder = stack.use(await temporaryFolder({ "ca.pem": authority.cert }));
  const seen = [];
  const answer = async (incoming, outgoing) => {
    await text(incoming);
    seen.push(incoming.headers);
    outgoing.end(incoming.headers.host + incoming.url);
  };
  const server = protocol === "https"
    ? https.createServer(await authority.issue(certifiedName), answer)
    : http.createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  stack.defer(() => (server.closeAllConnections(), void server.close()));
  const kind = scheme === "https" ? await authority.issue("127.0.0.1") : scheme;
  const proxy = stack.use(await startUserProxy(server.address().port, "me:p@ss", kind));
  const trust = { ca: authority.cert, caPath: folder.join("ca.pem") };
  const owned = stack.move();
  return {
    proxy,
    seen,
    url: new URL(`${protocol}://${HOST}/a`),
    open: (client, password = "p%40ss") => client(proxy.url.replace("//", `//me:${password}@`), trust),
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

for (const [name, client] of Object.entries(CLIENTS)) {
  for (const scheme of ["http", "https", "socks5"]) {
    Deno.test(`${name} goes through a proxy for ${scheme}, and keeps its tunnel open`, async () => {
      for (const [protocol, port] of [["http", 80], ["https", 443]]) {
        await using scene = await behindProxy(protocol, scheme);
        const ask = await scene.open(client);
        for (const _ of [1, 2]) assert.equal(await ask(scene.url), `${HOST}/a`);
        if (protocol === "http" && scheme !== "socks5") {
          assert.deepEqual(scene.proxy.asked.map((line) => line.slice(4)), Array(2).fill(scene.url.href));
        } else {
          assert.deepEqual(scene.proxy.asked, [`CONNECT ${HOST}:${port}`]);
          assert.doesNotMatch(Object.keys(scene.seen[0]).join(), /proxy/);
        }
      }
    });

    Deno.test(`${name} names a proxy for ${scheme} that refuses, and checks the server behind it`, async () => {
      await using scene = await behindProxy("https", scheme, "other.test");
      await assert.rejects((await scene.open(client, "mistyped"))(scene.url), ({ message }) => {
        assert.match(message, /the proxy 127\.0\.0\.1:\d+: .*Authentication/);
        return !message.includes("mistyped");
      });
      await assert.rejects((await scene.open(client))(scene.url), /altnames/);
      assert.deepEqual(scene.seen, []);
    });
  }

  Deno.test(`${name} sends no password to an HTTPS proxy that it does not trust`, async () => {
    await using scene = await behindProxy("https", "https");
    await using stranger = await startUserProxy(
      9,
      "me:p@ss",
      await (await createAuthority()).issue("127.0.0.1"),
    );
    const ask = await scene.open((_proxy, trust) => client(stranger.url, trust));
    await assert.rejects(ask(scene.url), /the proxy 127.*certificate/);
    assert.deepEqual(stranger.asked, []);
  });
}

Deno.test("a signed path reaches a proxy exactly as it was signed", async () => {
  await using scene = await behindProxy("http", "http");
  for (const client of [CLIENTS["the AWS SDK"], CLIENTS["the gateway"]]) {
    assert.equal(await (await scene.open(client))(scene.url, "/b/./c/../%2e/d"), `${HOST}/b/./c/../%2e/d`);
  }
});

Deno.test("a proxy's address that cannot be read is refused by name, as a fault that will not pass", async () => {
  await using scene = await behindProxy("https", "http");
  for (const client of [CLIENTS.init, CLIENTS["the http backend"]]) {
    const ask = await scene.open((_proxy, trust) => client("ftp://127.0.0.1", trust));
    await assert.rejects(ask(scene.url), (thrown) => {
      assert.match(thrown.message, /HTTPS_PROXY must be an http, https or socks5 URL\.?$/);
      return !(thrown instanceof TransientError);
    });
  }
});
