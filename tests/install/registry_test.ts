import assert from "node:assert/strict";
import { PLATFORM } from "../../src/install/mod.ts";
import { type Folder, temporaryFolder } from "../support/mod.ts";
import { init, installedWidget, LOCK, requiring, WIDGET, widgets } from "./fixtures.ts";
import {
  OTHER_PLATFORM,
  type ProviderRegistry,
  providerRegistry,
  sha256,
  signingKey,
} from "./provider_registry.ts";

const ONE = [{ name: "acme/widget", version: "1.0.0" }];
const ARCHIVE = `/files/terraform-provider-widget_1.0.0_${PLATFORM}.zip`;
const SUMS = "/files/terraform-provider-widget_1.0.0_SHA256SUMS";
const PACKAGE = `/v1/acme/widget/1.0.0/download/${PLATFORM.replace("_", "/")}`;
const MIRRORED = "/mirror/registry.terraform.io/acme/widget/1.0.0.json";
const RELEASE = `.terraform/providers/${WIDGET.host}/acme/widget/1.0.0`;

const online = (folder: Folder, env: Record<string, string>, more = {}) =>
  init(folder, { pluginDirs: [], env, ...more });
const summaries = ({ warnings }: Awaited<ReturnType<typeof init>>) => warnings.map(({ summary }) => summary);
const mirrorOf = (registry: ProviderRegistry) =>
  `provider_installation { network_mirror { url = "${registry.url("/mirror/")}" } }`;
const atHost = (host: string) => ({
  "main.tf": String(requiring()["main.tf"]).replace("acme/", `${host}/acme/`),
});

Deno.test("a registry's release is locked for all its platforms, and held until -upgrade", async () => {
  await using registry = await providerRegistry([...ONE, { name: "acme/widget", version: "1.1.0" }]);
  await using folder = await temporaryFolder(requiring("1.0.0"));
  const env = registry.environment();
  assert.deepEqual(summaries(await online(folder, env)), []);
  assert.ok(
    folder.read(LOCK).includes(`zh:${sha256(registry.files[ARCHIVE.replace(PLATFORM, OTHER_PLATFORM)])}`),
  );
  folder.write(requiring());
  registry.requests.length = 0;
  await online(folder, env);
  assert.deepEqual([await installedWidget(folder), registry.requests], ["1.0.0", []]);
  await online(folder, env, { upgrade: true });
  assert.equal(await installedWidget(folder), "1.1.0");
  assert.ok(!folder.read(LOCK).includes(sha256(registry.files[ARCHIVE])));
});

const FAULTS: [string, (registry: ProviderRegistry) => unknown, RegExp][] = [
  ["an archive with another checksum", ({ files }) => files[ARCHIVE][60] ^= 1, /but its publisher gives zh:/],
  ["a short archive", ({ files }) => files[ARCHIVE] = files[ARCHIVE].slice(0, 50), /but its publisher gives/],
  ["a checksum that is not in the signed list", ({ files }) => {
    files[ARCHIVE] = new Uint8Array(3);
    files[PACKAGE].shasum = sha256(files[ARCHIVE]);
  }, /SHA256SUMS does not/],
  [
    "a list that was changed after signing",
    ({ files }) => files[SUMS][files[SUMS].length - 2] ^= 1,
    /not signed by/,
  ],
  ["a stranger's signature", async ({ files }) => {
    files[`${SUMS}.sig`] = await (await signingKey()).sign(files[SUMS]);
  }, /not signed by any valid key/],
  ["a signature that is none", ({ files }) => files[`${SUMS}.sig`] = new Uint8Array(9), /not signed by/],
  [
    "a revoked key",
    async ({ key, listedKeys }) => listedKeys[0]!.ascii_armor = await key.revoked(),
    /not signed/,
  ],
  ["a missing signature", ({ files }) => delete files[`${SUMS}.sig`], /\.sig: .*status 404/],
  ["a missing archive", ({ files }) => delete files[ARCHIVE], /\.zip: .*status 404/],
  ["an unknown provider", ({ files }) => delete files["/v1/acme/widget/versions"], /required_providers/],
  ["an answer that is not JSON", ({ files }) => files[PACKAGE] = new Uint8Array([60]), /not a JSON object/],
  ["an answer without a URL", ({ files }) => files[PACKAGE].download_url = 1, /download_url is not a URL/],
  ["an answer for another platform", ({ files }) => files[PACKAGE].os = "plan9", /describes no package/],
];

