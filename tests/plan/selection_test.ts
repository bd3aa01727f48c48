import assert from "node:assert/strict";
import { holdfast, testWithTools } from "../support/mod.ts";
import { scene } from "./scene.ts";

const PAIR = `resource "terraform_data" "base" {}
resource "terraform_data" "top" {
  input = terraform_data.base.id
  lifecycle { create_before_destroy = true }
}
output "base" { value = terraform_data.base.id }
`;

Deno.test("create_before_destroy is inherited only from selected resources", async () => {
  await using folder = await scene();
  await folder.apply(PAIR);
  const actions = async (...flags: string[]) =>
    (await folder.plan(PAIR, ["-replace=terraform_data.base", ...flags]))["terraform_data.base"].actions;
  assert.deepEqual(await actions(), ["create", "delete"]);
  assert.deepEqual(await actions("-target=terraform_data.base"), ["delete", "create"]);
});

Deno.test("a targeted destroy keeps the outputs", async () => {
  await using folder = await scene();
  await folder.apply(PAIR);
  assert.equal(
    (await folder.plan(PAIR, ["-destroy", "-exclude=terraform_data.base"]))["output.base"],
    undefined,
  );
  await folder.apply(PAIR, ["-destroy", "-target=terraform_data.base"]);
  assert.deepEqual(folder.state().resources, []);
  assert.deepEqual(Object.keys(folder.state().outputs), ["base"]);
});

Deno.test("-target must name both addresses of a move", async () => {
  await using folder = await scene();
  await folder.apply(`resource "terraform_data" "old" {}`);
  const moved = `resource "terraform_data" "new" {}
moved {
  from = terraform_data.old
  to = terraform_data.new
}`;
  const output = await folder.apply(moved, ["-target=terraform_data.new"], { code: 1 });
  assert.match(output, /Moved resource instances excluded by targeting[^]*terraform_data\.old/);
  await folder.apply(moved, ["-target=terraform_data.new", "-target=terraform_data.old"]);
  assert.equal(folder.state().resources[0].name, "new");
});

Deno.test("-exclude evaluates only the remaining resources and their outputs", async () => {
  await using folder = await scene();
  await folder.apply(`${PAIR}output "constant" { value = 1 }`, ["-exclude=terraform_data.top"]);
  assert.deepEqual(Object.keys(folder.state().outputs), ["base"]);
});

Deno.test("a targeted destroy spares what only the configuration makes a dependent", async () => {
  await using folder = await scene();
  await folder.apply(PAIR.replace("input = terraform_data.base.id", ""));
  const plan = await folder.plan(PAIR, ["-destroy", "-target=terraform_data.base"]);
  assert.deepEqual(Object.keys(plan), ["terraform_data.base"]);
});

Deno.test("-exclude keeps an output that is no longer declared", async () => {
  await using folder = await scene();
  await folder.apply(`output "old" { value = 1 }`);
  await folder.apply(`resource "terraform_data" "a" {}`, ["-exclude=terraform_data.other"]);
  assert.equal(folder.state().outputs.old.value, 1);
});

Deno.test("an excluded resource passes create_before_destroy on to nothing", async () => {
  await using folder = await scene();
  const configuration = `resource "terraform_data" "a" {}
  resource "terraform_data" "b" {
    depends_on = [terraform_data.a]
    lifecycle { create_before_destroy = true }
  }`;
  await folder.apply(configuration, ["-exclude=terraform_data.b"]);
  assert.equal(folder.state().resources[0].instances[0].create_before_destroy, undefined);
});

Deno.test("-target drops a stored create_before_destroy that is inherited from outside", async () => {
  await using folder = await scene();
  await folder.apply(PAIR);
  await folder.apply(PAIR, ["-target=terraform_data.base"]);
  assert.equal(folder.state().resources[0].instances[0].create_before_destroy, undefined);
});

Deno.test("-target changes only the instances that it needs, and leaves no replacement half done", async () => {
  const configuration = (version: number, index: string, createFirst: boolean) =>
    `resource "terraform_data" "base" {
  count = 2
  triggers_replace = ${version}
  lifecycle { create_before_destroy = ${createFirst} }
}
resource "terraform_data" "top" { input = terraform_data.base[${index}].id }`;
  for (
    const [index, createFirst, versions] of [["0", true, [2, 1]], ["*", true, [2, 2]], ["0", false, [2, 2]]]
  ) {
    await using folder = await scene();
    await folder.apply(configuration(1, index, createFirst));
    const output = await folder.apply(configuration(2, index, createFirst), ["-target=terraform_data.top"]);
    const current = folder.state().resources[0].instances.filter((each) => !each.deposed);
    assert.deepEqual(current.map((each) => each.attributes.triggers_replace.value), versions);
    assert.equal(output.includes("No target refers to these instances"), versions.includes(1));
  }
});

Deno.test("a destroy keeps the data sources that an excluded resource depends on", async () => {
  const data = (name: string) =>
    `data "terraform_remote_state" "${name}" {\nbackend = "local"\nconfig = { path = "other.tfstate" }\n}\n`;
  await using folder = await scene({ "other.tfstate": '{"version": 4, "serial": 1, "lineage": "l"}' });
  await folder.apply(
    `${data("used")}${
      data("unused")
    }resource "terraform_data" "a" { depends_on = [data.terraform_remote_state.used] }`,
  );
  await folder.apply(undefined, ["-destroy", "-exclude=terraform_data.a"]);
  assert.deepEqual(folder.state().resources.map(({ name }) => name), ["used", "a"]);
});

