/** The targets of a destroy that take no dependents. Terraform 1.15 and OpenTofu 1.11 give the same, except as noted. */
import assert from "node:assert/strict";
import { holdfast, testWithTools } from "../support/mod.ts";
import { scene } from "./scene.ts";

const FILES = `
  resource "local_file" "f" {
    count    = 2
    filename = "f\${count.index}"
    content  = "x"
  }
  resource "terraform_data" "user" { input = local_file.f[0].id }`;

const remote = (name, rest = "") => `
  data "terraform_remote_state" "${name}" {
    backend = "local"
    config  = { path = "other.tfstate" }
    ${rest}
  }`;

const DATA = `
  variable "n" { default = 2 }
  resource "terraform_data" "changing" { input = var.n }
  ${remote("counted", "count = var.n")}
  ${remote("deferred", "depends_on = [terraform_data.changing]")}
  module "m" {
    source = "./m"
    count  = var.n
  }
  resource "terraform_data" "of_counted" { depends_on = [data.terraform_remote_state.counted] }
  resource "terraform_data" "of_deferred" { depends_on = [data.terraform_remote_state.deferred] }
  resource "terraform_data" "of_module" { depends_on = [module.m] }`;

async function withDataSources() {
  const folder = await scene({
    "other.tfstate": '{"version": 4, "serial": 1, "lineage": "l"}',
    "m/main.tf": remote("inner"),
  });
  await folder.apply(DATA);
  return folder;
}

const destroyed = async (folder, target, ...flags) =>
  Object.keys(await folder.plan(undefined, ["-destroy", `-target=${target}`, ...flags]));

testWithTools(
  "a target that is gone takes no dependents, and their prevent_destroy stops nothing",
  async () => {
    await using folder = await scene({ "main.tf": FILES });
    await holdfast.init(folder);
    await folder.apply();
    await Deno.remove(folder.join("f1"));
    assert.deepEqual(await destroyed(folder, "local_file.f[1]"), []);
    assert.deepEqual(await destroyed(folder, "local_file.f"), ["local_file.f[0]", "terraform_data.user"]);
    assert.deepEqual(await destroyed(folder, "local_file.f[1]", "-refresh=false"), [
      "local_file.f[1]",
      "terraform_data.user",
    ]);

    const guarded = FILES.replace(
      "{ input = local_file.f[0].id }",
      "{\nlifecycle { prevent_destroy = true }\n}",
    );
    await folder.apply(guarded, ["-destroy", "-target=local_file.f[1]"]);
    assert.deepEqual(folder.state().resources.map(({ name, instances }) => [name, instances.length]), [
      ["f", 1],
      ["user", 1],
    ]);
  },
);

Deno.test("a targeted data source takes no dependents if it is surplus or would be read in an apply", async () => {
  await using folder = await withDataSources();
  const cases = {
    "data.terraform_remote_state.counted[1]": "terraform_data.of_counted",
    "data.terraform_remote_state.deferred": "terraform_data.of_deferred",
    "module.m[1]": "terraform_data.of_module",
  };
  for (const [target, dependent] of Object.entries(cases)) {
    assert.deepEqual(await destroyed(folder, target), [dependent]);
    assert.deepEqual(await destroyed(folder, target, "-var=n=1"), []);
    assert.deepEqual(await destroyed(folder, target, "-var=n=1", "-refresh=false"), [dependent]);
  }
  assert.deepEqual(await destroyed(folder, "module.m", "-var=n=1"), ["terraform_data.of_module"]);
});

Deno.test("unlike in Terraform, a targeted data source that cannot be read does not stop a destroy", async () => {
  await using folder = await withDataSources();
  folder.write({ "other.tfstate": "not a state" });
  assert.deepEqual(await destroyed(folder, "data.terraform_remote_state.counted"), [
    "terraform_data.of_counted",
  ]);
});
