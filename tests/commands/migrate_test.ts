import assert from "node:assert/strict";
import { localBackend } from "../../src/backends/mod.ts";
import { readState } from "../../src/persist/mod.ts";
import { MemoryStore } from "../persist/memory_backend.ts";
import { type Folder, holdfast, temporaryFolder } from "../support/mod.ts";
import { idsIn, intent, openFor, result, startRecording, stateBytes } from "../support/store.ts";

const block = (body = "") => `terraform {\n  backend "local" {\n    ${body}\n  }\n}\n`;
const answering = (stdin: string, code = 0) => ({ env: { TF_INPUT: undefined }, stdin, code });
const recorded = (folder: Folder) => JSON.parse(folder.read(".terraform/terraform.tfstate")).backend.config;
const lockOn = (folder: Folder, name: string) => openFor(localBackend({ path: folder.join(name) }));

async function contentOf(folder: Folder, name: string) {
  const { state, inDoubt } = await readState(localBackend({ path: folder.join(name) }));
  return { ids: idsIn(state), inDoubt: inDoubt.map(({ id }) => id) };
}

/** Of a run that finished `b` and was killed while it created `c`. */
async function killedJournal(state: Uint8Array) {
  const store = new MemoryStore(state);
  await using session = await openFor(store.backend());
  const { send, end } = startRecording(session);
  for (const entry of [intent("b"), result("b", "2"), intent("c")]) await send(entry);
  const { journal } = store;
  await end();
  return journal!;
}

Deno.test("-backend-config lays files and pairs over the block, and later commands remember them", async () => {
  await using folder = await temporaryFolder({
    "main.tf": block('path = "block"'),
    "wide.hcl": Buffer.from('\ufeffpath = "file"\r\nworkspace_dir = "spaces"\r\n', "utf16le"),
    "unset.json": '\ufeff{"workspace_dir": null}',
  });
  await holdfast.run(folder, ["init", "-backend-config=wide.hcl", "-backend-config", "path=a=${b}"]);
  await holdfast.run(folder, ["init"]);
  assert.deepEqual(recorded(folder), { path: "a=${b}", workspace_dir: "spaces" });
  const other = ["init", "-backend-config=wide.hcl", "-backend-config=unset.json"];
  assert.match((await holdfast.run(folder, other, { code: 1 })).stderr, /Backend configuration changed/);
  await holdfast.run(folder, [...other, "-reconfigure"]);
  assert.deepEqual(recorded(folder), { path: "file" });
});

Deno.test("a bad -backend-config is refused without showing its text, and -backend=false records nothing", async () => {
  await using folder = await temporaryFolder({ "main.tf": block(), "bad.hcl": 'token = "hunter2"' });
  for (
    const [flags, expected] of [
      [["-backend-config=pth=hunter2"], /Did you mean "path"/],
      [["-backend-config=bad.hcl"], /bad\.hcl:1/],
      [["-backend-config=absent.hcl"], /does not exist/],
      [["-migrate-state", "-reconfigure"], /Conflicting flags/],
    ]
  ) {
    const { output } = await holdfast.run(folder, ["init", ...flags], { code: 1 });
    assert.match(output, expected);
    assert.doesNotMatch(output, /hunter2/);
  }
  await holdfast.run(folder, ["init", "-backend=false"]);
  assert.ok(!folder.exists(".terraform/terraform.tfstate"));
});

Deno.test("a first backend gets the local state with its journal and doubts, and gives them back", async () => {
  const state = stateBytes({ a: "1" }, 5);
  await using folder = await temporaryFolder({
    "main.tf": block('path = "new"'),
    "terraform.tfstate": state,
    "terraform.tfstate.journal": await killedJournal(state),
  });
  const whole = { ids: { a: "1", b: "2" }, inDoubt: ["c"] };
  assert.match((await holdfast.run(folder, ["init"], { code: 1 })).stderr, /-force-copy/);
  assert.match((await holdfast.run(folder, ["init"], answering("yes\n"))).stdout, /copy existing state/);
  assert.deepEqual(await contentOf(folder, "new"), whole);
  assert.equal(JSON.parse(folder.read("new")).lineage, "first");
  assert.deepEqual(await contentOf(folder, "terraform.tfstate"), { ids: {}, inDoubt: [] });
  assert.deepEqual((await contentOf(folder, "terraform.tfstate.backup")).ids, whole.ids);

  // This is how the peers leave a state that they moved.
  folder.write({ "main.tf": "", "terraform.tfstate": "" });
  await holdfast.run(folder, ["init", "-force-copy"]);
  assert.deepEqual(await contentOf(folder, "terraform.tfstate"), whole);
  assert.ok(!folder.exists(".terraform/terraform.tfstate"));
});

Deno.test("-reconfigure offers the local states to a first backend, and warns if they stay behind", async () => {
  for (const workspaces of [{}, { "terraform.tfstate.d/blue/terraform.tfstate": stateBytes({ b: "2" }) }]) {
    for (
      const [flags, input, isCopied] of [
        [["-force-copy"], {}, true],
        [[], answering("yes\n"), true],
        [[], answering("no\n"), false],
        [[], answering(""), false],
        [[], {}, false],
      ]
    ) {
      await using folder = await temporaryFolder({
        "main.tf": block('path = "new"'),
        "terraform.tfstate": stateBytes({ a: "1" }),
        ...workspaces,
      });
      const { stderr } = await holdfast.run(folder, ["init", "-reconfigure", ...flags], input);
      assert.deepEqual(recorded(folder), { path: "new" });
      assert.deepEqual((await contentOf(folder, "new")).ids, isCopied ? { a: "1" } : {});
      assert.deepEqual((await contentOf(folder, "terraform.tfstate")).ids, isCopied ? {} : { a: "1" });
      assert.equal(/left behind[^]*terraform\.tfstate/.test(stderr), !isCopied);
    }
  }
});

