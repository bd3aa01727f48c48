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
