/** What holdfast takes from the environment and the names of files, and what it passes on to child processes. */
import assert from "node:assert/strict";
import {
  holdfast,
  startProcess,
  temporaryFolder,
  testOnLinux,
  testOnPosix,
  testWithTools,
} from "../support/mod.ts";
import { makeCertificates } from "../support/certificates.ts";
import { shell } from "../support/shell.ts";

const APPLY = ["apply", "-auto-approve"];
const provisioned = (command: string) => ({
  "main.tf": `resource "terraform_data" "a" {
    provisioner "local-exec" { command = ${JSON.stringify(command)} }
  }`,
});

testOnPosix(
  "on a machine without Node.js, a provisioner gets the user's PATH and finds no node",
  async () => {
    await using folder = await temporaryFolder(
      provisioned('echo "$PATH,$DENO_NODE_SHIM_ACTIVE,$(command -v node)" >seen'),
    );
    const PATH = `${folder.join("one")}:${folder.join("two")}`;
    await holdfast.run(folder, APPLY, { env: { PATH, DENO_NODE_SHIM_ACTIVE: undefined } });
    assert.equal(folder.read("seen"), `${PATH},,\n`);
  },
);

testOnPosix("without a PATH, a provisioner's shell uses its default one", async () => {
  await using folder = await temporaryFolder(provisioned("echo found | cat >seen"));
  await holdfast.run(folder, APPLY, { env: { PATH: undefined, DENO_NODE_SHIM_ACTIVE: undefined } });
  assert.equal(folder.read("seen"), "found\n");
});

testOnLinux("a variable that is not UTF-8 reaches a provisioner byte for byte", async () => {
  await using folder = await temporaryFolder(provisioned('printf %s "$LATIN" >seen'));
  await shell(folder, "LATIN=$'caf\\xe9' hf apply -auto-approve");
  assert.equal(Deno.readFileSync(folder.join("seen")).toHex(), "636166e9");
});

testOnLinux("a setting that is not UTF-8 is refused by name, and its value is not shown", async () => {
  await using folder = await temporaryFolder({ "main.tf": 'variable "v" { default = "unmeant" }' });
  for (const name of ["TF_VAR_v", "TF_CLI_ARGS_apply"]) {
    const { stderr } = await shell(folder, `${name}=$'secret\\xe9' hf apply -auto-approve`, 1);
    assert.match(stderr, new RegExp(`The value of ${name} is not UTF-8`));
    assert.doesNotMatch(stderr, /secret/);
  }
  assert.ok(!folder.exists("terraform.tfstate"));
});

testOnLinux("a name that is not UTF-8 is refused where it counts, and passed over elsewhere", async () => {
  await using folder = await temporaryFolder({ "main.tf": "", "site/a/x.txt": "", "site/\ufffd.md": "" });
  const evaluate = (pattern: string, code = 0) =>
    shell(folder, `echo 'join(",", fileset("site", "${pattern}"))' | hf console`, code);
  await shell(folder, "touch site/$'caf\\xe9.html' $'caf\\xe9.txt'");
  assert.equal((await evaluate("{**/*.md,*/x.txt}")).stdout, '"a/x.txt,\ufffd.md"\n');
  assert.match((await evaluate("*.html", 1)).stderr, /caf\ufffd\.html" is not UTF-8/);
  await shell(folder, "mkdir site/$'d\\xe9'");
  for (const pattern of ["**/*.txt", "*/x.txt"]) {
    assert.match((await evaluate(pattern, 1)).stderr, /d\ufffd" is not UTF-8/);
  }
  assert.match((await shell(folder, "hf fmt -recursive", 2)).stderr, /d\ufffd[^]*name is not UTF-8/);
  await shell(folder, "touch $'caf\\xe9.tf'");
  assert.match((await shell(folder, "hf plan", 1)).stderr, /The name of caf\ufffd\.tf is not UTF-8/);
});

testWithTools("NODE_TLS_REJECT_UNAUTHORIZED does not turn off the check of a certificate", async () => {
  const { ca, server: pair } = await makeCertificates("nobody");
  let requests = 0;
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {}, ...pair }, () => {
    requests++;
    return new Response("", { status: 403 });
  });
  await using folder = await temporaryFolder({ "ca.pem": ca });
  const list = ["token", "list", `-server=https://localhost:${server.addr.port}`];
  const env = { HOLDFAST_SERVER_TOKEN: "secret", NODE_TLS_REJECT_UNAUTHORIZED: "0" };
  assert.match((await holdfast.run(folder, list, { env, code: 1 })).stderr, /certificate|issuer/i);
  assert.equal(requests, 0);
  await holdfast.run(folder, list, { env: { ...env, SSL_CERT_FILE: folder.join("ca.pem") }, code: 1 });
  assert.equal(requests, 1);
});

Deno.test("DENO_SERVE_ADDRESS does not move the server from where it was told to listen", async () => {
  await using folder = await temporaryFolder();
  using taken = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const env = { DENO_SERVE_ADDRESS: `tcp:127.0.0.1:${taken.addr.port}` };
  await using running = holdfast.start(folder, ["serve", "-listen=127.0.0.1:0"], { env });
  await running.waitForOutput(/Serving .*\n/);
  assert.notEqual(/:(\d+)\n/.exec(running.output())![1], String(taken.addr.port));
});

testOnPosix(
  "a variable that is hidden from Deno reaches provisioners and other child processes",
  async () => {
    const env = { DENO_SERVE_ADDRESS: "tcp:127.0.0.1:9" };
    const script = 'echo "$DENO_SERVE_ADDRESS"';
    const platform = import.meta.resolve("../../src/platform/mod.ts");
    await using folder = await temporaryFolder({
      ...provisioned(`${script} >seen`),
      "program.ts": `
      import { childOutput, restoreEnvironment, shellCommand } from "${platform}";
      restoreEnvironment();
      console.log((await childOutput(shellCommand(${JSON.stringify(script)}))).stdout.trim());`,
    });
    await holdfast.run(folder, APPLY, { env });
    const helper = await startProcess([Deno.execPath(), "run", "-A", "program.ts"], folder.path, { env })
      .finished;
    assert.deepEqual([folder.read("seen"), helper.output], Array(2).fill("tcp:127.0.0.1:9\n"));
  },
);
