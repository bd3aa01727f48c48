import assert from "node:assert/strict";
import * as fc from "fast-check";
import { startMoto, testWithTools } from "../../support/mod.ts";
import { all, changeRequest, error, get, reply, serviceOver, ZONE } from "./route53_scene.ts";

const sortKey = ({ name, type, identifier = "" }) =>
  `${name.split(".").reverse().join(".")}.\0${type}\0${identifier}`;
const tag = (name, text) => text === undefined ? "" : `<${name}>${text}</${name}>`;

/** GetHostedZone and ListResourceRecordSets as the API reference describes them. */
function zoneOf(records) {
  const sorted = [...new Map(records.map((record) => [sortKey(record), record]))]
    .sort(([a], [b]) => a < b ? -1 : 1);
  return ({ path, query }) => {
    if (path === ZONE) return reply(200, tag("Name", "test.") + tag("ResourceRecordSetCount", sorted.length));
    const asked = Object.fromEntries(new URLSearchParams(query));
    const from = asked.name ? sortKey(asked) : "";
    const rest = sorted.filter(([key]) => key >= from).map(([, record]) => record);
    const next = rest[Number(asked.maxitems)];
    const sets = rest.slice(0, Number(asked.maxitems)).map(({ name, type, identifier }) =>
      tag("ResourceRecordSet", tag("Name", name) + tag("Type", type) + tag("SetIdentifier", identifier))
    );
    const markers = tag("NextRecordName", next?.name) + tag("NextRecordType", next?.type) +
      tag("NextRecordIdentifier", next?.identifier);
    return reply(200, sets.join("") + tag("IsTruncated", !!next) + markers + tag("MaxItems", asked.maxitems));
  };
}

function meaning({ status, body }) {
  const tags = ["ResourceRecordSet", "IsTruncated", "MaxItems", "NextRecordName", "NextRecordType"];
  return [status, ...[...tags, "NextRecordIdentifier"].map((name) => all(body, name))];
}

function lookup({ name, type, maxitems = 1 }, zone = ZONE) {
  return get(`${zone}/rrset`, new URLSearchParams({ maxitems, name, type }).toString());
}

function hosts(count) {
  return Array.from({ length: count }, (_, index) => ({ name: `h${index}.test.`, type: "A" }));
}

async function refreshing(respond, count, zone = ZONE) {
  const scene = serviceOver(respond);
  const hint = { type: "aws_route53_record", attributes: { zone_id: zone.split("/").at(-1) } };
  scene.service.willRefresh(Array(count).fill(hint));
  await scene.service.answer(get(zone));
  scene.sent.length = 0;
  return scene;
}

Deno.test("a refresh of 700 records reads the zone once and lists three pages", async () => {
  const records = hosts(700);
  const scene = await refreshing(zoneOf(records), 700);
  for (const record of records) {
    await scene.service.answer(get(ZONE));
    assert.deepEqual(all((await scene.service.answer(lookup(record))).body, "Name"), [record.name]);
  }
  assert.equal(scene.sent.length, 3);
  assert.equal(scene.saved, 1_400 - 3);
});

Deno.test("a few records in a large zone are asked for singly", async () => {
  const records = hosts(3_000);
  const scene = await refreshing(zoneOf(records), 15);
  const requests = records.slice(0, 15).map((record) => lookup(record));
  await Promise.all(requests.map(scene.service.answer));
  assert.deepEqual(scene.sent, requests);
});

Deno.test("every lookup gets the answer that it would have had alone", async () => {
  const name = fc.constantFrom("\\052", "a", "a-b", "b.a", "h15", "h5x", "h99", "zz").map((label) =>
    `${label}.test.`
  );
  const type = fc.constantFrom("A", "AAAA", "TXT");
  const routed = fc.record({ name, type, count: fc.integer({ min: 1, max: 100 }) });
  const lookups = fc.array(fc.record({ name, type, maxitems: fc.constantFrom(1, 2, 100, 300) }), {
    minLength: 8,
  });
  await fc.assert(
    fc.asyncProperty(fc.nat(650), fc.array(routed), lookups, async (plainCount, sets, asked) => {
      const direct = zoneOf([
        ...hosts(plainCount),
        ...sets.flatMap(({ name, type, count }) =>
          Array.from(
            { length: count },
            (_, i) => ({ name, type, identifier: count > 1 ? `s ${i}` : undefined }),
          )
        ),
      ]);
      const scene = await refreshing(direct, 100);
      const requests = [...asked, ...sets].map((each) => lookup(each));
      const answers = await Promise.all(requests.map(scene.service.answer));
      assert.deepEqual(answers.map(meaning), requests.map(direct).map(meaning));
      assert.equal(scene.saved, requests.length - scene.sent.length);
    }),
    { seed: 53, numRuns: 40 },
  );
});

