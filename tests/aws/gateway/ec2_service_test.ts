import assert from "node:assert/strict";
import { testOnFakeTime } from "../../coalesce/fake_time.ts";
import { call, listIn, serviceBefore } from "./ec2_harness.ts";

const id = (prefix: string, n: number) => `${prefix}-${n.toString(16).padStart(17, "0")}`;
const vol = (n: number) => id("vol", n);
const upTo = (count: number) => Array.from({ length: count }, (_, n) => n);
const volumeCall = (...ids: string[]) =>
  call("DescribeVolumes", ids.map((id, index) => `VolumeId.${index + 1}=${id}`).join("&"));
const reply = (action: string, content: string) => ({
  status: 200,
  headers: { "content-type": "text/xml" },
  body:
    `<?xml version="1.0"?>\n<${action}Response xmlns="x"><requestId>r</requestId>${content}</${action}Response>`,
});
const refusal = (status: number, code: string, message = "") => ({
  status,
  headers: {},
  body:
    `<Response><Errors><Error><Code>${code}</Code><Message>${message}</Message></Error></Errors></Response>`,
});
// An attachment names another volume, and the rest would not survive being parsed and written again.
const volumeItem = (id: string) =>
  `<item>\n <attachmentSet><item><volumeId>${
    vol(0)
  }</volumeId></item></attachmentSet><volumeId>${id}</volumeId>` +
  `<size>007</size><a b='>'/><value> é &#38; &quot;$&amp;<![CDATA[</item>]]></value><!-- <item> --></item>`;

/** DescribeVolumes with AWS's rules. Volumes from 1,000 on do not exist. */
function volumes(parameters: URLSearchParams, pageSize = Infinity) {
  const exists = (id: string) => /^vol-0{14}[0-9a-f]{3}$/.test(id) && parseInt(id.slice(4), 16) < 1000;
  const [named, filtered] = [listIn(parameters, "VolumeId"), listIn(parameters, "Filter.1.Value")];
  if (filtered.length > 200) return refusal(400, "FilterLimitExceeded");
  const bad = named.find((id) => !exists(id));
  if (bad) {
    return refusal(400, bad.length === 21 ? "InvalidVolume.NotFound" : "InvalidVolumeID.Malformed", bad);
  }
  const found = [...named, ...filtered].filter(exists);
  const from = Number(parameters.get("NextToken")?.replace("a&b=", "") ?? 0);
  const token = from + pageSize < found.length ? `<nextToken>a&amp;b=${from + pageSize}</nextToken>` : "";
  const items = found.slice(from, from + pageSize).map(volumeItem).join("");
  return reply("DescribeVolumes", `<volumeSet>${items}</volumeSet>${token}`);
}

const isBatch = (parameters: URLSearchParams) => parameters.has("Filter.1.Name");
const alone = (body: string) => volumes(new URLSearchParams(body));
const settle = async (clock, answers) => (await Promise.all([Promise.all(answers), clock.runAllAsync()]))[0];

testOnFakeTime("450 reads take three calls, and each has the bytes that it would have had", async (clock) => {
  const { world, ask } = serviceBefore(volumes);
  const calls = [...upTo(449).map((n) => volumeCall(vol(n))), volumeCall(vol(700), vol(600))];
  assert.deepEqual(await settle(clock, calls.map(ask)), calls.map(alone));
  assert.deepEqual([world.sent.length, world.saved], [3, 447]);
});

testOnFakeTime(
  "a missing, malformed or wildcard id gets AWS's own error, and only that id",
  async (clock) => {
    const { world, ask } = serviceBefore(volumes);
    const calls = [[vol(1)], [vol(5000)], ["vol-zz"], ["vol-*"], [vol(2)], [vol(3), vol(5001)]]
      .map((ids) => volumeCall(...ids));
    const answers = await settle(clock, calls.map(ask));
    assert.deepEqual(answers, calls.map(alone));
    assert.deepEqual(answers.map(({ status }) => status), [200, 400, 400, 400, 200, 400]);
    assert.deepEqual(listIn(world.sent.find(isBatch), "Filter.1.Value"), [1, 5000, 2, 3, 5001].map(vol));
    assert.equal(world.saved, calls.length - world.sent.length);
  },
);

testOnFakeTime("pages are followed, an empty one too, and no caller sees a token", async (clock) => {
  const { world, ask } = serviceBefore((parameters) =>
    parameters.has("NextToken")
      ? volumes(parameters, 2)
      : reply("DescribeVolumes", "<nextToken>a&amp;b=0</nextToken><volumeSet/>")
  );
  const calls = upTo(5).map((n) => volumeCall(vol(n)));
  assert.deepEqual(await settle(clock, calls.map(ask)), calls.map(alone));
  assert.equal(world.sent.length, 4);
});

