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
