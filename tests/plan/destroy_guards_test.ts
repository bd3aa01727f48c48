/** What stops a destroy. Unless a test says otherwise, Terraform 1.15 and OpenTofu 1.11 give the same. */
import assert from "node:assert/strict";
import { holdfast } from "../support/mod.ts";
import { scene } from "./scene.ts";

const GUARDED = `
  variable "env" {
    validation {
      condition     = var.env != "prod"
      error_message = "Not for prod."
    }
  }
  resource "terraform_data" "a" { input = var.env }`;

const root = (env, rest = "") => `
  variable "env" { default = "dev" }
  resource "terraform_data" "other" { input = var.env }
  module "m" {
    source = "./m"
    env    = ${env}
  }
  ${rest}`;

async function applied(configuration) {
  const folder = await scene({ "m/main.tf": GUARDED });
  await folder.apply(configuration);
  return folder;
}

const destroy = async (folder, code, ...flags) =>
  (await holdfast.run(folder, ["plan", "-destroy", "-var=env=prod", ...flags], { code })).output;

Deno.test("a module's validation stops a destroy, unless that is targeted elsewhere or does not refresh", async () => {
  await using folder = await applied(root("var.env"));
  assert.match(await destroy(folder, 1), /Not for prod/);
  assert.match(await destroy(folder, 1, "-target=module.m"), /Not for prod/);
  assert.match(await destroy(folder, 0, "-target=terraform_data.other"), /1 to destroy/);
  assert.match(await destroy(folder, 0, "-refresh=false"), /2 to destroy/);
});

Deno.test("a validation sees the planned value of a resource, and a destroy that passes changes nothing else", async () => {
  await using folder = await applied(root("terraform_data.other.input"));
  assert.match(await destroy(folder, 1), /Not for prod/);
  assert.match(
    await folder.apply(undefined, ["-destroy", "-var=env=test"]),
    /Resources: 2 destroyed/,
  );
});

Deno.test("a local value that fails stops a destroy", async () => {
  await using folder = await applied(
    root('"dev"', 'locals { guard = var.env == "prod" ? file("Not for prod") : "" }'),
  );
  assert.match(await destroy(folder, 1), /Invalid function argument/);
});

Deno.test("unlike in Terraform, a data source that no guard needs cannot stop a destroy", async () => {
  await using folder = await applied(root('"dev"'));
  const missing =
    'data "terraform_remote_state" "gone" {\n backend = "local"\n config = { path = "gone" }\n}';
  folder.write({ "data.tf": missing });
  await holdfast.run(folder, ["plan"], { code: 1 });
  assert.match(await destroy(folder, 0), /2 to destroy/);
});
