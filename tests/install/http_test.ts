import assert from "node:assert/strict";
import { connect, createServer } from "node:net";
import { dirname } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { gzipSync } from "node:zlib";
import { createHttp } from "../../src/install/http.ts";
import { makeCertificates } from "../support/certificates.ts";
import { holdfast, temporaryFolder, testWithTools } from "../support/mod.ts";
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

Deno.test("init goes through HTTPS_PROXY with its password, unless NO_PROXY names the host", async () => {
  await using registry = await providerRegistry([{ name: "acme/widget", version: "1.0.0" }]);
  const tunnels: string[] = [];
  const proxy = createServer((socket) =>
    socket.once("data", (head) => {
      tunnels.push(String(head));
      const upstream = connect(Number(registry.url("/").port), "127.0.0.1");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      for (const [from, to] of [[socket, upstream], [upstream, socket]]) {
        from!.on("error", () => to!.destroy()).pipe(to!);
      }
    })
  );
  await new Promise<void>((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  using _closing = { [Symbol.dispose]: () => void proxy.close() };
  const HTTPS_PROXY = `http://user:word@127.0.0.1:${(proxy.address() as { port: number }).port}`;
  for (const NO_PROXY of ["127.0.0.1", "example.com"]) {
    assert.deepEqual(tunnels, []);
    await using folder = await temporaryFolder(requiring());
    const env = {
      ...registry.environment(),
      HTTPS_PROXY,
      NO_PROXY,
      https_proxy: undefined,
      no_proxy: undefined,
    };
    await holdfast.run(folder, ["init"], { env });
    assert.equal(await installedWidget(folder), "1.0.0");
  }
  assert.match(tunnels[0]!, new RegExp(`^CONNECT ${registry.host} [^]*Basic ${btoa("user:word")}`));
});

testWithTools(
  "a server whose own certificate is a trusted authority's is refused with the cure",
  async () => {
    const { ca: cert, caKey: key } = await makeCertificates("nobody");
    await using folder = await temporaryFolder({ "ca.pem": cert });
    await using server = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {}, cert, key },
      () => new Response(),
    );
    using http = client({ SSL_CERT_FILE: folder.join("ca.pem") });
    await assert.rejects(
      http.get(new URL(`https://localhost:${server.addr.port}/`)),
      /basicConstraints=CA:FALSE/,
    );
  },
);
