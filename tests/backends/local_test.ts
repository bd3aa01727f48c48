import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import type { LocalOptions } from "../../src/backends/local/backend.ts";
import { loadBackendType, localBackend } from "../../src/backends/mod.ts";
import type { FileSystem } from "../../src/platform/files/file_system.ts";
import { systemFiles } from "../../src/platform/files/system_files.ts";
import { objectValue, stringValue } from "../../src/values/mod.ts";
import { temporaryFolder, testOnPosix } from "../support/mod.ts";
import { bytesOf, openRequest, stateBytes, textOf } from "../support/store.ts";
import { backendConformance } from "./conformance.ts";

const POSIX = Deno.build.os !== "windows";
const STATE = "terraform.tfstate";
const [OLD, NEW, NEWER] = ["old", "new", "newer"].map((id) => textOf(stateBytes({ a: id }))!);
const refusing = (code: string) => () => Promise.reject(Object.assign(new Error(code), { code }));

async function write(options: LocalOptions, ...texts: string[]) {
  await using writer = await localBackend(options).open(openRequest());
  for (const text of texts) await writer.writeState(bytesOf(text));
}

for (const writer of POSIX ? ["rename", "in-place"] as const : ["in-place"] as const) {
  backendConformance(`local, ${writer}`, async () => {
    const folder = await temporaryFolder();
    return { ...folder, backend: () => localBackend({ path: folder.join(STATE), writer }) };
  });

  Deno.test(`${writer}: a lock without a state shows readers a valid one, and leaves no file`, async () => {
    await using folder = await temporaryFolder();
    {
      await using _held = await localBackend({ path: folder.join(STATE), writer }).open(openRequest());
      assert.deepEqual(JSON.parse(folder.read(STATE)).resources, []);
    }
    assert.deepEqual(readdirSync(folder.path), []);
  });

  Deno.test(`${writer}: a new state is private, and the backup is the state that a run found`, async () => {
    await using folder = await temporaryFolder();
    const path = folder.join("new", "folder", STATE);
    await write({ path, writer }, OLD);
    assert.deepEqual(readdirSync(folder.join("new", "folder")), [STATE]);
    await write({ path, writer }, NEW, NEWER);
    assert.equal(Deno.readTextFileSync(`${path}.backup`), OLD);
    if (!POSIX) return;
    for (const file of [path, `${path}.backup`]) assert.equal(Deno.statSync(file).mode! & 0o777, 0o600);
  });

  testOnPosix(`${writer}: a link is followed, also a dangling one, and mode and owner are kept`, async () => {
    await using folder = await temporaryFolder({ "real/other": "" });
    const [path, real] = [folder.join(STATE), folder.join("real/s")];
    Deno.symlinkSync("real/s", path);
    await write({ path, writer }, OLD);
    Deno.chmodSync(real, 0o640);
    if (Deno.uid() === 0) Deno.chownSync(real, 1234, 2345);
    const access = (file: string) => (({ mode, uid, gid }) => [mode, uid, gid])(Deno.statSync(file));
    const before = access(real);
    await using held = await localBackend({ path, writer }).open(openRequest());
    await held.writeState(bytesOf(NEW));
    await held.startJournal(bytesOf("record\n"));
    assert.ok(Deno.lstatSync(path).isSymlink);
    assert.equal(folder.read("real/s"), NEW);
    for (const file of [real, `${real}.journal`, `${path}.backup`]) assert.deepEqual(access(file), before);
  });

  const meddlers: Record<string, (path: string) => void> = {
    removed: (path) => Deno.removeSync(path),
    changed: (path) => Deno.writeTextFileSync(path, NEWER),
    replaced(path) {
      Deno.writeTextFileSync(`${path}.x`, NEWER);
      Deno.renameSync(`${path}.x`, path);
    },
  };
  for (const [how, meddle] of Object.entries(meddlers)) {
    const test = how === "changed" ? Deno.test : testOnPosix;
    test(`${writer}: a state that is ${how} during the run is not overwritten`, async () => {
      await using folder = await temporaryFolder({ [STATE]: OLD });
      await using held = await localBackend({ path: folder.join(STATE), writer }).open(openRequest());
      await held.startJournal(bytesOf("record\n"));
      meddle(folder.join(STATE));
      await assert.rejects(held.writeState(bytesOf(NEW)), new RegExp(`lock was lost.*was ${how}`));
      assert.ok(held.lost.aborted);
      await assert.rejects(held.appendJournal(bytesOf("intent\n")), /lock was lost/);
      assert.equal(folder.exists(STATE) && folder.read(STATE), how !== "removed" && NEWER);
    });
  }
}

Deno.test("a hard link keeps the old state, or the current one if a writer has the file open", async () => {
  await using folder = await temporaryFolder({ [STATE]: OLD });
  const path = folder.join(STATE);
  Deno.linkSync(path, folder.join("first"));
  await write({ path }, NEW);
  assert.equal(folder.read("first"), Deno.build.os === "linux" ? OLD : NEW);
  Deno.linkSync(path, folder.join("second"));
  using _waiting = Deno.openSync(path, { read: true, write: true });
  await write({ path }, NEWER);
  assert.deepEqual([folder.read(STATE), folder.read("second")], [NEWER, NEWER]);
});

testOnPosix(
  "a replaced file is poisoned in one byte, and on Linux only if a writer has it open",
  async () => {
    for (const writes of [false, true]) {
      await using folder = await temporaryFolder({ [STATE]: OLD });
      const opened = Deno.openSync(folder.join(STATE), { read: true, write: writes });
      await write({ path: folder.join(STATE) }, NEW);
      const poisoned = writes || Deno.build.os !== "linux";
      assert.equal(await new Response(opened.readable).text(), poisoned ? OLD.replace(": 4,", ": 9,") : OLD);
    }
  },
);

