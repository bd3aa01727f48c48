import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { ifPossible } from "../../src/platform/mod.ts";
import { holdfast, SAFE_ENV, temporaryFolder, testOnLinux, testWithTools, waitFor } from "../support/mod.ts";

const LOCK_INFO = ".terraform.tfstate.lock.info";
const APPLY = ["apply", "-auto-approve"];
const HANGING = `
variable "duration" { default = "10m" }
resource "terraform_data" "quick" {}
resource "time_sleep" "slow" {
  create_duration = var.duration
  depends_on      = [terraform_data.quick]
}
`;

const stored = (folder) => JSON.parse(folder.read("terraform.tfstate")).resources.map(({ name }) => name);

/** With pipes that nobody reads or closes unless the test does. */
function spawn(folder, args, env = {}) {
  const [program, ...first] = holdfast.argv;
  const options = { cwd: folder.path, clearEnv: true, env: { ...SAFE_ENV, ...env } };
  return new Deno.Command(program, {
    ...options,
    args: [...first, ...args],
    stdin: "piped",
    stdout: "piped",
    stderr: "null",
  }).spawn();
}

async function readUntil(child, expected) {
  let text = "";
  for await (const chunk of child.stdout.values({ preventCancel: true })) {
    if ((text += new TextDecoder().decode(chunk)).includes(expected)) return;
  }
  assert.fail(`No ${expected} in:\n${text}`);
}

testWithTools(
  "after a kill, recover and the plan name the create in doubt until an apply settles it",
  async () => {
    await using folder = await temporaryFolder({ "main.tf": HANGING });
    await holdfast.init(folder);
    assert.equal((await holdfast.run(folder, ["recover"])).stdout, "Nothing to recover.\n");
    await using running = holdfast.start(folder, APPLY);
    await waitFor(() => running.output().includes("time_sleep.slow: Creating"));
    await running.killTree();

    const report = JSON.parse((await holdfast.run(folder, ["recover", "-json"])).stdout);
    assert.deepEqual(report.in_doubt.map(({ address, action }) => ({ address, action })), [{
      address: "time_sleep.slow",
      action: "create",
    }]);
    assert.deepEqual(stored(folder), ["quick"]);
    assert.match(
      (await holdfast.run(folder, ["recover"])).stdout,
      /import \{\n {2}to = time_sleep\.slow\n {2}id = /,
    );

    const { output } = await holdfast.run(folder, [...APPLY, "-var=duration=1ms"]);
    assert.match(
      output,
      /# \(may already exist[^]*Warning: Some objects may already exist[^]*slow: Creating/,
    );
    assert.equal((await holdfast.run(folder, ["recover"])).stdout, "Nothing to recover.\n");
  },
);

testWithTools("an interrupt stores what finished, unlocks and exits 1", async () => {
  await using folder = await temporaryFolder({ "main.tf": HANGING });
  await holdfast.init(folder);
  await using running = holdfast.start(folder, APPLY);
  await running.waitForOutput("time_sleep.slow: Creating");
  running.signal("SIGINT");
  const { code, stderr } = await running.finished;
  assert.match(stderr, /Error: Interrupted/);
  assert.deepEqual([code, stored(folder).includes("quick"), folder.exists(LOCK_INFO)], [1, true, false]);
});

Deno.test("an interrupt ends the wait for approval", async () => {
  await using folder = await temporaryFolder({ "main.tf": 'resource "terraform_data" "a" {}' });
  await using child = spawn(folder, ["apply"], { TF_INPUT: "1" });
  await readUntil(child, "Enter a value");
  child.kill("SIGINT");
  assert.deepEqual([(await child.status).code, folder.exists(LOCK_INFO)], [1, false]);
  await Promise.all([child.stdin.close(), child.stdout.cancel()]);
});

Deno.test("a closed output pipe stops the run gracefully", async () => {
  await using folder = await temporaryFolder({ "main.tf": 'resource "terraform_data" "a" { count = 500 }' });
  await using child = spawn(folder, [...APPLY, "-parallelism=1"]);
  await readUntil(child, "Creation complete");
  await child.stdout.cancel();
  assert.deepEqual([(await child.status).code, stored(folder), folder.exists(LOCK_INFO)], [1, ["a"], false]);
  await child.stdin.close();
});

Deno.test("a reader who stops reading holds up neither the apply nor a second interrupt", async () => {
  await using folder = await temporaryFolder({
    "main.tf": 'resource "terraform_data" "a" { input = format("%900000s", "") }',
  });
  await using child = spawn(folder, APPLY);
  await waitFor(() =>
    folder.exists("terraform.tfstate") && folder.read("terraform.tfstate").length > 900_000
  );
  child.kill("SIGINT");
  await sleep(400);
  child.kill("SIGINT");
  assert.deepEqual([(await child.status).code, folder.exists(LOCK_INFO)], [1, false]);
  await Promise.all([child.stdin.close(), child.stdout.cancel()]);
});

/** The local addresses of the TCP sockets on which a process listens. */
function listenersOf(pid) {
  const open = [...Deno.readDirSync(`/proc/${pid}/fd`)]
    .map(({ name }) => ifPossible(() => Deno.readLinkSync(`/proc/${pid}/fd/${name}`)));
  return Deno.readTextFileSync(`/proc/${pid}/net/tcp`).split("\n").map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === "0A" && open.includes(`socket:[${fields[9]}]`))
    .map((fields) => fields[1]);
}

testOnLinux("other signals neither end an apply nor open a debugger, and a child can get them", async () => {
  // Deno begins to listen for SIGUSR1 after half a second.
  const script =
    "sleep 1; echo ready; until [ -e go ]; do sleep 0.05; done; sh -c 'kill -USR1 $$'; echo $? >status";
  await using folder = await temporaryFolder({
    "main.tf": `resource "terraform_data" "a" {
      provisioner "local-exec" { command = "${script}" }
    }`,
  });
  await using running = holdfast.start(folder, APPLY);
  await running.waitForOutput("(local-exec): ready");
  for (const name of ["USR1", "USR2", "ALRM", "VTALRM", "IO", "XCPU", "XFSZ", "PWR"]) {
    running.signal(`SIG${name}`);
  }
  await sleep(500);
  assert.deepEqual(listenersOf(running.pid), []);
  Deno.writeTextFileSync(folder.join("go"), "");
  assert.deepEqual([(await running.finished).code, stored(folder), folder.read("status")], [
    0,
    ["a"],
    "138\n",
  ]);
});
