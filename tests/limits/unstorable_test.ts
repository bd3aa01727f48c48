/** A value that cannot be stored fails its own block, and nothing else. */
import assert from "node:assert/strict";
import { diagnosticsOf } from "../../src/diagnostics/mod.ts";
import { storableValue } from "../../src/providers/plugin/storable.ts";
import * as v from "../../src/values/mod.ts";
import { MemoryStore } from "../persist/memory_backend.ts";
import { holdfast, temporaryFolder } from "../support/mod.ts";
import { intent, openFor, result, startRecording } from "../support/store.ts";

const INFINITY = v.numberValue(Infinity);

Deno.test("values that turn out unstorable during an apply fail at their place, and running creates are kept", async () => {
  await using folder = await temporaryFolder({
    "main.tf": `output "infinite" { value = 1 / local.zero }
output "long" { value = (1e99999 + local.zero) * 1e99999 * 1e99999 * 1e9000 }
output "large" { value = [for i in range(200) : format("%1000000d", local.zero)] }
resource "terraform_data" "infinite" { input = { a = [1 / local.zero] } }
resource "terraform_data" "deep" { input = jsondecode("\${join("", [for i in range(600) : "[["])}\${local.zero}\${join("", [for i in range(600) : "]]"])}") }
resource "terraform_data" "quick" {}
locals { zero = length(terraform_data.quick.id) * 0 }
resource "terraform_data" "slow" {
  provisioner "local-exec" { command = "sleep 1" }
}
output "good" { value = terraform_data.slow.id }`,
  });
  const { stderr } = await holdfast.run(folder, ["apply", "-auto-approve", "-no-color"], { code: 1 });
  for (
    const [index, cause] of ["infinite number", "300000 digits", "100 MiB", "infinite number", "1024 levels"]
      .entries()
  ) {
    const error = stderr.split("Error: ").find((each) => each.includes(`main.tf line ${index + 1}:`));
    assert.match(error?.replace(/\s+/g, " ") ?? stderr, new RegExp(cause));
  }
  const { resources, outputs } = JSON.parse(folder.read("terraform.tfstate"));
  assert.deepEqual(resources.map(({ name, instances }) => [name, instances[0].status]), [
    ["quick", undefined],
    ["slow", undefined],
  ]);
  assert.deepEqual(Object.keys(outputs), ["good"]);
  assert(!folder.exists("terraform.tfstate.journal"));
});

Deno.test("an infinity that is not stored is no error", async () => {
  await using folder = await temporaryFolder({
    "main.tf": `locals { infinite = 1 / 0 }\noutput "o" { value = min(local.infinite, 3) }`,
  });
  assert.match((await holdfast.run(folder, ["apply", "-auto-approve"])).stdout, /o = 3/);
});

Deno.test("of a provider's answer, only the attribute that cannot be stored is dropped", () => {
  const attributes = new Map([["id", { type: v.STRING }], ["ratio", { type: v.NUMBER }]]);
  const diagnostics = [];
  const answer = v.objectValue({ id: v.stringValue("i-1"), ratio: INFINITY });
  const kept = storableValue(answer, { attributes, blocks: new Map() }, diagnostics);
  assert.deepEqual(v.valueToJson(kept), { id: "i-1", ratio: null });
  assert.deepEqual(diagnostics.map(({ severity, attributePath }) => [severity, attributePath]), [["error", [
    "ratio",
  ]]]);
});

Deno.test("an event that cannot be encoded is refused, and the journal goes on", async () => {
  const store = new MemoryStore();
  await using session = await openFor(store.backend());
  const { send, end } = startRecording(session);
  const bad = {
    kind: "changes",
    changes: [{ kind: "output", name: "o", output: { value: INFINITY, sensitive: false } }],
  };
  await assert.rejects(send(bad), /infinity/);
  await send(intent("a"));
  await Promise.all([assert.rejects(send(bad), /infinity/), send(result("a", "1"))]);
  await assert.rejects(end(), (thrown) => /infinity.*output o/s.test(diagnosticsOf(thrown)[0].detail));
  assert.deepEqual([store.stored().ids, store.journal], [{ a: "1" }, undefined]);
});
