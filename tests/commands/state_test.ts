import assert from "node:assert/strict";
import { localBackend } from "../../src/backends/mod.ts";
import { plainCodec } from "../../src/state/mod.ts";
import { holdfast, temporaryFolder, terraform, testWithTools } from "../support/mod.ts";
import { bytesOf, idsIn, intent, openFor, stateBytes, textOf } from "../support/store.ts";

const STATE = "terraform.tfstate";
const stored = (folder, name = STATE) => plainCodec.decode(bytesOf(folder.read(name)), name);

async function leaveInDoubt(path, ...intents) {
  await using session = await openFor(localBackend({ path }));
  for (const entry of intents) await session.commit(entry);
}

async function doubts(folder, ...args) {
  const { in_doubt } = JSON.parse((await holdfast.run(folder, ["recover", "-json", ...args])).stdout);
  return in_doubt.map(({ address, action }) => `${address.replace("terraform_data.", "")} ${action}`).sort();
}

testWithTools("the state commands print and store what Terraform's do", async () => {
  const files = {
    "main.tf": `
      resource "terraform_data" "a" { input = sensitive("secret") }
      resource "terraform_data" "b" {
        count            = 2
        triggers_replace = terraform_data.a.id
      }
      module "m" { source = "./m" }`,
    "m/main.tf":
      'resource "terraform_data" "x" {}\nresource "terraform_data" "y" { input = terraform_data.x.id }',
  };
  await using theirs = await temporaryFolder(files);
  await terraform.run(theirs, ["init"]);
  await terraform.run(theirs, ["apply", "-auto-approve"]);
  await using ours = await temporaryFolder({ ...files, [STATE]: theirs.read(STATE) });
  const facts = (folder, name) => folder.exists(name) && JSON.parse(folder.read(name)).resources;
  for (
    const line of [
      "state show terraform_data.b[0]",
      "state list module.m terraform_data.b",
      "taint terraform_data.b[1]",
      "state mv -dry-run terraform_data.b terraform_data.c",
      'state mv terraform_data.a terraform_data.a["k"]',
      "state mv -state-out=other module.m module.n[0]",
      "untaint terraform_data.b[1]",
      "state rm terraform_data.b terraform_data.absent",
    ]
  ) {
    const [expected, actual] = await Promise.all([
      terraform.run(theirs, line.split(" ")),
      holdfast.run(ours, line.split(" ")),
    ]);
    assert.equal(actual.stdout, expected.stdout, line);
    for (const name of [STATE, "other"]) assert.deepEqual(facts(ours, name), facts(theirs, name), line);
  }
  assert.equal(
    [...Deno.readDirSync(ours.path)].filter(({ name }) => /tfstate\.\d+\.backup$/.test(name)).length,
    3,
  );
});

Deno.test("operations in doubt follow a move to another state, outlast rm, and are settled by an import", async () => {
  await using folder = await temporaryFolder({
    [STATE]: stateBytes({ a: "1", b: "2" }),
    "main.tf": 'resource "terraform_data" "d" {}',
  });
  await leaveInDoubt(folder.join(STATE), intent("a", "update"), intent("b", "delete"), intent("c"));
  await holdfast.run(folder, ["state", "mv", "-state-out=other", "terraform_data.a", "terraform_data.z"]);
  await holdfast.run(folder, ["state", "mv", "terraform_data.c", "terraform_data.d"]);
  assert.match(
    (await holdfast.run(folder, ["state", "rm", "terraform_data.b"])).stderr,
    /terraform_data\.b: delete/,
  );
  assert.deepEqual(await doubts(folder, "-state=other"), ["z update"]);
  assert.deepEqual(await doubts(folder), ["d create"]);

  await holdfast.run(folder, ["import", "terraform_data.d", "found"]);
  assert.deepEqual(idsIn(stored(folder)), { d: "found" });
  assert.ok(!folder.exists(`${STATE}.journal`));
});

