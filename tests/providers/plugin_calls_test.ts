import assert from "node:assert/strict";
import { applyProblems, planProblems, ProviderFailure } from "../../src/providers/mod.ts";
import { connectTo } from "../../src/providers/plugin/connection.ts";
import { spawnPlugin } from "../../src/providers/plugin/process.ts";
import { dial, readHandshake } from "../../src/providers/plugin/transport.ts";
import {
  identical,
  impliedValue,
  isWhollyKnown,
  nullValue,
  stringValue,
  unknownAsNull,
} from "../../src/values/mod.ts";
import { SAFE_ENV, startMoto, temporaryFolder, testWithTools } from "../support/mod.ts";
import { blockOf, configOf, configured, created, plain, planned, realFactory, realOptions } from "./real.ts";

testWithTools("a file is created, read, replaced and destroyed over protocol 5", async () => {
  await using folder = await temporaryFolder();
  await using local = await configured("local", { dir: folder.path });
  const settings = { filename: "note.txt", content: "héllo" };
  const plan = await planned(local, "local_file", settings);
  assert(!isWhollyKnown(plan.planned.value));
  assert.deepEqual(planProblems(plan.block, nullValue(), plan.config, plan.planned.value), []);
  const { object } = await plan.apply();
  assert.deepEqual(applyProblems(plan.block, plan.planned.value, object.value), []);
  assert.equal(folder.read("note.txt"), "héllo");

  assert(identical((await local.read("local_file", object)).object.value, object.value));
  assert(identical((await planned(local, "local_file", settings, object)).planned.value, object.value));
  const changed = await planned(local, "local_file", { ...settings, content: "other" }, object);
  assert.deepEqual(changed.requiresReplace, [[{ kind: "attribute", name: "content" }]]);

  const none = nullValue();
  const destroyed = await local.apply({
    type: "local_file",
    prior: object.value,
    planned: { value: none },
    config: none,
  });
  assert.equal(destroyed.object.value.kind, "null");
  assert(!folder.exists("note.txt"));
  assert.equal((await local.read("local_file", object)).object.value.kind, "null");
});

testWithTools("an object with a nested attribute is created, read and imported over protocol 6", async () => {
  let stored = "";
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    if (request.method === "POST") stored = await request.text();
    return new Response(stored);
  });
  await using api = await configured("restapi", {}, { uri: `http://127.0.0.1:${server.addr.port}` });
  const search = (await blockOf(api, "restapi_object")).attributes.get("read_search")!;
  assert.equal(search.nested?.nesting, "single");
  assert(search.nested.block.attributes.has("search_key"));

  const object = await created(api, "restapi_object", { path: "/things", data: '{"id":"7","name":"a"}' });
  assert.equal(JSON.parse(stored).name, "a");
  assert.equal(plain((await api.read("restapi_object", object)).object.value).id, "7");
  const imported = await api.import("restapi_object", { id: "/things/7" });
  assert.deepEqual(imported.objects.map(({ type, value }) => [type, plain(value).id]), [[
    "restapi_object",
    "7",
  ]]);
  await api.stop();
});

testWithTools("a provider that prints more than a pipe holds does not block", async () => {
  const data = JSON.stringify({ id: "7", padding: "x".repeat(300_000) });
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response(data),
  );
  await using api = await configured("restapi", {}, {
    uri: `http://127.0.0.1:${server.addr.port}`,
    debug: true,
  });
  assert.equal(plain((await created(api, "restapi_object", { path: "/", data, debug: true })).value).id, "7");
});

testWithTools("a legacy resource keeps its private data and its identity", async () => {
  await using moto = await startMoto();
  await using aws = await configured("aws", { env: { ...SAFE_ENV, ...moto.env } }, {
    skip_credentials_validation: true,
    skip_metadata_api_check: "true",
  });
  assert(
    (await blockOf(aws, "aws_secretsmanager_secret_version")).attributes.get("secret_string_wo")!.writeOnly,
  );
  const settings = { name: "web" };
  const plan = await planned(aws, "aws_security_group", settings);
  const { object, legacy } = await plan.apply();
  assert(plan.legacy && legacy);
  assert.equal(JSON.parse(new TextDecoder().decode(object.private)).schema_version, "1");
  const { id } = plain(object.value);
  assert.equal(plain(object.identity!).id, id);

  const upgraded = await aws.upgrade("aws_security_group", {
    schemaVersion: 1,
    attributesJson: JSON.stringify(plain(object.value)),
    identity: { schemaVersion: 0, json: JSON.stringify(plain(object.identity!)) },
  });
  assert(identical(upgraded.object.identity!, object.identity!));
  const read = (await aws.read("aws_security_group", object)).object;
  assert.deepEqual(read.private, object.private);
  assert(identical((await planned(aws, "aws_security_group", settings, read)).planned.value, read.value));
  const imported = await aws.import("aws_security_group", { identity: object.identity! });
  assert.equal(plain(imported.objects[0]!.value).id, id);

  const flat = await aws.upgrade("aws_vpc", {
    schemaVersion: 1,
    attributesJson: "",
    attributesFlat: { id: "vpc-1" },
  });
  assert.equal(plain(flat.object.value).id, "vpc-1");
});

