/**
 * Without an endpoint, the backend relies on what AWS documents, and tests nothing. A proxy on loopback takes the
 * requests for AWS's host names to moto, which honours the same conditions.
 */
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { startUserProxy } from "../support/user_proxy.ts";
import { makeCertificates } from "../support/certificates.ts";
import { startMoto, testWithTools } from "../support/mod.ts";
import { bytesOf, openRequest, stateBytes } from "../support/store.ts";
import { leaseConformance } from "./conformance.ts";
import { LOCKFILE, s3Scene, sharedServer } from "./s3_store.ts";
import { stateText } from "./settings.ts";

const moto = sharedServer(startMoto);
const NO_RENEWALS = { leaseMs: 3_600_000 };
let certificates;

async function awsScene() {
  const stack = new AsyncDisposableStack();
  const scene = stack.use(await s3Scene(moto, LOCKFILE));
  const { server: keyPair } = await (certificates ??= makeCertificates("nobody"));
  async function onAws(timing = {}) {
    const proxy = await scene.startProxy();
    const tls = createServer(
      keyPair,
      (socket) => pipeline(socket, connect(proxy.port, "127.0.0.1"), socket, () => {}),
    );
    await once(tls.listen(0, "127.0.0.1"), "listening");
    stack.defer(() => void tls.close());
    const tunnel = stack.use(await startUserProxy(tls.address().port));
    const settings = { endpoints: null, https_proxy: tunnel.url, no_proxy: "none.test", insecure: true };
    const workspaces = await scene.open(scene.url, settings, { timing, env: { AWS_ENDPOINT_URL: "" } });
    return { proxy, tunnel, backend: workspaces.backend("default") };
  }
  return { ...scene, onAws, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

leaseConformance("s3 on AWS", async () => {
  const scene = await awsScene();
  const { backend: near } = await scene.onAws();
  return {
    ...scene,
    backend: () => near,
    async distant() {
      const { backend, proxy } = await scene.onAws();
      return { backend, cut: proxy.down, mend: proxy.up };
    },
  };
});

testWithTools("a plan on AWS waits for six requests", async () => {
  await using scene = await awsScene();
  const { backend, proxy, tunnel } = await scene.onAws(NO_RENEWALS);
  {
    await using writer = await backend.open(openRequest());
    await writer.read();
  }
  assert.deepEqual([...new Set(tunnel.asked)], ["CONNECT s3.us-east-1.amazonaws.com:443"]);
  assert.deepEqual(
    proxy.requests.map(({ method, path }) => `${method} ${path.split("?")[0].split("/").at(-1) || "list"}`),
    [
      "GET state.tflock",
      "PUT state.tflock",
      "GET list",
      "GET state",
      "GET state.tflock",
      "DELETE state.tflock",
    ],
  );
});

testWithTools(
  "an apply on AWS waits for sixteen requests, and one for each write of its journal",
  async () => {
    await using scene = await awsScene();
    const { backend, proxy } = await scene.onAws(NO_RENEWALS);
    {
      await using writer = await backend.open(openRequest());
      await writer.read();
      await writer.startJournal(bytesOf("intent\n"));
      await writer.appendJournal(bytesOf("result\n"));
      await writer.writeState(stateBytes({}));
      await writer.removeJournal();
    }
    assert.equal(proxy.requests.length, 16 + 2);
  },
);

for (const removed of ["state", "state.tflock"]) {
  testWithTools(`a run on AWS writes no state once ${removed} was deleted under it`, async () => {
    await using scene = await awsScene();
    const { backend, proxy } = await scene.onAws(NO_RENEWALS);
    await using writer = await backend.open(openRequest());
    await writer.writeState(stateBytes({ a: "old" }));
    await scene.s3.deleteObject({ Bucket: "states", Key: scene.key.replace(/state$/, removed) });
    await assert.rejects(writer.writeState(stateBytes({ a: "new" }, 2)), /taken over|lock was lost/);
    assert.doesNotMatch(await stateText(scene.backend()) ?? "", /new/);
    assert.ok(!proxy.requests.some(({ method }) => method === "HEAD"));
  });
}

testWithTools("an unlock on AWS that arrives late leaves the next run's lock", async () => {
  await using scene = await awsScene();
  const { backend, proxy } = await scene.onAws(NO_RENEWALS);
  const writer = await backend.open(openRequest());
  const lock = { Bucket: "states", Key: `${scene.key}.tflock` };
  proxy.rule = async ({ method }) =>
    void (method === "DELETE" && await scene.s3.putObject({ ...lock, Body: bytesOf("theirs") }));
  await writer[Symbol.asyncDispose]();
  assert.equal(await (await scene.s3.getObject(lock)).Body.transformToString(), "theirs");
});