for (const [fault, cause, expected] of FAULTS) {
  Deno.test(`init refuses ${fault}, and keeps nothing of it`, async () => {
    await using registry = await providerRegistry(ONE);
    await using folder = await temporaryFolder(requiring());
    await cause(registry);
    await assert.rejects(online(folder, registry.environment()), expected);
    const left = folder.exists(RELEASE) ? [...Deno.readDirSync(folder.join(RELEASE))] : [];
    assert.deepEqual(left.filter(({ name }) => !name.endsWith(".lock")), []);
    assert.equal(folder.exists(LOCK), false);
  });
}

Deno.test("a release that cannot run here is refused, with the newest that can", async () => {
  await using registry = await providerRegistry([
    ...ONE,
    { name: "acme/widget", version: "2.0.0", platforms: [OTHER_PLATFORM] },
    { name: "acme/widget", version: "3.0.0", protocols: ["7.0"] },
  ]);
  await using folder = await temporaryFolder(requiring());
  await assert.rejects(online(folder, registry.environment()), /protocol 7\.0.*runs here is 1\.0\.0/);
  folder.write(requiring("< 3"));
  await assert.rejects(online(folder, registry.environment()), /only for freebsd_arm.*runs here is 1\.0\.0/);
});

Deno.test("a signed package that the lock file does not list is refused", async () => {
  await using first = await providerRegistry(ONE);
  await using second = await providerRegistry([{ ...ONE[0]!, program: new Uint8Array(1) }]);
  await using folder = await temporaryFolder(requiring());
  await online(folder, first.environment());
  const lock = folder.read(LOCK);
  await Deno.remove(folder.join(".terraform"), { recursive: true });
  await assert.rejects(online(folder, second.environment()), /lock\.hcl does not list/);
  assert.equal(folder.read(LOCK), lock);
});

Deno.test("only OpenTofu's registry may lack a key, and the user can rule that out", async () => {
  await using registry = await providerRegistry(ONE);
  registry.listedKeys.length = 0;
  await using folder = await temporaryFolder(atHost(registry.host));
  await assert.rejects(online(folder, registry.environment()), /no signing key for it\. Ask/);
  folder.write(requiring());
  const strict = registry.environment("", { OPENTOFU_ENFORCE_GPG_VALIDATION: "true" });
  await assert.rejects(online(folder, strict), /OPENTOFU_ENFORCE_GPG_VALIDATION demands/);
  assert.deepEqual(summaries(await online(folder, registry.environment())), [
    "Providers installed without a signature",
  ]);
});

Deno.test("an expired key gives a warning, and the user can rule it out", async () => {
  await using registry = await providerRegistry(ONE, await signingKey({ expired: true }));
  registry.listedKeys.unshift({ key_id: "0", ascii_armor: "not a key" });
  await using folder = await temporaryFolder(requiring());
  const strict = registry.environment("", { OPENTOFU_ENFORCE_GPG_EXPIRATION: "true" });
  await assert.rejects(online(folder, strict), new RegExp(`${registry.key.id} has expired`));
  assert.deepEqual(summaries(await online(folder, registry.environment())), [
    "Providers signed with an expired key",
  ]);
});

