/** What a refresh stores of the outputs and data sources that it cannot know. */
import assert from "node:assert/strict";
import { scene } from "../plan/scene.ts";
import { holdfast, testWithTools } from "../support/mod.ts";

const MAIN = `
  resource "local_file" "f" {
    filename = "f"
    content  = "x"
  }
  data "null_data_source" "copy" {
    inputs = { name = local_file.f.filename }
    lifecycle {
      postcondition {
        condition     = self.outputs.name == "f"
        error_message = "Wrong name."
      }
    }
  }
  output "direct" { value = local_file.f.filename }
  output "partly" { value = { name = local_file.f.filename, fixed = 1 } }
  output "read" { value = data.null_data_source.copy.outputs.name }
  output "secret" {
    value     = local_file.f.filename
    sensitive = true
  }
  output "drawn" { value = uuid() }`;

const valuesIn = (folder) =>
  Object.fromEntries(Object.entries(folder.state().outputs).map(([name, { value }]) => [name, value]));

testWithTools("a refresh keeps nothing of an object that is gone in outputs and data sources", async () => {
  await using folder = await scene({ "main.tf": MAIN });
  await holdfast.init(folder);
  await folder.apply();
  const { drawn } = valuesIn(folder);
  await Deno.remove(folder.join("f"));
  await folder.apply(undefined, ["-refresh-only"]);
  assert.deepEqual(valuesIn(folder), {
    direct: null,
    partly: { name: null, fixed: 1 },
    read: null,
    secret: null,
    drawn,
  });
  assert.equal(folder.state().outputs.secret.sensitive, true);
  assert.deepEqual(folder.state().resources, []);
  assert.deepEqual(folder.state().check_results.map(({ status }) => status), ["unknown"]);
  assert.equal(JSON.parse((await holdfast.run(folder, ["output", "-json"])).stdout).direct.value, null);

  await folder.apply();
  assert.equal(valuesIn(folder).read, "f");
});

Deno.test("a refresh leaves an output whose new resource is yet to be created", async () => {
  await using folder = await scene();
  await folder.apply('output "a" { value = "old" }');
  await folder.apply('resource "terraform_data" "new" {}\noutput "a" { value = terraform_data.new.id }', [
    "-refresh-only",
  ]);
  assert.deepEqual(valuesIn(folder), { a: "old" });
});
