import assert from "node:assert/strict";
import FakeTimers from "@sinonjs/fake-timers";
import { sleep } from "../../../src/abort/mod.ts";
import { createPacer } from "../../../src/aws/gateway/pacer.ts";

function scene(parallelism: number) {
  const clock = FakeTimers.install({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  const [graceful, ended] = [new AbortController(), new AbortController()];
  const pacer = createPacer(parallelism, graceful.signal, ended.signal);
  /** `arrive` tells whether the call is throttled. Its answer takes 30 ms. */
  const send = (lane: string, arrive = () => false) =>
    pacer.run(lane, () => Promise.all([arrive(), sleep(30)]), ([throttled]) => throttled).then((
      [throttled],
    ) => throttled);
  return { clock, graceful, ended, send, [Symbol.dispose]: () => clock.uninstall() };
}

Deno.test("a throttled lane settles near the rate that is allowed, and speeds up when the limit lifts", async () => {
  using world = scene(10);
  const { clock, send } = world;
  let [tokens, atMs, throttled] = [100, 0, 0];
  function arrive() {
    [tokens, atMs] = [Math.min(100, tokens + (clock.now - atMs) / 50), clock.now];
    return tokens < 1 ? ++throttled > 0 : tokens-- < 0;
  }
  async function secondsFor(count, call) {
    const startMs = clock.now;
    const all = Promise.all(Array.from({ length: count }, async () => {
      while (await call());
    })).then(() => (clock.now - startMs) / 1000);
    while (await Promise.race([all, clock.tickAsync(1000).then(() => undefined)]) === undefined);
    return all;
  }
  // The bucket allows these in 45 s at best. Unpaced, ten slots would be throttled 14,000 times.
  const seconds = await secondsFor(1000, () => send("a", arrive));
  assert.ok(seconds < 52 && throttled < 150, `${seconds} s, ${throttled} throttled`);
  await secondsFor(1000, () => send("a"));
  assert.ok(await secondsFor(100, () => send("a")) < 1.2);
});

Deno.test("parallelism bounds all lanes together, and a throttled lane holds up no other", async () => {
  using world = scene(2);
  const { clock, send } = world;
  send("slow", () => true);
  await clock.tickAsync(30);
  const starts = [];
  for (const lane of ["slow", "slow", "a", "a", "a", "b"]) {
    send(lane, () => !starts.push(`${lane} ${clock.now}`));
  }
  await clock.tickAsync(999);
  assert.deepEqual(starts.sort(), ["a 30", "a 30", "a 60", "b 60"]);
  await clock.runAllAsync();
  assert.equal(starts.length, 6);
});

Deno.test("an interrupt drops the calls that wait, and after the end none is sent", async () => {
  using world = scene(1);
  const { clock, graceful, ended, send } = world;
  const calls = [send("a"), send("a", assert.fail)];
  graceful.abort();
  const outcomes = Promise.allSettled([...calls, send("a")]);
  await clock.runAllAsync();
  assert.deepEqual((await outcomes).map((one) => one.reason?.message), [
    undefined,
    "the run was interrupted before the call was sent",
    undefined,
  ]);
  ended.abort();
  await assert.rejects(send("a"), /interrupted/);
  assert.equal(clock.countTimers(), 0);
});
