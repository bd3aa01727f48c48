import assert from "node:assert/strict";
import { sleep } from "../../src/abort/mod.ts";
import { readState } from "../../src/persist/mod.ts";
import { systemFiles } from "../../src/platform/files/system_files.ts";
import { type Folder, temporaryFolder, waitFor } from "../support/mod.ts";
import { idsIn, intent, openFor, result, startRecording, stateBytes } from "../support/store.ts";
import { MemoryStore } from "./memory_backend.ts";

const spooled = (store: MemoryStore, folder: Folder) => ({
  ...store.backend(),
  spool: { folder: folder.path, prefix: "state." },
});
const spoolsIn = (folder: Folder) =>
  [...Deno.readDirSync(folder.path)].map(({ name }) => name).filter((name) => name.endsWith(".spool"));
const spoolText = (folder: Folder) => spoolsIn(folder).map(folder.read).join("");

/** A run that replaces `a` and creates `b`, and whose store stops answering before their last results. */
async function duringOutage(folder: Folder) {
  const store = new MemoryStore(stateBytes({ a: "old" }));
  const session = await openFor(spooled(store, folder));
  const { send, end } = startRecording(session);
  for (const entry of [intent("a", "delete"), result("a", null), intent("a"), intent("b")]) await send(entry);
  const back = Promise.withResolvers<void>();
  store.before = () => back.promise;
  let acknowledged = 0;
  const sent = [send(result("a", "new")).then(() => acknowledged++)];
  await waitFor(() => spoolText(folder).includes('"new"'));
  sent.push(send(intent("c")).then(() => 0), send(result("b", "late")).then(() => acknowledged++));
  await waitFor(() => spoolText(folder).includes('"late"'));
  assert.equal(acknowledged, 0);
  return {
    store,
    /** The disk and the store as a kill at this moment would leave them. */
    kill: async () => ({
      store: store.crashed(),
      disk: await temporaryFolder({ [spoolsIn(folder)[0]!]: spoolText(folder) }),
    }),
    resume: () => (back.resolve(), Promise.all(sent)),
    async [Symbol.asyncDispose]() {
      back.resolve();
      await end();
      await session[Symbol.asyncDispose]();
    },
  };
}

Deno.test("results that wait for the store survive a kill, and an intent that waited is not in doubt", async () => {
  await using folder = await temporaryFolder();
  await using run = await duringOutage(folder);
  if (Deno.build.os !== "windows") {
    assert.equal(Deno.statSync(folder.join(spoolsIn(folder)[0])).mode & 0o777, 0o600);
  }
  const killed = await run.kill();
  await using disk = killed.disk;
  assert.deepEqual(idsIn((await readState(spooled(killed.store, disk))).state), { a: "new", b: "late" });
  await using next = await openFor(spooled(killed.store, disk));
  assert.deepEqual(killed.store.stored(), { serial: 2, ids: { a: "new", b: "late" } });
  assert.deepEqual([next.inDoubt, next.recovery.conflicts, killed.store.journal], [[], [], undefined]);
  assert.deepEqual(spoolsIn(disk), []);
});

Deno.test("a spool is folded in after another machine recovered, and what that one changed is reported", async () => {
  await using folder = await temporaryFolder();
  await using run = await duringOutage(folder);
  const killed = await run.kill();
  await using disk = killed.disk;
  {
    await using elsewhere = await openFor(killed.store.backend());
    assert.equal(elsewhere.inDoubt.length, 2);
    await elsewhere.commit(result("b", "again"));
  }
  await using next = await openFor(spooled(killed.store, disk));
  assert.deepEqual(killed.store.stored().ids, { a: "new", b: "again" });
  assert.deepEqual(next.recovery.conflicts.map((found) => [found.journalId, found.stateId]), [[
    "late",
    "again",
  ]]);
  assert.match(new TextDecoder().decode(killed.store.archive), /"late"/);
  assert.deepEqual([next.inDoubt, spoolsIn(disk)], [[], []]);
});

Deno.test("when the store is back the spool is gone before anything is acknowledged", async () => {
  await using folder = await temporaryFolder();
  await using run = await duringOutage(folder);
  await run.resume();
  assert.deepEqual([...Deno.readDirSync(folder.path)], []);
});

Deno.test("results that the store refused are kept for the next run", async () => {
  await using folder = await temporaryFolder();
  const store = new MemoryStore();
  {
    await using session = await openFor(spooled(store, folder), { dir: folder.path });
    const { send, end } = startRecording(session);
    await Promise.all([send(intent("a")), send(intent("b"))]);
    store.before = (call) => assert.equal(call, "unlock");
    await assert.rejects(send(result("a", "1")));
    await assert.rejects(send(result("b", "2")));
    await assert.rejects(end());
  }
  store.before = () => {};
  await using next = await openFor(spooled(store, folder));
  assert.deepEqual([store.stored().ids, next.inDoubt, spoolsIn(folder)], [{ a: "1", b: "2" }, [], []]);
});

Deno.test("a healthy store costs no file operation", async () => {
  await using folder = await temporaryFolder();
  const calls = [];
  const files = new Proxy(systemFiles, { get: (real, name) => (calls.push(name), real[name]) });
  await using session = await openFor(spooled(new MemoryStore(), folder), { files });
  calls.length = 0;
  await session.commit(result("a", "1"));
  assert.deepEqual(calls, []);
});

Deno.test("a disk that cannot take the spool gives one warning, and the run goes on", async () => {
  await using folder = await temporaryFolder();
  const store = new MemoryStore();
  const files = { ...systemFiles, create: () => Promise.reject(new Error("no space left on device")) };
  const warnings = [];
  const onNotice = ({ diagnostic }) => diagnostic && warnings.push(diagnostic.detail);
  await using session = await openFor(spooled(store, folder), { files, onNotice });
  store.before = async () => void (await waitFor(() => warnings.length), await sleep(1));
  await session.commit(result("a", "1"));
  assert.deepEqual([store.stored().ids, warnings.length], [{ a: "1" }, 1]);
  assert.match(warnings[0], /no space left/);
});

Deno.test("a spool whose name lacks the endpoint is replayed only into the state that it continues", async () => {
  await using folder = await temporaryFolder();
  await using run = await duringOutage(folder);
  const killed = await run.kill();
  await using disk = killed.disk;
  const renamed = (store) => ({
    ...store.backend(),
    spool: { folder: disk.path, prefix: "with-endpoint.", legacyPrefix: "state." },
  });
  const warnings = [];
  const onNotice = ({ diagnostic }) => warnings.push(diagnostic?.summary);
  await using elsewhere = await openFor(renamed(new MemoryStore()), { onNotice });
  assert.deepEqual([idsIn(elsewhere.state), warnings], [{}, ["A spool of another state was left alone"]]);
  await using _ = await openFor(renamed(killed.store));
  assert.deepEqual([killed.store.stored().ids, spoolsIn(disk)], [{ a: "new", b: "late" }, []]);
});