const BAD_BATCHES = {
  "is denied": () => refusal(403, "UnauthorizedOperation"),
  "meets a server error": () => refusal(500, "InternalError"),
  "is lost": () => Promise.reject(new Error("reset")),
  "finds nothing": () => reply("DescribeVolumes", "<volumeSet/>"),
  "has no list": () => reply("DescribeVolumes", ""),
  "has no body": () => ({ status: 200, headers: {}, body: "" }),
  "is cut off": (parameters) => ({ ...volumes(parameters), body: volumes(parameters).body.slice(0, -30) }),
  "pages in a circle": () => reply("DescribeVolumes", "<volumeSet/><nextToken>again</nextToken>"),
  "fails on its second page": (parameters) =>
    parameters.has("NextToken") ? refusal(400, "InvalidPaginationToken") : volumes(parameters, 1),
};
for (const [fault, respond] of Object.entries(BAD_BATCHES)) {
  testOnFakeTime(`when a batch ${fault}, each caller is asked for singly`, async (clock) => {
    const { world, ask } = serviceBefore((parameters) =>
      (isBatch(parameters) ? respond : volumes)(parameters)
    );
    const calls = upTo(3).map((n) => volumeCall(vol(n)));
    assert.deepEqual(await settle(clock, calls.map(ask)), calls.map(alone));
    assert.equal(world.sent.filter((sent) => !isBatch(sent)).length, 3);
  });
}

testOnFakeTime("a denied id is left out of the batch, and gets its own denial", async (clock) => {
  const denial = refusal(403, "UnauthorizedOperation", `Not allowed on volume/${vol(2)}.`);
  const { world, ask } = serviceBefore((sent) => sent.toString().includes(vol(2)) ? denial : volumes(sent));
  const calls = upTo(9).map((n) => volumeCall(vol(n)));
  assert.deepEqual(await settle(clock, calls.map(ask)), calls.map(alone).with(2, denial));
  assert.equal(world.sent.length, 3);
});

testOnFakeTime("batches pause for a minute after three are denied in a row", async (clock) => {
  const { world, ask } = serviceBefore((sent) => isBatch(sent) ? refusal(403, "AuthFailure") : volumes(sent));
  const round = (n: number) => settle(clock, [ask(volumeCall(vol(n))), ask(volumeCall(vol(n + 100)))]);
  for (const n of upTo(6)) await round(n);
  assert.equal(world.sent.filter(isBatch).length, 3);
  clock.tick(60_000);
  await round(7);
  assert.equal(world.sent.filter(isBatch).length, 4);
});

testOnFakeTime("a throttled batch is not multiplied into single calls, nor kept", async (clock) => {
  const throttle = refusal(503, "RequestLimitExceeded");
  const { world, ask } = serviceBefore((sent) => world.sent.length === 1 ? throttle : volumes(sent));
  const calls = upTo(3).map((n) => volumeCall(vol(n)));
  assert.deepEqual(await settle(clock, calls.map(ask)), [throttle, throttle, throttle]);
  assert.deepEqual(await settle(clock, calls.map(ask)), calls.map(alone));
  assert.equal(world.sent.length, 2);
});

testOnFakeTime(
  "a refresh asks ahead for its own ids, root volumes too, and for nothing else",
  async (clock) => {
    const { world, service, ask } = serviceBefore(volumes);
    service.willRefresh([
      ...upTo(300).map((n) => ({
        type: "aws_ebs_volume",
        attributes: { id: vol(n), snapshot_id: vol(900) },
      })),
      { type: "aws_ebs_volume", attributes: { id: "*" } },
      { type: "aws_subnet", attributes: { id: id("subnet", 1) } },
      { type: "aws_instance", attributes: { id: id("i", 1), root_block_device: [{ volume_id: vol(300) }] } },
      { type: "aws_instance", attributes: { id: null, root_block_device: null } },
    ]);
    for (const n of upTo(301)) {
      assert.deepEqual(await settle(clock, [ask(volumeCall(vol(n)))]), [alone(volumeCall(vol(n)))]);
    }
    assert.equal(world.sent.length, 2);
    assert.deepEqual(world.sent.flatMap((sent) => listIn(sent, "Filter.1.Value")), upTo(301).map(vol));
  },
);

testOnFakeTime("after a change, a lone read goes out as it is within 50 ms, every time", async (clock) => {
  const { world, service, ask } = serviceBefore(volumes);
  service.willRefresh(upTo(3).map((n) => ({ type: "aws_ebs_volume", attributes: { id: vol(n) } })));
  await settle(clock, [ask(volumeCall(vol(0)))]);
  world.changed = true;
  for (const n of [1, 1]) {
    const startMs = clock.now;
    await settle(clock, [ask(volumeCall(vol(n)))]);
    assert.ok(clock.now - startMs <= 50);
  }
  assert.deepEqual(world.sent.slice(1).map(String), [volumeCall(vol(1)), volumeCall(vol(1))]);
});

testOnFakeTime("an abort sends what is waiting at once", async () => {
  const { world, ask } = serviceBefore(volumes);
  const calls = upTo(2).map((n) => volumeCall(vol(n)));
  const answers = Promise.all(calls.map(ask));
  world.abort.abort();
  assert.deepEqual(await answers, calls.map(alone));
});