Deno.test("a private registry is discovered, and its token goes to its API alone", async () => {
  await using registry = await providerRegistry(ONE);
  registry.files["/v1/acme/widget/versions"].warnings = ["It has moved."];
  registry.hooks.intercept = (path, { headers }) => {
    const allowed = !path.startsWith("/v1/") || headers.get("authorization") === "Bearer right";
    return allowed ? undefined : new Response(null, { status: 401 });
  };
  await using folder = await temporaryFolder(atHost(registry.host));
  const withToken = (token: string) =>
    registry.environment(`credentials "${registry.host}" { token = "${token}" }`);
  await assert.rejects(online(folder, registry.environment()), /401 Unauthorized\. If it needs a token/);
  await assert.rejects(online(folder, withToken("wrong")), /401 Unauthorized\. It refused the credentials/);
  assert.deepEqual((await online(folder, withToken("right"))).warnings.map(({ detail }) => detail), [
    "It has moved.",
  ]);
  const fileRequests = registry.requests.filter(({ path }) => path.startsWith("/files/"));
  assert.deepEqual(fileRequests.map(({ authorization }) => authorization), [null, null, null]);
});

Deno.test("registry_protocols sets the retries and the timeout, unless a variable does", async () => {
  await using registry = await providerRegistry(ONE);
  await using folder = await temporaryFolder(requiring());
  const init = (settings: string, env = {}) =>
    online(folder, registry.environment(`registry_protocols {\n${settings}\n}`, env));
  let requests = 0;
  registry.hooks.intercept = () => (requests++, new Response("", { status: 503 }));
  for (const [env, expected] of [[{}, 2], [{ TF_REGISTRY_DISCOVERY_RETRY: "0" }, 1]]) {
    requests = 0;
    await assert.rejects(init("retry_count = 1", env), /503/);
    assert.equal(requests, expected);
  }
  const done = Promise.withResolvers();
  registry.hooks.intercept = () => done.promise;
  await assert.rejects(init("retry_count = 0\nrequest_timeout_seconds = 1"), /no data for 1 s/).finally(
    done.resolve,
  );
  await assert.rejects(init('retry_count = "many"'), /retry_count must be a whole number/);
});

Deno.test("an archive has the retries of its installation method, or of TF_PROVIDER_DOWNLOAD_RETRY", async () => {
  await using registry = await providerRegistry(ONE);
  await using folder = await temporaryFolder(requiring());
  let attempts = 0;
  registry.hooks.intercept = (path) =>
    path.endsWith(".zip") ? (attempts++, new Response("", { status: 503 })) : undefined;
  const init = (method: string, setting: string, variable?: string) =>
    online(
      folder,
      registry.environment(`provider_installation {\n${method}\n${setting}\n}\n}`, {
        TF_REGISTRY_DISCOVERY_RETRY: "0",
        ...variable && { TF_PROVIDER_DOWNLOAD_RETRY: variable },
      }),
    );
  const cases = [["", undefined, 1], ["", "1", 2], ["download_retry_count = 1", "0", 2], [
    "download_retry_count = 0",
    "1",
    1,
  ]];
  for (const method of ["direct {", `network_mirror {\nurl = "${registry.url("/mirror/")}"`]) {
    for (const [setting, variable, expected] of cases) {
      attempts = 0;
      await assert.rejects(init(method, setting, variable), /503/);
      assert.equal(attempts, expected, `${method} ${setting} with ${variable}`);
    }
  }
  await assert.rejects(
    init("direct {", "download_retry_count = -1"),
    /download_retry_count must be a whole number/,
  );
});

Deno.test("providers are downloaded side by side", async () => {
  await using registry = await providerRegistry(
    ["a", "b"].map((type) => ({ name: `hashicorp/${type}`, version: "1.0.0" })),
  );
  const both = Promise.withResolvers<void>();
  registry.hooks.intercept = async (path) => {
    if (registry.downloads() === 2) both.resolve();
    if (path.endsWith(".zip")) await both.promise;
  };
  await using folder = await temporaryFolder({ "main.tf": `resource "a_x" "x" {}\nresource "b_x" "x" {}` });
  await online(folder, registry.environment("", { TF_REGISTRY_DISCOVERY_RETRY: "0" }));
  assert.equal(folder.read(LOCK).match(/h1:/g)?.length, 2);
});

