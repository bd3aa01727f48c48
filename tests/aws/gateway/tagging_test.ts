import assert from "node:assert/strict";
import { emptyObject, listType, STRING } from "../../../src/values/mod.ts";
import { temporaryFolder } from "../../support/mod.ts";
import { CHANGE, openGateway, roleArn, startAws, to } from "./gateway_scene.ts";

const schemaOf = (attributes) => ({ attributes: new Map(Object.entries(attributes)), blocks: new Map() });
const META = schemaOf({ user_agent: { type: listType(STRING), optional: true } });

/** Begins a create whose records go to `log`, and gives the headers that tag its calls. */
function record(route, mode, log) {
  const block = schemaOf({});
  const recording = route.recorder(META).record({
    id: "op",
    mode,
    log: [...log],
    block,
    planned: emptyObject(block),
    secrets: [],
    append: (records) => Promise.resolve(void log.push(...records)),
  });
  return { recording, headers: { "user-agent": recording.meta.entries.get("user_agent").items[0].value } };
}

Deno.test("a provider too old to tag its calls gets one line, and its calls still pass", async () => {
  await using aws = startAws();
  await using gateway = openGateway(to(aws));
  for (const meta of [undefined, schemaOf({})]) {
    const { route, call } = await gateway.connect();
    assert.deepEqual([route.recorder(meta), (await call(CHANGE)).status], [undefined, 200]);
  }
  assert.match(gateway.warnings.join("\n"), /^A create of aws .* too old to tag its calls\.$/);
});

Deno.test("a create is recorded although its profile asks for an MFA code", async () => {
  await using aws = startAws(() => new Response("<volumeId>vol-1</volumeId>"));
  await using home = await temporaryFolder({
    ".aws/config": `[default]\nrole_arn = ${roleArn("r")}\nsource_profile = base\nmfa_serial = 1\n` +
      "[profile base]\naws_access_key_id = base\naws_secret_access_key = secret\n",
  });
  await using gateway = openGateway(to(aws), { dir: home.path });
  const { route, call } = await gateway.connect({});
  const log = [];
  const { recording, headers } = record(route, "perform", log);
  await call(CHANGE, { key: "base.r", headers });
  assert.deepEqual([(await recording.finish()).effect, log.map(({ type }) => type)], ["accepted", [
    "call",
    "answer",
  ]]);
  assert.match(gateway.warnings.join("\n"), /^Batching is off .*"mfa_serial".*$/);
});

Deno.test("once a cut-off create is replayed, the reads that wait for its object get no kept answer", async () => {
  await using aws = startAws();
  const log = [];
  for (const mode of ["perform", "identify"]) {
    await using gateway = openGateway(to(aws));
    const { route, call } = await gateway.connect();
    const read = async () => {
      await call("Action=ListRoles", { service: "iam" });
      await call("Action=DescribeRegions&Version=2016-11-15");
    };
    await read();
    assert.equal((await call(CHANGE, { headers: record(route, mode, log).headers })).status, 200);
    await read();
    await read();
    const sent = aws.calls.splice(0);
    assert.deepEqual(
      [sent.length, sent.some(({ body }) => body === CHANGE)],
      mode === "perform" ? [7, true] : [6, false],
    );
  }
});
