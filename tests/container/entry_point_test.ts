import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { descendantsOf, holdfast, temporaryFolder, waitFor } from "../support/mod.ts";
import { container, testInNamespaces } from "./namespaces.ts";

const APPLY = ["apply", "-auto-approve"];
const SLOW = `
resource "terraform_data" "quick" {}
resource "time_sleep" "slow" {
  create_duration = "10m"
  depends_on      = [terraform_data.quick]
}
resource "terraform_data" "never" { depends_on = [time_sleep.slow] }
`;
const ORPHANS = {
  "orphan.sh":
    "setsid sh -c 'until test -e release; do sleep 0.05; done' orphan >/dev/null 2>&1 &\necho {}\n",
  "main.tf": `
data "external" "provider" { program = ["sh", "orphan.sh"] }
resource "terraform_data" "provisioner" {
  provisioner "local-exec" { command = "sh orphan.sh" }
  provisioner "local-exec" { command = "touch started; until test -e proceed; do sleep 0.05; done" }
  provisioner "local-exec" { command = "touch proceeded; until test -e finish; do sleep 0.05; done" }
}
`,
};

/** Empty once the process has been reaped. */
function about(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

const isZombie = (pid) => /^State:\s+Z/m.test(about(pid, "status"));
const stored = (folder) => JSON.parse(folder.read("terraform.tfstate")).resources.map(({ name }) => name);

function initOf(running) {
  const [init] = descendantsOf(running.pid);
  assert.match(about(init, "status"), /^NSpid:.*\s1$/m);
  return init;
}

testInNamespaces("SIGTERM to PID 1 is a graceful abort", async () => {
  await using folder = await temporaryFolder({ "main.tf": SLOW });
  await holdfast.init(folder);
  await using running = container().start(folder, APPLY);
  await running.waitForOutput("slow: Creating");
  Deno.kill(initOf(running), "SIGTERM");
  const { code, output } = await running.finished;
  assert.match(output, /Stopping \(SIGTERM\)[^]*Error: Interrupted/);
  assert.doesNotMatch(output, /Stopping at once|never: Creating/);
  assert.equal(code, 1);
  assert.ok(stored(folder).includes("quick"));
  assert.ok(!folder.exists(".terraform.tfstate.lock.info"));
});

testInNamespaces("a second SIGTERM is an urgent abort, which names what was running", async () => {
  await using folder = await temporaryFolder({ "main.tf": SLOW });
  await holdfast.init(folder);
  await using running = container().start(folder, APPLY);
  await running.waitForOutput("slow: Creating");
  const init = initOf(running);
  // A provider that cannot answer keeps the graceful abort waiting.
  const providers = descendantsOf(init).filter((pid) => about(pid, "comm").startsWith("terraform-prov"));
  assert.equal(providers.length, 1);
  Deno.kill(providers[0], "SIGSTOP");
  Deno.kill(init, "SIGTERM");
  await running.waitForOutput("Stopping (SIGTERM)");
  await sleep(300);
  Deno.kill(init, "SIGTERM");
  await running.waitForOutput("Stopping at once");
  assert.equal((await running.finished).code, 1);
  const { stdout } = await container().run(folder, ["recover", "-json"]);
  assert.deepEqual(JSON.parse(stdout).in_doubt.map(({ address, action }) => ({ address, action })), [{
    address: "time_sleep.slow",
    action: "create",
  }]);
  assert.deepEqual(stored(folder), ["quick"]);
});

/** Lets the orphans of a provider and of a provisioner end, and calls `check` while the apply goes on. */
async function afterOrphans(cli, check) {
  await using folder = await temporaryFolder(ORPHANS);
  await holdfast.init(folder);
  await using running = cli.start(folder, APPLY);
  await waitFor(() => folder.exists("started"));
  const init = initOf(running);
  const isOrphan = (pid) =>
    about(pid, "cmdline").endsWith("\0orphan\0") && about(pid, "status").includes(`PPid:\t${init}\n`);
  const orphans = await waitFor(() => {
    const found = descendantsOf(init).filter(isOrphan);
    return found.length === 2 && found;
  });
  folder.write({ release: "" });
  await waitFor(() => orphans.every((pid) => isZombie(pid) || about(pid, "status") === ""));
  // Other children end meanwhile, so whoever reaps at all has had cause to.
  folder.write({ proceed: "" });
  await waitFor(() => folder.exists("proceeded"));
  await check(() => descendantsOf(init).filter(isZombie), orphans);
  folder.write({ finish: "" });
  assert.equal((await running.finished).code, 0);
}

testInNamespaces(
  "no zombie remains",
  () => afterOrphans(container(), (zombies) => waitFor(() => zombies().length === 0)),
);

testInNamespaces(
  "without tini the same orphans stay zombies",
  () =>
    afterOrphans(container({ entry: holdfast.argv }), (zombies, orphans) => {
      assert.deepEqual(orphans.filter((pid) => zombies().includes(pid)), orphans);
    }),
);
