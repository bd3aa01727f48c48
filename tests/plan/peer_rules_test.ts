/** Rules that surprise. Each expected value is what Terraform 1.15 and OpenTofu 1.11 both give. */
import assert from "node:assert/strict";
import { holdfast, testWithTools } from "../support/mod.ts";
import { scene } from "./scene.ts";

const actions = (plan) =>
  Object.fromEntries(Object.entries(plan).map(([address, { actions }]) => [address, actions.join()]));

Deno.test("a null that gains a type forces no replacement", async () => {
  await using folder = await scene();
  await folder.apply('resource "terraform_data" "a" {}');
  const plan = await folder.plan('resource "terraform_data" "a" { triggers_replace = tostring(null) }');
  assert.deepEqual(actions(plan), { "terraform_data.a": "update" });
});

Deno.test("count is not implied on top of a written move", async () => {
  await using folder = await scene();
  await folder.apply('resource "terraform_data" "a" {}');
  const plan = await folder.plan(`
    resource "terraform_data" "b" { count = 1 }
    moved {
      from = terraform_data.a
      to   = terraform_data.b
    }`);
  assert.deepEqual(actions(plan), { "terraform_data.b": "delete", "terraform_data.b[0]": "create" });
});

Deno.test("a targeted destroy takes dependents only in the same instance of a module, whose key it needs", async () => {
  await using folder = await scene({
    "m/main.tf":
      'resource "terraform_data" "a" {}\nresource "terraform_data" "b" { input = terraform_data.a.id }',
  });
  await folder.apply('module "m" {\n source = "./m"\n count = 2\n}');
  const plan = await folder.plan(undefined, ["-destroy", "-target=module.m[1].terraform_data.a"]);
  assert.deepEqual(Object.keys(plan), ["module.m[1].terraform_data.a", "module.m[1].terraform_data.b"]);
  assert.deepEqual(await folder.plan(undefined, ["-destroy", "-target=module.m.terraform_data.a"]), {});
});

testWithTools("a map's key is ignored only in brackets", async () => {
  const both = (value) =>
    ["triggers.k", 'triggers["k"]'].map((path, index) => `
    resource "null_resource" "r${index}" {
      triggers = { k = "${value}" }
      lifecycle { ignore_changes = [${path}] }
    }`).join("");
  await using folder = await scene({ "main.tf": both("old") });
  await holdfast.init(folder);
  await folder.apply();
  assert.deepEqual(actions(await folder.plan(both("new"))), {
    "null_resource.r0": "delete,create",
    "null_resource.r1": "no-op",
  });
});

testWithTools(
  "a check reads again after the apply, and depends_on does not look behind a data source",
  async () => {
    await using folder = await scene({
      "seed": "",
      "main.tf": `
      resource "local_file" "made" {
        filename = "made"
        content  = "hi"
      }
      data "local_file" "waits" {
        filename   = "seed"
        depends_on = [local_file.made]
      }
      data "local_file" "early" {
        filename   = "seed"
        depends_on = [data.local_file.waits]
      }
      check "c" {
        data "local_file" "late" { filename = "made" }
        assert {
          condition     = data.local_file.late.content == "hi"
          error_message = "Not there."
        }
      }`,
    });
    await holdfast.init(folder);
    assert.deepEqual(actions(await folder.plan()), {
      "data.local_file.late": "read",
      "data.local_file.waits": "read",
      "local_file.made": "create",
    });
    await folder.apply();
    assert.equal(folder.state().check_results[0].status, "pass");
    await holdfast.run(folder, ["plan", "-detailed-exitcode"], { code: 2 });
  },
);

Deno.test("a check fails if its data source cannot be read, whatever its assertions say", async () => {
  await using folder = await scene({
    "m/main.tf": `
    check "c" {
      data "terraform_remote_state" "a" {
        backend = "local"
        config  = { path = "none.tfstate" }
      }
      assert {
        condition     = data.terraform_remote_state.a.backend == "local"
        error_message = "Not local."
      }
    }`,
    "main.tf": 'module "m" {\nsource = "./m"\ncount = 1\n}',
  });
  await holdfast.run(folder, ["get"]);
  assert.match(await folder.apply(), /Warning: Unable to find remote state/);
  const [{ status, objects: [object] }] = folder.state().check_results;
  assert.deepEqual([status, object.object_addr, object.status], ["fail", "module.m[0].check.c", "fail"]);
  assert.match(object.failure_messages[0], /^Unable to find remote state/);
});

Deno.test("a disabled resource is destroyed for that reason", async () => {
  const resource = (enabled) => `resource "terraform_data" "a" {\nlifecycle { enabled = ${enabled} }\n}`;
  await using folder = await scene();
  await folder.apply(resource(true));
  const plan = await folder.plan(resource(false));
  assert.equal(plan["terraform_data.a"].action_reason, "delete_because_enabled_false");
  assert.match(await folder.apply(), /will be destroyed\n {2}# \(because enabled is false\)/);
});

testWithTools(
  "a destroy says what to do when a provider has gained for_each since the last apply",
  async () => {
    const configuration = (forEach, key) => `
    provider "null" {
      alias = "region"
      ${forEach}
    }
    resource "null_resource" "a" { provider = null.region${key} }`;
    await using folder = await scene({ "main.tf": configuration("", "") });
    await holdfast.init(folder);
    await folder.apply();
    assert.match(
      await folder.apply(configuration('for_each = toset(["eu"])', '["eu"]'), ["-destroy"], { code: 1 }),
      /names none of its instances.*apply -refresh-only/s,
    );
    await folder.apply(undefined, ["-refresh-only"]);
    assert.match(await folder.apply(undefined, ["-destroy"]), /1 destroyed/);
  },
);

Deno.test("an address spells out every space but the plain one", async () => {
  await using folder = await scene();
  const key = String.raw`"a\u00a0b\u3000c d"`;
  const plan = await folder.plan(`resource "terraform_data" "a" { for_each = toset([${key}]) }`);
  assert.deepEqual(actions(plan), { [`terraform_data.a[${key}]`]: "create" });
});

Deno.test("an override's type keeps the optional defaults of the original", async () => {
  await using folder = await scene({
    "main.tf": `
      variable "v" { type = object({ a = optional(number, 1) }) }
      output "o" { value = var.v }`,
    "override.tf": 'variable "v" { type = object({ a = optional(number, 2), b = optional(number, 2) }) }',
  });
  assert.match(await folder.apply(undefined, ["-var=v={}"]), /Warning: The defaults in this override/);
  assert.deepEqual(folder.state().outputs.o.value, { a: 1, b: null });
});

Deno.test("-target leaves alone what only the import of a target refers to", async () => {
  const source = (version) => `resource "terraform_data" "source" { triggers_replace = "${version}" }\n`;
  await using folder = await scene();
  await folder.apply(source("old"));
  const [before] = folder.state().resources;
  const output = await folder.apply(
    `${source("new")}
    resource "terraform_data" "added" {}
    resource "terraform_data" "target" { input = 1 }
    import {
      to = terraform_data.target
      id = "\${terraform_data.source.triggers_replace}\${terraform_data.added.input == null}"
    }
    output "source" { value = terraform_data.source.triggers_replace }`,
    ["-target=terraform_data.target"],
  );
  assert.match(output, /Some planned changes are left for later/);
  assert.match(output, /1 imported, 0 added, 1 changed, 0 destroyed/);
  assert.deepEqual(folder.state().resources[0], before);
});
