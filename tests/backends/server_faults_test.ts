import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { readState } from "../../src/persist/mod.ts";
import { storeMaker } from "../server/stores.ts";
import { type Fault, type ProxiedRequest, waitFor } from "../support/mod.ts";
import { bytesOf, idsIn, intent, openFor, openRequest, result } from "../support/store.ts";
import { startRecording, stateBytes, textOf } from "../support/store.ts";
import { leaveDamagedJournal } from "./damaged_journal.ts";
import { stateServer } from "./http_server.ts";
import { serverScene } from "./server_scene.ts";
import { failureOf, journalText, stateText } from "./settings.ts";

const freshStore = storeMaker();
const newScene = async (timing = {}) => await serverScene(await freshStore("folder"), timing);
const is = (method: string, route = "") => (request: ProxiedRequest) =>
  request.method === method && request.path.includes(route);

async function asFault(reply: Response): Promise<Fault> {
  const headers = Object.fromEntries(reply.headers);
  return { kind: "answer", status: reply.status, headers, body: await reply.text() };
}

function forward(url: string, { method, path, body, headers }: ProxiedRequest) {
  const digest = headers["content-md5"] && { "content-md5": String(headers["content-md5"]) };
  return new Request(url + path, { method, body: body || undefined, headers: { ...digest } });
}

Deno.test("every request whose reply is lost counts once, and nothing warns", async () => {
  await using scene = await newScene();
  const seen = new Set<string>();
  scene.proxy.rule = ({ method, path }) => {
    if (seen.has(method + path)) return undefined;
    seen.add(method + path);
    return { kind: "lose-reply" };
  };
  const warnings = [];
  {
    await using writer = await scene.backend().open(
      openRequest({ onWarning: (each) => warnings.push(each) }),
    );
    await writer.read();
    await writer.startJournal(bytesOf("one\n"));
    for (const serial of [1, 2]) {
      await writer.appendJournal(bytesOf("same\n"));
      await writer.writeState(stateBytes({ a: `v${serial}` }, serial));
    }
    assert.equal(await journalText(scene.other()), "one\nsame\nsame\n");
    const archive = await writer.archiveJournal("Odd/Run", bytesOf("kept\n"));
    assert.equal(await (await fetch(archive.replace(scene.proxy.url, scene.secondUrl))).text(), "kept\n");
    await writer.removeJournal();
  }
  const stored = await fetch(`${scene.secondUrl}/state/network/-/stored`);
  assert.match(await stored.text(), /"v2"/);
  assert.deepEqual(["version", "journal"].map((name) => stored.headers.get(`holdfast-${name}`)), [
    "2",
    "none",
  ]);
  await using _next = await scene.other().open(openRequest({ onWait: () => assert.fail("It is locked.") }));
  assert.deepEqual(warnings, []);
});

Deno.test("a write that was given up on, but happened, is not taken for another run's", async () => {
  await using scene = await newScene({ patienceMs: 0 });
  await using writer = await scene.backend().open(openRequest());
  await writer.read();
  scene.proxy.rule = ({ method }) => method === "PUT" ? { kind: "lose-reply" } : undefined;
  await assert.rejects(writer.startJournal(bytesOf("one\n")));
  await assert.rejects(writer.writeState(stateBytes({ a: "unsure" })));
  scene.proxy.rule = undefined;
  await writer.writeState(stateBytes({ a: "last" }));
  await writer.removeJournal();
  assert.match((await stateText(scene.other()))!, /"last"/);
  assert.equal(await journalText(scene.other()), undefined);
});

Deno.test("a run outlasts a restart, a proxy's own answers and a switch to another server", async () => {
  await using scene = await newScene();
  await using writer = await scene.backend().open(openRequest());
  await writer.read();
  await writer.startJournal(bytesOf("1\n"));
  let appended;
  await scene.restartFirst(() => {
    appended = writer.appendJournal(bytesOf("2\n"));
    return scene.proxy.once(is("POST", "journal"), { kind: "delay", ms: 0 });
  });
  await appended;
  for (const status of [200, 404, 502]) scene.proxy.once(is("POST", "journal"), { kind: "answer", status });
  await writer.appendJournal(bytesOf("3\n"));
  scene.proxy.rule = async (request) => asFault(await fetch(forward(scene.secondUrl, request)));
  await writer.appendJournal(bytesOf("4\n"));
  await writer.writeState(stateBytes({ a: "second" }));
  scene.proxy.rule = undefined;
  await writer.appendJournal(bytesOf("5\n"));
  await writer.writeState(stateBytes({ a: "first" }, 2));
  assert.equal(await journalText(scene.other()), "1\n2\n3\n4\n5\n");
  assert.match((await stateText(scene.other()))!, /"first"/);
});

