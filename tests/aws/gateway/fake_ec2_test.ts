/** The stand-in must be strict, or the tests that rest on it prove nothing. */
import assert from "node:assert/strict";
import { type FakeEc2, startFakeEc2 } from "../../support/fake_ec2.ts";
import { idOf, worldOf } from "../../support/fake_ec2_objects.ts";

const volume = (index: number) => idOf("aws_ebs_volume", index);

async function describeVolumes(ec2: FakeEc2, parameters: Record<string, string>) {
  const response = await fetch(ec2.url, {
    method: "POST",
    headers: { authorization: "AWS4-HMAC-SHA256 Credential=test/20250101/us-east-1/ec2/aws4_request" },
    body: new URLSearchParams({ Action: "DescribeVolumes", ...parameters }),
  });
  const text = await response.text();
  const all = (name: string) =>
    [...text.matchAll(new RegExp(`<${name}>([^<]*)`, "g"))].map((match) => match[1]);
  return { status: response.status, code: all("Code")[0], ids: all("volumeId"), token: all("nextToken")[0] };
}

function filterFor(count: number): Record<string, string> {
  const values = Array.from({ length: count }, (_, index) => [`Filter.1.Value.${index + 1}`, volume(index)]);
  return { "Filter.1.Name": "volume-id", ...Object.fromEntries(values) };
}

Deno.test("the stand-in for EC2 refuses a whole call for one bad part", async () => {
  await using ec2 = startFakeEc2(worldOf({ aws_ebs_volume: 2 }), { denied: new Set([volume(500)]) });
  const cases: [Record<string, string>, number, string | undefined][] = [
    [{ "VolumeId.1": volume(0), "VolumeId.2": volume(1) }, 200, undefined],
    [{ "VolumeId.1": volume(0), "VolumeId.2": volume(2) }, 400, "InvalidVolume.NotFound"],
    [{ "VolumeId.1": volume(0), "VolumeId.2": "vol-xyz" }, 400, "InvalidVolumeID.Malformed"],
    [{ "VolumeId.1": volume(0), "VolumeId.2": volume(500) }, 403, "UnauthorizedOperation"],
    [{ "VolumeId.1": volume(0), MaxResults: "5" }, 400, "InvalidParameterCombination"],
    [{ "Filter.1.Name": "volumeId", "Filter.1.Value.1": volume(0) }, 400, "InvalidParameterValue"],
    [filterFor(200), 200, undefined],
    [filterFor(201), 400, "FilterLimitExceeded"],
    [{ NextToken: "other" }, 400, "InvalidPaginationToken"],
    [{ VolumeIds: volume(0) }, 400, "UnknownParameter"],
  ];
  for (const [parameters, status, code] of cases) {
    const got = await describeVolumes(ec2, parameters);
    assert.deepEqual([got.status, got.code], [status, code]);
  }
  assert.equal(ec2.answered.get("DescribeVolumes"), cases.length);
});

Deno.test("the stand-in for EC2 pages, with an empty page on the way", async () => {
  await using ec2 = startFakeEc2(worldOf({ aws_ebs_volume: 3 }), { pageSize: 2 });
  const pages = [await describeVolumes(ec2, filterFor(4))];
  while (pages.at(-1)!.token) {
    pages.push(await describeVolumes(ec2, { ...filterFor(4), NextToken: pages.at(-1)!.token! }));
  }
  assert.deepEqual(pages.map(({ ids }) => ids), [[volume(2), volume(1)], [], [volume(0)]]);
});

Deno.test("the stand-in for EC2 throttles an action whose bucket is empty, and no other", async () => {
  await using ec2 = startFakeEc2(worldOf({}), { bucket: { tokens: 1, refillPerSecond: 0 } });
  assert.equal((await describeVolumes(ec2, {})).status, 200);
  const { status, code } = await describeVolumes(ec2, {});
  assert.deepEqual([status, code], [503, "RequestLimitExceeded"]);
  assert.equal((await describeVolumes(ec2, { Action: "DescribeVpcs" })).status, 200);
  assert.deepEqual([...ec2.throttled], [["DescribeVolumes", 1]]);
});
