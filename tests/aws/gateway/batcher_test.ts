/** The way of a merged call without its sockets, so that the clock can be a fake one. */
import assert from "node:assert/strict";
import FakeTimers from "@sinonjs/fake-timers";
import { createBatcher } from "../../../src/aws/gateway/batcher.ts";
import { parseCall } from "../../../src/aws/gateway/call.ts";
import { Identities } from "../../../src/aws/gateway/identities.ts";
import { createPacer } from "../../../src/aws/gateway/pacer.ts";
import { describeVolume, LONE_READ, volumes } from "./gateway_scene.ts";

function scene() {
  const [graceful, ended, sent] = [new AbortController(), new AbortController().signal, []];
  async function send({ body }) {
    sent.push(`${body}`);
    if (body.includes("RunInstances")) {
      return { status: 503, headers: {}, body: Buffer.from("<Code>RequestLimitExceeded</Code>") };
    }
    return { status: 200, headers: {}, body: Buffer.from(await volumes({ body: `${body}` }).text()) };
  }
  const { answer } = createBatcher(
    { region: "us-east-1", identities: new Identities(), principal: { provedFor: () => Promise.resolve() } },
    { pass: send, compose: send },
    {
      gatewayStatus: { savedCalls: 0 },
      pacer: createPacer(10, graceful.signal, ended),
      graceful: graceful.signal,
    },
    assert.fail,
  );
  const headers = {
    authorization: "AWS4-HMAC-SHA256 Credential=me/20260101/us-east-1/ec2/aws4_request,",
    "content-type": "application/x-www-form-urlencoded",
  };
  const request = {
    origin: { protocol: "http:", hostname: "ec2.invalid", port: "" },
    method: "POST",
    headers,
  };
  const call = (body) =>
    answer(parseCall({ ...request, target: "/", body: Buffer.from(body), abandoned: ended }));
  const clock = FakeTimers.install({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  return { clock, graceful, sent, call, [Symbol.dispose]: () => clock.uninstall() };
}

Deno.test("a lone call waits 50 ms at most", async () => {
  using world = scene();
  const answer = world.call(describeVolume(1));
  await world.clock.tickAsync(50);
  assert.equal(world.sent.length, 1);
  assert.match(`${(await answer).body}`, /vol-00000001/);
});

Deno.test("an abort closes an open window at once", async () => {
  using world = scene();
  const answers = Promise.all([1, 2].map((n) => world.call(describeVolume(n))));
  await world.clock.tickAsync(1);
  assert.equal(world.sent.length, 0);
  world.graceful.abort();
  assert.deepEqual((await answers).map(({ status }) => status), [200, 200]);
  assert.deepEqual([world.sent.length, world.clock.countTimers()], [1, 0]);
});

Deno.test("a throttled action slows its own calls, and no others", async () => {
  using world = scene();
  const launch = "Action=RunInstances&Version=2016-11-15";
  await world.call(launch);
  const answers = Promise.all([launch, LONE_READ, LONE_READ, LONE_READ].map(world.call));
  await world.clock.tickAsync(1);
  assert.deepEqual(world.sent, [launch, LONE_READ, LONE_READ, LONE_READ]);
  await world.clock.tickAsync(1000);
  assert.deepEqual((await answers).map(({ status }) => status), [503, 200, 200, 200]);
});
