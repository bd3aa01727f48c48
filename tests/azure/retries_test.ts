/** How long holdfast keeps asking Azure's JSON services, on a fake clock and with no network. */
import assert from "node:assert/strict";
import FakeTimers from "@sinonjs/fake-timers";
import { chooseTokenSource } from "../../src/azure/credentials.ts";
import { callJson } from "../../src/azure/json_call.ts";
import { AzureLoginSettings } from "../../src/azure/settings.ts";
import { Arguments, impliedValue } from "../../src/values/mod.ts";

const LOCAL_URL = "http://127.0.0.1/";
const callService = (send) => callJson(send, "asking", { method: "GET", url: new URL(LOCAL_URL) });

function askForIdentity(send) {
  const given = new Arguments(impliedValue({ use_msi: true, msi_endpoint: LOCAL_URL }), ".", {}, assert.fail);
  return chooseTokenSource(new AzureLoginSettings(given), {}, send).token("audience");
}

/** The second of each request to a service that always gives this answer. */
async function secondsOfRequests(call, status: number, headers = {}) {
  const clock = FakeTimers.install({ now: 0, toFake: ["setTimeout", "clearTimeout"] });
  using _ = { [Symbol.dispose]: () => clock.uninstall() };
  const seconds: number[] = [];
  const send =
    () => (seconds.push(clock.now / 1000), Promise.resolve({ status, headers, body: Buffer.of() }));
  const failed = assert.rejects(call(send), new RegExp(`: ${status}$`));
  await clock.runAllAsync();
  await failed;
  return seconds;
}

Deno.test("throttling is waited out for longer than Key Vault's ten seconds, or as long as it asks", async () => {
  assert.deepEqual(await secondsOfRequests(callService, 429), [0, 1, 3, 7, 15, 31]);
  assert.deepEqual(await secondsOfRequests(callService, 429, { "retry-after": "5" }), [0, 5, 10, 15, 20, 25]);
  assert.deepEqual(await secondsOfRequests(callService, 503), [0, 0.2, 0.6, 1.4]);
  assert.deepEqual(await secondsOfRequests(callService, 404), [0]);
});

Deno.test("a managed identity's endpoint is asked until its update of 70 s is over", async () => {
  for (const status of [404, 410, 429, 500]) {
    assert.deepEqual(await secondsOfRequests(askForIdentity, status), [0, 2, 8, 22, 52, 82]);
  }
  assert.deepEqual(await secondsOfRequests(askForIdentity, 400), [0]);
});
