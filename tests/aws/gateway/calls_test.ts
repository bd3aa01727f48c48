import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import {
  CHANGE,
  describeVolume,
  keys,
  LONE_READ,
  openGateway,
  readTwoVolumes,
  refusal,
  startAws,
  to,
  volumes,
} from "./gateway_scene.ts";

Deno.test("a call is passed on as the provider signed it", async () => {
  await using aws = startAws(() =>
    new Response(gzipSync("naïve ☃"), {
      status: 201,
      headers: { "x-amzn-requestid": "7", "content-encoding": "gzip" },
    })
  );
  await using gateway = openGateway({ AWS_ENDPOINT_URL: `${aws.url}/base/` });
  const { call } = await gateway.connect({ ...keys("me"), token: "mine" });
  const answer = await call(`${CHANGE}&Note=☃+%2B`, {
    token: "mine",
    region: "eu-west-1",
    headers: { "user-agent": "provider" },
  });
  assert.deepEqual([answer.status, answer.body, answer.headers["x-amzn-requestid"]], [201, "naïve ☃", "7"]);
  await call(undefined, {
    token: "mine",
    service: "route53",
    path: "/2013-04-01/tags/a%2Fb?name=%5C052.a%20b%2B&empty=",
  });
  const [ec2, dns] = aws.calls;
  assert.deepEqual(
    [ec2.key, ec2.region, ec2.service, ec2.url.pathname, ec2.body],
    ["me", "eu-west-1", "ec2", "/base/", `${CHANGE}&Note=☃+%2B`],
  );
  assert.deepEqual(
    ["authorization", "user-agent", "x-amz-security-token", "proxy-authorization"].map((name) =>
      ec2.headers.get(name)
    ),
    [answer.sent.authorization, "provider", "mine", null],
  );
  assert.deepEqual(
    [dns.service, dns.url.pathname, Object.fromEntries(dns.url.searchParams)],
    ["route53", "/base/2013-04-01/tags/a%2Fb", { name: "\\052.a b+", empty: "" }],
  );
  assert.match((await call(CHANGE, { secret: "wrong" })).body, /SignatureDoesNotMatch/);
});

Deno.test("a large answer in gzip is unpacked like a small one", async () => {
  const text = randomBytes(5 << 20).toString("hex");
  await using aws = startAws(() =>
    new Response(gzipSync(text, { level: 1 }), { headers: { "content-encoding": "gzip" } })
  );
  await using gateway = openGateway(to(aws));
  const { call } = await gateway.connect();
  for (const service of ["ec2", "sqs"]) {
    assert.ok((await call(LONE_READ, { service })).body === text, service);
  }
});

Deno.test("two blocks or two regions never share a batch, and hints go to their object's region", async () => {
  await using aws = startAws(volumes);
  await using gateway = openGateway(to(aws));
  const [a, b] = [await gateway.connect(keys("a")), await gateway.connect(keys("b"))];
  const hint = (n, region?) => ({ type: "aws_ebs_volume", attributes: { id: `vol-0000000${n}`, region } });
  a.route.willRefresh([hint(1), hint(2, "us-east-1"), hint(3, "eu-west-1"), hint(4, "eu-west-1")]);
  b.route.willRefresh([hint(5), hint(6), { type: "aws_iam_role", attributes: {} }]);
  const answers = await Promise.all(
    [1, 2, 3, 4, 5, 6].map((n) =>
      (n < 5 ? a : b).call(describeVolume(n), { region: n === 3 || n === 4 ? "eu-west-1" : "us-east-1" })
    ),
  );
  const ids = ({ body }) => [...body.matchAll(/vol-0+(\d)/g)].map(([, n]) => n).sort().join("");
  assert.deepEqual(answers.map(ids), [..."123456"]);
  assert.deepEqual(aws.calls.map((call) => `${call.key} ${call.region} ${ids(call)}`).sort(), [
    "a eu-west-1 34",
    "a us-east-1 12",
    "b us-east-1 56",
  ]);
  assert.equal(gateway.savedCalls(), 3);
});

Deno.test("a kept answer is not used after a change, by a call of any block or by the run", async () => {
  await using aws = startAws(volumes);
  for (
    const change of [
      async (gateway) => (await gateway.connect()).call(CHANGE),
      (gateway) => gateway.expectChange(),
    ]
  ) {
    await using gateway = openGateway(to(aws));
    const { call } = await gateway.connect();
    const sentFor = async (body) => {
      const before = aws.calls.length;
      await call(body);
      return aws.calls.length - before;
    };
    const read = "Action=DescribeRegions&Version=2016-11-15";
    assert.deepEqual([await sentFor(read), await sentFor(LONE_READ), await sentFor(read)], [1, 1, 0]);
    await change(gateway);
    assert.equal(await sentFor(read), 1);
  }
});

Deno.test("a throttled read is sent again, and a throttled change is left to the provider", async () => {
  await using aws = startAws(({ body }) =>
    body === CHANGE || aws.calls.length === 1 ? refusal(503, "RequestLimitExceeded") : new Response("<Done/>")
  );
  await using gateway = openGateway(to(aws));
  const { call } = await gateway.connect();
  assert.equal((await call(LONE_READ)).status, 200);
  assert.match((await call(CHANGE)).body, /RequestLimitExceeded/);
  assert.deepEqual(aws.calls.map(({ body }) => body), [LONE_READ, LONE_READ, CHANGE]);
});

