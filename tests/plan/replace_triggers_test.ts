/** Each expected action is what Terraform 1.15 and OpenTofu 1.11 both plan. */
import assert from "node:assert/strict";
import { holdfast } from "../support/mod.ts";
import { scene } from "./scene.ts";

const follower = (name, trigger) => `
  resource "terraform_data" "${name}" {
    lifecycle { replace_triggered_by = [terraform_data.source${trigger}] }
  }`;

Deno.test("a path fires only if each step has the syntax of its type, and warns otherwise", async () => {
  const fire = [".input.k", '.input.map["k"]', ".input.list[0]", ".input.list.0", ".output.k"];
  const misfit = [".input.map.k", '.input["k"]', '.input.list["0"]', ".input.set[0]", ".input.none", ".none"];
  const paths = [...fire, ...misfit, ".input.same", ".id"];
  await using folder = await scene();
  await folder.apply(`
    variable "v" { default = "a" }
    resource "terraform_data" "source" {
      input = { k = var.v, same = 1, map = tomap({ k = var.v }), list = [var.v], set = toset([var.v]) }
    }
    ${paths.map((path, index) => follower(`f${index}`, path)).join("")}`);
  const { stdout } = await holdfast.run(folder, ["plan", "-json", "-var=v=b"]);
  const events = stdout.trim().split("\n").map((line) => JSON.parse(line));
  const replaced = events.filter(({ change }) => change?.action === "replace")
    .map(({ change }) => paths[change.resource.resource_name.slice(1)]);
  assert.deepEqual(replaced.sort(), fire.sort());
  const warned = events.flatMap(({ diagnostic }) =>
    /source(\S+) finds nothing/.exec(diagnostic?.detail)?.[1] ?? []
  );
  assert.deepEqual(warned.sort(), misfit.sort());
});

Deno.test("a resource without instances can be followed only in the plan that destroys its last one", async () => {
  await using folder = await scene();
  const configuration = (count) =>
    `resource "terraform_data" "source" { count = ${count} }${follower("f", "")}`;
  await folder.apply(configuration(1));
  assert.match(await folder.apply(configuration(0)), /0 added, 0 changed, 1 destroyed/);
  assert.match(await folder.apply(undefined, [], { code: 1 }), /There is no instance terraform_data.source/);
});
