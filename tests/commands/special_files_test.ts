/** Devices, pipes, descriptors, folders and dangling links, named where a file is expected. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { renamePath } from "../../src/platform/mod.ts";
import { type Folder, temporaryFolder, testOnPosix } from "../support/mod.ts";
import { bash, script, shell } from "../support/shell.ts";

const ONE = 'resource "terraform_data" "a" {}\noutput "o" { value = "here" }\n';
const REPLACE = "apply -auto-approve -replace=terraform_data.a";

let applied: Promise<string> | undefined;
async function appliedFolder() {
  const folder = await temporaryFolder({ "main.tf": ONE });
  applied ??= shell(folder, "hf apply -auto-approve -state=kept").then(() => folder.read("kept"));
  folder.write({ kept: await applied });
  return folder;
}

async function killAtThePrompt(folder: Folder, args: string) {
  const line = `mkfifo silent; TF_INPUT=1 hf ${args} 0<>silent`;
  await using running = bash.start(folder, script(line));
  await running.waitForOutput("Enter a value");
}

testOnPosix(
  "a state is read from a pipe, and from a descriptor whose file has no name any more",
  async () => {
    await using folder = await appliedFolder();
    assert.equal((await shell(folder, "cat kept | hf output -raw -state=/dev/stdin o")).stdout, "here");
    assert.match((await shell(folder, "hf plan -state=<(cat kept)")).stdout, /No changes/);
    const unlinked = "cp kept gone; exec 3<gone; rm gone; hf state list -state=/dev/fd/3";
    assert.equal((await shell(folder, unlinked)).stdout, "terraform_data.a\n");
    await shell(folder, "mkfifo pipe; cat kept >pipe & hf apply -auto-approve -state=pipe -state-out=out");
    assert.deepEqual(JSON.parse(folder.read("out")).resources, JSON.parse(folder.read("kept")).resources);
  },
);

testOnPosix("a pipe that gives nothing is not taken for no state", async () => {
  await using folder = await appliedFolder();
  assert.match((await shell(folder, "hf plan -state=<(true)", 1)).stderr, /Nothing came from \/dev\/fd/);
});

testOnPosix("a backup and a plan go through pipes and dangling links, which stay what they are", async () => {
  await using folder = await appliedFolder();
  const before = folder.read("kept");
  await shell(folder, `mkfifo pipe; cat pipe >copy & hf ${REPLACE} -state=kept -backup=pipe && wait`);
  assert.equal(folder.read("copy"), before);
  assert.ok(Deno.statSync(folder.join("pipe")).isFifo);
  await shell(folder, "ln -s target link; hf plan -state=kept -destroy -out=link");
  assert.equal(Deno.readLinkSync(folder.join("link")), "target");
  assert.match((await shell(folder, "hf apply <(cat target)")).stdout, /1 destroyed/);
  await assert.rejects(renamePath(folder.join("copy"), folder.join("pipe")), /not a regular file/);
});

testOnPosix("a pipe is refused as the place for a state before anything is done", async () => {
  await using folder = await appliedFolder();
  const before = folder.read("kept");
  await shell(folder, "mkfifo pipe");
  for (
    const args of [
      `${REPLACE} -state=pipe -lock=false`,
      `${REPLACE} -state=kept -state-out=pipe`,
      "state mv -state=kept -state-out=pipe terraform_data.a terraform_data.b",
    ]
  ) {
    const { stdout, stderr } = await shell(folder, `hf ${args}`, 1);
    assert.match(stderr, /only a regular file can hold a state/);
    assert.equal(stdout, "");
  }
  assert.equal(folder.read("kept"), before);
  assert.deepEqual(readdirSync(folder.path).sort(), ["kept", "main.tf", "pipe"]);
});

testOnPosix("a folder is refused as a state, a backup or a plan before anything is done", async () => {
  await using folder = await appliedFolder();
  const before = folder.read("kept");
  for (const args of [`${REPLACE} -state=.`, `${REPLACE} -state=kept -backup=.`, "plan -state=kept -out=."]) {
    const { stdout, stderr } = await shell(folder, `hf ${args}`, 1);
    assert.match(stderr, /is a folder/);
    assert.equal(stdout, "");
  }
  assert.equal(folder.read("kept"), before);
});

Deno.test({
  name: "a null device takes a backup or a plan and reads as no state, and an endless device is refused",
  ignore: Deno.build.os !== "linux" || Deno.uid() !== 0,
  async fn() {
    await using folder = await appliedFolder();
    await shell(folder, "mknod null c 1 3 && mknod zero c 1 5 && ln -s null link");
    await shell(folder, `hf ${REPLACE} -state=kept -backup=link`);
    assert.match((await shell(folder, "hf plan -state=null -out=null")).stdout, /1 to add/);
    assert.ok(Deno.statSync(folder.join("link")).isCharDevice);
    assert.match((await shell(folder, "hf state list -state=zero", 1)).stderr, /limit of 512 MiB/);
  },
});

testOnPosix("a variables file in a pipe serves both the backend and the plan", async () => {
  await using folder = await temporaryFolder({
    "main.tf": `variable "v" { default = "default" }
      terraform {
        backend "local" { path = var.v }
      }
      output "o" { value = var.v }`,
  });
  const file = `-var-file=<(echo 'v = "piped"')`;
  assert.match((await shell(folder, `hf init ${file} && hf plan ${file}`)).stdout, /o = "piped"/);
});

testOnPosix("-state-out holds the resources after a kill at the prompt, and is gone after a no", async () => {
  await using folder = await appliedFolder();
  const args = "destroy -state=kept -state-out=out";
  await shell(folder, `echo no | TF_INPUT=1 hf ${args}`, 1);
  assert.ok(!folder.exists("out"));
  await killAtThePrompt(folder, args);
  assert.equal(folder.read("out"), folder.read("kept"));
});

testOnPosix("a kill at the question of a migration leaves no empty state at the destination", async () => {
  await using folder = await appliedFolder();
  folder.write({
    "terraform.tfstate": folder.read("kept"),
    "backend.tf": 'terraform {\n  backend "local" { path = "moved" }\n}\n',
  });
  await killAtThePrompt(folder, "init");
  assert.ok(!folder.exists("moved"));
});
