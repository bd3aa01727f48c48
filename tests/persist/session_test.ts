import assert from "node:assert/strict";
import FakeTimers from "@sinonjs/fake-timers";
import { createAbort, sleep } from "../../src/abort/mod.ts";
import { diagnosticsOf } from "../../src/diagnostics/mod.ts";
import { readState } from "../../src/persist/mod.ts";
import { plainCodec } from "../../src/state/mod.ts";
import { temporaryFolder } from "../support/mod.ts";
import {
  bytesOf,
  idsIn,
  intent,
  openFor,
  put,
  result,
  startRecording,
  stateBytes,
  stateWith,
} from "../support/store.ts";
import { MemoryStore } from "./memory_backend.ts";

function fakeTime() {
  const clock = FakeTimers.install({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  return { tick: (ms: number) => clock.tickAsync(ms), [Symbol.dispose]: () => clock.uninstall() };
}

const failing = (...calls: string[]) => (call: string) => {
  if (calls.includes(call)) throw new Error("no space left on device");
};

Deno.test("an event is acknowledged only once it is stored, and waiting events share one write", async () => {
  using time = fakeTime();
  const store = new MemoryStore();
  await using session = await openFor(store.backend({ commitIntervalMs: 50 }));
  const { send, end } = startRecording(session);
  await Promise.all([send(intent("first")), time.tick(5)]);
  store.before = () => sleep(10);
  let acknowledged = 0;
  for (let index = 0; index < 100; index++) send(intent(`a[${index}]`)).then(() => acknowledged++);
  await time.tick(14);
  assert.equal(acknowledged, 0);
  await time.tick(1);
  assert.deepEqual([acknowledged, store.count("journal")], [100, 2]);
  store.before = () => {};
  await Promise.all([end(), time.tick(1000)]);
});

Deno.test("on a store that needs no pauses, a result shares its write with the intent that follows it", async () => {
  const store = new MemoryStore();
  await using session = await openFor(store.backend({ commitIntervalMs: 0 }));
  const { send, end } = startRecording(session);
  await Promise.all([send(result("a", "1")), send(intent("b"))]);
  assert.equal(store.count("journal"), 1);
  await end();
});

Deno.test("journal writes come in short bursts, and never more than twenty in a second", async () => {
  using time = fakeTime();
  const store = new MemoryStore();
  const startsMs: number[] = [];
  store.before = (call) => call === "journal" && startsMs.push(performance.now());
  await using session = await openFor(store.backend({ commitIntervalMs: 50 }));
  const { send, end } = startRecording(session);
  const chain = async () => {
    for (let index = 0; index < 60; index++) await send(result("a", `${index}`));
    await end();
  };
  await Promise.all([chain(), time.tick(5000)]);
  assert.equal(startsMs[3] - startsMs[0], 15);
  assert.equal(Math.min(...startsMs.slice(20).map((atMs, index) => atMs - startsMs[index])), 1000);
});

Deno.test("a snapshot comes by timer after the first unsaved change, and none without a change", async () => {
  using time = fakeTime();
  const store = new MemoryStore(stateBytes({}, 7));
  await using session = await openFor(store.backend());
  const { send, end } = startRecording(session);
  await send(result("a", "1"));
  await time.tick(15_000);
  await send(result("b", "2"));
  await time.tick(4_999);
  assert.equal(store.count("state"), 0);
  await time.tick(1);
  assert.deepEqual(store.stored(), { serial: 8, ids: { a: "1", b: "2" } });
  await send(result("b", "2"));
  await time.tick(100_000);
  await end();
  assert.deepEqual([store.count("state"), session.state.serial, store.journal], [1, 8, undefined]);
});

Deno.test("snapshots take no more than their share of the time", async () => {
  using time = fakeTime();
  const store = new MemoryStore();
  store.before = (call) => call === "state" && sleep(500);
  await using session = await openFor(store.backend({ snapshotDelayMs: 1000, snapshotTimeShare: 1 / 20 }));
  const { send, end } = startRecording(session);
  for (let second = 0; second < 60; second++) {
    await send(result("a", `${second}`));
    await time.tick(1000);
  }
  assert.equal(store.count("state"), 6);
  store.before = () => {};
  await end();
});

Deno.test("after an interrupt a snapshot follows each result, and a slow one holds up nothing", async () => {
  using time = fakeTime();
  const [store, abort] = [new MemoryStore(), createAbort()];
  await using session = await openFor(store.backend(), { abort });
  const { send, end } = startRecording(session);
  await send(result("a", "1"));
  await time.tick(1);
  abort.interrupt("SIGINT");
  await time.tick(0);
  assert.deepEqual(store.stored().ids, { a: "1" });
  store.before = (call) => call === "state" && sleep(5000);
  for (const id of ["2", "3", "4", "5"]) await send(result("a", id)).then(() => time.tick(1));
  await time.tick(10_000);
  assert.deepEqual(store.stored(), { serial: 3, ids: { a: "5" } });
  await end();
});

Deno.test("a failing journal stops the run and refuses events, yet their results are stored", async () => {
  const [store, abort] = [new MemoryStore(), createAbort()];
  await using session = await openFor(store.backend(), { abort });
  const { send, end } = startRecording(session);
  await send(intent("a"));
  store.before = failing("journal");
  await assert.rejects(send(intent("b")), /no space/);
  assert.ok(abort.graceful.aborted);
  store.before = () => {};
  await assert.rejects(send(result("a", "1")), /no space/);
  await assert.rejects(end(), /no space/);
  assert.deepEqual([store.stored().ids, store.journal], [{ a: "1" }, undefined]);
});

Deno.test("a last snapshot that fails once is tried again", async () => {
  const store = new MemoryStore();
  let tries = 0;
  store.before = (call) => call === "state" && tries++ === 0 && Promise.reject(new Error("expired"));
  await using session = await openFor(store.backend());
  await session.commit(result("a", "1"));
  assert.deepEqual(store.stored(), { serial: 1, ids: { a: "1" } });
});

Deno.test("when nothing can be stored, the journal stays and the last message says what to do", async () => {
  await using folder = await temporaryFolder({ "errored.tfstate": "of an earlier run" });
  const store = new MemoryStore(stateBytes({}));
  await using session = await openFor(store.backend(), { dir: folder.path });
  const { send, end } = startRecording(session);
  await send(result("a", "1"));
  store.before = failing("state", "journal");
  await assert.rejects(send(result("b", "i-2")));
  const diagnostics = diagnosticsOf(await end().catch((thrown) => thrown));
  assert.match(diagnostics[0]!.detail!, /no space left/);
  assert.match(
    diagnostics.at(-1)!.detail!,
    /holdfast recover[^]*terraform_data\.b: id i-2[^]*errored\.1\.tfstate/,
  );
  assert.deepEqual(idsIn(plainCodec.decode(bytesOf(folder.read("errored.1.tfstate")), "s")), {
    a: "1",
    b: "i-2",
  });
  assert.equal(folder.read("errored.tfstate"), "of an earlier run");
  store.before = () => {};
  await assert.rejects(session.commit(result("c", "3")), /no space/);
  assert.deepEqual(idsIn((await readState(store.backend())).state), { a: "1" });
});

Deno.test("a stream that fails still gets its last snapshot", async () => {
  const store = new MemoryStore();
  await using session = await openFor(store.backend());
  const { send, end } = startRecording(session);
  await send(result("a", "1"));
  await assert.rejects(end(new Error("executor fault")), /executor fault/);
  assert.deepEqual([store.stored().ids, store.journal], [{ a: "1" }, undefined]);
});

Deno.test("a lost lock stops the run", async () => {
  const [store, abort] = [new MemoryStore(), createAbort()];
  await using _session = await openFor(store.backend(), { abort });
  store.lost.abort("the lease ran out");
  assert.equal(abort.graceful.reason, "the lease ran out");
});

Deno.test("disposing in mid-run stores what is known and refuses what comes later", async () => {
  const store = new MemoryStore();
  const session = await openFor(store.backend());
  const { send } = startRecording(session);
  await Promise.all([send(result("a", "1")), send(intent("b"))]);
  await session[Symbol.asyncDispose]();
  await assert.rejects(send(intent("c")), /The run has ended/);
  assert.deepEqual([store.stored().ids, store.locked], [{ a: "1" }, false]);
  assert.deepEqual((await readState(store.backend())).inDoubt.map(({ id }) => id), ["b"]);
});

Deno.test("after an urgent abort, disposing gives up on a store that hangs within a second", async () => {
  using time = fakeTime();
  const [store, abort] = [new MemoryStore(), createAbort()];
  const session = await openFor(store.backend(), { abort });
  await startRecording(session).send(result("a", "1"));
  store.before = () => new Promise(() => {});
  let disposed = false;
  abort.interrupt("SIGINT");
  session[Symbol.asyncDispose]().then(() => disposed = true);
  await time.tick(5000);
  assert.ok(!disposed);
  abort.interrupt("SIGINT");
  await time.tick(999);
  assert.ok(disposed);
});

Deno.test("an operation stays in doubt across runs until it is settled", async () => {
  const store = new MemoryStore();
  const entries = [
    intent("a"),
    result("b", "1"),
    { kind: "settled", ids: ["a"], changes: [put("a", "2")] } as const,
  ];
  for (const [run, entry] of entries.entries()) {
    await using session = await openFor(store.backend());
    assert.deepEqual(session.inDoubt.map(({ id }) => id), run === 0 ? [] : ["a"]);
    await session.commit(entry);
  }
  assert.deepEqual([store.stored().ids, store.journal], [{ a: "2", b: "1" }, undefined]);
});

Deno.test("a replacement raises the serial within a lineage, and keeps its own in another", async () => {
  const store = new MemoryStore(stateBytes({ a: "1" }, 5));
  await using session = await openFor(store.backend());
  await session.replace(stateWith({ a: "1" }, 5));
  assert.equal(store.count("state"), 0);
  await session.replace(stateWith({ a: "2" }, 3));
  assert.deepEqual(store.stored(), { serial: 6, ids: { a: "2" } });
  await session.replace(stateWith({ a: "2" }, 2, "second"));
  assert.deepEqual([store.stored().serial, session.state.lineage], [2, "second"]);
});
