import assert from "node:assert/strict";
import { install } from "@sinonjs/fake-timers";
import { parseInstance } from "../../src/addresses/mod.ts";
import { stepReporter } from "../../src/ui/events/steps.ts";
import { type Cli, holdfast, temporaryFolder, terraform, testWithTools } from "../support/mod.ts";

const eventsIn = (stdout: string) => stdout.trimEnd().split("\n").map((line) => JSON.parse(line));

const FIRST = `
  variable "v" { default = "a" }
  resource "terraform_data" "a" {
    count            = 1
    triggers_replace = var.v
    provisioner "local-exec" { command = "echo hi; test \${var.v} != fail" }
  }
  resource "local_file" "f" {
    filename = "f.txt"
    content  = "x"
  }
  ephemeral "random_password" "p" { length = 8 }
  output "plain" { value = var.v }
  output "secret" {
    value     = "x"
    sensitive = true
  }`;
const MORE = `
  resource "terraform_data" "i" {}
  import {
    to = terraform_data.i
    id = "x"
  }`;

/** Without what differs from run to run, the versions, the wording of messages, and the counts that only one tool has. */
const VARYING =
  /^(@timestamp|@message|id_value|elapsed_seconds|diagnostic|ui|terraform|forget|action_invocation)$/;

async function story(tool: Cli): Promise<string[][]> {
  await using folder = await temporaryFolder({ "main.tf": FIRST });
  await tool.init(folder);
  const run = async (args: string[], code = 0) => {
    const { stdout, stderr } = await tool.run(folder, [...args, "-json"], { code });
    assert.equal(stderr, "");
    const settle = (key: string, value: unknown) =>
      VARYING.test(key)
        ? undefined
        : value?.constructor === Object
        ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1))
        : value;
    // How often an ephemeral resource is opened is up to the tool, and a destroy need not open it at all.
    const events = eventsIn(stdout).filter(({ type }) => args[0] === "plan" || !type.startsWith("ephemeral"));
    return events.map((event) => JSON.stringify(event, settle)).sort();
  };
  const created = await run(["apply", "-auto-approve"]);
  await Deno.remove(folder.join("f.txt"));
  folder.write({ "more.tf": MORE });
  // Terraform reports the read for an import under the id that was asked for, and holdfast under none.
  const planned = (await run(["plan", "-var=v=b"])).filter((line) => !/data\.i".*refresh_/.test(line));
  await Deno.remove(folder.join("more.tf"));
  const failed = await run(["apply", "-auto-approve", "-var=v=fail"], 1);
  return [created, planned, failed, await run(["destroy", "-auto-approve"])];
}

testWithTools("a create, drift, an import, a failure and a destroy give Terraform's events", async () => {
  const [ours, theirs] = await Promise.all([story(holdfast), story(terraform)]);
  assert.deepEqual(ours, theirs);
});

Deno.test("with -json every mistake is an event, and nothing is asked", async () => {
  await using folder = await temporaryFolder({
    "main.tf": `variable "v" {}\nresource "terraform_data" "a" {}`,
  });
  const cases = {
    "plan -nope": "Unsupported flag -nope",
    "plan": "No value for required variable",
    "apply -var=v=1": "Approval required",
  };
  for (const [line, summary] of Object.entries(cases)) {
    const options = { code: 1, stdin: "yes\n", env: { TF_INPUT: undefined } };
    const { stdout, stderr } = await holdfast.run(folder, [...line.split(" "), "-json"], options);
    const events = eventsIn(stdout);
    assert.deepEqual([events[0].type, events.at(-1).diagnostic.summary, stderr], ["version", summary, ""]);
  }
});

Deno.test("a slow step gives a progress event every ten seconds until it ends", () => {
  const clock = install({ toFake: ["setInterval", "clearInterval"] });
  try {
    const seen: string[] = [];
    const report = stepReporter(({ type, message }) => seen.push(`${type} ${message}`));
    const step = { address: parseInstance("a_b.c")!, action: "create" } as const;
    report({ kind: "started", step });
    clock.tick(25_000);
    report({ kind: "finished", step, elapsedMs: 25_000 });
    clock.tick(60_000);
    assert.deepEqual(seen, [
      "apply_start a_b.c: Creating...",
      "apply_progress a_b.c: Still creating... [10s elapsed]",
      "apply_progress a_b.c: Still creating... [20s elapsed]",
      "apply_complete a_b.c: Creation complete after 25s",
    ]);
  } finally {
    clock.uninstall();
  }
});

Deno.test("the commands that edit the state or the workspaces print only events with -json", async () => {
  await using folder = await temporaryFolder({ "main.tf": 'resource "terraform_data" "a" {}' });
  await holdfast.run(folder, ["apply", "-auto-approve"]);
  for (
    const [command, operands, type, message, code = 0] of [
      ["taint", "terraform_data.a", "log", /marked as tainted/],
      ["untaint", "terraform_data.a", "log", /untainted/],
      ["state mv", "terraform_data.a terraform_data.b", "log", /Successfully moved/],
      ["state replace-provider", "terraform.io/builtin/terraform acme/other", "diagnostic", /Cannot ask/, 1],
      ["state rm", "terraform_data.b", "log", /Successfully removed/],
      ["state push", "absent", "diagnostic", /Cannot read/, 1],
      ["force-unlock", "1", "diagnostic", /Cannot ask/, 1],
      ["workspace new", "blue", "log", /Created and switched/],
      ["workspace select", "default", "log", /Switched/],
      ["workspace delete", "blue", "log", /Deleted/],
    ]
  ) {
    const { stdout, stderr } = await holdfast.run(folder, `${command} -json ${operands}`.split(" "), {
      code,
    });
    const events = eventsIn(stdout);
    assert.deepEqual([events[0].type, events.at(-1).type, stderr], ["version", type, ""], command);
    assert.match(events.at(-1)["@message"], message);
  }
  assert.match(
    (await holdfast.run(folder, ["workspace", "new", "-json-into=events", "red"])).stdout,
    /^Created/,
  );
  assert.match(eventsIn(folder.read("events"))[1]["@message"], /^Created/);
});
