/** States of Terraform 0.12 and before. */
import assert from "node:assert/strict";
import { plainCodec } from "../../src/state/mod.ts";
import { holdfast, temporaryFolder, terraform, testWithTools, tofu } from "../support/mod.ts";
import { bytesOf } from "../support/store.ts";

const object = (id: string, attributes = {}, more = {}) => ({
  id,
  attributes: { id, ...attributes },
  ...more,
});
const resource = (primary: unknown, provider = "provider.null", more = {}) => ({
  primary,
  provider,
  ...more,
});
const root = (resources: object, outputs = {}) => ({ path: ["root"], outputs, resources });
const oldState = (version: number, ...modules: object[]) =>
  JSON.stringify({ version, terraform_version: "0.11.14", serial: 4, lineage: "old", modules });

const COUNTS = { "m.#": "1", "m.k": "v", "l.#": "1", "l.0.t.#": "1", "l.0.t.x": "y", "empty.#": "0" };

const SAMPLES = {
  "format 1": oldState(1, root({ "null_resource.a": resource(object("1", COUNTS), "") }, { x: "text" })),
  "format 2": oldState(2, root({ "null_resource.a": resource(object("1", COUNTS), "") })),
  "format 3": oldState(
    3,
    root({
      "null_resource.a": resource(object("1", COUNTS, { meta: { schema_version: "2", t: { create: 6 } } })),
      "null_resource.c.0": resource({ id: "2" }, "null.west", {
        depends_on: ["null_resource.a", "module.m"],
      }),
      "null_resource.c.1": resource(object("3", {}, { tainted: true }), "null.west", {
        deposed: [object("4")],
      }),
      "data.terraform_remote_state.r": resource(object("5"), "provider.terraform"),
    }, {
      secret: { type: "string", value: "x", sensitive: true },
      list: { type: "list", value: ["a", 1, { b: "c" }] },
      map: { type: "map", value: { a: [], n: null } },
    }),
    {
      path: ["root", "m", "n"],
      outputs: { inner: { type: "string", value: "dropped" } },
      resources: {
        "null_resource.a": resource(object("6"), "module.m.provider.null.east"),
        "random_id.b": resource(object("7"), ""),
      },
    },
  ),
};

/** What a state means, however its providers are spelled. */
function meaning(text: string) {
  const { resources, outputs, serial, lineage } = plainCodec.decode(bytesOf(text), "the state");
  return { resources, outputs, serial, lineage };
}

for (const [name, text] of Object.entries(SAMPLES)) {
  testWithTools(
    `${name} is read as both peers read it, and they read what holdfast makes of it`,
    async () => {
      await using folder = await temporaryFolder({ "terraform.tfstate": text });
      const own = (await holdfast.run(folder, ["state", "pull"])).stdout;
      assert.equal(JSON.parse(own).version, 4);
      for (const peer of [terraform, tofu]) {
        for (const stored of [text, own]) {
          folder.write({ "terraform.tfstate": stored });
          const theirs = meaning((await peer.run(folder, ["state", "pull"])).stdout);
          // Format 1 has no lineage.
          assert.deepEqual({ ...theirs, lineage: "old" }, meaning(own));
        }
      }
    },
  );
}

Deno.test("a damaged state of an old format is refused with the place", () => {
  const cases: [string, RegExp][] = [
    ['{"version": 3, "backend": {}}', /modules is missing/],
    [oldState(3, { path: ["other"] }), /modules\[0\]\.path/],
    [oldState(3, root({ "null_resource": resource(object("1")) })), /not the address of a resource/],
    [oldState(3, root({ "a.b": resource(object("1"), "a b") })), /not the address of a provider/],
    [oldState(3, root({ "a.b": resource(object("1", { n: 1 })) })), /attributes\.n is not a string/],
    [oldState(3, ...Array(2).fill(root({ "a.b": resource(object("1")) }))), /repeats an instance/],
  ];
  for (const [text, expected] of cases) assert.throws(() => meaning(text), expected);
});

Deno.test("terraform_remote_state and output read the outputs of format 3", async () => {
  await using folder = await temporaryFolder({
    "old.json": SAMPLES["format 3"],
    "main.tf": `data "terraform_remote_state" "old" {
        backend = "local"
        config  = { path = "old.json" }
      }
      output "b" { value = data.terraform_remote_state.old.outputs.list[2].b }`,
  });
  assert.match((await holdfast.run(folder, ["plan"])).stdout, /b = "c"/);
  assert.equal((await holdfast.run(folder, ["output", "-raw", "-state=old.json", "secret"])).stdout, "x");
});

