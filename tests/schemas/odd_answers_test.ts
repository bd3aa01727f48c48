/** Schemas and answers that the protocol allows, and that no provider at hand has. */
import assert from "node:assert/strict";
import { decode } from "@msgpack/msgpack";
import { objectsOf } from "../differential/facts.ts";
import { type Folder, holdfast, temporaryFolder, terraform, testWithTools } from "../support/mod.ts";
import { REQUIRED_PROVIDER } from "./configuration.ts";
import { UNKNOWN } from "./objects.ts";
import { startProvider, wire } from "./provider.ts";

const APPLY = ["apply", "-auto-approve", "-refresh=false"];
const LABEL = { name: "label", type: "string", required: true, replaces: true };
const IMPORT = 'import {\nto = shape_a.r\nid = "a"\n}\n';
const resource = (body: string) => `resource "shape_a" "r" {\n${body}\n}\n`;
const stored = (folder: Folder) => objectsOf(folder.read("terraform.tfstate"));

/** Runs a command on `text`, with a provider whose `shape_a` has a label and `members`. */
async function run(
  folder: Folder,
  text: string,
  { cli = holdfast, args = APPLY, members = [], overrides = {}, code = 0 } = {},
) {
  folder.write({ "main.tf": `${REQUIRED_PROVIDER}\n${text}` });
  const schemas = { shape_a: [LABEL, ...members], shape_b: [LABEL] };
  await using provider = await startProvider(folder.join("socket"), schemas, { seed: "", overrides });
  return await cli.run(folder, args, { env: provider.env, code });
}

/** Changes the answer to the plan of a destroy. */
const onDestroy = (answer) => ({
  plan: (request) => decode(request.proposed.msgpack) === null ? answer(request) : undefined,
});

testWithTools("attributes that a provider has dropped without a new version are not sent to it", async () => {
  const [size, dropped] = [{ name: "size", type: "number", optional: true }, {
    name: "old",
    type: "string",
    computed: true,
  }];
  const around = (members) => [...members, { name: "disks", nesting: "list", optional: true, members }];
  const text = resource('label = "a"\nsize = 12345678901234567890123\ndisks = [{ size = 1 }]');
  for (const cli of [terraform, holdfast]) {
    await using folder = await temporaryFolder();
    await run(folder, text, { cli, members: around([size, dropped]) });
    assert.match(folder.read("terraform.tfstate"), /"old"/);
    const { stdout } = await run(folder, text, { cli, members: around([size]) });
    assert.match(stdout, /0 added, 0 changed, 0 destroyed/);
  }
});

testWithTools(
  "a provider can refuse to destroy the old object of a replacement that creates first",
  async () => {
    const text = (label) => resource(`label = "${label}"\nlifecycle { create_before_destroy = true }`);
    const overrides = onDestroy(() => ({ diagnostics: [{ severity: 1, summary: "It is protected" }] }));
    for (const cli of [terraform, holdfast]) {
      await using folder = await temporaryFolder();
      await run(folder, text("a"), { cli });
      assert.match((await run(folder, text("b"), { cli, overrides, code: 1 })).stderr, /It is protected/);
      const left = stored(folder).map(({ attributes, deposed }) => [attributes.label, Boolean(deposed)]);
      assert.deepEqual(left.sort(), [["a", true], ["b", false]]);
    }
  },
);

testWithTools("an object that its provider plans to keep is not destroyed", async () => {
  for (const cli of [terraform, holdfast]) {
    await using folder = await temporaryFolder();
    await run(folder, resource('label = "a"'), { cli });
    const { stderr } = await run(folder, "", {
      cli,
      overrides: onDestroy(({ value }) => ({ value })),
      code: 1,
    });
    assert.match(stderr, /Provider produced invalid plan/);
    assert.equal(stored(folder).length, 1);
  }
});

Deno.test("a new object whose identity is still unknown is stored without one", async () => {
  await using folder = await temporaryFolder();
  const overrides = { apply: (_, usual) => ({ ...usual, identity: { data: wire({ label: UNKNOWN }) } }) };
  await run(folder, resource('label = "a"'), { overrides });
  assert.deepEqual(stored(folder).map(({ attributes, identity }) => [attributes, identity]), [[
    { label: "a" },
    undefined,
  ]]);
});

Deno.test("an import names the other objects that it leaves out", async () => {
  await using folder = await temporaryFolder();
  const overrides = {
    import: (_, { objects }) => ({ objects: [...objects, { ...objects[0], type: "shape_b" }] }),
  };
  const { stderr } = await run(folder, IMPORT + resource('label = "a"'), { overrides });
  assert.match(stderr, /Other objects were not imported[^]*shape_b/);
  assert.deepEqual(stored(folder).map(({ address }) => address), ["shape_a.r"]);
});

Deno.test("the configuration generated for a set with a secret keeps the set's other attributes", async () => {
  const user = [
    { name: "name", type: "string", required: true },
    { name: "token", type: "string", computed: true, sensitive: true },
  ];
  const members = [{ name: "users", nesting: "set", optional: true, replaces: true, members: user }];
  await using folder = await temporaryFolder();
  const { stdout } = await run(folder, IMPORT, { args: ["plan", "-generate-config-out=made.tf"], members });
  assert.match(folder.read("made.tf"), /users = \[\s+\{\s+name = "\w"\s+\},\s+\]/);
  assert.match(stdout, /1 to import, 0 to add, 0 to change, 0 to destroy/);
});