testWithTools("a framework resource's current identity is kept without an upgrade", async () => {
  await using aws = await realFactory("aws").start();
  const upgrade = (identity: object) =>
    aws.upgrade("aws_vpc_security_group_ingress_rule", {
      schemaVersion: 0,
      attributesJson: JSON.stringify({ id: "sgr-1" }),
      identity: { schemaVersion: 0, json: JSON.stringify(identity) },
    });
  const identity = { account_id: "123456789012", id: "sgr-1", region: "us-east-1" };
  const kept = await upgrade(identity);
  assert.deepEqual(kept.diagnostics, []);
  assert.deepEqual(plain(kept.object.identity!), identity);
  const unfit = await upgrade({ ...identity, id: ["sgr-1"] });
  assert.deepEqual(unfit.diagnostics, []);
  assert.equal(unfit.object.identity, undefined);
});

testWithTools("an old object is upgraded, and one from a newer provider is refused", async () => {
  await using random = await configured("random");
  const attributesJson = JSON.stringify({ id: "none", result: "abc", length: 3, number: false });
  const old = await random.upgrade("random_string", { schemaVersion: 1, attributesJson });
  assert.deepEqual(old.diagnostics, []);
  assert.equal(plain(old.object.value).numeric, false);
  const newer = await random.upgrade("random_string", { schemaVersion: 99, attributesJson });
  assert.match(newer.diagnostics[0]!.detail!, /newer version/);
});

testWithTools("what a provider refuses comes back as diagnostics that name the argument", async () => {
  await using random = await configured("random");
  const config = configOf(await blockOf(random, "random_string"), { length: 0 });
  const [refusal] = (await random.validateResource("managed", "random_string", config)).diagnostics;
  assert.equal(refusal?.severity, "error");
  assert.deepEqual(refusal.attributePath, ["length"]);

  const source = { schemaVersion: 0, attributesJson: "{}" };
  const moved = await random.move({
    sourceProvider: "a/b/c",
    sourceType: "c_thing",
    source,
    type: "random_id",
  });
  assert.match(moved.diagnostics[0]!.detail!, /a\/b\/c[^]*c_thing[^]*random_id/);
  const byIdentity = await random.import("random_id", { identity: impliedValue({ id: "x" }) });
  assert.match(byIdentity.diagnostics[0]!.detail!, /has no identity/);
  await assert.rejects(
    random.read("random_nothing", { value: nullValue() }),
    /no managed resource type "random_nothing"/,
  );
});

testWithTools("a provider's function gives a value, or an error for the argument at fault", async () => {
  await using time = await realFactory("time").start();
  const parsed = await time.callFunction("rfc3339_parse", [stringValue("2024-02-29T00:00:00Z")]);
  assert("value" in parsed);
  assert.equal(plain(parsed.value).year_day, 60);
  const refused = await time.callFunction("rfc3339_parse", [stringValue("noon")]);
  assert("error" in refused);
  assert.equal(refused.argument, 0);
});

testWithTools(
  "an ephemeral resource is opened and closed, and its provider is the one to refuse a renewal",
  async () => {
    await using random = await configured("random");
    const config = configOf(await blockOf(random, "random_password", "ephemeral"), { length: 12 });
    assert.deepEqual((await random.validateResource("ephemeral", "random_password", config)).diagnostics, []);
    const opened = await random.openEphemeral("random_password", config);
    assert.equal(plain(opened.value).result.length, 12);
    assert.equal(opened.renewAtMs, undefined);
    const renewed = await random.renewEphemeral("random_password", opened);
    assert.match(renewed.diagnostics[0]!.summary, /Renew Not Implemented/);
    assert.deepEqual((await random.closeEphemeral("random_password", opened)).diagnostics, []);
  },
);

testWithTools("values of many megabytes pass both ways, several at a time", async () => {
  await using folder = await temporaryFolder({ big: "x".repeat(6 << 20) });
  await using local = await configured("local");
  const config = configOf(await blockOf(local, "local_file", "data"), { filename: folder.join("big") });
  assert.deepEqual((await local.validateResource("data", "local_file", config)).diagnostics, []);
  const { content } = plain((await local.readData("local_file", config)).value);
  assert.equal(content.length, 6 << 20);
  const plans = await Promise.all(
    [1, 2, 3].map(() => planned(local, "local_file", { filename: "a", content })),
  );
  for (const plan of plans) assert(plain(unknownAsNull(plan.planned.value)).content === content);
});

testWithTools("stop ends a running operation, which still answers", async () => {
  await using time = await configured("time");
  let answered = false;
  const applying = (await planned(time, "time_sleep", { create_duration: "10m" })).apply().finally(() =>
    answered = true
  );
  // A stop that overtakes the operation does not affect it.
  while (!answered) await time.stop();
  assert.match((await applying).diagnostics[0]!.detail!, /context canceled/);
});

testWithTools("a gRPC error has its status and its text", async () => {
  const process = spawnPlugin(realOptions("time"));
  await using time = connectTo(process, await dial(process, await readHandshake(process)));
  // A type name of one byte, which is not text.
  await assert.rejects(time.call("ReadResource", Uint8Array.of(0x0a, 1, 0xff)), (thrown) => {
    assert(thrown instanceof ProviderFailure);
    assert.deepEqual([thrown.crashed, thrown.grpcStatus], [false, 13]);
    assert.match(thrown.message, /invalid UTF-8/);
    return true;
  });
});
