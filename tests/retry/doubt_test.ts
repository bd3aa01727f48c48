/** Which failures leave a change in doubt, and what ends that doubt. */
import assert from "node:assert/strict";
import { ERROR_DIALECT } from "../../src/aws/mod.ts";
import { mayHaveTakenEffect } from "../../src/retry/mod.ts";
import { holdfast, terraform, testWithTools } from "../support/mod.ts";
import { flakyApi, timeout } from "./flaky_api.ts";

const APPLY = ["apply", "-auto-approve"];
const CREATE = [{ address: "restapi_object.o", action: "create" }];
const conflict = () => Response.json({ error: "already exists" }, { status: 409 });

Deno.test("only an API's own refusal, or a request that never left, rules out an effect", () => {
  const aws = "operation error Logs: CreateLogGroup, https response error StatusCode:";
  const cases = [
    // text, normally, after the provider was told to stop
    [`${aws} 0, RequestID: , canceled, context canceled`, true, true],
    [`${aws} 0, RequestID: , HostID: , canceled, context canceled`, true, true],
    [`${aws} 200, RequestID: 1, HostID: 2, deserialization failed, failed to decode`, true, true],
    [`${aws} 409, RequestID: 1, HostID: 2, BucketAlreadyExists: canceled`, false, false],
    [`${aws} 400, RequestID: 1, ResourceAlreadyExistsException: it exists`, false, false],
    [`${aws} 400, RequestID: 1, api error RequestTimeout: idle`, true, true],
    [`${aws} 500, RequestID: 1, api error InternalFailure: oops`, true, true],
    [`${aws} 503, RequestID: 1, api error RequestLimitExceeded: slow down`, false, false],
    [`${aws} 200, RequestID: 1, deserialization failed, failed to decode response body`, true, true],
    ["unexpected response code '403': the order was cancelled", false, false],
    ["unexpected response code '504': ", true, true],
    ['Post "http://api/objects": EOF', true, true],
    ['Post "http://api/objects": read tcp: connection reset by peer', true, true],
    ['Post "http://api/objects": context deadline exceeded', true, true],
    ["timeout while waiting for state to become 'available'", true, true],
    ["dial tcp 127.0.0.1:9: connect: connection refused", false, true],
    ["the operation was given up", false, true],
  ];
  assert.deepEqual(
    cases.map((
      [text],
    ) => [
      text,
      mayHaveTakenEffect(text, false, ERROR_DIALECT),
      mayHaveTakenEffect(text, true, ERROR_DIALECT),
    ]),
    cases,
  );
});

testWithTools("an interrupt leaves a create that is on the wire in doubt, and says so", async () => {
  await using api = await flakyApi();
  await using run = holdfast.start(api.folder, APPLY);
  const cutOff = async (perform) => {
    perform();
    run.signal("SIGINT");
    await run.waitForOutput("Interrupt");
    return new Response("", { status: 499 });
  };
  api.script = { POST: [cutOff] };
  assert.match((await run.finished).output, /Some creates are in doubt[^]*restapi_object\.o/);
  assert.deepEqual(await api.doubts(), CREATE);
});

testWithTools(
  "a create stays in doubt through failed tries and a destroy, until one stores an object",
  async () => {
    await using api = await flakyApi();
    api.script = { POST: [conflict, timeout, conflict] };
    await api.run(APPLY, 1);
    assert.deepEqual(await api.doubts(), []);
    await api.run(APPLY, 1);
    await api.run(["plan", "-out=again"]);
    await api.run(["apply", "again"], 1);
    assert.match((await api.run(["destroy", "-auto-approve"])).output, /state\s+rm\s+restapi_object\.o/);
    assert.deepEqual(await api.doubts(), CREATE);

    api.folder.write({
      "main.tf": api.folder.read("main.tf").replace('"o"', '"p"') +
        "\nmoved {\n from = restapi_object.o\n to = restapi_object.p\n}",
    });
    assert.match((await api.run(APPLY)).output, /restapi_object\.p[^]*may already exist/);
    assert.deepEqual(await api.doubts(), []);
  },
);

testWithTools("state rm ends the doubt about an address that holds no object", async () => {
  await using api = await flakyApi();
  api.script = { POST: [timeout] };
  await api.run(APPLY, 1);
  assert.match(
    (await api.run(["state", "rm", "restapi_object.o"])).output,
    /Forgot objects that were in doubt/,
  );
  assert.deepEqual(await api.doubts(), []);
});

testWithTools("a doubt whose address another tool has filled is reported by one apply", async () => {
  await using api = await flakyApi();
  api.script = { POST: [timeout] };
  await api.run(APPLY, 1);
  await Deno.remove(api.folder.join(".terraform.lock.hcl"));
  await terraform.init(api.folder);
  await terraform.run(api.folder, APPLY);
  assert.match((await api.run(["plan"])).output, /may exist that is not tracked/);
  assert.match((await api.run(APPLY)).output, /may exist that is not tracked[^]*0 added/);
  assert.doesNotMatch((await api.run(APPLY)).output, /not tracked/);
  assert.deepEqual(await api.doubts(), []);
});
