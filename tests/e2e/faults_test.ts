import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { descendantsOf, holdfast, temporaryFolder, testWithTools, waitFor } from "../support/mod.ts";

const APPLY = ["apply", "-auto-approve"];

async function pulled(folder) {
  const { resources } = JSON.parse((await holdfast.run(folder, ["state", "pull"])).stdout);
  return resources.flatMap(({ type, name, instances }) =>
    instances.map(({ index_key, status }) =>
      `${type}.${name}${index_key === undefined ? "" : `[${index_key}]`}${status ? ` ${status}` : ""}`
    )
  );
}

async function inDoubt(folder) {
  const { in_doubt } = JSON.parse((await holdfast.run(folder, ["recover", "-json"])).stdout);
  return in_doubt.map(({ address, action }) => `${action} ${address}`);
}

const SLOW = (duration) => `
resource "terraform_data" "first" {}
resource "time_sleep" "slow" {
  create_duration = "${duration}"
  depends_on      = [terraform_data.first]
}`;

testWithTools(
  "a crashed provider is named, what finished is kept, and its create stays in doubt until it is repeated",
  async () => {
    await using folder = await temporaryFolder({ "main.tf": SLOW("10m") });
    await holdfast.init(folder);
    await using run = holdfast.start(folder, APPLY);
    await run.waitForOutput("time_sleep.slow: Creating");
    const isProvider = (pid) =>
      readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0")[0].includes("terraform-provider-time");
    Deno.kill(descendantsOf(run.pid).find(isProvider), "SIGKILL");
    const { code, stderr } = await run.finished;
    assert.equal(code, 1);
    assert.match(stderr, /hashicorp\/time/);
    assert.deepEqual(await pulled(folder), ["terraform_data.first"]);
    assert.deepEqual(await inDoubt(folder), ["create time_sleep.slow"]);

    folder.write({ "main.tf": SLOW("1ms") });
    assert.match((await holdfast.run(folder, ["plan"])).output, /may already exist/);
    assert.deepEqual(await inDoubt(folder), ["create time_sleep.slow"]);
    assert.match((await holdfast.run(folder, APPLY)).output, /may already exist/);
    assert.deepEqual(await inDoubt(folder), []);
  },
);

testWithTools(
  "a create in doubt that is no longer configured is warned of, and an import settles it",
  async () => {
    await using folder = await temporaryFolder({ "main.tf": SLOW("10m") });
    await holdfast.init(folder);
    await using run = holdfast.start(folder, APPLY);
    await run.waitForOutput("time_sleep.slow: Creating");
    await run.killTree();

    folder.write({ "main.tf": 'resource "terraform_data" "first" {}' });
    assert.match((await holdfast.run(folder, APPLY)).output, /may exist that is not tracked/);
    assert.deepEqual(await inDoubt(folder), ["create time_sleep.slow"]);
    folder.write({ "main.tf": `${SLOW("1ms")}\nimport {\n to = time_sleep.slow\n id = "1ms,"\n}` });
    assert.match((await holdfast.run(folder, APPLY)).stdout, /1 imported/);
    assert.deepEqual(await inDoubt(folder), []);
  },
);

testWithTools("a destroy in doubt is settled by the next refresh", async () => {
  await using folder = await temporaryFolder({
    "main.tf": 'resource "time_sleep" "slow" { destroy_duration = "10m" }',
  });
  await holdfast.init(folder);
  await holdfast.run(folder, APPLY);
  await using run = holdfast.start(folder, ["destroy", "-auto-approve"]);
  await run.waitForOutput("Destroying");
  await run.killTree();
  await holdfast.run(folder, [...APPLY, "-refresh=false"]);
  assert.deepEqual(await inDoubt(folder), ["delete time_sleep.slow"]);
  await holdfast.run(folder, APPLY);
  assert.deepEqual(await inDoubt(folder), []);
});

const PROVISIONED = `
resource "terraform_data" "server" {
  provisioner "local-exec" { command = "sleep 600 & echo $! > pid; wait" }
}`;

Deno.test("a kill during a provisioner leaves the object stored, and tainted", async () => {
  await using folder = await temporaryFolder({ "main.tf": PROVISIONED });
  await using run = holdfast.start(folder, APPLY);
  await waitFor(() => folder.exists("pid"));
  await run.killTree();
  assert.deepEqual(await pulled(folder), ["terraform_data.server tainted"]);
});

Deno.test("an interrupt ends all that a provisioner started", async () => {
  await using folder = await temporaryFolder({ "main.tf": PROVISIONED });
  await using run = holdfast.start(folder, APPLY);
  const pid = await waitFor(() => folder.exists("pid") && Number(folder.read("pid")));
  run.signal("SIGINT");
  assert.equal((await run.finished).code, 1);
  await waitFor(() => {
    const { stdout } = new Deno.Command("ps", { args: ["-o", "stat=", "-p", String(pid)] }).outputSync();
    return !/^\s*[^Z\s]/.test(new TextDecoder().decode(stdout));
  });
  assert.deepEqual(await pulled(folder), ["terraform_data.server tainted"]);
});
