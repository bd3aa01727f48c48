import assert from "node:assert/strict";
import { COMMANDS } from "../../src/commands/cli/catalogue.ts";
import { holdfast, temporaryFolder } from "../support/mod.ts";

Deno.test("every command has help, which lists its flags", async () => {
  await using folder = await temporaryFolder();
  const overview = (await holdfast.run(folder, ["help"])).stdout;
  for (const [name, entry] of COMMANDS) {
    assert.ok(overview.includes(`  ${name} `), name);
    const { stdout } = await holdfast.run(folder, [...name.split(" "), "-help"]);
    for (const flag of [...Object.keys((await entry.load()).command.flags), "no-color"]) {
      assert.match(stdout, new RegExp(`^  -${flag}[= ]`, "m"), name);
    }
  }
});

Deno.test("what holdfast does not have or cannot combine is refused by name", async () => {
  await using folder = await temporaryFolder();
  const cases: [string[], RegExp][] = [
    [["frobnicate"], /Unsupported command "frobnicate"/],
    [["state", "shuffle"], /Unsupported command "state shuffle"/],
    [["stacks", "-help"], /"stacks"[^]*Run it with Terraform,/],
    [["state", "mv", "a.b"], /Missing argument DESTINATION/],
    [["taint", "data.a.b"], /Invalid address/],
    [["state", "list"], /No state found/],
    [["plan", "-frob=1"], /Unsupported flag -frob/],
    [["plan", "folder"], /Unexpected argument "folder"/],
    [["plan", "-destroy", "-refresh-only"], /-destroy and -refresh-only/],
    [["plan", "-target=a.b.c"], /Invalid value for -target/],
    [["-chdir=absent", "plan"], /Cannot enter "absent"/],
    [["plan"], /No configuration files/],
  ];
  for (const [args, expected] of cases) {
    const { stdout, stderr } = await holdfast.run(folder, args, { code: 1 });
    assert.match(stderr, expected);
    assert.equal(stdout, "");
  }
});

Deno.test("version gives holdfast's own and the language's", async () => {
  await using folder = await temporaryFolder();
  assert.match((await holdfast.run(folder, ["--version"])).stdout, /^holdfast v\d+\.\d+\.\d+\n/);
  const json = JSON.parse((await holdfast.run(folder, ["version", "-json"])).stdout);
  assert.match(json.terraform_version, /^1\.\d+\.\d+$/);
  assert.deepEqual(json.provider_selections, {});
});

Deno.test("a mistake in the configuration is shown with its source, and without a stack trace", async () => {
  await using folder = await temporaryFolder({ "main.tf": 'output "a" {\n  value = var.nope\n}\n' });
  const { stderr } = await holdfast.run(folder, ["plan"], { code: 1 });
  assert.match(stderr, /on main\.tf line 2:\n {3}2: {3}value = var\.nope\n +\^+\n/);
  assert.doesNotMatch(stderr, /\.ts:\d/);
});

Deno.test("version only warns about a lock file that it cannot read", async () => {
  await using folder = await temporaryFolder({ ".terraform.lock.hcl": "<<<<<<< HEAD\n" });
  const { stdout, stderr } = await holdfast.run(folder, ["version", "-json"]);
  assert.deepEqual(JSON.parse(stdout).provider_selections, {});
  assert.match(stderr, /Warning:[^]*\.terraform\.lock\.hcl/);
});

Deno.test("an empty name in place of a saved plan applies nothing", async () => {
  await using folder = await temporaryFolder({ "main.tf": 'resource "terraform_data" "a" {}' });
  assert.match(
    (await holdfast.run(folder, ["apply", "-auto-approve", ""], { code: 1 })).stderr,
    /name is empty/,
  );
  assert.ok(!folder.exists("terraform.tfstate"));
});
