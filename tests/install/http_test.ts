import assert from "node:assert/strict";
import { createServer } from "node:net";
import { delimiter, dirname } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { gzipSync } from "node:zlib";
import { createHttp } from "../../src/install/http.ts";
import { makeCertificates } from "../support/certificates.ts";
import { holdfast, temporaryFolder, testWithTools } from "../support/mod.ts";
import { startUserProxy } from "../support/user_proxy.ts";
import { httpsServer } from "./certificate.ts";
import { installedWidget, requiring } from "./fixtures.ts";
import { providerRegistry, sha256 } from "./provider_registry.ts";

const client = (env: Record<string, string>, signal?: AbortSignal) =>
  createHttp({ env, signal, retryDelayMs: 1 });
const redirect = (location: unknown) =>
  new Response(null, { status: 302, headers: { location: String(location) } });
const stalled = () =>
  new Response(new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(1)) }));

/** Answers each connection with the next text, and hangs up. */
async function rawServer(answers: string[]) {
  const server = createServer((socket) => socket.once("data", () => socket.end(answers.shift() ?? "")));
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as { port: number };
  return {
    url: new URL(`http://127.0.0.1:${port}/a?signature=secret`),
    [Symbol.dispose]: () => void server.close(),
  };
}

Deno.test("a download that breaks off or meets a busy server starts again", async () => {
  const head = "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 5\r\n\r\n";
  using server = await rawServer([
    `${head}wro`,
    "HTTP/1.1 503 Busy\r\nconnection: close\r\n\r\n",
    `${head}whole`,
    ...Array(4).fill(`${head}w`),
  ]);
  await using folder = await temporaryFolder();
  using http = client({});
  const done = await http.download(server.url, folder.join("file"));
  assert.deepEqual([folder.read("file"), done.sha256], ["whole", sha256(new TextEncoder().encode("whole"))]);
  for (let round = 0; round < 2; round++) {
    await assert.rejects(http.download(server.url, folder.join("file")), ({ message }: Error) => {
      assert.match(message, /failed or broke off/);
      assert.doesNotMatch(message, /secret/);
      return true;
    });
  }
});

Deno.test("a token follows redirects within its origin only, and HTTPS is never left", async () => {
  const seen: (string | null)[] = [];
  await using other = await httpsServer(({ headers }) =>
    Response.json({ calls: seen.push(headers.get("authorization")) })
  );
  await using server = await httpsServer(({ url, headers }) => {
    seen.push(headers.get("authorization"));
    const next = { a: "/b", b: other.url("/"), plain: "http://127.0.0.1:9/", loop: "/loop" };
    return redirect(next[url.split("/").at(-1) as "a"]);
  });
  using http = client(server.env);
  assert.equal((await http.getJson(server.url("/a"), { token: "t" })).url.host, other.host);
  assert.deepEqual(seen, ["Bearer t", "Bearer t", null]);
  await assert.rejects(http.get(server.url("/plain")), /not HTTPS/);
  await assert.rejects(http.get(server.url("/loop")), /more than 10 times/);
});

Deno.test("a URL's password is sent decoded, and a lone per cent sign as it is", async () => {
  await using server = await httpsServer(({ headers }) =>
    Response.json({ sent: headers.get("authorization") })
  );
  using http = client(server.env);
  const { json } = await http.getJson(new URL(server.url("/").href.replace("//", "//me:5%zé%40@")));
  assert.equal(json.sent, `Basic ${new TextEncoder().encode("me:5%zé@").toBase64()}`);
});

Deno.test("a body that is too large, falls silent or is interrupted ends the request", async () => {
  await using server = await httpsServer(({ url }) =>
    url.endsWith("/large") ? new Response("12345") : stalled()
  );
  const abort = new AbortController();
  const env = { ...server.env, TF_REGISTRY_CLIENT_TIMEOUT: "1", TF_REGISTRY_DISCOVERY_RETRY: "0" };
  using http = client(env, abort.signal);
  await assert.rejects(http.get(server.url("/large"), { maxBytes: 4 }), /limit of 4 bytes/);
  await assert.rejects(http.get(server.url("/")), /no data for 1 s/);
  await assert.rejects(http.get(server.url("/"), { onProgress: () => abort.abort() }), /Interrupted/);
});

