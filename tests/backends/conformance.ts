/** What every backend must do. Each one's test file calls `backendConformance`. */
import assert from "node:assert/strict";
import { createAbort } from "../../src/abort/mod.ts";
import type { Backend } from "../../src/backends/mod.ts";
import { bytesOf, openRequest, stateBytes, textOf } from "../support/store.ts";

/** A place without a state. Each `backend()` stands for another run. */
export interface Subject extends AsyncDisposable {
  backend(): Backend;
  /** The id of the present lock, if the store chooses it. */
  shownLockId?(): string;
}

/** A store whose locks have leases, which the subject keeps short. */
export interface LeasedSubject extends Subject {
  /** A run whose network can be cut and mended. */
  distant(): Promise<{ backend: Backend; cut(): void; mend(): void }>;
}

/** `crowded` makes the subject on which twenty runs wait. A longer lease there has them poll less often. */
export function backendConformance(name: string, create: () => Promise<Subject>, crowded = create) {
  const test = (
    behaviour: string,
    body: (backend: () => Backend, subject: Subject) => Promise<void>,
    make = create,
  ) =>
    Deno.test(`${name}: ${behaviour}`, async () => {
      await using subject = await make();
      await body(() => subject.backend(), subject);
    });

  test("there is no state before, during and after a lock that writes nothing", async (backend) => {
    assert.equal((await backend().read()).state, undefined);
    {
      await using writer = await backend().open(openRequest());
      assert.equal((await writer.read()).state, undefined);
      assert.equal((await backend().read()).state, undefined);
    }
    assert.equal((await backend().read()).state, undefined);
  });

  test("each write replaces the whole state, be it longer or shorter", async (backend) => {
    await using writer = await backend().open(openRequest());
    for (const size of [10, 100_000, 1]) {
      const bytes = stateBytes({ a: "x".repeat(size) });
      await writer.writeState(bytes);
      assert.equal(textOf((await backend().read()).state), textOf(bytes));
    }
  });

  test("a reader sees only whole states while they are written", async (backend) => {
    const versions = ["a", "b"].map((letter) => stateBytes({ a: letter.repeat(1_000_000) }));
    await using writer = await backend().open(openRequest());
    await writer.writeState(versions[0]!);
    let writing = true;
    const writes = (async () => {
      for (let turn = 1; turn <= 8; turn++) await writer.writeState(versions[turn % 2]!);
    })().finally(() => writing = false);
    while (writing) {
      const { state } = await backend().read();
      assert.ok(versions.some((version) => Buffer.compare(version, state!) === 0));
    }
    await writes;
  });

  test("a journal outlives its writer, until it is replaced or removed", async (backend) => {
    const journal = async () => textOf((await backend().read()).journal?.bytes);
    {
      await using writer = await backend().open(openRequest());
      await writer.startJournal(bytesOf("one\n"));
      await Promise.all([writer.appendJournal(bytesOf("two\n")), writer.writeState(stateBytes({}))]);
    }
    await using writer = await backend().open(openRequest());
    assert.equal(textOf((await writer.read()).journal?.bytes), "one\ntwo\n");
    await writer.startJournal(bytesOf("3\n"));
    assert.equal(await journal(), "3\n");
    await writer.removeJournal();
    assert.equal(await journal(), undefined);
  });

  test(
    "the lock holds across writes and reads, and its refusal names the holder",
    async (backend, subject) => {
      const request = openRequest();
      await using writer = await backend().open(request);
      for (const serial of [1, 2, 3]) {
        await backend().read();
        await assert.rejects(
          backend().open(openRequest()),
          new RegExp(`${subject.shownLockId?.() ?? request.lock!.ID}[^]*OperationTypeApply`),
        );
        await writer.writeState(stateBytes({}, serial));
      }
    },
  );

  test("a run that waits for the lock gets the holder's last state", async (backend) => {
    const holder = await backend().open(openRequest());
    const waiting = Promise.withResolvers();
    const next = backend().open(openRequest({ lockTimeoutMs: 60_000, onWait: waiting.resolve }));
    await waiting.promise;
    await holder.writeState(stateBytes({ a: "last" }));
    await holder[Symbol.asyncDispose]();
    await using writer = await next;
    assert.match(textOf((await writer.read()).state)!, /"last"/);
  });

  test("a wait for the lock ends at its timeout or at an interrupt", async (backend) => {
    await using _holder = await backend().open(openRequest());
    await assert.rejects(backend().open(openRequest({ lockTimeoutMs: 20 })), /-lock-timeout/);
    const { graceful, interrupt } = createAbort();
    const request = openRequest({ lockTimeoutMs: 3_600_000, graceful, onWait: () => interrupt("SIGINT") });
    await assert.rejects(backend().open(request), /interrupted/);
  });

  test("of twenty runs that race for the lock, one gets it", async (backend) => {
    const tries = await Promise.allSettled(Array.from({ length: 20 }, () => backend().open(openRequest())));
    const winners = tries.filter((tried) => tried.status === "fulfilled");
    for (const { value } of winners) await value[Symbol.asyncDispose]();
    assert.equal(winners.length, 1);
    for (const tried of tries) {
      if (tried.status === "rejected") assert.match(tried.reason.message, /holds the lock/);
    }
  });

  test("of twenty runs that wait for the lock, never two hold it", async (backend) => {
    let holders = 0;
    await Promise.all(Array.from({ length: 20 }, async () => {
      await using writer = await backend().open(openRequest({ lockTimeoutMs: 120_000 }));
      assert.equal(++holders, 1);
      const { state } = await writer.read();
      await writer.writeState(stateBytes({}, JSON.parse(textOf(state) ?? '{"serial":0}').serial + 1));
      holders--;
    }));
    assert.equal(JSON.parse(textOf((await backend().read()).state)!).serial, 20);
  }, crowded);

  test("a run without the lock reads past a holder, and leaves its lock in place", async (backend) => {
    await using holder = await backend().open(openRequest());
    await holder.writeState(stateBytes({ a: "held" }));
    {
      await using unlocked = await backend().open(openRequest({ lock: undefined }));
      assert.match(textOf((await unlocked.read()).state)!, /"held"/);
    }
    await assert.rejects(backend().open(openRequest()), /OperationTypeApply/);
  });

  test("a run without the lock can write", async (backend) => {
    await using writer = await backend().open(openRequest({ lock: undefined }));
    for (const id of ["first", "second"]) await writer.writeState(stateBytes({ a: id }));
    assert.match(textOf((await backend().read()).state)!, /"second"/);
  });

  test("a writer that has released the lock writes nothing", async (backend) => {
    const writer = await backend().open(openRequest());
    await writer[Symbol.asyncDispose]();
    await assert.rejects(writer.writeState(stateBytes({})));
    await assert.rejects(writer.startJournal(bytesOf("late\n")));
    const { state, journal } = await backend().read();
    assert.deepEqual([state, journal], [undefined, undefined]);
  });
}