Deno.test("writes that were under way when the lock went are refused, though nothing else changed", async () => {
  await using scene = await newScene({ leaseMs: 600_000 });
  const request = openRequest();
  await using writer = await scene.backend().open(request);
  await writer.startJournal(bytesOf("one\n"));
  const gate = Promise.withResolvers<undefined>();
  let held = 0;
  scene.proxy.rule = () => (held++, gate.promise);
  const writes = [writer.appendJournal(bytesOf("late\n")), writer.writeState(stateBytes({}))].map(failureOf);
  await waitFor(() => held === 2);
  await assert.rejects(scene.other().forceUnlock("other"), new RegExp(request.lock!.ID));
  await scene.other().forceUnlock(request.lock!.ID);
  gate.resolve(undefined);
  for (const failure of await Promise.all(writes)) assert.match(failure, /lock was lost/);
  assert.deepEqual([await stateText(scene.other()), await journalText(scene.other())], [undefined, "one\n"]);
});

Deno.test("a run without the lock overwrites neither a holder nor what came after its read", async () => {
  await using scene = await newScene();
  await using unlocked = await scene.backend().open(openRequest({ lock: undefined }));
  await unlocked.read();
  {
    await using holder = await scene.other().open(openRequest());
    await assert.rejects(unlocked.writeState(stateBytes({})), /-lock=false[^]*OperationTypeApply/);
    await holder.writeState(stateBytes({ a: "theirs" }));
    await holder.startJournal(bytesOf("theirs\n"));
  }
  await assert.rejects(unlocked.writeState(stateBytes({}, 2)), /Another run changed/);
  await assert.rejects(unlocked.startJournal(bytesOf("ours\n")), /Another run changed/);
  await assert.rejects(unlocked.removeJournal(), /Another run changed/);
  assert.match(
    `${await stateText(scene.other())} ${await journalText(scene.other())}`,
    /"theirs"[^]* theirs/,
  );
});

Deno.test("a lock that could not be released is named, and its own folder takes it over at once", async () => {
  await using scene = await newScene({ leaseMs: 600_000 });
  const warnings = [];
  const request = openRequest({ onWarning: ({ detail }) => warnings.push(detail) });
  {
    await using _writer = await scene.backend().open(request);
    scene.proxy.down();
  }
  scene.proxy.up();
  assert.match(warnings.join(), new RegExp(`force-unlock ${request.lock!.ID}`));
  await using _next = await scene.backend().open(openRequest({ onWait: () => assert.fail("It waits.") }));
});

Deno.test("a discovery that fails, or is not believed, stops the run", async () => {
  await using scene = await newScene();
  const failure = (fault: Fault) => {
    scene.proxy.rule = (request) => is("GET")(request) ? fault : undefined;
    return failureOf(scene.backend().open(openRequest()));
  };
  assert.match(await failure({ kind: "refuse" }), /Cannot use the state server/);
  assert.match(await failure({ kind: "answer", status: 503 }), /answered 503/);
  assert.match(await failure({ kind: "answer", status: 403 }), /answered 403/);
  const headers = { "holdfast-protocol": "2, 11" };
  assert.match(await failure({ kind: "answer", status: 404, headers }), /speaks version 2, 11/);
  scene.proxy.rule = undefined;
  scene.proxy.once(is("GET"), { kind: "answer", status: 404 });
  {
    await using misled = await scene.backend().open(openRequest());
    await assert.rejects(misled.read(), /only some of its answers/);
  }
  await (await scene.backend().open(openRequest()))[Symbol.asyncDispose]();
  assert.match(await failure({ kind: "answer", status: 404 }), /used to answer there[^]*\.served/);
  await assert.rejects(scene.backend().read(), /used to answer there/);
});

