import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { createAbort } from "../../src/abort/mod.ts";
import { makeCertificates } from "../support/certificates.ts";
import { freePort } from "../support/free_port.ts";
import { holdfast, temporaryFolder } from "../support/mod.ts";
import { makeSshKey, SSH_PASSWORD, type Sshd, startSshd, testWithSshd } from "../support/sshd.ts";
import { at, provision, refusal } from "./scene.ts";

const HELLO = { inline: ["echo $HOME"] };

async function listen(server: Server) {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    async [Symbol.asyncDispose]() {
      for (const socket of sockets) socket.destroy();
      await new Promise((closed) => server.close(closed));
    },
  };
}

/** Sends the proxy's answer together with the server's first bytes, as happens on a real network. */
async function splice(client: Socket, port: number, answer: Uint8Array | string) {
  const server = connect(port, "127.0.0.1").on("error", () => client.destroy());
  client.on("close", () => server.destroy());
  const [greeting] = await once(server, "data");
  client.write(Buffer.concat([Buffer.from(answer), greeting]));
  client.pipe(server).pipe(client);
}

const httpProxy = (to: Sshd, asked: string[]) => async (client: Socket) => {
  const head = String((await once(client, "data"))[0]);
  asked.push(head.split("\r\n")[0]!);
  if (head.includes(`Basic ${btoa("ann:a:b")}\r\n`)) await splice(client, to.port, "HTTP/1.1 200 OK\r\n\r\n");
  else client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
};

