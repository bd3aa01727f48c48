import assert from "node:assert/strict";
import { scene } from "./scene.ts";

const OTHER_STATE = { "other.tfstate": '{"version": 4, "serial": 1, "lineage": "l"}' };
const MODULE = 'module "m" { source = "./m" }\n';
const data = (line = "") =>
  `data "terraform_remote_state" "d" {\nbackend = "local"\nconfig = { path = "other.tfstate" }\n${line}\n}\n`;

Deno.test("a read that depends on a module waits for a resource that was removed from it", async () => {
  await using folder = await scene({ ...OTHER_STATE, "m/main.tf": 'resource "terraform_data" "old" {}' });
  await folder.apply(MODULE + data("depends_on = [module.m]"));
  folder.write({ "m/main.tf": "" });
  assert.deepEqual((await folder.plan())["data.terraform_remote_state.d"]?.actions, ["read"]);
});

Deno.test("a resource that was removed from a module outlasts what depends on the module", async () => {
  const user = (version: number, line = "") =>
    `resource "terraform_data" "user" {
  triggers_replace = ${version}
  ${line}
  provisioner "local-exec" {
    when = destroy
    command = "exit 1"
  }
}`;
  for (const flags of [[], ["-destroy"]]) {
    await using folder = await scene({ "m/main.tf": 'resource "terraform_data" "old" {}' });
    await folder.apply(MODULE + user(1));
    folder.write({ "m/main.tf": "" });
    await folder.apply(MODULE + user(2, "depends_on = [module.m]"), flags, { code: 1 });
    assert.deepEqual(folder.state().resources.map(({ name }) => name).sort(), ["old", "user"]);
  }
});

Deno.test("a module's depends_on defers its reads for an indirect dependency too", async () => {
  const configuration = (version: number) =>
    `resource "terraform_data" "far" { input = ${version} }
resource "terraform_data" "near" { depends_on = [terraform_data.far] }
module "m" {
  source = "./m"
  depends_on = [terraform_data.near]
}
${data("depends_on = [terraform_data.near]")}`;
  await using folder = await scene({ ...OTHER_STATE, "m/main.tf": data() });
  await folder.apply(configuration(1));
  const plan = await folder.plan(configuration(2));
  assert.deepEqual(plan["module.m.data.terraform_remote_state.d"]?.actions, ["read"]);
  assert.equal(plan["data.terraform_remote_state.d"], undefined);
});

Deno.test("a read that depends on a module does not wait for a nested module that was removed", async () => {
  await using folder = await scene({
    ...OTHER_STATE,
    "m/main.tf": MODULE,
    "m/m/main.tf": 'resource "terraform_data" "old" {}',
  });
  await folder.apply(MODULE + data("depends_on = [module.m]"));
  folder.write({ "m/main.tf": "" });
  assert.deepEqual(Object.keys(await folder.plan()), ["module.m.module.m.terraform_data.old"]);
});

Deno.test("a deposed object defers no read, and so replaces nothing that uses the read", async () => {
  await using folder = await scene({ ...OTHER_STATE, "m/main.tf": 'resource "terraform_data" "kept" {}' });
  const user =
    'resource "terraform_data" "user" { triggers_replace = data.terraform_remote_state.d.outputs }';
  await folder.apply(MODULE + data("depends_on = [module.m]") + user);
  const state = folder.state();
  const { instances } = state.resources.find(({ name }) => name === "kept");
  instances.push({ ...instances[0], deposed: "00000001" });
  folder.write({ "terraform.tfstate": JSON.stringify(state) });
  assert.match(await folder.apply(), /0 added, 0 changed, 1 destroyed/);
});

Deno.test("a destroy of a module's data source takes its dependents only while it is configured", async () => {
  await using folder = await scene({ ...OTHER_STATE, "m/main.tf": data() });
  await folder.apply(`${MODULE}resource "terraform_data" "user" { depends_on = [module.m] }`);
  const flags = ["-destroy", "-target=module.m"];
  assert.deepEqual(Object.keys(await folder.plan(undefined, flags)), ["terraform_data.user"]);
  assert.deepEqual(await folder.plan('resource "terraform_data" "user" {}', flags), {});
});