Deno.test("-exclude keeps an indirect dependency that has moved", async () => {
  const configuration = (name: string) =>
    `resource "terraform_data" "${name}" {}
resource "terraform_data" "middle" { input = terraform_data.${name}.id }
resource "terraform_data" "top" { input = terraform_data.middle.id }
resource "terraform_data" "other" {}
`;
  await using folder = await scene();
  await folder.apply(configuration("old"));
  const moved = "moved {\nfrom = terraform_data.old\nto = terraform_data.new\n}";
  const plan = await folder.plan(configuration("new") + moved, ["-destroy", "-exclude=terraform_data.top"]);
  assert.deepEqual(Object.keys(plan), ["terraform_data.other"]);
});

const data = (name: string, body = "") => `resource "terraform_data" "${name}" {\n${body}\n}\n`;
const call = (name: string, body = "") => `module "${name}" {\nsource = "./${name}"\n${body}\n}\n`;
const changed = (plan) => Object.keys(plan).filter((address) => plan[address].actions[0] !== "no-op");

Deno.test("-target plans a deposed object only if it is itself a target", async () => {
  await using folder = await scene();
  await folder.apply(PAIR);
  const state = folder.state();
  const [current] = state.resources[0].instances;
  state.resources[0].instances.push({ ...current, deposed: "00000001" });
  folder.write({ "terraform.tfstate": JSON.stringify(state) });
  assert.match(await folder.apply(PAIR, ["-target=terraform_data.top"]), /No changes/);
  assert.match(await folder.apply(PAIR, ["-target=terraform_data.base"]), /0 changed, 1 destroyed/);
});

Deno.test("-exclude keeps a removed resource whose module call depends on the excluded one", async () => {
  const cases = [
    ["depends_on = [terraform_data.base]", []],
    ["count = terraform_data.base.input", []],
    ["given = terraform_data.base.id", ["module.outer.module.inner.terraform_data.old"]],
  ] as const;
  for (const [argument, expected] of cases) {
    await using folder = await scene({
      "outer/main.tf": `variable "given" { default = "" }\n${call("inner")}`,
      "outer/inner/main.tf": data("old"),
    });
    await folder.apply(data("base", "input = 1") + call("outer", argument));
    folder.write({ "outer/inner/main.tf": "" });
    assert.deepEqual(changed(await folder.plan(undefined, ["-exclude=terraform_data.base"])), expected);
  }
});

Deno.test("-exclude of a removed resource leaves out what waits for its whole module", async () => {
  await using folder = await scene({ "first/main.tf": data("old"), "second/main.tf": data("old") });
  const calls = call("first") + call("second", "depends_on = [module.first]");
  await folder.apply(calls);
  folder.write({ "first/main.tf": "", "second/main.tf": "" });
  const configuration = calls + data("after", "depends_on = [module.first]") + data("apart");
  const without = async (name: string) =>
    changed(await folder.plan(configuration, [`-exclude=module.first.terraform_data.${name}`]));
  assert.deepEqual(await without("old"), ["terraform_data.apart"]);
  assert.equal((await without("never_stored")).length, 4);
});

testWithTools("-exclude keeps the objects whose provider depends on the excluded resource", async () => {
  await using folder = await scene();
  const rest = data("base", "count = 1\ninput = 1") + data("below") + data("apart") +
    `provider "tls" {\nproxy { url = "http://127.0.0.1:\${terraform_data.base[0].output}" }\n}\n`;
  const configuration =
    `${rest}resource "tls_private_key" "key" {\nalgorithm = "ED25519"\ndepends_on = [terraform_data.below]\n}`;
  folder.write({ "main.tf": configuration });
  await holdfast.init(folder);
  await folder.apply();
  assert.deepEqual(changed(await folder.plan(rest, ["-exclude=terraform_data.base"])), []);
  assert.deepEqual(changed(await folder.plan(rest, ["-exclude=terraform_data.apart"])), [
    "tls_private_key.key",
  ]);

  const byKey = await folder.plan(configuration, ["-destroy", "-exclude=terraform_data.base[0]"]);
  assert.deepEqual(changed(byKey), ["terraform_data.apart", "terraform_data.below", "tls_private_key.key"]);
  const output = await folder.apply(configuration, ["-destroy", "-exclude=terraform_data.base"]);
  assert.match(output, /-exclude keeps more objects[^]*tls_private_key\.key/);
  assert.deepEqual(folder.state().resources.map(({ name }) => name), ["base", "below", "key"]);
});

Deno.test("-exclude without a key keeps a block in every instance of a repeated module", async () => {
  const replaced = (name: string) =>
    `variable "version_of_${name}" {}\n` +
    data(name, `triggers_replace = var.version_of_${name}`);
  await using folder = await scene({
    "outer/main.tf": replaced("near") + call("inner", "version_of_far = var.version_of_near"),
    "outer/inner/main.tf": replaced("far"),
  });
  const version = (number: number, keys: string) =>
    call("outer", `for_each = toset(${keys})\nversion_of_near = ${number}`);
  await folder.apply(version(1, '["stays", "goes"]'));
  const near = ["goes", "stays"].map((key) => `module.outer["${key}"].terraform_data.near`);
  const far = ["goes", "stays"].map((key) => `module.outer["${key}"].module.inner.terraform_data.far`);
  const cases = { "terraform_data.near": far, "module.inner": near, "module.inner.terraform_data.far": near };
  for (const [exclude, expected] of Object.entries(cases)) {
    for (const mode of [[], ["-destroy"]]) {
      const plan = await folder.plan(version(2, '["stays"]'), [...mode, `-exclude=module.outer.${exclude}`]);
      assert.deepEqual(changed(plan), expected, `${mode} ${exclude}`);
    }
  }
});