/** What every backend must do whose lock outlives a dead holder. */
export function leaseConformance(name: string, create: () => Promise<LeasedSubject>) {
  Deno.test(`${name}: one of five runs takes over from a silent holder, who then writes nothing`, async () => {
    await using subject = await create();
    const { backend, cut, mend } = await subject.distant();
    await using old = await backend.open(openRequest());
    await old.startJournal(bytesOf("one\n"));
    cut();
    const contend = async () =>
      (await Promise.allSettled(Array.from({ length: 5 }, () => subject.backend().open(openRequest()))))
        .filter((tried) => tried.status === "fulfilled");
    let winners = await contend();
    // A renewal that was on its way at the cut shows all five a live holder, and they rightly give up.
    if (winners.length === 0) winners = await contend();
    {
      await using successor = winners[0]!.value;
      for (const { value } of winners.slice(1)) await value[Symbol.asyncDispose]();
      assert.equal(winners.length, 1);
      assert.equal(textOf((await successor.read()).journal?.bytes), "one\n");
      await successor.writeState(stateBytes({ a: "successor" }));
      await successor.removeJournal();
    }
    mend();
    await assert.rejects(old.appendJournal(bytesOf("late\n")));
    await assert.rejects(old.writeState(stateBytes({ a: "late" }, 2)));
    assert.ok(old.lost.aborted);
    const { state, journal } = await subject.backend().read();
    assert.match(textOf(state)!, /"successor"/);
    assert.equal(journal, undefined);
  });
}