Deno.test("silence and an interrupt end a request also after a garbage collection", async () => {
  setFlagsFromString("--expose-gc");
  const collecting = setInterval(runInNewContext("gc"), 20);
  using _stop = { [Symbol.dispose]: () => clearInterval(collecting) };
  await using server = await httpsServer(stalled);
  const abort = new AbortController();
  const env = { ...server.env, TF_REGISTRY_CLIENT_TIMEOUT: "1", TF_REGISTRY_DISCOVERY_RETRY: "0" };
  using http = client(env, abort.signal);
  await assert.rejects(http.get(server.url("/")), /no data for 1 s/);
  const onProgress = () => void setTimeout(() => abort.abort(), 200);
  await assert.rejects(http.get(server.url("/"), { onProgress }), /Interrupted/);
});

Deno.test("an archive that is served as gzip-encoded arrives as it is stored", async () => {
  const stored = new Uint8Array(gzipSync("content"));
  await using server = await httpsServer(() =>
    new Response(stored, { headers: { "content-encoding": "gzip" } })
  );
  await using folder = await temporaryFolder();
  using http = client(server.env);
  assert.equal((await http.download(server.url("/a.tar.gz"), folder.join("a"))).sha256, sha256(stored));
});

Deno.test("a private authority is trusted through SSL_CERT_FILE or SSL_CERT_DIR, and not otherwise", async () => {
  await using server = await httpsServer(() => new Response());
  for (const env of [server.env, { SSL_CERT_DIR: dirname(server.env.SSL_CERT_FILE) }]) {
    using http = client(env);
    assert.equal((await http.get(server.url("/"))).status, 200);
  }
  using http = client({});
  await assert.rejects(http.get(server.url("/")), /certificate was refused.*SSL_CERT_FILE/);
});

Deno.test("a document that is served gzip-encoded is unpacked, and the limit holds for its content", async () => {
  const packed = new Uint8Array(gzipSync(JSON.stringify({ text: "x".repeat(5000) })));
  await using server = await httpsServer(() =>
    new Response(packed, { headers: { "content-encoding": "gzip" } })
  );
  using http = client(server.env);
  assert.equal((await http.getJson(server.url("/"))).json.text.length, 5000);
  await assert.rejects(http.get(server.url("/"), { maxBytes: 1000 }), /limit of 1000 bytes/);
});

Deno.test("a redirect with large headers is followed", async () => {
  const padding = `content-security-policy: ${"x".repeat(100_000)}`;
  using server = await rawServer([
    `HTTP/1.1 302 Found\r\nconnection: close\r\n${padding}\r\nlocation: /b\r\n\r\n`,
    "HTTP/1.1 204 No Content\r\n\r\n",
  ]);
  using http = client({});
  assert.equal((await http.get(server.url)).url.pathname, "/b");
});

Deno.test("a file in SSL_CERT_DIR that only looks like a certificate does no harm", async () => {
  await using server = await httpsServer(() => new Response());
  const pem = (text) => `-----BEGIN CERTIFICATE-----\n${text}\n-----END CERTIFICATE-----\n`;
  await using folder = await temporaryFolder({ "a.pem": pem("AAAA"), "b.pem": pem("not Base64!") });
  using http = client({ SSL_CERT_DIR: [folder.path, dirname(server.env.SSL_CERT_FILE)].join(delimiter) });
  assert.equal((await http.get(server.url("/"))).status, 200);
});

Deno.test("init reaches a registry on this machine without the proxy", async () => {
  await using registry = await providerRegistry([{ name: "acme/widget", version: "1.0.0" }]);
  await using proxy = await startUserProxy(Number(registry.url("/").port));
  await using folder = await temporaryFolder(requiring());
  const proxies = { HTTPS_PROXY: proxy.url, ALL_PROXY: proxy.url, NODE_USE_ENV_PROXY: "1" };
  const env = { ...registry.environment(), ...proxies, NO_PROXY: undefined, no_proxy: undefined };
  await holdfast.run(folder, ["init"], { env });
  assert.deepEqual([await installedWidget(folder), proxy.asked], ["1.0.0", []]);
});

testWithTools(
  "a self-signed certificate that is marked as an authority's is accepted once it is trusted",
  async () => {
    const { cert, key } = (await makeCertificates("nobody")).selfSigned;
    await using folder = await temporaryFolder({ "own.pem": cert });
    await using server = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {}, cert, key },
      () => new Response(),
    );
    const url = new URL(`https://localhost:${server.addr.port}/`);
    using trusting = client({ SSL_CERT_FILE: folder.join("own.pem") });
    assert.equal((await trusting.get(url)).status, 200);
    using other = client({});
    await assert.rejects(other.get(url), /certificate was refused/);
  },
);
