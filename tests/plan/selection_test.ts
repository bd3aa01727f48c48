import assert from "node:assert/strict";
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
