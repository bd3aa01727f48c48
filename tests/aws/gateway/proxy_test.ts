/** The gateway as a proxy. Real host names go to the test's own proxy, and are never looked up. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { createAuthority } from "../../../src/platform/certificates.ts";
import { temporaryFolder, waitFor } from "../../support/mod.ts";
import { CHANGE, connectThrough, keys, openGateway, requestThrough, startAws, to } from "./gateway_scene.ts";
import { startUserProxy } from "../../support/user_proxy.ts";

const EC2 = "ec2.us-east-1.amazonaws.com";

/** A server that shows requests as they were on the wire. */
async function startPlainServer(listener) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  };
}

/** `host` behind a user's proxy, with a certificate of the user's own authority. */
async function behindProxy(host: string, login?: string) {
  await using stack = new AsyncDisposableStack();
  const authority = await createAuthority();
  const home = stack.use(await temporaryFolder({ "ca.pem": authority.cert }));
  const aws = stack.use(startAws(undefined, await authority.issue(host)));
  const proxy = stack.use(await startUserProxy(aws.port, login));
  const gateway = stack.use(openGateway({}, { dir: home.path }));
  const owned = stack.move();
  return {
    aws,
    proxy,
    authority,
    connect: (settings = {}) =>
      gateway.connect({ ...keys("me"), https_proxy: proxy.url, custom_ca_bundle: "ca.pem", ...settings }),
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

Deno.test("a request without the password gets 407, and nothing is sent", async () => {
  await using aws = startAws();
  await using gateway = openGateway(to(aws));
  const { call, proxy } = await gateway.connect();
  const { username, password, host } = proxy;
  assert.match(password, /^[0-9a-f]{48}$/);
  for (
    const login of [
      "",
      `${username}:${"0".repeat(48)}@`,
      `${username}:${password.slice(1)}@`,
      `7:${password}@`,
    ]
  ) {
    const through = new URL(`http://${login}${host}`);
    assert.equal((await call(CHANGE, { through })).status, 407, login);
    const { status, socket } = await connectThrough(through, `127.0.0.1:${aws.port}`);
    socket.destroy();
    assert.equal(status, 407, login);
  }
  assert.equal(aws.calls.length, 0);
  assert.equal((await call(CHANGE)).status, 200);
  await gateway[Symbol.asyncDispose]();
  await assert.rejects(call(CHANGE));
});

Deno.test("TLS is ended for the hosts of AWS and for configured endpoints, and any other host is tunnelled", async () => {
  for (
    const [host, isEnded] of [
      [EC2, true],
      ["ec2.cn-north-1.amazonaws.com.cn", true],
      ["ec2.us-east-1.api.aws", true],
      ["bucket.cloud.invalid", true],
      ["notamazonaws.com", false],
      ["amazonaws.com.invalid", false],
    ]
  ) {
    await using scene = await behindProxy(host);
    const { call, proxy } = await scene.connect({ endpoints: [{ sqs: "https://cloud.invalid" }] });
    assert.equal((await call(CHANGE, { url: `https://${host}` })).status, 200, host);
    assert.deepEqual([scene.proxy.asked, scene.aws.calls[0].url.host], [[`CONNECT ${host}:443`], host]);
    // A client that trusts only the server's own authority gets through a tunnel, and not past the gateway.
    const opening = requestThrough(proxy, scene.authority.cert, new URL(`https://${host}`), { path: "/" });
    if (isEnded) await assert.rejects(opening, /certificate|issuer/i, host);
    else (await opening).on("error", () => {}).destroy();
  }
});

Deno.test("without a proxy of the user's, a tunnel goes straight to its host", async () => {
  const authority = await createAuthority();
  await using server = startAws(undefined, await authority.issue("127.0.0.1"));
  await using gateway = openGateway({});
  const { proxy } = await gateway.connect();
  const origin = new URL(`https://127.0.0.1:${server.port}`);
  const request = await requestThrough(proxy, authority.cert, origin, { path: "/container" });
  const [response] = await once(request.end(), "response");
  assert.match(`${await buffer(response)}`, /"machine"/);
});

Deno.test("the user's proxy gets its password, for calls and for tunnels, and no error shows it", async () => {
  for (const host of [EC2, "other.invalid"]) {
    await using scene = await behindProxy(host, "me:p@ss/word");
    const callWith = async (password) => {
      const { call } = await scene.connect({
        https_proxy: scene.proxy.url.replace("//", `//me:${password}@`),
      });
      return await call(CHANGE, { url: `https://${host}` }).catch((thrown) => ({ body: thrown.message }));
    };
    assert.equal((await callWith("p%40ss%2Fword")).status, 200, host);
    const { body } = await callWith("mistyped");
    assert.match(body, host === EC2 ? /no answer from https:\/\/ec2.*407/ : /answered 502/);
    assert.doesNotMatch(body, /mistyped/);
    assert.equal(scene.aws.calls.length, 1);
  }
});

Deno.test("behind the user's proxy too, a certificate must be of a known authority unless the block is insecure", async () => {
  await using scene = await behindProxy(EC2);
  for (const [settings, status] of [[{}, 400], [{ insecure: true }, 200]]) {
    const { call } = await scene.connect({ custom_ca_bundle: null, ...settings });
    const answer = await call(CHANGE, { url: `https://${EC2}` });
    assert.equal(answer.status, status, answer.body);
  }
});

Deno.test("the proxy of the block or the environment carries plain calls, except those to this machine", async () => {
  await using aws = startAws();
  await using proxy = await startUserProxy(aws.port, "me:secret");
  const url = proxy.url.replace("//", "//me:secret@");
  for (const [settings, env] of [[{ http_proxy: url }, {}], [{}, { HTTP_PROXY: url }]]) {
    await using gateway = openGateway(env);
    for (const ec2 of ["http://ec2.invalid", aws.url]) {
      const { call } = await gateway.connect({ ...keys("me"), ...settings, endpoints: [{ ec2 }] });
      assert.equal((await call(CHANGE)).status, 200);
    }
    assert.deepEqual(proxy.asked.splice(0), ["POST http://ec2.invalid/"]);
  }
});

Deno.test("the user's no_proxy does not let a call pass the gateway by", async () => {
  await using gateway = openGateway({ NO_PROXY: "*" });
  const { config } = await gateway.connect({ ...keys("me"), no_proxy: ".amazonaws.com" });
  assert.match(config.get("no_proxy").value, /^none\.invalid(,(169\.254|fd00:ec2)[\d.:]+)+$/);
});

Deno.test("the provider's bundle holds only certificates, and is removed even if the provider fails", async () => {
  await using gateway = openGateway({});
  const { route } = await gateway.connect();
  let folder;
  const configuring = route.configure(({ entries }) => {
    const path = entries.get("custom_ca_bundle").value;
    folder = dirname(path);
    const labels = new Set(readFileSync(path, "utf8").match(/(?<=-----BEGIN )[^-]+/g));
    assert.deepEqual([readdirSync(folder).length, [...labels]], [1, ["CERTIFICATE"]]);
    throw new Error("the provider has crashed");
  });
  await assert.rejects(configuring, /has crashed/);
  assert.equal(existsSync(folder), false);
});

Deno.test("a path and the headers stay as they were signed, byte for byte", async () => {
  const seen = [];
  await using server = await startPlainServer(({ url, rawHeaders }, outgoing) => {
    seen.push(url, rawHeaders.filter((_, index) => rawHeaders[index - 1]?.startsWith("x-amz-")));
    outgoing.end();
  });
  await using gateway = openGateway(to(server));
  const { proxy, endpoint } = await gateway.connect();
  const [path, utf8] = ["/bucket//a/../b/./%7e%2F+?b=%2b&a", Buffer.from("naïve ☃").toString("latin1")];
  const headers = { "x-amz-object-attributes": ["ETag", "Checksum"], "x-amz-meta-note": utf8 };
  const request = await requestThrough(proxy, "", new URL(endpoint("s3")), { path, headers });
  await buffer((await once(request.end(), "response"))[0]);
  assert.deepEqual(seen, [path, ["ETag", "Checksum", utf8]]);
});

Deno.test("a large upload and a large download stream: each arrives before its sender has ended it", async () => {
  const half = Buffer.alloc(8 << 20, "x");
  const received = { upload: 0, download: 0 };
  const hasArrived = (name) =>
    waitFor(() => received[name] >= half.length, `the ${name}'s first half`, 20_000);
  await using server = await startPlainServer(async (incoming, outgoing) => {
    for await (const chunk of incoming) received.upload += chunk.length;
    outgoing.write(half);
    await hasArrived("download").then(() => outgoing.end(half), () => outgoing.destroy());
  });
  await using gateway = openGateway(to(server));
  const { proxy, endpoint } = await gateway.connect();
  const options = { method: "PUT", path: "/bucket/key", headers: { "content-length": 2 * half.length } };
  const request = await requestThrough(proxy, "", new URL(endpoint("s3")), options);
  request.write(half);
  await hasArrived("upload");
  const [response] = await once(request.end(half), "response");
  for await (const chunk of response) received.download += chunk.length;
  assert.deepEqual(received, { upload: 2 * half.length, download: 2 * half.length });
});
