import assert from "node:assert/strict";
import { isHonoured, withToken } from "../../../src/aws/gateway/recording/tokens.ts";
import { failure, logOf, lost, query, reply, rest, startRun } from "./calls.ts";

const launch = (token: string) => query("ec2", `RunInstances&ClientToken=${token}`);

Deno.test("a token lasts a day for EC2 and an hour elsewhere, and a caller reference for good", () => {
  const after = (hours: number, name: string, token = "ClientToken") =>
    isHonoured({ name: `${name} us-east-1`, token: [token, "t"], at_ms: Date.now() - hours * 3_600_000 });
  assert.deepEqual([after(23, "ec2"), after(25, "ec2")], [true, false]);
  assert.deepEqual([after(0.9, "acm"), after(1.1, "acm")], [true, false]);
  assert.ok(after(1000, "route53", "CallerReference"));
});

Deno.test("a token is replaced in the query, the headers and the body", () => {
  const call = withToken(rest("x", "POST", "/?t=a%3A1", '{"t":"a:1","é":1}', { t: "a:1" }), "a:1", "$&:2");
  assert.deepEqual([call.target, call.headers.t, `${call.body}`], [
    "/?t=%24%26%3A2",
    "$&:2",
    '{"t":"$&:2","é":1}',
  ]);
});

Deno.test("a call without an answer is signed anew with its first token, in every later run", async () => {
  const log = await logOf(lost, launch("first"));
  await startRun(log, lost).ask(launch("second"));
  const { ask, sent, composed } = startRun(log, () => reply("i-1"));
  assert.equal(await ask(launch("third")), "200 i-1");
  assert.deepEqual([sent, composed.map(({ body }) => `${body}`)], [[], [
    "Action=RunInstances&ClientToken=first",
  ]]);
  assert.equal(await startRun(log, lost).ask(launch("fourth")), "200 i-1");
});

Deno.test("a lost call is repeatable only with a token that AWS honours and holdfast can sign for", async () => {
  async function effect(log, options = {}) {
    const { ask, recording, sent, composed } = startRun(log, lost, { mode: "identify", ...options });
    await ask(launch("second"));
    assert.deepEqual([...sent, ...composed], []);
    return (await recording.finish()).effect;
  }
  const log = await logOf(lost, launch("first"));
  assert.equal(await effect(log), "repeatable");
  assert.equal(await effect(log, { canSign: false }), "unknown");
  await startRun(log, () => failure("IdempotentParameterMismatch")).ask(launch("second"));
  assert.equal(await effect(log), "unknown");
});
