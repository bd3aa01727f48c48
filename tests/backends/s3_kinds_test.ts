/** Every kind of S3-compatible store and of narrow role, with each kind of lock. */
import assert from "node:assert/strict";
import type { Backend, OpenRequest } from "../../src/backends/mod.ts";
import { decodeLock } from "../../src/backends/remote/lease_wait.ts";
import {
  holdfast,
  type ProxiedRequest,
  startMinio,
  startMoto,
  temporaryFolder,
  tofu,
  waitFor,
} from "../support/mod.ts";
import { bytesOf, openRequest, stateBytes, textOf } from "../support/store.ts";
import {
  both,
  EMPTIED,
  NO_CONDITIONS,
  ON_DISK,
  ONLY_TERRAFORMS_KEYS,
  ROLES,
  type StoreKind,
  STORES,
} from "./s3_kinds.ts";
import {
  LOCKFILE,
  putsLock,
  putsSegment,
  s3Error,
  type Scene,
  sceneTests,
  sharedServer,
  TABLE,
} from "./s3_store.ts";

const moto = sharedServer(startMoto);
const LOCKINGS = { "no lock": {}, "lock file": LOCKFILE, table: TABLE, "-lock=false": {} };
const NOT_RELEASED = "The state lock was not released";
const NEVER_WAITS = { onWait: () => assert.fail("It waited for the lock.") };
const STOPPED = /taken over|lock was lost/;
const HOUR_MS = 3_600_000;

/** A run whose own proxy plays the store. After `kill`, nothing of it reaches the store any more. */
async function runOn(scene: Scene, { rule }: StoreKind, leaseMs = 1500) {
  const { backend, proxy } = await scene.proxied({}, { timing: { leaseMs, patienceMs: 1 } });
  proxy.rule = rule;
  const warnings: string[] = [];
  const open = (more: Partial<OpenRequest> = {}) =>
    backend.open(openRequest({ onWarning: ({ summary }) => warnings.push(summary), ...more }));
  return { backend, proxy, warnings, open, kill: proxy.down };
}

const stored = async (backend: Backend) => {
  const { state, journal } = await backend.read();
  return { state: textOf(state), journal: textOf(journal?.bytes) };
};

async function journalObjectsWithContent(scene: Scene) {
  return Object.entries(await scene.objects()).filter(([name, size]) => name.includes("/runs/") && size > 0);
}

async function killAndRecover(scene: Scene, kind: StoreKind, locking: string, warns: readonly string[]) {
  const lock = locking === "-lock=false" ? { lock: undefined } : {};
  const killed = await runOn(scene, kind, 450);
  await using dead = await killed.open(lock);
  await dead.read();
  await dead.startJournal(bytesOf("one\n"));
  await dead.writeState(stateBytes({ a: "first" }));
  for (const text of ["two\n", "three\n"]) await dead.appendJournal(bytesOf(text));
  killed.kill();

  const next = await runOn(scene, kind);
  const last = stateBytes({ a: "last" }, 3);
  {
    // A renewal that had passed the proxy may still arrive, and make the killed run look alive for a moment.
    await using writer = await next.open({ ...lock, lockTimeoutMs: 30_000 });
    assert.equal(textOf((await writer.read()).journal?.bytes), "one\ntwo\nthree\n");
    await writer.writeState(stateBytes({ a: "recovered" }, 2));
    await writer.startJournal(bytesOf("secret\n"));
    await writer.writeState(last);
    await writer.removeJournal();
  }
  assert.deepEqual(next.warnings.toSorted(), warns.toSorted());
  assert.deepEqual(await journalObjectsWithContent(scene), []);

  next.warnings.length = 0;
  await using reader = await next.open({ ...lock, ...NEVER_WAITS });
  assert.deepEqual(await reader.read(), { state: last, journal: undefined });
  assert.deepEqual(next.warnings, [], "a run that only reads says nothing");
}

async function race(scene: Scene, kind: StoreKind) {
  const { open } = await runOn(scene, kind, 3000);
  const tries = await Promise.allSettled([open(), open()]);
  const winners = tries.filter((tried) => tried.status === "fulfilled");
  for (const { value } of winners) await value[Symbol.asyncDispose]();
  assert.equal(winners.length, 1);
  assert.match(tries.find((tried) => tried.status === "rejected")!.reason.message, /holds the lock/);
}

const NO_CONDITIONS_OR_DELETES = both(ROLES["may not delete"], STORES["answers 501 to conditions"]);
const KINDS: Record<string, StoreKind> = {
  ...Object.fromEntries(Object.entries(STORES).map(([name, kind]) => [`a store that ${name}`, kind])),
  ...Object.fromEntries(Object.entries(ROLES).map(([name, kind]) => [`a role that ${name}`, kind])),
  "neither conditions nor deletes": NO_CONDITIONS_OR_DELETES,
};
/** These run with every kind of lock. The others are variants of them, and take turns. */
const MAIN_KINDS = /412 to a quoted|501 to|ignores conditions|may not delete|neither/;