testOnFakeTime("a call with any further parameter, or of another version, is not merged", async (clock) => {
  const { world, ask } = serviceBefore(() => reply("DescribeVolumes", ""));
  const calls = upTo(2).flatMap((n) => [
    `${volumeCall(vol(n))}&DryRun=true`,
    `${volumeCall(vol(n))}&Filter.1.Name=status&Filter.1.Value.1=in-use`,
    volumeCall(vol(n), vol(n)),
    volumeCall(vol(n)).replace("2016", "2015"),
    call("DescribeSecurityGroupRules", `Filter.1.Name=group-id&Filter.1.Value.1=${id("sg", n)}&MaxResults=5`),
  ]);
  await settle(clock, calls.map(ask));
  assert.deepEqual(world.sent.map(String), calls);
});

testOnFakeTime("identical reads are shared, and identical changes are not", async (clock) => {
  const { world, ask } = serviceBefore(() => reply("Any", ""));
  const [read, change] = [call("DescribeInstanceTypes", "InstanceType.1=t3.micro"), call("AllocateAddress")];
  const vpc = call("DescribeVpcs", `VpcId.1=${id("vpc", 1)}`);
  for (const _ of upTo(2)) await settle(clock, [read, read, change, change, vpc].map(ask));
  assert.deepEqual(world.sent.map(String), [read, change, change, vpc, change, change]);
});

testOnFakeTime("an instance comes in its own reservation, without those launched with it", async (clock) => {
  const reservation = (name: string, ...numbers: number[]) =>
    `<item><reservationId>${name}</reservationId><instancesSet>${
      numbers.map((n) => `<item><instanceId>${id("i", n)}</instanceId></item>`).join("")
    }</instancesSet><ownerId>1</ownerId></item>`;
  const instances = (items: string) =>
    reply("DescribeInstances", `<reservationSet>${items}</reservationSet>`);
  const { ask } = serviceBefore(() => instances(reservation("r-a", 0, 1) + reservation("r-b", 2)));
  assert.deepEqual(
    await settle(clock, upTo(3).map((n) => ask(call("DescribeInstances", `InstanceId.1=${id("i", n)}`)))),
    [reservation("r-a", 0), reservation("r-a", 1), reservation("r-b", 2)].map(instances),
  );
});

testOnFakeTime("no tags is an answer, and the key counts towards the 200 filter values", async (clock) => {
  const { world, ask } = serviceBefore(() => reply("DescribeTags", "<tagSet></tagSet>"));
  const filters = "Filter.1.Name=key&Filter.1.Value.1=aws%3Aec2launchtemplate%3Aid&Filter.2.Name=resource-id";
  await settle(
    clock,
    upTo(250).map((n) => ask(call("DescribeTags", `${filters}&Filter.2.Value.1=${id("i", n)}`))),
  );
  assert.deepEqual(world.sent.map((sent) => String(sent).match(/\.Value\./g).length), [200, 52]);
});

testOnFakeTime("credits are asked by id, and again without an instance that is gone", async (clock) => {
  const action = "DescribeInstanceCreditSpecifications";
  const { world, ask } = serviceBefore((sent) => {
    const ids = listIn(sent, "InstanceId");
    if (ids.includes(id("i", 1))) return refusal(400, "InvalidInstanceID.NotFound", `No '${id("i", 1)}'`);
    const items = ids.map((id) => `<item><instanceId>${id}</instanceId></item>`).join("");
    return reply(action, `<instanceCreditSpecificationSet>${items}</instanceCreditSpecificationSet>`);
  });
  const answers = await settle(clock, upTo(4).map((n) => ask(call(action, `InstanceId.1=${id("i", n)}`))));
  assert.deepEqual(answers.map(({ status }) => status), [200, 400, 200, 200]);
  assert.deepEqual(world.sent.map((sent) => listIn(sent, "InstanceId").length), [4, 3, 1]);
});

testOnFakeTime("an address's attribute is merged, and an instance's goes at once", async (clock) => {
  const item = `<item><allocationId>${id("eipalloc", 1)}</allocationId><ptrRecord>a.</ptrRecord></item>`;
  const addresses = (items: string) =>
    reply("DescribeAddressesAttribute", `<addressSet>${items}</addressSet>`);
  const { world, ask } = serviceBefore(() => addresses(item));
  const asked = upTo(2).map((n) =>
    ask(call("DescribeAddressesAttribute", `AllocationId.1=${id("eipalloc", n)}&Attribute=domain-name`))
  );
  assert.deepEqual(await settle(clock, asked), ["", item].map(addresses));
  assert.deepEqual(world.sent.map((parameters) => parameters.get("Attribute")), ["domain-name"]);
  world.changed = true;
  await ask(call("DescribeInstanceAttribute", `InstanceId=${id("i", 1)}&Attribute=userData`));
  assert.equal(world.sent.length, 2);
});