const REPLACE_PROVIDER = ["state", "replace-provider", "-auto-approve", "--"];

testWithTools(
  "a state of 0.12 plans no change once its provider has a source, and says so before",
  async () => {
    const instances = [{ attributes: { id: "1", triggers: { k: "v" } } }];
    const resources = [{
      mode: "managed",
      type: "null_resource",
      name: "a",
      provider: "provider.null",
      instances,
    }];
    await using folder = await temporaryFolder({
      "terraform.tfstate": JSON.stringify({ version: 4, serial: 1, lineage: "old", resources }),
      "main.tf": 'resource "null_resource" "a" { triggers = { k = "v" } }',
    });
    const advice = /holdfast state replace-provider -- -\/null hashicorp\/null/;
    assert.match((await holdfast.init(folder, [], { code: 1 })).stderr, advice);
    for (const args of [["plan"], ["show"], ["state", "show", "null_resource.a"]]) {
      assert.match((await holdfast.run(folder, args, { code: 1 })).stderr, advice);
    }
    await holdfast.run(folder, [...REPLACE_PROVIDER, "hashicorp/null", "-/null"], { code: 1 });
    await holdfast.run(folder, [...REPLACE_PROVIDER, "registry.opentofu.org/-/null", "hashicorp/null"]);
    await holdfast.init(folder);
    assert.match((await holdfast.run(folder, ["plan"])).stdout, /No changes/);
  },
);

// Of the providers at hand, only those that are built on the older SDK still upgrade flat attributes.
testWithTools("the provider upgrades the flat attributes of format 3", async () => {
  const user = { name: "u", path: "/", force_destroy: "false", "tags.%": "1", "tags.k": "v" };
  await using folder = await temporaryFolder({
    "terraform.tfstate": oldState(3, root({ "aws_iam_user.u": resource(object("u", user), "provider.aws") })),
    "main.tf": `provider "aws" {
        region                      = "us-east-1"
        access_key                  = "test"
        secret_key                  = "test"
        skip_credentials_validation = true
        skip_requesting_account_id  = true
        skip_metadata_api_check     = true
      }`,
  });
  await holdfast.run(folder, [...REPLACE_PROVIDER, "-/aws", "hashicorp/aws"]);
  await holdfast.init(folder);
  await holdfast.run(folder, ["plan", "-refresh=false", "-out=plan"]);
  const { before } =
    JSON.parse((await holdfast.run(folder, ["show", "-json", "plan"])).stdout).resource_changes[0].change;
  assert.deepEqual([before.id, before.force_destroy, before.tags], ["u", false, { k: "v" }]);
});

testWithTools("flat attributes are shown in the shape of their schema, as the peers show them", async () => {
  const archive = {
    "output_size": "12",
    "exclude_symlink_directories": "true",
    "excludes.#": "2",
    "excludes.811": "b",
    "excludes.90": "a",
    "source.#": "1",
    "source.77.content": "text",
    "source.77.filename": "f",
  };
  const request = {
    "dns_names.#": "2",
    "dns_names.0": "x",
    "dns_names.1": "y",
    "uris.#": "0",
    "subject.#": "1",
  };
  const flat = (type: string, attributes: object) => ({
    mode: "managed",
    type,
    name: "a",
    provider: `provider["registry.terraform.io/hashicorp/${type.split("_")[0]}"]`,
    instances: [{
      attributes_flat: { id: "1", ...attributes },
    }],
  });
  const resources = [
    flat("archive_file", archive),
    flat("null_resource", { "triggers.%": "1", "triggers.with.dots": "v" }),
    flat("tls_cert_request", { ...request, private_key_pem: "hunter2" }),
  ];
  await using folder = await temporaryFolder({
    "main.tf": "",
    "terraform.tfstate": JSON.stringify({ version: 4, serial: 1, lineage: "old", resources }),
  });
  await terraform.init(folder);
  const values = async (tool: typeof holdfast) =>
    JSON.parse((await tool.run(folder, ["show", "-json"])).stdout).values.root_module.resources
      .map((shown: { values: unknown }) => shown.values);
  assert.deepEqual(await values(holdfast), await values(terraform));
  assert.doesNotMatch((await holdfast.run(folder, ["show"])).stdout, /hunter2/);
});
