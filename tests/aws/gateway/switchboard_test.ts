/** The whole way of a call but for its sockets, so that the clock can be a fake one. */
import assert from "node:assert/strict";
import { Readable } from "node:stream";
import FakeTimers from "@sinonjs/fake-timers";
import { createPacer } from "../../../src/aws/gateway/pacer.ts";
import { createSwitchboard } from "../../../src/aws/gateway/switchboard.ts";
import { CHANGE, describeVolume, volumes } from "./gateway_scene.ts";

async function scene() {
  const [graceful, ended, sent] = [new AbortController(), new AbortController().signal, []];
  const block = {
    region: "us-east-1",
    endpoints: (_, region) => Promise.resolve({ url: new URL("http://127.0.0.1"), region }),
    principal: { couldBe: () => true, current: () => ({ accessKeyId: "me", secretAccessKey: "mine" }) },
    transport: () => ({
      async handle(request) {
        sent.push(request.body);
        return {
          response: { statusCode: 200, headers: {}, body: Readable.from([await volumes(request).text()]) },
        };
      },
    }),
  };
  const pacer = createPacer(10, graceful.signal, ended);
  const { answer } = createSwitchboard("aws", block, {
    tally: { savedCalls: 0 },
    pacer,
    graceful: graceful.signal,
    ended,
  });
  const headers = { authorization: "AWS4-HMAC-SHA256 Credential=me/20260101/us-east-1/ec2/aws4_request," };
  const call = (body) => answer(new Request("http://127.0.0.1", { method: "POST", headers, body }), "/ec2/");
  // It loads the service, which no fake clock waits for.
  await call(CHANGE);
  sent.length = 0;
  const clock = FakeTimers.install({ toFake: ["setTimeout", "clearTimeout"] });
  return { clock, graceful, sent, call, [Symbol.dispose]: () => clock.uninstall() };
}

Deno.test("a lone call waits 50 ms at most", async () => {
  using world = await scene();
  const answer = world.call(describeVolume(1));
  await world.clock.tickAsync(50);
  assert.equal(world.sent.length, 1);
  assert.match(await (await answer).text(), /vol-00000001/);
});

Deno.test("an abort closes an open window at once", async () => {
  using world = await scene();
  const answers = Promise.all([1, 2].map((n) => world.call(describeVolume(n))));
  await world.clock.tickAsync(1);
  assert.equal(world.sent.length, 0);
  world.graceful.abort();
  assert.deepEqual((await answers).map(({ status }) => status), [200, 200]);
  assert.deepEqual([world.sent.length, world.clock.countTimers()], [1, 0]);
});