Deno.test("a network mirror serves either public registry's name, and its checksums are checked", async () => {
  await using registry = await providerRegistry(ONE);
  await using folder = await temporaryFolder(requiring());
  const env = registry.environment(mirrorOf(registry));
  const archive = registry.files[MIRRORED].archives[PLATFORM];
  for (const hashes of [["h1:other"], ["zh:00"]]) {
    registry.files[MIRRORED].archives[PLATFORM] = { ...archive, hashes };
    await assert.rejects(online(folder, env), /but its publisher gives/);
  }
  delete registry.files[MIRRORED].archives[PLATFORM];
  await assert.rejects(online(folder, env), /only for freebsd_arm/);
  registry.files[MIRRORED].archives[PLATFORM] = archive;
  assert.deepEqual(summaries(await online(folder, env)), [`The lock file covers only ${PLATFORM}`]);
  assert.equal(await installedWidget(folder), "1.0.0");
  assert.ok(!registry.requests.some(({ path }) => path.startsWith("/v1/")));
});

Deno.test("the newest version among the methods that cover a provider wins", async () => {
  await using registry = await providerRegistry([{ name: "acme/widget", version: "2.0.0" }]);
  const mirror = `filesystem_mirror { path = "mirror" }`;
  const cases: [string, string | RegExp][] = [
    [`${mirror} direct {}`, "2.0.0"],
    [`${mirror} direct { exclude = ["registry.terraform.io/acme/*"] }`, "1.0.0"],
    [`${mirror} direct { include = ["acme/*"] exclude = ["*/*/widget"] }`, "1.0.0"],
    [`direct { include = ["example.com/*/*"] }`, /No method .* covers it/],
    [`oci_mirror { repository_template = "example.com/\${type}" }`, /repository_template .* must contain/],
    [`oci_mirror { repository_template = "example.com/x" include = ["other/*"] } direct {}`, "2.0.0"],
  ];
  for (const [methods, expected] of cases) {
    await using folder = await temporaryFolder({ ...requiring(), ...widgets(["1.0.0"]) });
    const run = online(folder, registry.environment(`provider_installation { ${methods} }`));
    if (expected instanceof RegExp) await assert.rejects(run, expected);
    else assert.equal(await run.then(() => installedWidget(folder)), expected, methods);
  }
});

Deno.test("a provider in an implied mirror is never asked of its registry", async () => {
  await using registry = await providerRegistry([{ name: "acme/widget", version: "2.0.0" }]);
  for (const mirror of ["terraform.d/plugins", "home/.terraform.d/plugins"]) {
    await using folder = await temporaryFolder({
      ...requiring(),
      ...widgets(["1.0.0"], WIDGET.host, mirror),
    });
    await online(folder, registry.environment("", { HOME: folder.join("home") }));
    assert.deepEqual([await installedWidget(folder), registry.requests], ["1.0.0", []]);
  }
});

Deno.test("-lockfile=readonly installs what is locked, and never writes", async () => {
  await using registry = await providerRegistry(ONE);
  await using folder = await temporaryFolder(requiring());
  const readonly = () => online(folder, registry.environment(), { readonlyLockFile: true });
  await assert.rejects(readonly(), /lacks acme\/widget/);
  await online(folder, registry.environment());
  assert.deepEqual(summaries(await readonly()), []);
  const lock = folder.read(LOCK).replace(/.*h1:.*\n/, "");
  folder.write({ [LOCK]: lock });
  assert.deepEqual(summaries(await readonly()), ["The lock file was not updated"]);
  folder.write({ "main.tf": "" });
  await assert.rejects(readonly(), /lists acme\/widget, which nothing needs/);
  assert.equal(folder.read(LOCK), lock);
});
