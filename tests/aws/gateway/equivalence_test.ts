/** A batch never changes what a provider would have been told: the real AWS provider, on generated accounts. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { startFakeEc2, totalOf } from "../../support/fake_ec2.ts";
import { estateOf } from "../../support/fake_ec2_estate.ts";
import {
  entriesOf,
  type Fields,
  idOf,
  type ResourceType,
  type World,
  worldOf,
} from "../../support/fake_ec2_objects.ts";
import { type Folder, holdfast, temporaryFolder, testWithTools } from "../../support/mod.ts";

const COUNTS = { aws_instance: 12, aws_ebs_volume: 12, aws_vpc: 6, aws_subnet: 6, aws_security_group: 6 };
const RESOURCES = entriesOf(COUNTS).flatMap(([type, count]) =>
  Array.from(
    { length: count },
    (_, index) => ({ type, id: idOf(type, index), address: `${type}.all[${index}]` }),
  )
);

/** Each reaches the provider through another call, where the type has several. */
const DRIFTS: Record<ResourceType, ((object: Fields, world: World) => void)[]> = {
  aws_instance: [
    (instance) => instance.instanceType = "m5.large",
    (instance) => instance.instanceState = { code: 48, name: "terminated" },
    (instance) => (instance.unlisted as Fields).cpuCredits = "unlimited",
    (instance) => (instance.unlisted as Fields).disableApiStop = true,
    (instance, world) => world.get(String(instance.instanceId).replace("i-0", "vol-1"))!.size = 30,
  ],
  aws_ebs_volume: [(volume) => volume.size = 4, (volume) => volume.status = "deleted"],
  aws_vpc: [
    (vpc) => (vpc.unlisted as Fields).enableDnsSupport = false,
    (vpc) => vpc.cidrBlock = "10.1.0.0/16",
  ],
  aws_subnet: [(subnet) => subnet.mapPublicIpOnLaunch = true],
  aws_security_group: [(group) => group.ipPermissions = []],
};

/** Values that a careless split or parser would alter. */
const TAG_VALUES = [
  "",
  " a ",
  "007",
  "1e3",
  "true",
  "a&b <item>",
  "</item>",
  "&amp;",
  "naïve ☃",
  RESOURCES[0]!.id,
];

type Fate =
  | { kind: "same" | "deleted" | "denied" | "malformed" }
  | { kind: "drifted"; choice: number }
  | { kind: "tagged"; value: string };

interface Scene {
  /** One for each of `RESOURCES`. */
  fates: Fate[];
  pageSize: number;
}

function scenes(...faults: ("denied" | "malformed")[]): fc.Arbitrary<Scene> {
  const fate = fc.oneof(
    { weight: 3, arbitrary: fc.constant<Fate>({ kind: "same" }) },
    { weight: 1, arbitrary: fc.constant<Fate>({ kind: "deleted" }) },
    { weight: 3, arbitrary: fc.nat(9).map((choice): Fate => ({ kind: "drifted", choice })) },
    {
      weight: 2,
      arbitrary: fc.constantFrom(...TAG_VALUES).map((value): Fate => ({ kind: "tagged", value })),
    },
    ...faults.map((kind) => ({ weight: 1, arbitrary: fc.constant<Fate>({ kind }) })),
  );
  const fates = fc.array(fate, { minLength: RESOURCES.length, maxLength: RESOURCES.length })
    .filter((all) => faults.every((fault) => all.some(({ kind }) => kind === fault)));
  return fc.record({ fates, pageSize: fc.constantFrom(2, 3, 5, 1000) });
}

function resourcesThatAre({ fates }: Scene, ...kinds: Fate["kind"][]) {
  return RESOURCES.filter((_, index) => kinds.includes(fates[index]!.kind));
}

