import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { descendantsOf, holdfast, temporaryFolder, testOnLinux as test, waitFor } from "../support/mod.ts";
import { isAlive, killIfAlive, pidIn, startJob } from "./terminal.ts";

const APPLY = ["apply", "-auto-approve", "-no-color"];
const PROMPT = 'printf "Code? " > /dev/tty; read code < /dev/tty; echo "$code" > answer';
/** Deno's cache, which another HOME would move. */
const DENO_DIR = Deno.env.get("DENO_DIR") ??
  `${Deno.env.get("XDG_CACHE_HOME") ?? `${Deno.env.get("HOME")}/.cache`}/deno`;
const EXTERNAL = 'data "external" "a" { program = ["sh", "child.sh"] }';
const provisioner = (script, more = "") =>
  `provisioner "local-exec" {\n command = "exec sh ${script}"\n ${more}\n}`;
const LOCAL_EXEC = `resource "terraform_data" "a" {\n ${provisioner("child.sh")}\n}`;
const stored = (folder) => JSON.parse(folder.read("terraform.tfstate")).resources;

/** A server that knows no path. It notes who signed each request. */
function notFoundServer() {
  const signers = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    signers.push(/Credential=(\w+)/.exec(request.headers.get("authorization"))?.[1]);
    return new Response("<Error><Code>NoSuchBucket</Code></Error>", { status: 404 });
  });
  return Object.assign(server, { signers });
}

/** Each way to have holdfast run `child.sh`. None gets as far as another host. */
const CALLERS = {
  "local-exec": () => ({ files: { "main.tf": LOCAL_EXEC }, args: APPLY }),
  "a provider's program": () => ({ files: { "main.tf": EXTERNAL }, args: APPLY, init: true }),
  "a backend's credential_process": (port) => ({
    files: {
      "config": "[default]\ncredential_process = sh child.sh\n",
      "main.tf": `terraform {\n backend "s3" {\n bucket = "b"\n key = "k"\n region = "us-east-1"
        shared_config_files = ["config"]\n use_path_style = true\n skip_credentials_validation = true
        skip_requesting_account_id = true\n endpoints = { s3 = "http://127.0.0.1:${port}" }\n}\n}`,
    },
    args: ["init"],
    env: { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined },
  }),
  "git's ssh": (port, dir) => ({
    files: { "main.tf": `module "m" { source = "git::ssh://127.0.0.1:${port}/m.git" }` },
    args: ["init"],
    env: { GIT_SSH_COMMAND: `sh ${dir}/child.sh`, GIT_SSH_VARIANT: "ssh" },
  }),
  "a credentials helper": (port, dir) => ({
    files: {
      "main.tf": `module "m" { source = "127.0.0.1:${port}/acme/m/aws" }`,
      "cli.tfrc": 'credentials_helper "test" {}',
    },
    helper: ".terraform.d/plugins/terraform-credentials-test",
    args: ["init"],
    env: { HOME: dir, DENO_DIR, TF_CLI_CONFIG_FILE: `${dir}/cli.tfrc` },
  }),
};

async function startCaller(caller, folder, port, script, terminal) {
  const { files, args, env, init, helper } = CALLERS[caller](port, folder.path);
  folder.write({ ...files, "child.sh": `cd '${folder.path}'\n${script}` });
  if (helper) {
    folder.write({ [helper]: "#!/bin/sh\nexec sh child.sh" });
    Deno.chmodSync(folder.join(helper), 0o755);
  }
  if (init) await holdfast.init(folder);
  return startJob(folder, args, { terminal, env });
}

/** Descendants that each slip through one way of finding them. */
const ESCAPES = `
  (sleep 600 & echo $! > orphan)
  (setsid sleep 600 & echo $! > session)
  env -i setsid sleep 600 & echo $! > bare
  echo $$ > child; wait; touch went_on`;

for (const caller of Object.keys(CALLERS)) {
  test(`${caller} can prompt on the terminal, and dies with its descendants when holdfast is killed`, async () => {
    await using folder = await temporaryFolder();
    await using server = notFoundServer();
    await using job = await startCaller(caller, folder, server.addr.port, `${PROMPT}\n${ESCAPES}`, true);
    await job.shows(/Code\? /);
    await job.type("1234\n");
    await killAndExpectNoSurvivor(folder);
    assert.equal(folder.read("answer"), "1234\n");
  });
}

for (const caller of ["local-exec", "a provider's program"]) {
  test(`without a terminal, ${caller} dies with its descendants when holdfast is killed`, async () => {
    await using folder = await temporaryFolder();
    await using _job = await startCaller(caller, folder, 0, ESCAPES, false);
    await killAndExpectNoSurvivor(folder);
  });
}

async function killAndExpectNoSurvivor(folder) {
  const pids = await Promise.all(["orphan", "session", "bare", "child"].map((name) => pidIn(folder, name)));
  const holdfastPid = await pidIn(folder, "holdfast.pid");
  pids.push(...descendantsOf(holdfastPid));
  Deno.kill(holdfastPid, "SIGKILL");
  await waitFor(() => !pids.some(isAlive), "all descendants to die", 10_000).finally(() =>
    pids.forEach(killIfAlive)
  );
  assert(!folder.exists("went_on"));
  assert(isAlive(await pidIn(folder, "shell.pid")), "the user's shell is in the same group, and must live");
}