Deno.test("import stores the outputs that the new object changes or the state lacks, and keeps the others", async () => {
  const outputs = (values) =>
    Object.entries(values).map(([name, value]) => `output "${name}" { value = ${value} }\n`).join("");
  await using folder = await temporaryFolder({
    "main.tf": outputs({ id: 1, unknown: 1, failing: 1, varying: 1, gone: 1, unrelated: 1 }),
    "m/main.tf": 'resource "terraform_data" "a" {}\n' + outputs({ id: "terraform_data.a.id" }),
  });
  await holdfast.run(folder, ["apply", "-auto-approve"]);
  const imported = 'module "m" { source = "./m" }\n' + outputs({ id: "module.m.id", added: 2 }) +
    'output "secret" {\nvalue = [module.m.id]\nsensitive = true\n}\n';
  folder.write({
    "main.tf": `${imported}resource "terraform_data" "b" {}\n` +
      outputs({
        unknown: "[terraform_data.b.id]",
        failing: "tonumber(module.m.id)",
        varying: "timestamp()",
        unrelated: 2,
      }),
  });
  await holdfast.run(folder, ["init"]);
  await holdfast.run(folder, ["import", "module.m.terraform_data.a", "found"]);
  assert.equal(
    (await holdfast.run(folder, ["output"])).stdout,
    'added = 2\nfailing = 1\ngone = 1\nid = "found"\nsecret = <sensitive>\nunknown = 1\nunrelated = 1\nvarying = 1\n',
  );
  folder.write({
    "main.tf": imported + outputs({ unknown: 1, failing: 1, varying: 1, gone: 1, unrelated: 1 }),
  });
  await holdfast.run(folder, ["plan", "-detailed-exitcode"]);
});

Deno.test("a move changes neither state while the destination is locked", async () => {
  await using folder = await temporaryFolder({ [STATE]: stateBytes({ a: "1" }) });
  await using _held = await openFor(localBackend({ path: folder.join("other") }));
  const args = ["state", "mv", "-state-out=other", "terraform_data.a", "terraform_data.a"];
  assert.match((await holdfast.run(folder, args, { code: 1 })).stderr, /lock/);
  assert.equal(folder.read(STATE), textOf(stateBytes({ a: "1" })));
});

Deno.test("push takes UTF-16 from the standard input, and an older state only by force", async () => {
  await using folder = await temporaryFolder({
    [STATE]: stateBytes({ a: "1" }, 5),
    "old": stateBytes({ c: "3" }, 2),
  });
  const stdin = Buffer.from(`\ufeff${textOf(stateBytes({ b: "2" }, 6))}`, "utf16le");
  await holdfast.run(folder, ["state", "push", "-"], { stdin });
  await holdfast.run(folder, ["state", "push", "old"], { code: 1 });
  await holdfast.run(folder, ["state", "push", "-force", "-"], { stdin: "", code: 1 });
  assert.deepEqual(idsIn(stored(folder)), { b: "2" });
  await holdfast.run(folder, ["state", "push", "-force", "old"]);
  assert.deepEqual([idsIn(stored(folder)), stored(folder).serial], [{ c: "3" }, 7]);
});

Deno.test("a provider is replaced only with approval", async () => {
  await using folder = await temporaryFolder({ [STATE]: stateBytes({ a: "1" }) });
  const args = ["state", "replace-provider", "terraform.io/builtin/terraform", "example.test/a/b"];
  await holdfast.run(folder, args, { stdin: "no\n" });
  assert.doesNotMatch(folder.read(STATE), /example\.test/);
  await holdfast.run(folder, args, { stdin: "yes\n" });
  assert.match(folder.read(STATE), /example\.test\/a\/b/);
});

