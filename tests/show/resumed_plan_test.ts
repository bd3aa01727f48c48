/** A saved plan that was applied in part does the rest, if nothing else has changed the state. */
import assert from "node:assert/strict";
import { localBackend } from "../../src/backends/mod.ts";
import { intent, openFor, put, startRecording } from "../support/store.ts";
import { holdfast, temporaryFolder, testOnPosix, waitFor } from "../support/mod.ts";

const CONFIG = `
variable "n" { default = 1 }
resource "terraform_data" "updated" { input = var.n }
resource "terraform_data" "replaced" { triggers_replace = timestamp() }
resource "terraform_data" "dropped" { count = 2 - var.n }
resource "terraform_data" "first" {
  triggers_replace = var.n
  lifecycle { create_before_destroy = true }
}
resource "terraform_data" "gate" {
  count = var.n - 1
  input = [terraform_data.updated.output, terraform_data.replaced.id, terraform_data.first.id]
  provisioner "local-exec" { command = "touch began; sh gate" }
}
resource "terraform_data" "last" {
  count = var.n - 1
  input = terraform_data.gate[0].id
}
output "last" { value = terraform_data.last[*].output }`;

/** A folder whose plan `p` stops at the provisioner of `gate`, which runs `script`. */
async function planned(script) {
  const folder = await temporaryFolder({ "main.tf": CONFIG, gate: script });
  await holdfast.run(folder, ["apply", "-auto-approve"]);
  await holdfast.run(folder, ["plan", "-var=n=2", "-out=p"]);
  return folder;
}

const steps = ({ stdout }) =>
  [...stdout.matchAll(/^terraform_data\.(\w+).*: (\w+) complete/gm)].map(([, name, done]) =>
    `${name} ${done}`
  ).sort();

for (const ending of ["a kill", "an interrupt", "a failure"]) {
  testOnPosix(`after ${ending}, the plan does what is left, and only once`, async () => {
    await using folder = await planned(ending === "a failure" ? "exit 1" : "sleep 600");
    await using running = holdfast.start(folder, ["apply", "p"]);
    await waitFor(() => folder.exists("began"));
    // Output is written in the background, so the provisioner can begin before earlier steps are printed.
    await running.waitForOutput("gate[0]: Creating");
    await running.waitForOutput("dropped[0]: Destruction complete");
    if (ending === "a kill") await running.killTree();
    if (ending === "an interrupt") running.signal("SIGINT");
    const before = steps(await running.finished);
    await holdfast.run(folder, ["recover"]);

    folder.write({ gate: "" });
    const rest = await holdfast.run(folder, ["apply", "p"]);
    assert.match(rest.output, /This one does the rest/);
    assert.deepEqual([...before, ...steps(rest)].sort(), [
      "dropped Destruction",
      "first Creation",
      "first Destruction",
      "gate Creation",
      "gate Destruction",
      "last Creation",
      "replaced Creation",
      "replaced Destruction",
      "updated Modifications",
    ]);
    assert.match(rest.stdout, /last = \[\s+"[\da-f-]{36}"/);
    assert.ok(!folder.exists("terraform.tfstate.journal"));
    assert.match((await holdfast.run(folder, ["apply", "p"], { code: 1 })).stderr, /stale/);
  });
}

testOnPosix("the refusal names what something else has changed", async () => {
  await using folder = await planned("exit 1");
  await holdfast.run(folder, ["apply", "p"], { code: 1 });
  await holdfast.run(folder, ["state", "rm", "terraform_data.replaced"]);
  await holdfast.run(folder, ["taint", "terraform_data.updated"]);
  const { stderr } = await holdfast.run(folder, ["apply", "p"], { code: 1 });
  assert.match(stderr, /These have changed:\s+terraform_data\.replaced\s+terraform_data\.updated\s*$/);
});

Deno.test("an object that an earlier run of the plan adopted is not created again", async () => {
  await using folder = await temporaryFolder({ "main.tf": 'resource "terraform_data" "a" {}' });
  await holdfast.run(folder, ["plan", "-out=p"]);
  {
    await using session = await openFor(localBackend({ path: folder.join("terraform.tfstate") }));
    const { send, end } = startRecording(session);
    await send({
      kind: "plan",
      progress: { id: /\w{64}/.exec(folder.read("p"))[0], slots: {}, done: [] },
      running: true,
    });
    await send(intent("a"));
    await send({ kind: "settled", ids: ["a"], changes: [put("a", "adopted")] });
    await end();
  }
  assert.match((await holdfast.run(folder, ["apply", "p"])).stdout, /0 added/);
  assert.match(folder.read("terraform.tfstate"), /"id": "adopted"/);
});
