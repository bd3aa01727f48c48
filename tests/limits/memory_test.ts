import assert from "node:assert/strict";
import { holdfast, temporaryFolder } from "../support/mod.ts";

Deno.test("a plan that fills the heap ends with an error, and does not draw what it had planned", async () => {
  await using folder = await temporaryFolder({
    "main.tf": `
      resource "terraform_data" "first" {}
      resource "terraform_data" "large" {
        count      = 1000
        input      = [for row in range(1000) : [for column in range(20) : "\${count.index} \${row} \${column}"]]
        depends_on = [terraform_data.first]
      }`,
  });
  const env = { DENO_V8_FLAGS: "--max-old-space-size=300,--max-semi-space-size=2" };
  const { stdout, stderr } = await holdfast.run(folder, ["plan"], { env, code: 1 });
  assert.match(stderr, /Error: Out of memory/);
  assert.doesNotMatch(stdout, /will be created/);
});
