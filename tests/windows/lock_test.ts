import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { localBackend } from "../../src/backends/mod.ts";
import { createAnew } from "../../src/platform/files/durable_files.ts";
import { systemFiles } from "../../src/platform/files/system_files.ts";
import { temporaryFolder } from "../support/mod.ts";
import { openRequest, stateBytes, textOf } from "../support/store.ts";
import { STATE } from "./scene.ts";

const [SHARE_READ, SHARE_READ_WRITE] = [1, 3];
/** The upper half of the length that OpenTofu locks. The lower half is zero. */
const PEER_LENGTH = 0xffff_ffff;

const { symbols: kernel } = Deno.dlopen("kernel32.dll", {
  CreateFileW: { parameters: ["buffer", "u32", "u32", "pointer", "u32", "u32", "pointer"], result: "isize" },
  LockFileEx: { parameters: ["isize", "u32", "u32", "u32", "u32", "buffer"], result: "i32" },
  CloseHandle: { parameters: ["isize"], result: "i32" },
});

/** Opens as Go programs and many others do, which lets nobody rename or remove the file. */
function openAsOthers(path: string, share = SHARE_READ_WRITE) {
  const access = share === SHARE_READ ? 0x8000_0000 : 0xc000_0000;
  const handle = kernel.CreateFileW(Buffer.from(`${path}\0`, "utf16le"), access, share, null, 3, 0, null);
  assert.notEqual(handle, -1n);
  return {
    lockFromStart: (upperLength: number) =>
      kernel.LockFileEx(handle, 3, 0, 0, upperLength, new Uint8Array(32)) !== 0,
    [Symbol.dispose]: () => void kernel.CloseHandle(handle),
  };
}

Deno.test("the peers' lock and holdfast's exclude each other, across writes", async () => {
  await using folder = await temporaryFolder();
  const backend = localBackend({ path: folder.join(STATE) });
  await using held = await backend.open(openRequest());
  using peer = openAsOthers(folder.join(STATE));
  assert(!peer.lockFromStart(PEER_LENGTH));
  await held.writeState(stateBytes({ a: "1" }));
  assert(!peer.lockFromStart(PEER_LENGTH));
  await held[Symbol.asyncDispose]();
  assert(peer.lockFromStart(PEER_LENGTH));
  await assert.rejects(backend.open(openRequest()), /lock/);
});

// Wine lets anyone read locked bytes, and Windows does not, so reading would prove nothing here.
Deno.test("the lock covers no byte that a reader wants", async () => {
  await using folder = await temporaryFolder({ [STATE]: stateBytes({ a: "1" }) });
  await using _held = await localBackend({ path: folder.join(STATE) }).open(openRequest());
  using other = openAsOthers(folder.join(STATE));
  assert(other.lockFromStart(1));
});

Deno.test("a placeholder that a waiting peer has open stays, and reads as no state", async () => {
  await using folder = await temporaryFolder();
  const backend = localBackend({ path: folder.join(STATE) });
  await using held = await backend.open(openRequest());
  {
    using _waiting = openAsOthers(folder.join(STATE));
    await held[Symbol.asyncDispose]();
  }
  assert(folder.exists(STATE));
  assert.equal(textOf((await backend.read()).state), undefined);
});

Deno.test("a rename and a removal wait for a program that has the file open for a moment", async () => {
  await using folder = await temporaryFolder({ draft: "new", target: "old", spent: "" });
  let changes: Promise<unknown>;
  {
    using _target = openAsOthers(folder.join("target"), SHARE_READ);
    using _spent = openAsOthers(folder.join("spent"), SHARE_READ);
    changes = Promise.all([
      systemFiles.rename(folder.join("draft"), folder.join("target")),
      systemFiles.remove(folder.join("spent")),
    ]);
    await assert.rejects(Deno.rename(folder.join("draft"), folder.join("target")));
    await assert.rejects(Deno.remove(folder.join("spent")));
  }
  await changes;
  assert.deepEqual([folder.read("target"), folder.exists("spent")], ["new", false]);
});

Deno.test("a file is made anew although a reader still has the one before it open", async () => {
  await using folder = await temporaryFolder({ sidecar: "old" });
  const reader = Deno.openSync(folder.join("sidecar"));
  const closed = sleep(100).then(() => reader.close());
  (await createAnew(systemFiles, folder.join("sidecar")))[Symbol.dispose]();
  await closed;
  assert.equal(folder.read("sidecar"), "");
});
