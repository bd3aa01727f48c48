import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { relative } from "node:path";
import type { FileSystem } from "../../src/platform/files/file_system.ts";
import { openStore } from "../../src/server/store.ts";
import { openFolderStore, privateFiles } from "../../src/storage/folder/store.ts";
import { temporaryFolder } from "../support/folder.ts";
import { bytesOf, textOf } from "../support/store.ts";
import { keysIn } from "./stores.ts";

const tree = (path: string) =>
  readdirSync(path, { recursive: true, encoding: "utf8" }).map((name) => name.replaceAll("\\", "/")).sort();

Deno.test("a folder store is private, has names that Windows allows, and leaves nothing behind", async () => {
  await using folder = await temporaryFolder();
  await using store = await openStore("new/store", { dir: folder.path });
  await store.put("con/a/nul", bytesOf("x"), null);
  const own = ["holdfast-store.json", "holdfast-store.lock"];
  assert.deepEqual(tree(store.location), ["+con", "+con/a", "+con/a/+nul", ...own]);
  for (const name of Deno.build.os === "windows" ? [] : tree(folder.path)) {
    const stat = statSync(folder.join(name));
    assert.equal(stat.mode & 0o777, stat.isDirectory() ? 0o700 : 0o600, name);
  }
  await store.delete(["con/a/nul"]);
  assert.deepEqual(tree(store.location), own);
});

Deno.test("a second server is refused until the first has gone, and tidies up after it", async () => {
  await using folder = await temporaryFolder();
  {
    await using first = await openStore(folder.path);
    await first.put("a/b", bytesOf("kept"), null);
    await assert.rejects(openStore(folder.path), /Another server has the folder/);
  }
  folder.write({ "a/.c.holdfast-tmp": "half" });
  await using second = await openStore(folder.path);
  assert.deepEqual(await keysIn(second, ""), ["a/b"]);
  assert.equal(textOf((await second.get("a/b"))!.bytes), "kept");
  assert.deepEqual(tree(folder.join("a")), ["b"]);
});

Deno.test("writes and removals in one folder do not trip each other", async () => {
  await using folder = await temporaryFolder();
  await using store = await openStore(folder.path);
  await Promise.all(["a/b/1", "a/b/2", "a/c/3", "a/4"].map(async (key) => {
    for (let round = 0; round < 10; round++) {
      assert.ok(await store.put(key, bytesOf(key), null));
      assert.ok((await keysIn(store, "a/")).includes(key));
      await store.delete([key]);
    }
  }));
  assert.equal(folder.exists("a"), false);
});

Deno.test("nothing is acknowledged or read before it and the way to it are synced", async () => {
  await using folder = await temporaryFolder();
  const calls: string[] = [];
  let failing = false;
  const note = (call: string, path: string) => calls.push(`${call} ${relative(folder.path, path) || "."}`);
  const files: FileSystem = {
    ...privateFiles,
    makeFolder: (path) => (note("make", path), privateFiles.makeFolder(path)),
    rename: (from, to) => (note("rename", to), privateFiles.rename(from, to)),
    syncFolder: (path) =>
      failing ? Promise.reject(new Error("EIO")) : Promise.resolve(void note("sync", path)),
  };
  await using storage = await openFolderStore(folder.path, files);
  const tag = await storage.put("a/b", bytesOf("one"), null);
  assert.deepEqual(
    calls.splice(0).join().replaceAll("\\", "/"),
    "sync .,make a,sync .,rename a/b,sync a",
  );
  failing = true;
  await assert.rejects(storage.put("a/b", bytesOf("two"), tag!), /EIO/);
  await assert.rejects(storage.get("a/b"), /EIO/);
  failing = false;
  assert.equal(textOf((await storage.get("a/b"))!.bytes), "two");
  assert.equal(calls.at(-1), "sync a");
});

Deno.test("a foreign, newer or damaged folder is refused and left as it is", async () => {
  const cases = [
    [{ "main.tf": "" }, /holds "main.tf" and no holdfast-store.json/],
    [{ "holdfast-store.json": '{"version":2}', "holdfast-store.lock": "" }, /format version 2/],
    [{ "holdfast-store.json": "", "holdfast-store.lock": "" }, /names no version/],
  ] as const;
  for (const [files, expected] of cases) {
    await using folder = await temporaryFolder(files);
    await assert.rejects(openStore(folder.path), expected);
    assert.deepEqual(tree(folder.path), Object.keys(files));
    for (const [name, content] of Object.entries(files)) assert.equal(folder.read(name), content);
    await assert.rejects(openStore(folder.join(Object.keys(files)[0]!)), /Cannot use the store's folder/);
  }
});

Deno.test("a bad address is refused without its password, and never becomes a folder", async () => {
  await using folder = await temporaryFolder();
  const cases = [
    ["mysql://me:hunter2@127.0.0.1/db", /"mysql:" address is not supported/],
    ["postgres:/me:hunter2@127.0.0.1/db", /"postgres:" address is not supported/],
    ["host=127.0.0.1 password=hunter2", /A store is a folder/],
    ["", /A store is a folder/],
    ["postgres://me:hunter2/x@127.0.0.1/db", /percent-encoding/],
    ["s3://me:hunter2@bucket/prefix", /not of the form s3:/],
    ["s3://bucket/a/../b", /not of the form s3:/],
    ["s3://bucket?secret_key=hunter2", /no parameter "secret_key"/],
    ["s3://bucket?encrypt=hunter2", /must be true or false/],
  ] as const;
  for (const [spec, expected] of cases) {
    await assert.rejects(openStore(spec, { dir: folder.path, env: {} }), (thrown: Error) => {
      assert.match(thrown.message, expected);
      return !thrown.message.includes("hunter2");
    });
  }
  assert.deepEqual(tree(folder.path), []);
});