for (const [index, [name, kind]] of Object.entries(KINDS).entries()) {
  const all = Object.entries(LOCKINGS);
  const turn = name.includes("lock file") ? 1 : index % all.length;
  for (const [locking, settings] of MAIN_KINDS.test(name) ? all : [all[turn]]) {
    const test = sceneTests(`${name}, ${locking}`, moto, settings);
    const keepsLockFile = locking === "lock file" && kind.warns?.includes(EMPTIED) && !name.includes(locking);
    const warns = [...kind.warns ?? [], ...keepsLockFile ? [NOT_RELEASED] : []];
    test("a killed run is recovered, and no secret stays", (scene) =>
      killAndRecover(scene, kind, locking, warns));
    if (locking === "no lock") test("of two runs that race, one gets the lock", (scene) => race(scene, kind));
  }
}

/** Keeps the next request that matches in the network, and lets the store's rule see it when it is delivered. */
function detain({ proxy }: Awaited<ReturnType<typeof runOn>>, matches: (request: ProxiedRequest) => boolean) {
  const [arrived, delivered] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const rule = proxy.rule!;
  proxy.rule = async (request) => {
    if (matches(request)) await (proxy.rule = rule, arrived.resolve(), delivered.promise);
    return rule(request);
  };
  return { arrived: arrived.promise, deliver: delivered.resolve };
}

for (const name of ["answers 501 to conditions", "ignores conditions"] as const) {
  const kind = STORES[name];
  // With a table, a lease can be long without making the run wait for rivals.
  const test = sceneTests(`a store that ${name}`, moto, TABLE);

  for (const isFirst of [true, false]) {
    test(`a late ${isFirst ? "first" : "second"} segment is neither acknowledged nor read`, async (scene) => {
      const [old, next] = [await runOn(scene, kind, HOUR_MS), await runOn(scene, kind)];
      const request = openRequest();
      await using writer = await old.open(request);
      await writer.read();
      if (!isFirst) await writer.startJournal(bytesOf("one\n"));
      const late = detain(old, (sent) => putsSegment(sent) && kind.rule(sent)?.kind !== "answer");
      const write = isFirst
        ? writer.startJournal(bytesOf("late\n"))
        : writer.appendJournal(bytesOf("late\n"));
      const refused = assert.rejects(write, STOPPED);
      await late.arrived;
      await next.backend.forceUnlock(request.lock!.ID);
      {
        await using successor = await next.open();
        await successor.read();
        await successor.startJournal(bytesOf("successor\n"));
        await successor.writeState(stateBytes({ a: "successor" }));
        await successor.removeJournal();
      }
      late.deliver();
      await refused;
      assert.equal((await journalObjectsWithContent(scene)).length, 1, "it overwrote the fence");
      await assert.rejects(writer.writeState(stateBytes({ a: "old" })), STOPPED);
      assert.deepEqual(await stored(next.backend), {
        state: textOf(stateBytes({ a: "successor" })),
        journal: undefined,
      });
    });
  }

  const unlocked = sceneTests(`a store that ${name}`, moto, {});

  unlocked("a state that was made or changed since it was read is not overwritten", async (scene) => {
    const { open, backend } = await runOn(scene, kind);
    for (const serial of [1, 2]) {
      await using writer = await open({ lock: undefined });
      await writer.read();
      const Body = stateBytes({ a: "other" }, serial);
      await scene.s3.putObject({ Bucket: "states", Key: scene.key, Body });
      await assert.rejects(writer.writeState(stateBytes({ a: "mine" })), STOPPED);
      assert.equal((await stored(backend)).state, textOf(Body));
    }
  });

  unlocked("a rival whose lock arrives late stops the holder, and gets its journal", async (scene) => {
    const [holder, rival] = [await runOn(scene, kind), await runOn(scene, kind)];
    const late = detain(rival, (sent) => putsLock(sent) && kind.rule(sent)?.kind !== "answer");
    const opening = rival.open();
    await late.arrived;
    await using first = await holder.open();
    await first.startJournal(bytesOf("one\n"));
    // A renewal that has passed its check would write the holder's lock back.
    holder.proxy.rule = (sent) => putsLock(sent) ? s3Error(503, "SlowDown") : kind.rule(sent);
    late.deliver();
    await using second = await opening;
    await assert.rejects(first.appendJournal(bytesOf("two\n")), STOPPED);
    assert.equal(textOf((await second.read()).journal?.bytes), "one\n");
  });
}

const test = sceneTests("no lock", moto, {});

test("a store that takes one write a second to a key slows a run down, without a warning", async (scene) => {
  const writtenMs = new Map<string, number>();
  const rule = ({ method, path }: ProxiedRequest) => {
    if (method !== "PUT") return undefined;
    if (performance.now() - (writtenMs.get(path) ?? -Infinity) < 1000) return s3Error(429, "TooManyRequests");
    writtenMs.set(path, performance.now());
  };
  const { open, warnings, backend } = await runOn(scene, { rule }, HOUR_MS);
  await using writer = await open({ lock: undefined });
  for (const serial of [1, 2]) await writer.writeState(stateBytes({}, serial));
  assert.deepEqual([warnings, (await stored(backend)).state], [[], textOf(stateBytes({}, 2))]);
});

