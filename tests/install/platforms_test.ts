/** `providers lock`, `providers mirror`, and the checksums of other platforms at `init`. */
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { PLATFORM } from "../../src/install/mod.ts";
import { type Folder, holdfast, temporaryFolder, terraform, testWithTools, tofu } from "../support/mod.ts";
import { LOCK } from "./fixtures.ts";
import { OTHER_PLATFORM, providerRegistry, sha256 } from "./provider_registry.ts";

const RELEASES = ["a", "b"].flatMap((type) =>
  ["1.0.0", "1.1.0"].map((version) => ({ name: `acme/${type}`, version }))
);
const BOTH = [`-platform=${PLATFORM}`, `-platform=${OTHER_PLATFORM}`];
const needing = (version = ">= 1") => ({
  "main.tf": `terraform {\n required_providers {
  a = { source = "registry.terraform.io/acme/a", version = "${version}" }
  b = { source = "registry.terraform.io/acme/b" }\n }\n}\n`,
});
const entries = (folder: Folder) => folder.read(LOCK).replace(/^#.*\n/gm, "");
const h1Count = (folder: Folder) => folder.read(LOCK).match(/"h1:/g)?.length;
const digests = (dir: string) =>
  Object.fromEntries(
    readdirSync(dir, { recursive: true, encoding: "utf8" }).filter((name) =>
      statSync(join(dir, name)).isFile()
    )
      .map((name) => [name, sha256(readFileSync(join(dir, name)))]),
  );

testWithTools("providers mirror and lock write what Terraform writes, from each kind of source", async () => {
  await using registry = await providerRegistry(RELEASES);
  await using ours = await temporaryFolder(needing("1.0.0"));
  await using theirs = await temporaryFolder(needing("1.0.0"));
  const env = registry.environment();
  const both = (...args: string[]) =>
    Promise.all([
      holdfast.run(ours, ["providers", ...args], { env }),
      terraform.run(theirs, ["providers", ...args], { env }),
    ]);
  await both("mirror", "m");
  for (const folder of [ours, theirs]) folder.write(needing());
  await both("mirror", ...BOTH, "m");
  assert.equal(Object.keys(digests(ours.join("m"))).length, 10);
  assert.deepEqual(digests(ours.join("m")), digests(theirs.join("m")));

  for (const source of [[], ["-fs-mirror=m"], [`-net-mirror=${registry.url("/mirror/")}`]]) {
    await both("lock", ...BOTH, ...source);
    assert.equal(entries(ours), entries(theirs), source.join());
    assert.equal(h1Count(ours), 4);
    for (const folder of [ours, theirs]) await Deno.remove(folder.join(LOCK));
  }
  assert.ok(!ours.exists(".terraform"));
});

testWithTools("providers lock keeps the locked versions and checksums, and mirror follows them", async () => {
  await using registry = await providerRegistry(RELEASES);
  await using folder = await temporaryFolder(needing("1.0.0"));
  const env = registry.environment();
  await tofu.run(folder, ["init"], { env });
  folder.write(needing());
  const lock = ["providers", "lock", `-platform=${OTHER_PLATFORM}`, "acme/a"];
  assert.match(
    (await holdfast.run(folder, lock, { env })).stdout,
    /Fetched acme\/a v1.0.0 for freebsd_arm \(signed[^]*updated/,
  );
  assert.equal(h1Count(folder), 3);
  assert.match((await holdfast.run(folder, lock, { env })).stdout, /needs no change/);
  await tofu.run(folder, ["init", "-lockfile=readonly"], { env });
  assert.match((await holdfast.run(folder, ["providers", "mirror", "m"], { env })).stdout, /acme\/a v1.0.0/);
  const newest = await holdfast.run(folder, ["providers", "mirror", "-lock-file=false", "m"], { env });
  assert.match(newest.stdout, /acme\/a v1.1.0/);
});

testWithTools("new constraints alone change the lock file in providers lock, and not in init", async () => {
  await using registry = await providerRegistry(RELEASES);
  const env = registry.environment();
  for (const tool of [tofu, holdfast]) {
    await using folder = await temporaryFolder(needing("1.1.0"));
    await tool.run(folder, ["init"], { env });
    const first = entries(folder);
    folder.write(needing());
    for (const flags of [[], ["-upgrade"], ["-lockfile=readonly"]]) {
      assert.doesNotMatch((await tool.run(folder, ["init", ...flags], { env })).output, /not updated/);
      assert.equal(entries(folder), first);
    }
    await tool.run(folder, ["providers", "lock"], { env });
    assert.match(entries(folder), /constraints = ">= 1.0.0"/);
  }
});

Deno.test("a missing platform, an altered archive or a wrong argument changes nothing", async () => {
  await using registry = await providerRegistry(RELEASES);
  await using folder = await temporaryFolder(needing());
  const fails = async (expected: RegExp, ...args: string[]) => {
    const { stderr } = await holdfast.run(folder, ["providers", ...args], {
      env: registry.environment(),
      code: 1,
    });
    assert.match(stderr.replace(/\s+/g, " "), expected);
    assert.ok(!folder.exists(LOCK));
  };
  await fails(/no package of it for plan9_386, only for/, "lock", ...BOTH, "-platform=plan9_386");
  await fails(/does not need acme\/c/, "lock", "acme/c");
  await fails(/-platform takes a platform/, "mirror", "-platform=../x_y", "m");
  const archive = (type: string) => `/files/terraform-provider-${type}_1.1.0_${OTHER_PLATFORM}.zip`;
  registry.files[archive("a")] = registry.files[archive("b")];
  await fails(/damaged or altered/, "lock", ...BOTH);
  await fails(/damaged or altered/, "mirror", BOTH[1], "m");
  assert.deepEqual(readdirSync(folder.join("m/registry.terraform.io/acme/a")), []);
});

Deno.test("init locks every platform's h1: checksum if the registry is right about this one's", async () => {
  await using registry = await providerRegistry(RELEASES.slice(0, 1));
  await using folder = await temporaryFolder({ "main.tf": needing()["main.tf"].replace(/ b = .*/, "") });
  const env = registry.environment();
  const h1 = async (platform: string) => {
    await holdfast.run(folder, ["providers", "lock", `-platform=${platform}`], { env });
    const [hash] = /h1:[^"]+/.exec(folder.read(LOCK));
    await Deno.remove(folder.join(LOCK));
    return hash;
  };
  const answer = (platform: string) =>
    registry.files[`/v1/acme/a/1.0.0/download/${platform.replace("_", "/")}`];
  const [own, other, stray] = [await h1(PLATFORM), await h1(OTHER_PLATFORM), `h1:${"A".repeat(43)}=`];
  const locked = async (reported: string, environment = env) => {
    answer(PLATFORM).packages = {
      [PLATFORM]: { hashes: [`zh:${answer(PLATFORM).shasum}`, reported] },
      [OTHER_PLATFORM]: { hashes: [`zh:${answer(OTHER_PLATFORM).shasum}`, other] },
      unsigned_arm: { hashes: [`zh:${"0".repeat(64)}`, stray] },
    };
    await holdfast.run(folder, ["init"], { env: environment });
    const text = folder.read(LOCK);
    await Deno.remove(folder.join(LOCK));
    return text;
  };
  assert.deepEqual((await locked(own)).match(/h1:[^"]+/g), [own, other].sort());
  assert.deepEqual((await locked(stray)).match(/h1:[^"]+/g), [own]);

  const mirror = `provider_installation {\n network_mirror {\n url = "${
    registry.url("/mirror/")
  }"\n trust_all_hashes = true\n }\n}`;
  assert.ok((await locked(own, registry.environment(mirror))).includes(answer(OTHER_PLATFORM).shasum));
});

Deno.test("providers download side by side, and every 5xx but 501 is retried", async () => {
  await using registry = await providerRegistry(RELEASES);
  await using folder = await temporaryFolder(needing());
  const statuses = [505, 522];
  const arrived = Promise.withResolvers<void>();
  registry.hooks.intercept = async (path) => {
    if (!path.endsWith(".zip") || statuses.length === 0) return;
    const status = statuses.pop();
    if (statuses.length === 0) arrived.resolve();
    // Neither download is answered until both have begun.
    await arrived.promise;
    return new Response(null, { status });
  };
  await holdfast.run(folder, ["init"], {
    env: registry.environment("", { TF_REGISTRY_CLIENT_TIMEOUT: "600" }),
  });
  assert.equal(registry.downloads(), 4);

  registry.hooks.intercept = (path) =>
    path.endsWith(".zip") ? new Response(null, { status: 501 }) : undefined;
  await holdfast.run(folder, ["providers", "lock", "acme/a"], { env: registry.environment(), code: 1 });
  assert.equal(registry.downloads(), 5);
});
