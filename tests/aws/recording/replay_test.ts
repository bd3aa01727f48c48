import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { install } from "@sinonjs/fake-timers";
import { failure, FIRST, json, logOf, lost, query, reply, rest, SECOND, startRun } from "./calls.ts";

const CREATE = query("ec2", "CreateVpc&Cidr=a");
const READ = query("ec2", "DescribeVpcs");
const modify = (name: string) => query("ec2", `ModifyVpcAttribute&${name}=true`);
const echo = ({ body }) => reply(`${body}`);
const [HEAD_BUCKET, PUT_BUCKET] = ["HEAD", "PUT"].map((method) => rest("s3", method, "/data"));
const hasStalled = (recording) => Promise.race([recording.stalled.then(() => true), setImmediate(false)]);

Deno.test("a change is stored before it is sent, and its answer before it is passed on", async () => {
  const log = [];
  const { ask } = startRun(log, () => reply(`${log.length} stored`));
  assert.equal(await ask(CREATE), "200 1 stored");
  assert.equal(log.length, 2);
});

Deno.test("answered changes are replayed in any order, and only the others are sent", async () => {
  const { ask, sent } = startRun(await logOf(echo, CREATE, modify("A"), modify("B")), () => reply("new"));
  for (const call of [CREATE, modify("B"), modify("A")]) assert.equal(await ask(call), `200 ${call.body}`);
  assert.deepEqual(sent, []);
  for (const call of [modify("C"), modify("A"), READ]) assert.equal(await ask(call), "200 new");
});

Deno.test("a read before the first change is replayed, and the same read after it is sent", async () => {
  const log = await logOf(({ isRead }) => reply("", isRead ? 404 : 200), HEAD_BUCKET, PUT_BUCKET);
  const { ask } = startRun(log, () => reply("exists"));
  const answers = [await ask(HEAD_BUCKET), await ask(PUT_BUCKET), await ask(HEAD_BUCKET)];
  assert.deepEqual(answers, ["404 ", "200 ", "200 exists"]);
});

Deno.test("the first change is replayed even if it has something random in it", async () => {
  const { ask } = startRun(await logOf(() => reply("vpc-1"), CREATE), lost);
  assert.equal(await ask(query("ec2", "CreateVpc&Cidr=b")), "200 vpc-1");
});

Deno.test("a change that AWS refused had no effect, and one that it failed on may have", async () => {
  const effect = async (response) =>
    (await startRun(await logOf(() => response, CREATE), lost).recording.finish()).effect;
  assert.equal(await effect(failure("Denied", 403)), "none");
  assert.equal(await effect(failure("RequestLimitExceeded", 503)), "none");
  assert.equal(await effect(failure("InternalError", 500)), "unknown");
});

Deno.test("a later change without an answer is sent again, and may turn out to be done", async () => {
  const refusals = [
    ["AttachInternetGateway", "Resource.AlreadyAssociated", 200],
    ["CreateNetworkAclEntry", "NetworkAclEntryAlreadyExists", 200],
    ["CreateRoute", "RouteAlreadyExists", 200],
    ["RevokeSecurityGroupEgress", "InvalidPermission.NotFound", 200],
    ["CreateRoute", "InvalidGatewayID.NotFound", 400],
    // The provider needs this one's answer.
    ["CreateSecurityGroup", "InvalidGroup.Duplicate", 400],
  ];
  for (const [action, code, status] of refusals) {
    const later = query("ec2", action);
    const log = await logOf((call) => call === CREATE ? reply("") : lost(), CREATE, later);
    const { ask, sent } = startRun(log, () => failure(code));
    await ask(CREATE);
    assert.deepEqual([parseInt(await ask(later)), sent], [status, [later]], code);
  }
});

Deno.test("the log of another account answers nothing, and nothing is sent", async () => {
  const { ask, sent, recording } = startRun(await logOf(echo, CREATE), echo, { account: "222" });
  assert.match(await ask(CREATE), /^400 .*began in the account 111/);
  assert.deepEqual([sent, (await recording.finish()).effect], [[], "unknown"]);
});

Deno.test("an answer is stored without a secret that it echoes", async () => {
  const [log, call] = [[], json("ssm", "PutParameter", { Value: "hunter22" })];
  assert.equal(await startRun(log, echo, { secrets: ["hunter22"] }).ask(call), '200 {"Value":"hunter22"}');
  assert.equal(await startRun(log, lost).ask(call), '200 {"Value":"********"}');
});

Deno.test("a provider that makes up another name is noticed", async () => {
  const role = (name: string) => query("iam", `CreateRole&RoleName=${name}`);
  for (const name of [FIRST, SECOND]) {
    const { ask, recording } = startRun(await logOf(echo, role(FIRST)), lost);
    await ask(role(name));
    assert.equal((await recording.finish()).renamed, name === SECOND);
  }
});

Deno.test("the reason for a doubt gives the generated name, which no plan has shown", async () => {
  const { recording } = startRun(await logOf(lost, rest("s3", "PUT", `/data-${FIRST}`)), lost);
  assert.match((await recording.finish()).reason, new RegExp(`for data-${FIRST} got no answer`));
});

Deno.test("identifying sends only a read that the provider insists on, as it does for a bucket", async () => {
  const { ask, sent, recording } = startRun(await logOf(echo, PUT_BUCKET), echo, { mode: "identify" });
  await ask(PUT_BUCKET);
  assert.match(await ask(HEAD_BUCKET), /^400/);
  assert.equal(await ask(HEAD_BUCKET), "200 ");
  for (let tries = 0; tries < 2; tries++) assert.match(await ask(rest("s3", "PUT", "/data?tagging")), /^400/);
  assert.deepEqual([sent, await hasStalled(recording)], [[HEAD_BUCKET], false]);
});

Deno.test("a provider that keeps waiting for a removed object counts as stalled", async () => {
  const clock = install({ toFake: ["Date"], now: Date.now() });
  try {
    const log = await logOf(echo, PUT_BUCKET);
    const { ask, recording } = startRun(log, () => reply("", 404), { mode: "identify" });
    await ask(PUT_BUCKET);
    for (let tries = 0; tries < 5; tries++) await ask(HEAD_BUCKET);
    assert.equal(await hasStalled(recording), false, "a new object may still appear");
    clock.tick(10_000);
    for (let tries = 0; tries < 2; tries++) await ask(HEAD_BUCKET);
    assert.deepEqual([await hasStalled(recording), (await recording.finish()).notFound], [true, true]);
  } finally {
    clock.uninstall();
  }
});
