import assert from "node:assert/strict";
import { scene } from "./scene.ts";

const MODULE = { "m/main.tf": `resource "terraform_data" "a" {}` };
const call = (count = "") => `module "m" {\nsource = "./m"\n${count}\n}\n`;

Deno.test("adding count to a module call keeps its objects, and so does dropping it", async () => {
  await using folder = await scene(MODULE);
  await folder.apply(call());
  assert.match(await folder.apply(call("count = 2")), /1 added, 0 changed, 0 destroyed/);
  assert.match(await folder.apply(call()), /0 added, 0 changed, 1 destroyed/);
});

Deno.test("a moved block decides which instance the objects of a module call become", async () => {
  await using folder = await scene(MODULE);
  await folder.apply(call());
  const plan = await folder.plan(`${call("count = 2")}moved {\nfrom = module.m\nto = module.m[1]\n}`);
  assert.equal(plan["module.m[1].terraform_data.a"].previous_address, "module.m.terraform_data.a");
  assert.deepEqual(plan["module.m[0].terraform_data.a"].actions, ["create"]);
});

const COUNTED = { "m/main.tf": `resource "terraform_data" "a" { count = 1 }` };
const moved = (from: string, to: string) => `moved {\nfrom = ${from}\nto = ${to}\n}\n`;

Deno.test("a resource that gains or loses count keeps its object while its module instance moves", async () => {
  await using folder = await scene(MODULE);
  await folder.apply(call());
  const [{ attributes: { id } }] = folder.state().resources[0].instances;
  const steps = [
    [COUNTED, call('for_each = toset(["x"])') + moved("module.m", 'module.m["x"]'), 'module.m["x"]', 0],
    [MODULE, call("count = 1") + moved('module.m["x"]', "module.m[0]"), "module.m[0]", undefined],
  ] as const;
  for (const [files, configuration, module, key] of steps) {
    folder.write(files);
    assert.match(await folder.apply(configuration), /0 added, 0 changed, 0 destroyed/);
    const [stored] = folder.state().resources;
    assert.deepEqual([stored.module, stored.instances[0].index_key], [module, key]);
    assert.equal(stored.instances[0].attributes.id, id);
  }
});

Deno.test("a moved block for one instance of a module leaves the implied move in the others", async () => {
  await using folder = await scene(MODULE);
  await folder.apply(call("count = 2"));
  folder.write({ "m/main.tf": `resource "terraform_data" "a" { count = 2 }` });
  const plan = await folder.plan(
    call("count = 2") + moved("module.m[1].terraform_data.a", "module.m[1].terraform_data.a[1]"),
  );
  assert.deepEqual(Object.entries(plan).map(([address, change]) => [address, change.previous_address]), [
    ["module.m[0].terraform_data.a[0]", "module.m[0].terraform_data.a"],
    ["module.m[0].terraform_data.a[1]", undefined],
    ["module.m[1].terraform_data.a[0]", undefined],
    ["module.m[1].terraform_data.a[1]", "module.m[1].terraform_data.a"],
  ]);
});

Deno.test("a moved block is refused if a block in an instance of the module has the same destination", async () => {
  await using folder = await scene(MODULE);
  await folder.apply(`${call("count = 1")}resource "terraform_data" "outside" {}`);
  const before = folder.state();
  folder.write({
    "m/main.tf": `resource "terraform_data" "b" {}\n${moved("terraform_data.a", "terraform_data.b")}`,
  });
  const into = moved("terraform_data.outside", "module.m[0].terraform_data.b");
  assert.match(
    await folder.apply(call("count = 1") + into, [], { code: 1 }),
    /Ambiguous move statements[^]*cannot both move to module\.m\[0\]\.terraform_data\.b/,
  );
  assert.deepEqual(folder.state(), before);
});