test("a role that may not delete can force a lock, which earlier releases see as expired", async (scene) => {
  const { open, backend } = await runOn(scene, ROLES["may not delete"]);
  const request = openRequest();
  await using holder = await open(request);
  await backend.forceUnlock(request.lock!.ID);
  await waitFor(() => holder.lost.aborted);
  const { Body } = await scene.s3.getObject({ Bucket: "states", Key: `${scene.key}.holdfast/lock` });
  assert.equal(decodeLock(await Body!.transformToString()).lease?.durationMs, 1);
  await assert.rejects(backend.forceUnlock("other"), /is not locked/);
  await using _next = await open(NEVER_WAITS);
});

test("a role that may delete removes the empty objects of all but the last runs", async (scene) => {
  await Promise.all(
    Array.from({ length: 52 }, (_, run) =>
      scene.s3.putObject({
        Bucket: "states",
        Key: `${scene.key}.holdfast/runs/r${run}/0000000000`,
        Body: "",
      })),
  );
  for (const [kind, left] of [[ROLES["may not delete"], 54], [{ rule: () => undefined }, 51]] as const) {
    {
      await using writer = await (await runOn(scene, kind)).open({ lock: undefined });
      await writer.startJournal(bytesOf("one\n"));
      await writer.removeJournal();
    }
    // The newest run has two objects.
    assert.equal(Object.keys(await scene.objects()).length, left);
  }
});

test("a role with only the state's key works on a store without conditions", async (scene) => {
  const run = await runOn(scene, both(ONLY_TERRAFORMS_KEYS, STORES["answers 501 to conditions"]));
  await using writer = await run.open();
  await writer.startJournal(bytesOf("one\n"));
  for (const serial of [1, 2]) await writer.writeState(stateBytes({}, serial));
  assert.deepEqual(run.warnings, [ON_DISK, NO_CONDITIONS]);
  assert.deepEqual(await scene.objects(), { "": stateBytes({}, 2).length });
});

test("after a real kill on a store without conditions or deletes, another folder recovers", async (scene) => {
  const proxy = await scene.startProxy();
  proxy.rule = NO_CONDITIONS_OR_DELETES.rule;
  const files = {
    "backend.tf.json": JSON.stringify({ terraform: { backend: { s3: scene.settingsAt(proxy.url) } } }),
    "main.tf": `
      resource "terraform_data" "first" { input = "s3cret" }
      resource "terraform_data" "second" {
        input = terraform_data.first.id
        provisioner "local-exec" { command = "[ -e go ] || sleep 600" }
      }`,
  };
  await using lost = await temporaryFolder(files);
  await using fresh = await temporaryFolder({ ...files, go: "" });
  await Promise.all([lost, fresh].map((folder) => holdfast.init(folder)));
  await using running = holdfast.start(lost, ["apply", "-auto-approve"]);
  await running.waitForOutput("local-exec");
  const { output: before } = await running.killTree();
  assert.match(before, new RegExp(`${NO_CONDITIONS}[^]*first: Creation complete`));

  const { Body } = await scene.s3.getObject({ Bucket: "states", Key: `${scene.key}.holdfast/lock` });
  await holdfast.run(fresh, ["force-unlock", "-force", JSON.parse(await Body!.transformToString()).ID]);
  const { output } = await holdfast.run(fresh, ["apply", "-auto-approve"]);
  assert.doesNotMatch(output, /first: Creating/);
  for (const summary of [NO_CONDITIONS, EMPTIED]) assert.equal(output.split(summary).length, 2, output);
  assert.deepEqual(await journalObjectsWithContent(scene), []);
});

const onMinio = sceneTests("MinIO", sharedServer(startMinio, { dynamodb: false }), {});

onMinio("under a real policy without s3:DeleteObject, holdfast and OpenTofu take turns", async (scene) => {
  const Action = ["s3:ListBucket", "s3:GetObject", "s3:PutObject"];
  const policy = JSON.stringify({
    Version: "2012-10-17",
    Statement: [{ Effect: "Allow", Action, Resource: ["arn:aws:s3:::*"] }],
  });
  const assume_role = { role_arn: "arn:aws:iam::123456789012:role/narrow", policy };
  const s3 = { ...scene.settingsAt(scene.url), assume_role, skip_requesting_account_id: true };
  await using folder = await temporaryFolder({
    "backend.tf.json": JSON.stringify({ terraform: { backend: { s3 } } }),
    "main.tf": 'variable "n" {}\nresource "terraform_data" "a" { count = var.n }',
  });
  await tofu.init(folder);
  for (const [index, tool] of [holdfast, tofu, holdfast].entries()) {
    const { output } = await tool.run(folder, ["apply", "-auto-approve", `-var=n=${index + 1}`]);
    assert.match(output, /1 added/);
    assert.deepEqual(output.match(/(?<=Warning: ).*|Waiting.*/g) ?? [], tool === tofu ? [] : [EMPTIED]);
  }
  assert.deepEqual(await journalObjectsWithContent(scene), []);
});