test("a credential_process asks on standard error and input, and its keys are used", async () => {
  await using folder = await temporaryFolder();
  await using server = notFoundServer();
  const script = `printf "Code? " >&2; read code
    echo '{"Version": 1, "AccessKeyId": "KEY'$code'", "SecretAccessKey": "s"}'`;
  await using job = await startCaller(
    "a backend's credential_process",
    folder,
    server.addr.port,
    script,
    true,
  );
  await job.shows(/Code\? /);
  await job.type("1234\n");
  await job.exitCode();
  assert.deepEqual(new Set(server.signers), new Set(["KEY1234"]));
});

for (const terminal of [true, false]) {
  test(`the daemon of a finished provisioner survives a kill ${terminal ? "on" : "without"} a terminal`, async () => {
    await using folder = await temporaryFolder({
      "main.tf": `resource "terraform_data" "a" {\n${provisioner("first.sh")}\n${
        provisioner("second.sh")
      }\n}`,
      "first.sh": "sleep 600 & echo $! > daemon",
      "second.sh": "echo $$ > child; exec sleep 600",
    });
    await using _job = startJob(folder, APPLY, { terminal });
    const [daemon] = [await pidIn(folder, "daemon"), await pidIn(folder, "child")];
    using cleanup = new DisposableStack();
    cleanup.defer(() => killIfAlive(daemon));
    const holdfastPid = await pidIn(folder, "holdfast.pid");
    const below = descendantsOf(holdfastPid);
    Deno.kill(holdfastPid, "SIGKILL");
    await waitFor(() => !below.some(isAlive));
    assert(isAlive(daemon));
  });
}

test("on a terminal, a provider's end takes its leftovers along, but not an agent that it started", async () => {
  await using folder = await temporaryFolder();
  const script = `env -i sleep 600 > /dev/null 2>&1 & echo $! > leftover
    setsid sleep 600 > /dev/null 2>&1 & echo $! > agent; echo {}`;
  await using job = await startCaller("a provider's program", folder, 0, script, true);
  assert.equal(await job.exitCode(), 0);
  const pids = [await pidIn(folder, "leftover"), await pidIn(folder, "agent")];
  await waitFor(() => !isAlive(pids[0]));
  await sleep(200);
  const alive = pids.map(isAlive);
  pids.forEach(killIfAlive);
  assert.deepEqual(alive, [false, true]);
});

const INTERRUPTS = {
  "one Ctrl-C": (job) => job.type("\x03"),
  "a hang-up of the whole job": async (_job, folder) =>
    Deno.kill(-await pidIn(folder, "shell.pid"), "SIGHUP"),
  "SIGTERM to holdfast alone": async (_job, folder) =>
    Deno.kill(await pidIn(folder, "holdfast.pid"), "SIGTERM"),
};

for (const [name, interrupt] of Object.entries(INTERRUPTS)) {
  test(`on a terminal, ${name} is one graceful abort`, async () => {
    await using folder = await temporaryFolder({
      "main.tf": `resource "time_sleep" "slow" { create_duration = "10m" }
        resource "terraform_data" "excused" {\n${provisioner("child.sh", "on_failure = continue")}\n}
        resource "terraform_data" "tidy" {\n${provisioner("tidy.sh")}\n}`,
      "child.sh": "(trap '' INT HUP TERM; sleep 600 & echo $! > stubborn); exec sleep 600",
      "tidy.sh": `trap '' INT HUP; trap 'trap "" TERM; sleep 0.5; touch tidied; exit 1' TERM
        sleep 600 & echo $$ > tidy; wait`,
    });
    await holdfast.init(folder);
    await using job = startJob(folder, APPLY);
    const [stubborn] = [await pidIn(folder, "stubborn"), await pidIn(folder, "tidy")];
    await job.shows(/time_sleep.slow: Creating/);
    await interrupt(job, folder);
    assert.equal(await job.exitCode(), 1);
    assert.match(job.output(), /Error: Interrupted/);
    assert.doesNotMatch(job.output(), /Two interrupts|crashed|was ended before/);
    const statuses = stored(folder).filter(({ type }) => type === "terraform_data").map((each) =>
      each.instances[0].status
    );
    assert.deepEqual(statuses, ["tainted", "tainted"]);
    assert.deepEqual([
      folder.exists("tidied"),
      isAlive(stubborn),
      folder.exists(".terraform.tfstate.lock.info"),
    ], [true, false, false]);
  });
}

test("a second Ctrl-C kills a provisioner that will not stop", async () => {
  await using folder = await temporaryFolder();
  await using job = await startCaller("local-exec", folder, 0, `trap '' INT TERM\n${ESCAPES}`, true);
  const pids = await Promise.all(["orphan", "session", "bare", "child"].map((name) => pidIn(folder, name)));
  await job.type("\x03");
  await sleep(800);
  assert(pids.every(isAlive));
  await job.type("\x03");
  assert.equal(await job.exitCode(), 1);
  await waitFor(() => !pids.some(isAlive));
});

test("the live progress makes way for a prompt, and comes back after it", async () => {
  await using folder = await temporaryFolder();
  const script = `${PROMPT}; until [ -e go ]; do sleep 0.05; done`;
  await using job = await startCaller("local-exec", folder, 0, script, true);
  await job.shows(/Code\? /);
  // Once the footer has gone, nothing more is written.
  await waitFor(async () => {
    const before = job.output();
    await sleep(700);
    return job.output() === before;
  });
  assert(job.output().lastIndexOf("\x1b[J") > job.output().lastIndexOf("1 running"));
  await job.type("1234\n");
  await job.shows(/1234[^]*1 running/);
  folder.write({ go: "" });
  assert.equal(await job.exitCode(), 0);
});