Deno.test("a lock_address that would lock something else is refused", async () => {
  await using scene = await newScene();
  const apart = await scene.open(scene.secondUrl, "apart", { lock_address: `${scene.secondUrl}/state/lock` });
  await assert.rejects(apart.backend("default").open(openRequest()), /the value of "address"/);
});

Deno.test("what fails its digest is read again, then refused", async () => {
  await using scene = await newScene();
  await using writer = await scene.other().open(openRequest());
  await writer.writeState(stateBytes({ a: "good" }));
  const good = await asFault(await fetch(`${scene.secondUrl}/state/network/-/stored`));
  const bad = { ...good, body: good.body.replace("good", "evil") };
  scene.proxy.once(is("GET", "stored"), bad);
  assert.match((await stateText(scene.backend()))!, /"good"/);
  scene.proxy.rule = (request) => is("GET", "stored")(request) ? bad : undefined;
  await assert.rejects(scene.backend().read(), /MD5 digest/);
});

Deno.test("a journal from when the server was a plain one joins the server's, and only then goes", async () => {
  await using scene = await newScene();
  const plain = stateServer("refused");
  scene.proxy.rule = async (request) => asFault(await plain.handle(forward(scene.proxy.url, request)));
  {
    await using session = await openFor(scene.backend(), { dir: scene.folder.path });
    const recording = startRecording(session);
    for (const entry of [intent("old"), result("old", "old"), intent("old_doubt")]) {
      await recording.send(entry);
    }
    scene.proxy.rule = () => ({ kind: "answer", status: 400 });
    await assert.rejects(recording.end());
  }
  scene.proxy.rule = undefined;
  const localJournals = () =>
    readdirSync(scene.folder.join("here/.terraform/holdfast-journals")).filter((name) =>
      /journal$/.test(name)
    );
  const known = async (backend) => {
    const { state, inDoubt } = await readState(backend);
    return [idsIn(state), inDoubt.map(({ id }) => id).sort()];
  };
  {
    await using session = await openFor(scene.other());
    await session.commit(intent("new_doubt"));
  }
  const all = [{ old: "old" }, ["new_doubt", "old_doubt"]];
  assert.deepEqual(await known(scene.backend()), all);
  scene.proxy.once(is("PUT", "journal"), { kind: "answer", status: 400 });
  await assert.rejects(openFor(scene.backend()));
  assert.equal(localJournals().length, 1);
  await (await openFor(scene.backend()))[Symbol.asyncDispose]();
  assert.deepEqual([await known(scene.other()), localJournals()], [all, []]);
});

Deno.test("the commands that are advised for a damaged journal keep its good records", async () => {
  await using scene = await newScene();
  await leaveDamagedJournal(scene.other());
  const peers = await fetch(`${scene.secondUrl}/state/network`);
  assert.match(`${peers.status} ${await peers.text()}`, /^422 .*Run "holdfast recover" on this state/);

  const advice = await failureOf(openFor(scene.other()));
  const [, source, from, lines, target] =
    /'(\S+)' -o stored.txt &&\n +tail -c \+(\d+) stored.txt \| head -n (\d+) \| .*'(\S+)' -X PUT/.exec(
      advice,
    );
  const copy = await (await fetch(source)).bytes();
  const body = textOf(copy.subarray(from - 1)).split(/(?<=\n)/).slice(0, Number(lines)).join("");
  assert.equal(await (await fetch(target, { method: "PUT", body })).text(), "");
  await using session = await openFor(scene.other());
  assert.deepEqual(idsIn(session.state), { old: "old", good: "good" });
});

Deno.test("a journal of which the store has lost a part can be given up, as the refusal says", async () => {
  await using scene = await newScene();
  {
    await using writer = await scene.other().open(openRequest());
    await writer.startJournal(bytesOf("long\n".repeat(10_000)));
  }
  await scene.store.delete((await scene.store.list("blobs/")).map(({ key }) => key));
  assert.match(await failureOf(openFor(scene.other())), /backup.*send DELETE to ADDRESS\/-\/journal\./);
  assert.equal(
    await (await fetch(`${scene.secondUrl}/state/network/-/journal`, { method: "DELETE" })).text(),
    "",
  );
  assert.equal(await journalText(scene.other()), undefined);
});
