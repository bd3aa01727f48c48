/** What the page says of real runs: their outcomes, their provisioners, and whose work a version is. */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { holdfast, shortLease, startFaultProxy, temporaryFolder, waitFor } from "../support/mod.ts";
import { serve } from "./service_scene.ts";

const NAME = "team/app";
const APPLY = ["apply", "-auto-approve"];
const LEASE_MS = 2000;

const provisioned = (name: string, command: string, when = "create") => `
  resource "terraform_data" "${name}" {
    provisioner "local-exec" {
      when    = ${when}
      command = "${command}"
    }
  }`;
const GATE = "until [ -e open ]; do sleep 0.05; done";

async function scene(config: string, more = {}) {
  const stack = new AsyncDisposableStack();
  const server = stack.use(serve());
  const proxy = stack.use(await startFaultProxy(server.url));
  const folder = stack.use(
    await temporaryFolder({ "backend.tf": 'terraform {\n backend "http" {}\n}', "main.tf": config }),
  );
  const as = (USER: string, code = 0) => ({
    code,
    env: { TF_HTTP_ADDRESS: `${proxy.url}/state/${NAME}`, TEST_LEASE_MS: `${LEASE_MS}`, USER, ...more },
  });
  await holdfast.init(folder, [], as("ann"));
  const lastRun = async () => (await server.overview.state(NAME))?.run;
  const runPage = async () => {
    const run = await lastRun();
    return run ? await server.words(`run?state=${NAME}&id=${run.id}`) : "";
  };
  const shows = (pattern: RegExp) => waitFor(async () => pattern.test(await runPage()), `${pattern}`);
  return {
    server,
    proxy,
    folder,
    as,
    lastRun,
    runPage,
    shows,
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

Deno.test("a failed provisioner or postcondition fails the run, with its reason and no secret", async () => {
  await using s = await scene(`
    resource "terraform_data" "secret" { input = sensitive("hunter2hunter2") }
    ${provisioned("bad", "echo no route to host; exit 3")}
    resource "terraform_data" "checked" {
      depends_on = [terraform_data.secret]
      lifecycle {
        postcondition {
          condition     = self.id == ""
          error_message = "It has \${base64encode("hunter2hunter2")}."
        }
      }
    }`);
  await holdfast.run(s.folder, APPLY, s.as("ann", 1));
  assert.match(
    await s.server.words(""),
    /apply failed 2 of 3 done, 1 failed terraform_data\.\w+: .* \(and 1 more\)/,
  );
  const page = await s.runPage();
  assert.match(page, /Apply of .* 2 errors/);
  assert.match(page, /local-exec provisioner error terraform_data\.bad .*no route to host/);
  assert.match(page, /postcondition failed terraform_data\.checked \(hidden/);
  assert.match(page, /failed create terraform_data\.bad A provisioner failed/);
});

Deno.test("a destroy says so, and shows its provisioners while they run and when they fail", async () => {
  await using s = await scene(provisioned("a", `${GATE}; test -s open`, "destroy"));
  await holdfast.run(s.folder, APPLY, s.as("ann"));
  await using destroy = holdfast.start(s.folder, ["destroy", "-auto-approve"], s.as("ann"));
  await s.shows(/Destroy of .* running .* provisioning destroy provisioners of terraform_data\.a/);
  s.folder.write({ open: "" });
  await destroy.finished;
  assert.match(await s.runPage(), /failed destroy provisioners of terraform_data\.a .* was not destroyed/);
  await holdfast.run(s.folder, ["state", "rm", "terraform_data.a"], s.as("ann"));
  assert.match(
    await s.server.words(`summary?state=${NAME}`),
    /state rm succeeded .* destroy failed .* apply succeeded 1 of 1/,
  );
});

for (const signals of [1, 2]) {
  Deno.test(`a run that gets ${signals} interrupt(s) in a provisioner is interrupted`, async () => {
    await using s = await scene(provisioned("a", signals === 1 ? GATE : `trap '' INT TERM; ${GATE}`));
    await using apply = holdfast.start(s.folder, APPLY, s.as("ann"));
    await s.shows(/running .* 0 of 1 done .* provisioning create terraform_data\.a/);
    await apply.waitForOutput(/Executing/);
    apply.signal("SIGINT");
    await apply.waitForOutput(/nterrupt/);
    // A second signal within 250 ms counts as a copy of the first.
    if (signals === 2) await sleep(400).then(() => apply.signal("SIGINT"));
    await apply.finished;
    assert.match(await s.runPage(), /Status interrupted Progress 0 of 1 done/);
  });
}

Deno.test("a killed first apply has its objects, and the next plan stores them under its name", async () => {
  await using s = await scene(`resource "terraform_data" "quick" {}\n${provisioned("slow", GATE)}`);
  await using apply = holdfast.start(s.folder, APPLY, s.as("ann"));
  await s.shows(/1 of 2 done .* provisioning/);
  await apply.killTree();
  await s.server.send("UNLOCK");
  assert.match(await s.runPage(), /Status lost .* cut off create terraform_data\.slow/);
  assert.match(await s.server.words(`summary?state=${NAME}`), /before its first snapshot.* Objects 2 /);
  const history = `history?state=${NAME}&item=terraform_data.quick`;
  assert.match(await s.server.words(history), /added Not in a snapshot yet .* ann@\S+ apply lost/);
  await holdfast.run(s.folder, ["plan"], s.as("bob"));
  assert.match(await s.server.words(history), /added Version 1 .* ann@\S+ Recovered by bob@\S+ apply lost/);
});

Deno.test("a run without a lock stays running while it lives, and is lost once it is killed", async () => {
  await using s = await scene(provisioned("a", GATE));
  await using apply = shortLease.start(s.folder, [...APPLY, "-lock=false"], s.as("ann"));
  await s.shows(/provisioning/);
  await waitFor(async () => Date.now() - (await s.lastRun()).lastEventMs > 1.5 * LEASE_MS);
  assert.match(await s.runPage(), /Status running .* By ann@/);
  await apply.killTree();
  await s.shows(/Status lost/);
  s.folder.write({ open: "" });
  await holdfast.run(s.folder, [...APPLY, "-lock=false"], s.as("bob"));
  assert.match(
    await s.server.words(`summary?state=${NAME}`),
    /apply succeeded 2 of 2 done \S+ bob@.* apply lost .* ann@/,
  );
});

Deno.test("a run on an encrypted state reports its outcome, and no address or message", async () => {
  const TF_ENCRYPTION = `
    key_provider "pbkdf2" "a" {
      passphrase = "correct-horse-battery-staple"
      iterations = 200000
    }
    method "aes_gcm" "a" { keys = key_provider.pbkdf2.a }
    state { method = method.aes_gcm.a }`;
  await using s = await scene(provisioned("zebra", `${GATE}; exit 1`) + provisioned("fine", "true"), {
    TF_ENCRYPTION,
  });
  await using apply = holdfast.start(s.folder, APPLY, s.as("ann"));
  await s.shows(/1 of 2 done .* provisioning create \(encrypted\)/);
  assert.match(await s.server.words(""), /team\/app .* encrypted/);
  s.folder.write({ open: "" });
  await apply.finished;
  assert.match(
    await s.runPage(),
    /Status failed Progress 1 of 2 done, 1 failed .* 1 error The state is encrypted/,
  );
  assert.doesNotMatch(JSON.stringify(s.proxy.requests), /zebra|local-exec|exit/);
  const { status, text } = await s.server.send("GET", `${s.server.url}/resources?state=${NAME}`);
  assert.deepEqual([status, /<h1>Encrypted/.test(text)], [200, true]);
});

for (const status of [404, 500]) {
  Deno.test(`a run succeeds although the server answers its reports with ${status}`, async () => {
    await using s = await scene(provisioned("a", "true"));
    const headers = { "holdfast-protocol": "1" };
    s.proxy.rule = ({ path }) => path.includes("/-/report") ? { kind: "answer", status, headers } : undefined;
    const { stderr } = await holdfast.run(s.folder, APPLY, s.as("ann"));
    assert.equal(stderr, "");
    assert.match(
      await s.runPage(),
      /did not report whether it succeeded.* Status ended Progress 1 of 1 done/,
    );
  });
}
