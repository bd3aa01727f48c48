/** Runs that hold no lock, because they asked for none or the store has none. */
import assert from "node:assert/strict";
import { holdfast, temporaryFolder, waitFor } from "../support/mod.ts";
import { httpScene } from "./http_server.ts";

const CONFIG = `
resource "terraform_data" "first" {}
resource "terraform_data" "second" {
  input = terraform_data.first.id
  provisioner "local-exec" { command = "touch began; until [ -e go ]; do sleep 0.05; done" }
}
resource "terraform_data" "third" { input = terraform_data.second.id }`;

const httpBlock = (url, locks) =>
  `terraform {\n backend "http" {\n address = "${url}/state"\n ${
    locks ? `lock_address = "${url}/lock"\n unlock_address = "${url}/lock"` : ""
  }\n }\n}`;

for (
  const [name, block, flags] of [
    ["an http backend without locks", (url) => httpBlock(url, false), []],
    ["an http backend with -lock=false", (url) => httpBlock(url, true), ["-lock=false"]],
    ["a local state with -lock=false", () => "", ["-lock=false"]],
  ]
) {
  Deno.test(`on ${name}, other commands in the folder leave a running apply alone`, async () => {
    await using scene = await httpScene();
    await using folder = await temporaryFolder({ "main.tf": block(scene.url) + CONFIG });
    await holdfast.run(folder, ["init"]);
    await using run = holdfast.start(folder, ["apply", "-auto-approve", ...flags]);
    await waitFor(() => folder.exists("began"));
    assert.doesNotMatch((await holdfast.run(folder, ["plan"])).output, /first will be created|Recovered/);
    for (const args of [["recover"], ["state", "rm", "terraform_data.first"]]) {
      assert.match(
        (await holdfast.run(folder, args, { code: 1 })).stderr,
        /Another run is writing the state/,
      );
    }
    folder.write({ go: "" });
    const { code, output } = await run.finished;
    assert.equal(code, 0, output);
    await holdfast.run(folder, ["plan", "-detailed-exitcode"]);
  });
}

Deno.test("without locks, recover still stores what a killed run left", async () => {
  await using scene = await httpScene();
  await using folder = await temporaryFolder({ "main.tf": httpBlock(scene.url, false) + CONFIG });
  await holdfast.run(folder, ["init"]);
  await using run = holdfast.start(folder, ["apply", "-auto-approve"]);
  await waitFor(() => folder.exists("began"));
  await run.killTree();
  assert.match((await holdfast.run(folder, ["recover"])).stdout, /Recovered 2 changes/);
  assert.deepEqual(JSON.parse(scene.held.state).resources.map(({ name }) => name), ["first", "second"]);
});
