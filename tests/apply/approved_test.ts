import assert from "node:assert/strict";
import { holdfast, temporaryFolder } from "../support/mod.ts";

Deno.test("an object whose input changed after the plan is not made", async () => {
  await using folder = await temporaryFolder({
    "main.tf": `
      resource "terraform_data" "a" {}
      resource "terraform_data" "b" { input = [terraform_data.a.id, file("text")] }`,
    "text": "approved",
  });
  await holdfast.run(folder, ["plan", "-out=plan"]);
  folder.write({ "text": "changed" });
  const { output } = await holdfast.run(folder, ["apply", "plan"], { code: 1 });
  assert.match(output, /terraform_data\.b would not be as it was\s+approved/);
  assert.deepEqual(JSON.parse(folder.read("terraform.tfstate")).resources.map(({ name }) => name), ["a"]);
});

Deno.test("an object whose input changes during the apply is not made, however it reads that input", async () => {
  await using folder = await temporaryFolder({
    "main.tf": `
      resource "terraform_data" "a" {
        input = "text"
        provisioner "local-exec" { command = "echo changed > text" }
      }
      locals { text = file(terraform_data.a.input) }
      resource "terraform_data" "by_local" { input = local.text }
      resource "terraform_data" "by_function" {
        input      = filesha256("text")
        depends_on = [terraform_data.a]
      }
      resource "terraform_data" "unaffected" {
        input      = sha256("text")
        depends_on = [terraform_data.a]
      }`,
    "text": "approved",
  });
  const { output } = await holdfast.run(folder, ["apply", "-auto-approve"], { code: 1 });
  assert.match(output, /terraform_data\.by_local would\s+not\s+be\s+as\s+it\s+was\s+approved/);
  assert.match(output, /terraform_data\.by_function would\s+not\s+be\s+as\s+it\s+was\s+approved/);
  const made = JSON.parse(folder.read("terraform.tfstate")).resources.map(({ name }) => name);
  assert.deepEqual(made, ["a", "unaffected"]);
});