const socksProxy = (to: Sshd, asked: string[]) => async (client: Socket) => {
  await once(client, "data");
  client.write(Buffer.of(5, 2));
  const isKnown = String((await once(client, "data"))[0]) === "\x01\x03ann\x03a:b";
  if (!isKnown) return void client.end(Buffer.of(1, 1));
  client.write(Buffer.of(1, 0));
  const [request] = await once(client, "data");
  asked.push(`CONNECT ${request.subarray(4, 8).join(".")}:${request.readUInt16BE(8)} HTTP/1.1`);
  await splice(client, to.port, Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
};

testWithSshd(
  "a bastion has its own login and host key, and takes the target's login by default",
  async () => {
    await using keys = await temporaryFolder();
    for (const name of ["key", "outer", "inner"]) await makeSshKey(keys, name);
    await using bastion = await startSshd({
      files: { host: keys.read("outer"), authorized_keys: keys.read("key.pub") },
    });
    await using target = await startSshd({ files: { host: keys.read("inner") } });
    const connection = at(target, {
      password: SSH_PASSWORD,
      host_key: keys.read("inner.pub"),
      bastion_host: "127.0.0.1",
      bastion_port: bastion.port,
    });
    const own = {
      bastion_user: "deploy",
      bastion_private_key: keys.read("key"),
      bastion_host_key: keys.read("outer.pub"),
    };
    for (const settings of [connection, { ...connection, ...own }]) {
      assert.deepEqual((await provision("remote-exec", HELLO, settings)).output, [target.home.path]);
    }
    assert.match(bastion.log(), /Accepted password for root[^]*Accepted publickey for deploy/);
    const outerMismatch = await refusal({ ...connection, bastion_host_key: keys.read("inner.pub") });
    assert.match(outerMismatch, RegExp(`:${bastion.port}: host key mismatch`));
    const innerMismatch = await refusal({ ...connection, host_key: keys.read("outer.pub") });
    assert.match(innerMismatch, RegExp(`:${target.port}: host key mismatch`));
    assert.match(await refusal({ ...connection, port: freePort() }), /the bastion cannot reach 127/);

    const large = "0123456789".repeat(500_000);
    assert.equal(
      (await provision("file", { content: large, destination: "large" }, connection)).problem,
      undefined,
    );
    assert.ok(target.home.read("large") === large);
  },
);

testWithSshd("an HTTP or SOCKS proxy is asked for the first host, with its own password", async () => {
  await using first = await startSshd();
  await using second = await startSshd();
  for (const [scheme, serve] of [["http", httpProxy], ["socks5", socksProxy]] as const) {
    const asked: string[] = [];
    await using proxy = await listen(createServer(serve(first, asked)));
    const through = {
      password: SSH_PASSWORD,
      proxy_scheme: scheme,
      proxy_host: "127.0.0.1",
      proxy_port: proxy.port,
      proxy_user_name: "ann",
      proxy_user_password: "a:b",
    };
    assert.deepEqual((await provision("remote-exec", HELLO, at(first, through))).output, [first.home.path]);
    const twoHops = at(second, { ...through, bastion_host: "127.0.0.1", bastion_port: first.port });
    assert.deepEqual((await provision("remote-exec", HELLO, twoHops)).output, [second.home.path]);
    assert.deepEqual(asked, Array(2).fill(`CONNECT 127.0.0.1:${first.port} HTTP/1.1`));
    const problem = await refusal(at(first, { ...through, proxy_user_password: "wrong" }));
    assert.match(problem, /the proxy 127\.0\.0\.1:\d+: .*Authentication/);
  }
});

testWithSshd("an HTTPS proxy must have a trusted certificate", async () => {
  await using sshd = await startSshd();
  const { ca, server } = await makeCertificates("nobody");
  await using proxy = await listen(createTlsServer(server, httpProxy(sshd, [])));
  const connection = at(sshd, {
    password: SSH_PASSWORD,
    proxy_scheme: "https",
    proxy_host: "localhost",
    proxy_port: proxy.port,
    proxy_user_name: "ann",
    proxy_user_password: "a:b",
  });
  // This variable is meant for other programs, and must not turn the check off.
  Deno.env.set("NODE_TLS_REJECT_UNAUTHORIZED", "0");
  const problem = await refusal(connection).finally(() => Deno.env.delete("NODE_TLS_REJECT_UNAUTHORIZED"));
  assert.match(problem, /the proxy localhost:\d+: .*(certificate|issuer)/i);
  const resource = { connection, provisioner: { file: { content: "sent", destination: "proxied" } } };
  await using folder = await temporaryFolder({
    "ca.pem": ca,
    "main.tf.json": JSON.stringify({ resource: { terraform_data: { a: resource } } }),
  });
  await holdfast.run(folder, ["apply", "-auto-approve"], { env: { SSL_CERT_FILE: folder.join("ca.pem") } });
  assert.equal(sshd.home.read("proxied"), "sent");
});

testWithSshd("it tries again until the host is up", async () => {
  const port = freePort();
  const secondAttempt = Promise.withResolvers<void>();
  let attempts = 0;
  const running = provision("remote-exec", HELLO, at({ port }, { password: SSH_PASSWORD }), {
    onLine: (line) => line.startsWith("Connecting") && ++attempts === 2 && secondAttempt.resolve(),
  });
  await secondAttempt.promise;
  await using sshd = await startSshd({ port });
  assert.deepEqual((await running).output, [sshd.home.path]);
});

testWithSshd("the timeout and an abort end the wait for a host that refuses or says nothing", async () => {
  assert.match(await refusal(at({ port: freePort() })), /^timeout - last error: .*ECONNREFUSED/);
  await using silent = await listen(createServer());
  const { problem } = await provision("remote-exec", HELLO, at(silent, { timeout: "200ms" }));
  assert.equal(problem, `timeout - last error: no answer from 127.0.0.1:${silent.port}.`);
  for (const port of [silent.port, freePort()]) {
    const abort = createAbort();
    setTimeout(() => abort.stop("a test"), 100);
    const stopped = await provision("remote-exec", HELLO, at({ port }, { timeout: "300" }), { abort });
    assert.equal(stopped.problem, "It was interrupted.");
    assert.match(stopped.lines[0]!, /default of 5m applies/);
  }
});