Deno.test("after a change, no read is answered from an earlier call", async () => {
  let respond = zoneOf(hosts(10));
  const scene = await refreshing((request) => respond(request), 10);
  await scene.service.answer(lookup(hosts(1)[0]));
  scene.hasChanged = true;
  for (const count of [5, 3]) {
    respond = zoneOf(hosts(count));
    scene.sent.length = 0;
    const requests = [get(ZONE), get(ZONE), ...hosts(3).map((host) => lookup({ ...host, maxitems: 100 }))];
    const answers = await Promise.all(requests.map(scene.service.answer));
    assert.deepEqual(answers.map(meaning), requests.map(respond).map(meaning));
    assert.deepEqual(answers[0], respond(get(ZONE)));
    assert.equal(scene.sent.length, 2);
  }
});

Deno.test("a refused page gives way to single calls, and a throttled one is tried again", async () => {
  const direct = zoneOf(hosts(4));
  const requests = hosts(4).map((host) => lookup(host));
  let fault = error("AccessDenied", 403);
  const respond = (request) => request.query === "maxitems=300" && fault || direct(request);
  const denied = await refreshing(respond, 4);
  assert.deepEqual(await Promise.all(requests.map(denied.service.answer)), requests.map(direct));

  fault = error("Throttling");
  const throttled = await refreshing(respond, 4);
  assert.deepEqual(await Promise.all(requests.map(throttled.service.answer)), Array(4).fill(fault));
  fault = undefined;
  const answers = await Promise.all(requests.map(throttled.service.answer));
  assert.deepEqual(answers.map(meaning), requests.map(direct).map(meaning));
  assert.equal(throttled.sent.length, 2);
});

Deno.test("concurrent polls of one change share a call, and a later poll has its own", async () => {
  let status = "PENDING";
  const scene = serviceOver(({ path }) => reply(200, `${path.slice(-2)} ${status}`));
  const poll = async (id) => (await scene.service.answer(get(`/2013-04-01/change/${id}`))).body;
  assert.deepEqual(await Promise.all(["C1", "C2", "C1"].map(poll)), [
    "C1 PENDING",
    "C2 PENDING",
    "C1 PENDING",
  ]);
  status = "INSYNC";
  assert.equal(await poll("C1"), "C1 INSYNC");
  assert.equal(scene.sent.length, 3);
});

testWithTools("moto takes merged changes, and its pages give the answers that it gives singly", async () => {
  await using moto = await startMoto();
  const direct = async ({ method, path, query, headers, body }) => {
    const authorization = "AWS4-HMAC-SHA256 Credential=test/20250101/us-east-1/route53/aws4_request";
    const options = { method, headers: { ...headers, authorization }, body: body || undefined };
    const response = await fetch(`${moto.url}${path}?${query}`, options);
    return reply(response.status, await response.text());
  };
  const created = await direct({
    ...changeRequest([]),
    path: "/2013-04-01/hostedzone",
    body:
      "<CreateHostedZoneRequest><Name>test</Name><CallerReference>0</CallerReference></CreateHostedZoneRequest>",
  });
  const zone = `/2013-04-01${all(created.body, "Id")[0]}`;
  // The weighted records lie across the end of the first page.
  const changes = [
    ...hosts(294).map(({ name }) => ["UPSERT", name, "A"]),
    ["CREATE", "\\052.test.", "TXT", ["&quot;a&lt;/ResourceRecordSet&gt;&amp;b&quot;"]],
    ...[1, 2, 3, 4, 5, 6].map((
      i,
    ) => ["CREATE", "w.test.", "A", ["v"], tag("SetIdentifier", i) + tag("Weight", i)]),
    ["CREATE", "z.test.", "A"],
  ];
  const writer = serviceOver(direct);
  await Promise.all(changes.map((change) => writer.service.answer(changeRequest([change], zone))));
  assert.equal(writer.sent.length, 1);

  const reader = await refreshing(direct, changes.length, zone);
  for (
    const [name, type, maxitems] of [["\\052", "TXT", 1], ["h99", "A", 100], ["w", "A", 100], ["z", "A", 1]]
  ) {
    const request = lookup({ name: `${name}.test.`, type, maxitems }, zone);
    assert.deepEqual(meaning(await reader.service.answer(request)), meaning(await direct(request)));
  }
  const { body } = await reader.service.answer(lookup({ name: "\\052.test.", type: "TXT" }, zone));
  assert.ok(body.includes('<![CDATA["a</ResourceRecordSet>&b"]]>'), body);
  assert.equal(reader.sent.length, 2);
});
