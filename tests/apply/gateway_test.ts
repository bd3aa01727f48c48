import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { parseTarget } from "../../src/addresses/mod.ts";
import { block, gatewayScene, gauge, lines, many, until } from "./gateway_scene.ts";

Deno.test("a route hears once what will be refreshed, in the order of the walk", async () => {
  await using scene = await gatewayScene();
  const kept = block("batched", "a", `name = "a"\nvalue = aws_batched.z.id`) + block("batched", "z") +
    block("plain", "p");
  const told = async (configuration, options) =>
    lines((await scene.apply(configuration, options)).log, /^willRefresh/);
  assert.deepEqual(await told(kept + block("batched", "gone")), []);
  const [z, gone] = ["aws_batched.z", "aws_batched.gone"].map(parseTarget);
  assert.deepEqual(await told(kept, { targets: [z] }), ["willRefresh z"]);
  assert.deepEqual(await told(kept, { excludes: [z], mode: "refresh-only" }), ["willRefresh gone"]);
  assert.deepEqual(await told(kept, { excludes: [gone], refresh: false }), []);
  const forget = "removed {\nfrom = aws_batched.gone\nlifecycle { destroy = false }\n}\n";
  assert.deepEqual(await told(kept + forget), ["willRefresh z,a"]);
  const adopt = `import {\nto = aws_batched.new\nid = "new"\n}\n${block("batched", "new")}`;
  assert.deepEqual(await told(kept + adopt), ["willRefresh z,a", "willRefresh new"]);
});

Deno.test("batched reads fill a bounded pool of their own, and leave -parallelism to the others", async () => {
  await using scene = await gatewayScene();
  const configuration = many("batched", "a", 300) + many("plain", "b", 3);
  await scene.apply(configuration);
  const { most, onCall } = gauge(
    [/^read batched/, /^read plain/],
    (line, log) => until(() => /plain/.test(line) || (log.includes("read plain2") && most[0] >= 256)),
  );
  await scene.apply(configuration, { onCall });
  assert.deepEqual(most, [256, 1]);
});

Deno.test("changes to one name run together, however many names wait and however they are spelled", async () => {
  await using scene = await gatewayScene();
  await scene.apply(many("batched", "old", 300));
  const { most, onCall } = gauge([/^delete batched/, /^create batched/, /^create plain/], (line, log) => {
    const name = /batched\d+/.exec(line)?.[0];
    return name && until(() => log.includes(`delete ${name}`) && log.includes(`create ${name}.example.test`));
  });
  const configuration = many("batched", "new", 300, ".example.test") + many("plain", "other", 3);
  assert.deepEqual((await scene.apply(configuration, { onCall })).errors, []);
  assert.deepEqual(most, [256, 256, 1]);
});

Deno.test("a change is released after what it depends on, journaled, sent and ended", async () => {
  await using scene = await gatewayScene();
  await scene.apply(block("batched", "a"));
  const failing =
    'lifecycle {\nprecondition {\ncondition = aws_batched.b.id == ""\nerror_message = "No."\n}\n}';
  const { log, errors } = await scene.apply(
    block("batched", "a", `name = "a"\nvalue = "2"`) +
      block("plain", "p", `name = "p"\nvalue = aws_batched.a.id`) +
      block("batched", "b", "name = aws_plain.p.id") + block("batched", "c", `name = "c"\n${failing}`),
    { refresh: false },
  );
  assert.deepEqual(errors, ["Resource precondition failed"]);
  assert.deepEqual(log.slice(2), [
    "expectChange",
    ...["released update a", "intent a", "update a", "ended update a"],
    ...["intent p", "create p"],
    ...["released create null", "released create p", "intent b", "create p", "ended create p"],
    ...["released create c", "ended create c"],
  ]);
});

Deno.test(
  "the provisioners of batched changes keep to -parallelism",
  { ignore: Deno.build.os === "windows" },
  async () => {
    await using scene = await gatewayScene();
    const alone = `provisioner "local-exec" { command = "mkdir turn && sleep 0.05 && rmdir turn" }`;
    const { errors } = await scene.apply(
      block("batched", "a", `count = 3\nname = "a\${count.index}"\n${alone}`),
    );
    assert.deepEqual(errors, []);
  },
);

Deno.test("a route serves the whole run and a restarted provider, but no unknown configuration", async () => {
  await using scene = await gatewayScene();
  const setUp = ({ log }) => lines(log, /^(route|configure)/).map((line) => line.replace(/ provider.*/, ""));
  const chain = block("batched", "a") + block("batched", "b", "name = aws_batched.a.id");
  assert.deepEqual(
    setUp(await scene.apply(chain, { onCall: (_, log) => log.includes("intent b") || "crash" })),
    [
      "route",
      "configure gateway",
      "configure gateway",
    ],
  );
  const late = `resource "terraform_data" "x" {}\nprovider "aws" { endpoint = terraform_data.x.id }\n`;
  assert.deepEqual(setUp(await scene.apply(late + chain + block("batched", "c"))), [
    "configure undefined",
    "route",
    "configure gateway",
  ]);
});

const record = (type, value = "null") =>
  block("route53_record", "www", `name = "www"\ntype = "${type}"\nvalue = ${value}`);
const typesOf = ({ stored }) => stored.flatMap(({ type }) => type ?? []);

Deno.test("a record that becomes a CNAME stays until its successor can be made, which a late delete leaves stored", async () => {
  await using scene = await gatewayScene();
  await scene.apply(record("A"));
  const onCall = (line, log) =>
    line === "delete www" && until(() => log.includes("create www")).then(() => sleep(20));
  const swapped = await scene.apply(block("plain", "target") + record("CNAME", "aws_plain.target.id"), {
    onCall,
  });
  assert.deepEqual(swapped.errors, []);
  assert.equal(lines(swapped.log, /^(create|released)/)[0], "create target");
  assert.deepEqual(typesOf(swapped), ["CNAME"]);

  const refused = await scene.apply(block("plain", "target") + record("A"), { onCall: () => "fail" });
  assert.deepEqual(refused.errors, ["Refused", "Refused"]);
  assert.deepEqual(typesOf(refused), ["CNAME"]);
});

Deno.test("without a route, or where both records can exist, a create follows only a delete that succeeded", async () => {
  await using scene = await gatewayScene();
  await scene.apply(record("A"));
  const calls = ({ log }) => lines(log, /^(create|delete)/);
  for (const [type, routes] of [["CNAME", false], ["TXT", true]]) {
    assert.deepEqual(calls(await scene.apply(record(type), { routes, onCall: () => "fail" })), [
      "delete www",
    ]);
  }
  assert.deepEqual(calls(await scene.apply(record("CNAME"), { routes: false })), [
    "delete www",
    "create www",
  ]);
});