Deno.test("a file that cannot be renamed over is overwritten", async () => {
  await using folder = await temporaryFolder({ [STATE]: OLD, [`${STATE}.backup`]: "x" });
  const files = { ...systemFiles, rename: refusing("EBUSY") };
  await write({ path: folder.join(STATE), files }, NEW, NEWER);
  assert.deepEqual(readdirSync(folder.path).sort().map(folder.read), [NEWER, OLD]);
});

Deno.test("a first state can be made where there are no hard links", async () => {
  await using folder = await temporaryFolder();
  await write({ path: folder.join(STATE), files: { ...systemFiles, link: refusing("EPERM") } }, NEW);
  assert.deepEqual(readdirSync(folder.path).map(folder.read), [NEW]);
});

Deno.test("with a read-only folder the journal goes to the user's state folder, with a warning", async () => {
  await using folder = await temporaryFolder({ [`locked/${STATE}`]: OLD });
  const path = folder.join("locked", STATE);
  const files: FileSystem = {
    ...systemFiles,
    create: (file) => dirname(file) === dirname(path) ? refusing("EROFS")() : systemFiles.create(file),
  };
  const usual = Deno.env.get("XDG_STATE_HOME") ?? "";
  using restore = new DisposableStack();
  restore.defer(() => Deno.env.set("XDG_STATE_HOME", usual));
  Deno.env.set("XDG_STATE_HOME", folder.join("home"));
  const warnings: unknown[] = [];
  {
    const request = openRequest({ onWarning: ({ summary }) => warnings.push(summary) });
    await using writer = await localBackend({ path, files }).open(request);
    await writer.startJournal(bytesOf("record\n"));
    await writer.writeState(bytesOf(NEW));
  }
  assert.deepEqual(warnings, ["The folder of the state is read-only"]);
  await using later = await localBackend({ path }).open(openRequest());
  const { state, journal } = await later.read();
  assert.deepEqual([textOf(state), textOf(journal?.bytes)], [NEW, "record\n"]);
  await later.removeJournal();
  assert.equal((await later.read()).journal, undefined);
});

Deno.test("a sidecar repairs a mixture that is valid JSON, and never undoes a peer's later write", async () => {
  const [before, after, mixture] = [["1", "1"], ["2", "2"], ["2", "1"]].map(([a, b]) =>
    textOf(stateBytes({ a, b }))!
  );
  for (const [found, expected] of [[mixture, after], ["", after], [before, before], [NEWER, NEWER]]) {
    await using folder = await temporaryFolder({ [STATE]: before });
    const path = folder.join(STATE);
    const remove = (file: string) => file.endsWith(".sidecar") ? Promise.resolve() : systemFiles.remove(file);
    await write({ path, writer: "in-place", files: { ...systemFiles, remove } }, after);
    folder.write({ [STATE]: found });
    assert.equal(textOf((await localBackend({ path }).read()).state), expected);
    await write({ path });
    assert.deepEqual([folder.read(STATE), folder.exists(`${STATE}.sidecar`)], [expected, false]);
  }
});

Deno.test("the state can be written to another file, and the backup moved or turned off", async () => {
  await using folder = await temporaryFolder({ [STATE]: OLD });
  const [path, outPath] = [folder.join(STATE), folder.join("out")];
  await write({ path, outPath }, NEW);
  assert.equal(textOf((await localBackend({ path, outPath }).read()).state), OLD);
  await write({ path: outPath, backupPath: null }, NEWER);
  await write({ path: outPath, backupPath: folder.join("kept") }, NEW);
  assert.deepEqual(readdirSync(folder.path).sort().map(folder.read), [NEWER, NEW, OLD, OLD]);
  await assert.rejects(write({ path, backupPath: path }, NEW), /would replace the state/);
});

Deno.test("force-unlock removes a dead run's lock info, and refuses a live lock or another id", async () => {
  const info = `.${STATE}.lock.info`;
  await using folder = await temporaryFolder({ [STATE]: OLD, [info]: '{"ID":"dead"}' });
  const backend = localBackend({ path: folder.join(STATE) });
  await assert.rejects(backend.forceUnlock("other"), /no lock with the id "other"/);
  await backend.forceUnlock("dead");
  assert.ok(!folder.exists(info));
  const request = openRequest();
  await using _held = await backend.open(request);
  await assert.rejects(backend.forceUnlock(request.lock!.ID), /A running process holds/);
});

Deno.test("workspaces are folders under workspace_dir, and their names cannot leave it", async () => {
  await using folder = await temporaryFolder();
  const config = objectValue({ path: stringValue("x/s"), workspace_dir: stringValue("ws") });
  const workspaces = await (await loadBackendType("local"))!.open(config, { dir: folder.path });
  for (const name of ["default", "b", "a"]) {
    await using writer = await workspaces.backend(name).open(openRequest());
    await writer.writeState(bytesOf(NEW));
  }
  assert.deepEqual([folder.read("x/s"), folder.read(`ws/a/${STATE}`)], [NEW, NEW]);
  assert.deepEqual(await workspaces.list(), ["default", "a", "b"]);
  await workspaces.delete("a");
  assert.deepEqual(await workspaces.list(), ["default", "b"]);
  for (const name of ["..", "../x", "a\\b", ""]) {
    await assert.rejects(workspaces.delete(name), /Invalid workspace/);
  }
  await assert.rejects(workspaces.delete("default"), /always exists/);
});