Deno.test("-reconfigure copies nothing once the folder has had a backend, or from a state that is gone", async () => {
  const init = ["init", "-reconfigure", "-force-copy"];
  await using folder = await temporaryFolder({
    "main.tf": block(),
    "terraform.tfstate": stateBytes({ a: "1" }),
  });
  assert.equal((await holdfast.run(folder, ["init", "-reconfigure"])).stderr, "");
  await holdfast.run(folder, [...init, "-backend-config=path=one"]);
  folder.write({ ".terraform/terraform.tfstate": "{" });
  await holdfast.run(folder, [...init, "-backend-config=path=two"]);
  assert.deepEqual((await contentOf(folder, "terraform.tfstate")).ids, { a: "1" });
  // This is how Terraform and OpenTofu leave a state that they moved.
  folder.write({ "terraform.tfstate": "", "terraform.tfstate.backup": stateBytes({ a: "1" }) });
  Deno.removeSync(folder.join(".terraform"), { recursive: true });
  await holdfast.run(folder, [...init, "-backend-config=path=three"]);
  assert.deepEqual(["one", "two", "three"].filter((name) => folder.exists(name)), []);
});

Deno.test("-reconfigure records a first backend whose state is damaged, so that the local one can repair it", async () => {
  await using folder = await temporaryFolder({
    "main.tf": block('path = "new"'),
    "new": "{",
    "terraform.tfstate": stateBytes({ a: "1" }),
  });
  assert.match((await holdfast.run(folder, ["init", "-reconfigure"], { code: 1 })).stderr, /left behind/);
  await holdfast.run(folder, ["state", "push", "-force", "terraform.tfstate"]);
  assert.deepEqual((await contentOf(folder, "new")).ids, { a: "1" });
});

Deno.test("a state at the destination stays after a no, and is kept as a copy after a yes", async () => {
  await using folder = await temporaryFolder({
    "main.tf": block(),
    "one": stateBytes({ a: "1" }),
    "two": stateBytes({ b: "2" }, 9, "second"),
  });
  const moveTo = (path: string, answer: string) =>
    holdfast.run(folder, ["init", "-migrate-state", `-backend-config=path=${path}`], answering(answer));
  await moveTo("one", "");
  assert.match((await moveTo("two", "no\n")).stdout, /over .*two \(lineage second, serial 9, 1 object\)/);
  assert.deepEqual([recorded(folder).path, (await contentOf(folder, "two")).ids], ["two", { b: "2" }]);
  await moveTo("one", "yes\n");
  assert.deepEqual((await contentOf(folder, "one")).ids, { b: "2" });
  assert.deepEqual((await contentOf(folder, "replaced.tfstate")).ids, { a: "1" });
});

Deno.test("all workspaces move under both locks, and a migration that stopped half way is finished", async () => {
  await using folder = await temporaryFolder({
    "main.tf": block(),
    "terraform.tfstate": stateBytes({ a: "0" }),
    "terraform.tfstate.d/blue/terraform.tfstate": stateBytes({ a: "1" }),
    "terraform.tfstate.d/red/terraform.tfstate": stateBytes({ a: "2" }),
  });
  Deno.mkdirSync(folder.join("terraform.tfstate.d", "unused"));
  // The default state is the same file throughout, so it must be neither locked nor emptied.
  await using _held = await lockOn(folder, "terraform.tfstate");
  await holdfast.run(folder, ["init"]);
  const migrate = ["init", "-migrate-state", "-backend-config=workspace_dir=moved"];
  assert.match((await holdfast.run(folder, migrate, answering("no\n", 1))).stderr, /Migration cancelled/);
  for (const side of ["terraform.tfstate.d", "moved"]) {
    await using _lock = await lockOn(folder, `${side}/red/terraform.tfstate`);
    assert.match(
      (await holdfast.run(folder, migrate, answering("yes\n", 1))).stderr,
      /acquiring the state lock/,
    );
    assert.deepEqual(recorded(folder), {});
  }
  await holdfast.run(folder, migrate, answering("yes\n"));
  for (
    const [path, id] of [[".", "0"], ["moved/blue", "1"], ["moved/red", "2"], [
      "terraform.tfstate.d/red",
      "2",
    ]]
  ) {
    assert.deepEqual((await contentOf(folder, `${path}/terraform.tfstate`)).ids, { a: id });
  }
  assert.ok(folder.exists("moved/unused"));
});

Deno.test("state push -force replaces a damaged state, keeps it, and adds what the journal holds", async () => {
  const good = stateBytes({ a: "1" }, 5);
  await using folder = await temporaryFolder({
    "main.tf": block('path = "state"'),
    "state": '{"version": 4, "resour',
    "state.backup": good,
    "state.journal": await killedJournal(good),
  });
  await holdfast.run(folder, ["init"], { code: 1 });
  await holdfast.run(folder, ["state", "push", "state.backup"], { code: 1 });
  const { stderr } = await holdfast.run(folder, ["state", "push", "-force", "state.backup"]);
  assert.match(stderr, /replaced\.tfstate/);
  assert.deepEqual(await contentOf(folder, "state"), { ids: { a: "1", b: "2" }, inDoubt: ["c"] });
  assert.equal(folder.read("replaced.tfstate"), '{"version": 4, "resour');
  assert.equal(folder.read("state.backup"), new TextDecoder().decode(good));
});
