import assert from "node:assert/strict";
import { parseCall } from "../../../src/aws/gateway/call.ts";
import { shareIdenticalReads } from "../../../src/aws/gateway/identical_reads.ts";
import { testOnFakeTime } from "../../coalesce/fake_time.ts";
import { CHANGE, keys, openGateway, refusal, startAws, to } from "./gateway_scene.ts";

const IAM = { service: "iam" };
const attachments = (role: string) => `Action=ListAttachedRolePolicies&RoleName=${role}`;

/** Answers each call with its number. */
function startCounting() {
  const aws = startAws(() => new Response(`${aws.calls.length}`));
  return aws;
}

Deno.test("one call to STS says who a key is, until something changes", async () => {
  await using aws = startAws();
  await using gateway = openGateway(to(aws));
  const { call, identify } = await gateway.connect();
  assert.equal((await identify({ secret: "wrong" })).status, 403);
  const answers = [...await Promise.all([identify(), identify()]), await identify()];
  assert.deepEqual(new Set(answers.map(({ body }) => /user\/me</.test(body))), new Set([true]));
  assert.match((await identify({ key: "other" })).body, /user\/other</);
  assert.deepEqual([aws.identified, gateway.savedCalls()], [["me", "other"], 2]);
  await call(CHANGE);
  await identify();
  assert.deepEqual(aws.identified, ["me", "other", "me"]);

  await using unbatched = openGateway(to(aws), { batch: false });
  const lone = await unbatched.connect(keys("lone"));
  await Promise.all([lone.identify(), lone.identify()]);
  assert.deepEqual(aws.identified.slice(3), ["lone", "lone"]);
});

Deno.test("reads share a call only if they agree in caller, block, endpoint, region and question", async () => {
  await using aws = startCounting();
  await using gateway = openGateway(to(aws));
  const [{ call }, otherBlock] = [await gateway.connect(), await gateway.connect()];
  const kms = (action) => ({ service: "kms", headers: { "x-amz-target": `TrentService.${action}` } });
  const zones = (query) => ({ service: "route53", path: `/2013-04-01/hostedzone${query}` });
  const reads = [
    () => call(attachments("a"), IAM),
    () => call(attachments("b"), IAM),
    () => call(attachments("a"), { ...IAM, key: "other" }),
    () => call(attachments("a"), { ...IAM, region: "eu-west-1" }),
    () => call(attachments("a"), { ...IAM, path: "/elsewhere" }),
    () => otherBlock.call(attachments("a"), IAM),
    () => call("{}", kms("ListAliases")),
    () => call("{}", kms("DescribeKey")),
    () => call(undefined, zones("")),
    () => call(undefined, zones("?marker=next")),
  ];
  for (let round = 0; round < 2; round++) {
    for (const [index, read] of reads.entries()) assert.equal((await read()).body, `${index + 1}`, `${read}`);
  }
  assert.equal(gateway.savedCalls(), reads.length);
});

Deno.test("a read that is not listed, and a change on a listed path, are always sent", async () => {
  await using aws = startCounting();
  await using gateway = openGateway(to(aws));
  const { call } = await gateway.connect();
  for (
    const [body, options] of [
      ["{}", { service: "secretsmanager", headers: { "x-amz-target": "secretsmanager.GetRandomPassword" } }],
      [undefined, { service: "s3", path: "/2013-04-01/hostedzone" }],
      [attachments("a"), { service: "constructor" }],
      ["{}", { service: "lambda", path: "/2015-03-31/functions/f/policy" }],
    ]
  ) {
    const answers = [await call(body, options), await call(body, options)];
    assert.deepEqual(answers.map(({ status }) => status), [200, 200], options.service);
    assert.notEqual(answers[0].body, answers[1].body, options.service);
  }
});

Deno.test("a refusal serves no later read, and a kept answer has no date", async () => {
  await using aws = startAws(() =>
    aws.calls.length === 1 ? refusal(400, "Throttling") : new Response("<Done/>")
  );
  await using gateway = openGateway(to(aws));
  const { call } = await gateway.connect();
  const read = () => call(attachments("a"), IAM);
  const answers = [await read(), await read(), await read()];
  assert.deepEqual([answers.map(({ status }) => status), aws.calls.length], [[400, 200, 200], 2]);
  assert.equal(answers[2].headers.date, undefined);
});

Deno.test("a shared call goes on for the others when its own sender stops listening", async () => {
  const [arrived, answer] = [Promise.withResolvers(), Promise.withResolvers()];
  await using aws = startAws(() => (arrived.resolve(), answer.promise));
  await using gateway = openGateway(to(aws));
  const { call, identify } = await gateway.connect();
  const leaving = new AbortController();
  const first = call(attachments("a"), { ...IAM, signal: leaving.signal });
  await arrived.promise;
  const second = call(attachments("a"), IAM);
  leaving.abort();
  await assert.rejects(first);
  // By the end of another call, the gateway has seen the first one's connection close.
  await identify();
  answer.resolve(new Response("<Done/>"));
  assert.deepEqual([(await second).body, aws.calls.length], ["<Done/>", 1]);
});

Deno.test("an answer too large to hold is shared whole", async () => {
  const text = "x".repeat(5 << 20);
  await using aws = startAws(() => new Response(text));
  await using gateway = openGateway(to(aws));
  const { call } = await gateway.connect();
  const answers = await Promise.all([call(attachments("a"), IAM), call(attachments("a"), IAM)]);
  assert.deepEqual([answers.map(({ body }) => body === text), aws.calls.length], [[true, true], 1]);
});

Deno.test("reads are shared even where holdfast cannot sign as the provider", async () => {
  await using aws = startCounting();
  await using gateway = openGateway(to(aws));
  const { call } = await gateway.connect();
  const stranger = { key: "stranger" };
  await call("Action=DescribeRegions&Version=2016-11-15", stranger);
  assert.match(gateway.warnings.join(), /Batching is off/);
  const read = () => call(attachments("a"), { ...IAM, ...stranger });
  assert.deepEqual([(await read()).body, (await read()).body], ["2", "2"]);
});

testOnFakeTime(
  "an answer serves for a minute, or for ten seconds if the provider polls its read",
  async (clock) => {
    const sent = [];
    const { signal } = new AbortController();
    const send = shareIdenticalReads(({ action }) => {
      sent.push(`${action} at ${clock.now - startMs}`);
      return Promise.resolve({ status: 200, headers: {}, body: Buffer.of() });
    }, { gatewayStatus: { changed: false, savedCalls: 0 }, graceful: signal });
    const read = (action) =>
      send(parseCall({
        origin: { protocol: "https:", hostname: "iam.invalid", port: "" },
        method: "POST",
        target: "/",
        headers: {
          authorization: "AWS4-HMAC-SHA256 Credential=me/20260101/us-east-1/iam/aws4_request,",
          "content-type": "application/x-www-form-urlencoded",
        },
        body: Buffer.from(`Action=${action}`),
        abandoned: signal,
      }));
    const startMs = clock.now;
    for (const waitMs of [0, 9_000, 2_000, 48_000, 2_000]) {
      await clock.tickAsync(waitMs);
      await Promise.all([read("ListPolicies"), read("ListRoles")]);
    }
    assert.deepEqual(sent, [
      "ListPolicies at 0",
      "ListRoles at 0",
      "ListPolicies at 11000",
      "ListPolicies at 59000",
      "ListRoles at 61000",
    ]);
  },
);
