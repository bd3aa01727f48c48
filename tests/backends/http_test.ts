import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { newLockInfo } from "../../src/backends/mod.ts";
import type { Diagnostic } from "../../src/diagnostics/mod.ts";
import { type ProxiedRequest, shortLease, testOnPosix, waitFor } from "../support/mod.ts";
import { bytesOf, openRequest, stateBytes } from "../support/store.ts";
import { backendConformance } from "./conformance.ts";
import { addressesOf, httpScene, stateServer } from "./http_server.ts";
import { failureOf, journalText, QUICK } from "./settings.ts";

const is = (method: string) => (request: ProxiedRequest) => request.method === method;

backendConformance("http", () => httpScene("refused"));
backendConformance("http with leases", () => httpScene("stored"));

Deno.test("a lock, a snapshot and an unlock whose replies are lost each count once", async () => {
  await using scene = await httpScene();
  const lost = ["LOCK", "POST", "UNLOCK"].map((method) =>
    scene.proxy.once(is(method), { kind: "lose-reply" })
  );
  {
    await using writer = await scene.backend().open(openRequest());
    await writer.read();
    await writer.writeState(stateBytes({ a: "once" }));
  }
  await Promise.all(lost);
  assert.equal(scene.proxy.requests.filter(is("POST")).length, 1);
  assert.match(scene.held.state!, /"once"/);
  assert.equal(scene.held.lock, undefined);
});

testOnPosix("TF_STATE_PERSIST_INTERVAL puts off snapshots, unless it is too low or no number", async () => {
  for (const [seconds, isPutOff] of [["3600", true], ["9999999999", true], ["0", false], ["30s", false]]) {
    await using scene = await httpScene();
    // The second resource's provisioner ends when the test lets it.
    scene.folder.write({
      "backend.tf.json": JSON.stringify({ terraform: { backend: { http: addressesOf(scene.url) } } }),
      "main.tf": `
        resource "terraform_data" "first" {}
        resource "terraform_data" "second" {
          input = terraform_data.first.id
          provisioner "local-exec" { command = "touch waiting; until [ -e go ]; do sleep 0.05; done" }
        }`,
    });
    const env = { TEST_LEASE_MS: "30000", TF_STATE_PERSIST_INTERVAL: seconds };
    await shortLease.run(scene.folder, ["init"], { env });
    const applying = shortLease.run(scene.folder, ["apply", "-auto-approve"], { env });
    const isStored = () => /"first"/.test(scene.held.state ?? "");
    try {
      await waitFor(() => scene.folder.exists("waiting"));
      await (isPutOff ? sleep(1000) : waitFor(isStored));
      assert.equal(isStored(), !isPutOff, seconds);
    } finally {
      scene.folder.write({ go: "" });
      await applying;
    }
    assert.match(scene.held.state!, /"first"[^]*"second"/);
  }
});

Deno.test("a lock that is released just after it refused us is tried again", async () => {
  await using scene = await httpScene();
  const holder = await scene.other().open(openRequest());
  scene.proxy.once(is("LOCK"), { kind: "hold-reply", after: () => holder[Symbol.asyncDispose]() });
  const request = openRequest({ lockTimeoutMs: 60_000 });
  await using _writer = await scene.backend().open(request);
  assert.equal(JSON.parse(scene.held.lock!).ID, request.lock!.ID);
});

Deno.test("while the server is down a record is on the disk but not acknowledged, and then all goes on", async () => {
  await using scene = await httpScene();
  const warnings: Diagnostic[] = [];
  await using writer = await scene.backend().open(openRequest({ onWarning: (each) => warnings.push(each) }));
  await writer.startJournal(bytesOf("one\n"));
  const path = (await writer.read()).journal!.location;
  scene.proxy.down();
  const snapshot = writer.writeState(stateBytes({ a: "late" }));
  await waitFor(() => warnings.length === 2);
  const append = writer.appendJournal(bytesOf("two\n"));
  await waitFor(() => Deno.readTextFileSync(path) === "one\ntwo\n");
  assert.equal(await Promise.race([append, sleep(100, "waiting")]), "waiting");
  scene.proxy.up();
  await Promise.all([snapshot, append]);
  await writer.startJournal(bytesOf("three\n"));
  assert.match(scene.held.state!, /"late"/);
  if (Deno.build.os !== "windows") assert.equal(Deno.statSync(path).mode! & 0o777, 0o600);
  assert.deepEqual(warnings.map(({ summary }) => summary), [
    "The journal stays on this machine",
    "The state's store is not answering",
  ]);
});

Deno.test("a snapshot does not overwrite what another run wrote, but passes JSON that was reformatted", async () => {
  await using scene = await httpScene();
  await using writer = await scene.backend().open(openRequest());
  await writer.writeState(stateBytes({ a: "1" }));
  scene.held.state = JSON.stringify(JSON.parse(scene.held.state!), null, 7);
  await writer.writeState(stateBytes({ a: "2" }));
  scene.held.state = scene.held.state.replace('"2"', '"theirs"');
  await assert.rejects(writer.writeState(stateBytes({ a: "3" })), /Another run changed the state/);
  assert.match(scene.held.state, /"theirs"/);
});

