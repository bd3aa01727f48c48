import assert from "node:assert/strict";
import { holdfast } from "../support/mod.ts";
import { scene } from "./scene.ts";

Deno.test("a refresh sees only the instances that exist", async () => {
  const configuration = (count: number) =>
    `resource "terraform_data" "a" { count = ${count} }
resource "terraform_data" "b" { for_each = toset(slice(["x", "y", "z"], 0, ${count})) }
output "seen" { value = [length(terraform_data.a), keys(terraform_data.b)] }`;
  await using folder = await scene();
  await folder.apply(configuration(1));
  assert.deepEqual((await folder.plan(configuration(3), ["-refresh-only"]))["output.seen"].after, [1, ["x"]]);
});

Deno.test("a move alone is no drift for -detailed-exitcode", async () => {
  await using folder = await scene();
  await folder.apply(`resource "terraform_data" "a" {}`);
  folder.write({ "main.tf": `resource "terraform_data" "a" { count = 1 }` });
  const { output } = await holdfast.run(folder, ["plan", "-refresh-only", "-detailed-exitcode"], { code: 0 });
  assert.match(output, /has moved to/);
});

Deno.test("a refresh still sees the instances that the next apply would destroy", async () => {
  const configuration = (count: number) =>
    `resource "terraform_data" "a" { count = ${count} }
resource "terraform_data" "b" { for_each = toset(slice(["x", "y"], 0, ${count})) }
output "seen" { value = [length(terraform_data.a), keys(terraform_data.b)] }`;
  await using folder = await scene();
  await folder.apply(configuration(2));
  const plan = await folder.plan(configuration(0), ["-refresh-only"]);
  assert.deepEqual(plan["output.seen"].after, [2, ["x", "y"]]);
});

Deno.test("-detailed-exitcode gives 2 for a refresh that stores a new order", async () => {
  const configuration = (line = "") =>
    `resource "terraform_data" "a" {}\nresource "terraform_data" "b" {\n${line}\n}`;
  await using folder = await scene();
  await folder.apply(configuration());
  for (
    const [line, code] of [["", 0], ["depends_on = [terraform_data.a]", 2], [
      "lifecycle { create_before_destroy = true }",
      2,
    ]]
  ) {
    folder.write({ "main.tf": configuration(line) });
    await holdfast.run(folder, ["plan", "-refresh-only", "-detailed-exitcode"], { code });
  }
});
