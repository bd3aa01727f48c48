import assert from "node:assert/strict";
import { scene } from "../plan/scene.ts";

const guarded = (command: string) =>
  `variable "ok" { default = true }
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "${command}" }
}
output "id" {
  value = terraform_data.a.id
  precondition {
    condition = var.ok
    error_message = "Not ok."
  }
}`;

Deno.test("a failed apply stores the checks that it did not reach as unknown", async () => {
  await using folder = await scene();
  await folder.apply(guarded("exit 1"), [], { code: 1 });
  assert.deepEqual(folder.state().check_results[0].objects, [{
    object_addr: "output.id",
    status: "unknown",
  }]);
});

Deno.test("a refresh fails on a refused output, and a destroy leaves its check unknown", async () => {
  await using folder = await scene();
  await folder.apply(guarded("exit 0"));
  assert.match(
    await folder.apply(undefined, ["-refresh-only", "-var=ok=false"], { code: 1 }),
    /Error: [^]*Not ok/,
  );
  await folder.apply(undefined, ["-destroy"]);
  assert.equal(folder.state().check_results[0].status, "unknown");
});

Deno.test("the conditions of a module without instances pass", async () => {
  await using folder = await scene({ "m/main.tf": guarded("exit 0") });
  await folder.apply(`module "m" {\n  source = "./m"\n  count = 0\n}`);
  assert.equal(folder.state().check_results[0].status, "pass");
});

const postcondition = (condition: string) =>
  `lifecycle {
  postcondition {
    condition = ${condition}
    error_message = "Not ok."
  }
}`;

Deno.test("postconditions are checked after a provisioner has failed", async () => {
  await using folder = await scene();
  const configuration = `resource "terraform_data" "a" {
    provisioner "local-exec" { command = "exit 1" }
    ${postcondition(`self.id != ""`)}
  }`;
  assert.match(await folder.apply(configuration, [], { code: 1 }), /provisioner error/);
  assert.equal(folder.state().check_results[0].status, "pass");
});

Deno.test("the plan checks the postconditions of a deferred read as far as it can", async () => {
  await using folder = await scene();
  const configuration = `${guarded("exit 1")}
  data "terraform_remote_state" "later" {
    backend = "local"
    config  = { path = terraform_data.a.id }
    ${postcondition("var.ok")}
  }`;
  assert.doesNotMatch(await folder.apply(configuration, ["-var=ok=false"], { code: 1 }), /Creating/);
  await folder.apply(undefined, [], { code: 1 });
  const result = folder.state().check_results.find((each) => each.object_kind === "resource");
  assert.deepEqual(result.objects, [{ object_addr: "data.terraform_remote_state.later", status: "unknown" }]);
});

Deno.test("the conditions of excluded instances are unknown", async () => {
  await using folder = await scene();
  const configuration = (count: number) =>
    `resource "terraform_data" "a" {\ncount = ${count}\n${postcondition(`self.id != ""`)}\n}
    resource "terraform_data" "b${count}" {}`;
  await folder.apply(configuration(0), ["-exclude=terraform_data.a"]);
  assert.equal(folder.state().check_results[0].status, "unknown");
  await folder.apply(configuration(2), ["-exclude=terraform_data.a[1]"]);
  assert.deepEqual(folder.state().check_results[0].objects.map(({ status }) => status), ["pass", "unknown"]);
});