function worldIn({ fates }: Scene): World {
  const world = worldOf(COUNTS);
  for (const [index, { type, id }] of RESOURCES.entries()) {
    const [fate, object] = [fates[index]!, world.get(id)!];
    if (fate.kind === "deleted") world.delete(id);
    if (fate.kind === "drifted") DRIFTS[type][fate.choice % DRIFTS[type].length]!(object, world);
    if (fate.kind === "tagged") (object.tagSet as Fields[]).push({ key: "Note", value: fate.value });
  }
  return world;
}

/** The saved plan as JSON, or the errors. */
async function plan(folder: Folder, scene: Scene, flags: string[]) {
  const denied = new Set(resourcesThatAre(scene, "denied").map(({ id }) => id));
  await using ec2 = startFakeEc2(worldIn(scene), { denied, pageSize: scene.pageSize });
  const args = ["plan", "-json", "-out=saved", ...flags];
  const { code, stdout } = await holdfast.run(folder, args, { env: ec2.env, code: "any" });
  const diagnostics = stdout.trim().split("\n").map((line) => JSON.parse(line))
    .filter(({ type }) => type === "diagnostic").map(({ diagnostic }) => diagnostic)
    .sort((a, b) => JSON.stringify(a) < JSON.stringify(b) ? -1 : 1);
  const { timestamp: _, ...shown } = code === 0
    ? JSON.parse((await holdfast.run(folder, ["show", "-json", "saved"])).stdout)
    : {} as Record<string, unknown>;
  return { outcome: { code, diagnostics, shown }, calls: totalOf(ec2.answered), refused: ec2.refused };
}

testWithTools("plans are identical with batching on and off", async (t) => {
  const estate = await estateOf(holdfast, COUNTS);
  await using on = await temporaryFolder(estate);
  await using off = await temporaryFolder(estate);
  await Promise.all([holdfast.init(on), holdfast.init(off)]);

  async function compare(scene: Scene) {
    const state = resourcesThatAre(scene, "malformed")
      .reduce((text, { id }) => text.replaceAll(id, `${id}z`), estate["terraform.tfstate"] as string);
    for (const folder of [on, off]) folder.write({ "terraform.tfstate": state });
    const [batched, single] = await Promise.all([plan(on, scene, []), plan(off, scene, ["-batch=false"])]);
    assert.deepEqual(batched.outcome, single.outcome);
    assert.ok(batched.calls < single.calls, `${batched.calls} calls with batching, ${single.calls} without`);
    // A fallback to single calls would hide a batch that EC2 cannot take.
    assert.deepEqual([...batched.refused.keys()].sort(), [...single.refused.keys()].sort());
    return batched.outcome;
  }

  // A run costs seconds, so a failure is shown as it was found, without shrinking.
  const runs = (numRuns: number) => ({ seed: 5, numRuns, endOnFailure: true, unbiased: true });

  await t.step("where objects have drifted or are gone", () =>
    fc.assert(
      fc.asyncProperty(scenes(), async (scene) => {
        const { code, shown } = await compare(scene);
        assert.equal(code, 0);
        const actions = new Map(
          shown.resource_changes.map((
            one: { address: string; change: Fields },
          ) => [one.address, one.change.actions]),
        );
        for (
          const [kind, action] of [["same", "no-op"], ["deleted", "create"], ["tagged", "update"]] as const
        ) {
          for (const { address } of resourcesThatAre(scene, kind)) {
            assert.deepEqual(actions.get(address), [action], address);
          }
        }
      }),
      runs(2),
    ));

  await t.step("where ids are denied or malformed, and only their own resources fail", () =>
    fc.assert(
      fc.asyncProperty(scenes("denied", "malformed"), async (scene) => {
        const { code, diagnostics } = await compare(scene);
        assert.equal(code, 1);
        assert.deepEqual(
          diagnostics.filter(({ severity }) => severity === "error").map(({ address }) => address).sort(),
          resourcesThatAre(scene, "denied", "malformed").map(({ address }) => address).sort(),
        );
      }),
      runs(1),
    ));
});