Deno.test("no mistake in the configuration keeps the state out of reach, nor leads to the wrong one", async () => {
  const backend = 'terraform {\n  backend "local" { path = "kept" }\n}\n';
  await using folder = await temporaryFolder({ "backend.tf": backend, "kept": stateBytes({ a: "1" }) });
  await holdfast.run(folder, ["init"]);
  await leaveInDoubt(folder.join("kept"), intent("b"));
  folder.write({
    "syntax.tf": "resource {{{",
    "rules.tf": 'terraform { required_version = ">= 9" }\nvariable "v" { nope = 1 }\nunknown {}\n',
    "terraform.tfvars": "= 1",
  });
  assert.deepEqual(await doubts(folder), ["b create"]);
  folder.write({ "backend.tf": `${backend}output {{{` });
  assert.equal((await holdfast.run(folder, ["state", "list"])).stdout, "terraform_data.a\n");

  await Deno.remove(folder.join(".terraform"), { recursive: true });
  assert.match((await holdfast.run(folder, ["recover"], { code: 1 })).stderr, /backend\.tf line 4/);
});

Deno.test("a workspace is made from a state, and is not deleted while it has objects or creates in doubt", async () => {
  await using folder = await temporaryFolder({ "seed": stateBytes({ a: "1" }) });
  const workspace = (line, options?) => holdfast.run(folder, ["workspace", ...line.split(" ")], options);
  await workspace("select -or-create empty");
  await workspace("new -state=absent copy", { code: 1 });
  await workspace("new -state=seed copy");
  assert.deepEqual(idsIn(stored(folder, `${STATE}.d/copy/${STATE}`)), { a: "1" });
  assert.equal((await workspace("list")).stdout, "  default\n* copy\n  empty\n\n");
  assert.match((await workspace("new ../up", { code: 1 })).stderr, /Invalid workspace name/);
  assert.match((await workspace("delete -force copy", { code: 1 })).stderr, /active workspace/);

  await leaveInDoubt(folder.join(`${STATE}.d`, "empty", STATE), intent("b"));
  assert.match((await workspace("delete empty", { code: 1 })).stderr, /create in doubt/);
  await workspace("delete -force empty");
  assert.ok(!folder.exists(`${STATE}.d/empty`));
  assert.equal((await workspace("show")).stdout, "copy\n");
});

Deno.test("force-unlock removes only the lock that it names, and only with approval", async () => {
  const info = `.${STATE}.lock.info`;
  await using folder = await temporaryFolder({ [info]: '{"ID":"stale"}' });
  await holdfast.run(folder, ["force-unlock", "-force", "another"], { code: 1 });
  await holdfast.run(folder, ["force-unlock", "stale"], { stdin: "no\n", code: 1 });
  assert.ok(folder.exists(info));
  await holdfast.run(folder, ["force-unlock", "stale"], { stdin: "yes\n" });
  assert.ok(!folder.exists(info));
});

Deno.test("refresh stores new outputs and creates nothing", async () => {
  await using folder = await temporaryFolder({
    [STATE]: stateBytes({ a: "1" }),
    "main.tf":
      'resource "terraform_data" "a" {}\nresource "terraform_data" "b" {}\noutput "o" { value = terraform_data.a.id }',
  });
  assert.match((await holdfast.run(folder, ["refresh"])).stdout, /\nOutputs:\n\no = "1"\n$/);
  assert.deepEqual([idsIn(stored(folder)), [...stored(folder).outputs.keys()]], [{ a: "1" }, ["o"]]);
});

Deno.test("show and state show hide the copy that terraform_data makes of a sensitive input", async () => {
  await using folder = await temporaryFolder({
    "main.tf": 'resource "terraform_data" "a" { input = { key = sensitive("hunter2") } }',
  });
  await holdfast.run(folder, ["apply", "-auto-approve"]);
  for (const args of [["show"], ["state", "show", "terraform_data.a"]]) {
    const { stdout } = await holdfast.run(folder, args);
    assert.match(stdout, /output += \(sensitive value\)/);
    assert.doesNotMatch(stdout, /hunter2/);
  }
});