Deno.test("a change whose connection is lost is not sent again, and the error names the real endpoint", async () => {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  let received = 0;
  const serving = (async () => {
    for await (using connection of listener) {
      const bytes = new Uint8Array(65536);
      // The first call is answered, so that the second one finds a connection to reuse.
      for (let size; (size = await connection.read(bytes));) {
        if (!new TextDecoder().decode(bytes.subarray(0, size)).includes(CHANGE)) continue;
        if (++received > 1) break;
        await connection.write(new TextEncoder().encode("HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n"));
      }
    }
  })();
  const url = `http://127.0.0.1:${listener.addr.port}`;
  await using gateway = openGateway(to({ url }));
  const { call } = await gateway.connect();
  assert.equal((await call(CHANGE)).status, 200);
  const lost = await call(CHANGE);
  assert.deepEqual([lost.status, received], [502, 2]);
  assert.ok(lost.body.includes(`no answer from ${url}`), lost.body);
  listener.close();
  await serving;
  const statusAt = async (n) =>
    (await call(CHANGE, { headers: { "amz-sdk-request": `attempt=${n}; max=25` } })).status;
  assert.deepEqual([await statusAt(1), await statusAt(9)], [502, 400]);
});

Deno.test("a graceful abort lets a running call finish, and an urgent one ends it", async () => {
  for (const [abort, status] of [["graceful", 200], ["urgent", 502]]) {
    const [arrived, answer] = [Promise.withResolvers(), Promise.withResolvers()];
    await using aws = startAws(() => (arrived.resolve(), answer.promise));
    await using gateway = openGateway(to(aws));
    const running = (await gateway.connect()).call(CHANGE);
    await arrived.promise;
    gateway[abort].abort();
    if (abort === "urgent") await running;
    answer.resolve(new Response("<Done/>"));
    assert.equal((await running).status, status);
    assert.equal(await gateway.connect(), undefined);
  }
});

Deno.test("merged calls are signed by the clock of AWS once it is known to differ", async () => {
  await using aws = startAws(() => new Response("", { headers: { date: "Fri, 01 Jan 2100 12:30:00 GMT" } }));
  await using gateway = openGateway(to(aws));
  const provider = await gateway.connect();
  await provider.call(CHANGE);
  await readTwoVolumes(provider);
  assert.match(aws.calls[1].headers.get("x-amz-date"), /^21000101T12/);
});

Deno.test("a change that waits for a slot is not sent once its provider has stopped listening", async () => {
  const [arrived, answer] = [Promise.withResolvers(), Promise.withResolvers()];
  await using aws = startAws(() => (arrived.resolve(), answer.promise.then(() => new Response("<Done/>"))));
  await using gateway = openGateway(to(aws), { parallelism: 1 });
  const { call, identify } = await gateway.connect();
  const running = call(LONE_READ);
  await arrived.promise;
  await assert.rejects(call(CHANGE, { signal: AbortSignal.timeout(200) }));
  // These need no slot, and the gateway has seen the connection close by the time they are answered.
  for (const _ of [1, 2, 3]) await identify();
  answer.resolve();
  await Promise.all([running, call(LONE_READ)]);
  assert.deepEqual(aws.calls.map(({ body }) => body), [LONE_READ, LONE_READ]);
});

Deno.test("with batching off, each call is sent as it is, and no credentials are needed", async () => {
  await using aws = startAws(volumes);
  await using gateway = openGateway(to(aws), { batch: false });
  const provider = await gateway.connect({});
  await readTwoVolumes(provider, { key: "me" });
  assert.deepEqual(aws.calls.map(({ body }) => body).sort(), [1, 2].map(describeVolume));
  assert.deepEqual([gateway.warnings, provider.route.batchesReads("aws_ebs_volume")], [[], false]);
});

Deno.test("a change to a service whose reads are merged is sent as it came, and ends the use of earlier answers", async () => {
  let status = "ACTIVE";
  await using aws = startAws(({ body }) => {
    const { clusters = [], cluster } = JSON.parse(body);
    if (cluster) status = "INACTIVE";
    return Response.json({ clusters: clusters.map((clusterName) => ({ clusterName, status })) });
  });
  await using gateway = openGateway(to(aws));
  const { route, call } = await gateway.connect();
  const ecs = (action, parameters) =>
    call(JSON.stringify(parameters), { service: "ecs", headers: { "x-amz-target": `ECS.${action}` } });
  route.willRefresh(["a", "b", "c"].map((arn) => ({ type: "aws_ecs_cluster", attributes: { arn } })));
  for (const name of ["a", "b"]) {
    assert.match((await ecs("DescribeClusters", { clusters: [name] })).body, /"ACTIVE/);
  }
  await ecs("DeleteCluster", { cluster: "c" });
  assert.match((await ecs("DescribeClusters", { clusters: ["c"] })).body, /INACTIVE/);
  assert.deepEqual(aws.calls.map(({ body }) => JSON.parse(body)), [{ clusters: ["a", "b", "c"] }, {
    cluster: "c",
  }, { clusters: ["c"] }]);
});