Deno.test("where the server stores a repeated LOCK, a cut-off holder is taken over and writes nothing more", async () => {
  await using scene = await httpScene("stored");
  const first = await scene.backend().open(openRequest());
  await first.startJournal(bytesOf("one\n"));
  scene.proxy.down();
  const request = openRequest();
  await using _second = await scene.other().open(request);
  scene.proxy.up();
  await assert.rejects(first.appendJournal(bytesOf("intent\n")), /lock was lost/);
  await assert.rejects(first.writeState(stateBytes({})), /lock was lost/);
  await first[Symbol.asyncDispose]();
  assert.equal(scene.held.state, undefined);
  assert.equal(JSON.parse(scene.held.lock!).ID, request.lock!.ID);
});

for (const repeats of ["refused", "stored", "ignored", "error"] as const) {
  Deno.test(`a live holder is not taken over, even from a copy of its folder (repeats: ${repeats})`, async () => {
    await using scene = await httpScene(repeats);
    await using holder = await scene.backend().open(openRequest());
    cpSync(scene.folder.join(".terraform"), scene.folder.join("copy/.terraform"), { recursive: true });
    const copy = (await scene.open(addressesOf(scene.proxy.url), scene.folder.join("copy"))).backend(
      "default",
    );
    await assert.rejects(copy.open(openRequest({ lockTimeoutMs: QUICK.leaseMs * 1.2 })), /holds the lock/);
    await holder.writeState(stateBytes({}));
  });
}

Deno.test("a lock that could not be released is named, and the next run in that folder takes it over", async () => {
  await using scene = await httpScene();
  const warnings: Diagnostic[] = [];
  const request = openRequest({ onWarning: (each) => warnings.push(each) });
  {
    await using writer = await scene.backend().open(request);
    await writer.startJournal(bytesOf("one\n"));
    scene.proxy.down();
  }
  assert.match(warnings.at(-1)!.detail!, new RegExp(`force-unlock ${request.lock!.ID}`));
  scene.proxy.up();
  await assert.rejects(scene.other().open(openRequest()), /holds the lock/);
  await using _next = await scene.backend().open(openRequest());
  assert.equal(await journalText(scene.backend()), "one\n");
});

Deno.test("another tool's lock is never taken over, and goes only with its own id", async () => {
  await using scene = await httpScene("stored");
  const lock = { ...newLockInfo("OperationTypePlan"), Version: "1.15.5" };
  scene.held.lock = JSON.stringify(lock);
  await assert.rejects(scene.backend().open(openRequest({ lockTimeoutMs: QUICK.leaseMs * 1.2 })), /1\.15\.5/);
  await assert.rejects(scene.backend().forceUnlock("other"), new RegExp(lock.ID));
  await scene.backend().forceUnlock(lock.ID);
  assert.equal(scene.held.lock, undefined);
});

Deno.test("a holder whose lock was forced notices, and leaves no lock behind", async () => {
  await using scene = await httpScene();
  const request = openRequest();
  {
    await using writer = await scene.backend().open(request);
    await scene.other().forceUnlock(request.lock!.ID);
    await waitFor(() => writer.lost.aborted);
    await assert.rejects(writer.writeState(stateBytes({})), /lock was lost/);
  }
  assert.deepEqual([scene.held.lock, scene.held.state], [undefined, undefined]);
});

Deno.test("a state that fails its Content-MD5 is read again, then refused", async () => {
  await using scene = await httpScene();
  const torn = {
    kind: "answer",
    status: 200,
    body: "{",
    headers: { "content-md5": `${"A".repeat(22)}==` },
  } as const;
  scene.held.state = "{}";
  scene.proxy.once(is("GET"), torn);
  assert.equal((await scene.backend().read()).state!.length, 2);
  scene.proxy.rule = () => torn;
  assert.match(await failureOf(scene.backend().read()), /announced AAAA/);
});

Deno.test("the requests of a run share one connection", async () => {
  const { handle } = stateServer("stored");
  const ports = [];
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request, { remoteAddr }) => {
      ports.push(remoteAddr.port);
      return handle(request);
    },
  );
  await using scene = await httpScene("stored", { leaseMs: 3_600_000 });
  const workspaces = await scene.open(addressesOf(`http://127.0.0.1:${server.addr.port}`));
  await using writer = await workspaces.backend("default").open(openRequest());
  await writer.writeState(stateBytes({}));
  assert.ok(ports.length > 2);
  assert.equal(new Set(ports).size, 1);
});

Deno.test("a server that never answers is given up on", async () => {
  await using scene = await httpScene("refused", { requestTimeoutMs: 50 });
  scene.proxy.rule = () => new Promise(() => {});
  assert.match(await failureOf(scene.backend().read()), /no answer for 0.05 s/);
});
