/** `deno task test:bundle` has installed holdfast into the folder INSTALLS, and deleted what it came from. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { RUNTIME_FLAGS } from "../../scripts/release/bundle.ts";
import { HIDDEN_BY_LAUNCHER } from "../../src/platform/mod.ts";
import { freePort } from "../support/free_port.ts";
import { commandLine, PROJECT_DIR, startProcess, temporaryFolder } from "../support/mod.ts";

const INSTALLS = Deno.env.get("INSTALLS")!;
const APPLY = ["apply", "-auto-approve"];
const CONFIG = `
variable "wait-s" {}
resource "terraform_data" "quick" {}
resource "terraform_data" "slow" {
  depends_on = [terraform_data.quick]
  provisioner "local-exec" { command = "echo waiting; exec sleep \${var.wait-s}" }
}`;

for (const way of ["task", "tarball", "git"]) {
  const installed = commandLine(way, [join(INSTALLS, way, "bin", "holdfast")]);

  Deno.test(`installed by ${way}, holdfast loses nothing to a kill, with an empty home`, async () => {
    // The user's folder has a project file of its own, which is none of holdfast's business.
    await using folder = await temporaryFolder({ "main.tf": CONFIG, "deno.json": "{ broken" });
    await using home = await temporaryFolder();
    const env = (waitS: string) => ({
      env: { "HOME": home.path, "DENO_DIR": undefined, "XDG_CACHE_HOME": undefined, "TF_VAR_wait-s": waitS },
    });
    await using running = installed.start(folder, APPLY, env("600"));
    await running.waitForOutput("(local-exec): waiting");
    await running.killTree();
    await installed.run(folder, ["recover"], env("0"));
    const { stdout } = await installed.run(folder, APPLY, env("0"));
    assert.match(stdout, /Resources: 1 added, 0 changed, 1 destroyed/);
    assert.doesNotMatch(stdout, /quick: Creating/);
  });

  Deno.test(`installed by ${way}, the launcher becomes Deno, so one signal is one`, async () => {
    await using folder = await temporaryFolder({ "main.tf": CONFIG });
    await using running = installed.start(folder, [...APPLY, "-var=wait-s=600"]);
    await running.waitForOutput("(local-exec): waiting");
    const ps = await startProcess(["ps", "-ww", "-o", "args=", "-p", `${running.pid}`], folder.path).finished;
    assert.ok(ps.stdout.startsWith(join(INSTALLS, way)), ps.stdout);
    assert.ok(ps.stdout.includes(`/deno run ${RUNTIME_FLAGS.join(" ")} `), ps.stdout);
    running.signal("SIGTERM");
    const { code, output } = await running.finished;
    assert.equal(code, 1);
    assert.match(output, /Stopping \(SIGTERM\)/);
    assert.doesNotMatch(output, /Stopping at once/);
  });
}

Deno.test("a short command loads one large part, and not the module system of Node.js", async () => {
  const start = readFileSync(join(INSTALLS, "dist/parts/start.js"), "utf8");
  assert.doesNotMatch(start, /(from|import)"\.\//);
  await using folder = await temporaryFolder({ "main.tf": "" });
  const installed = commandLine("task", [join(INSTALLS, "task", "bin", "holdfast")]);
  const env = { DENO_DIR: folder.join("deno"), DENO_LOG_LAZY_LOAD: "1" };
  // The first run fills Deno's cache and tidies it, which does need the module system.
  await installed.run(folder, ["validate"], { env });
  const { stderr } = await installed.run(folder, ["validate"], { env });
  assert.match(stderr, /node:path/);
  assert.doesNotMatch(stderr, /node:module/);
});

Deno.test("the launcher passes the user's environment on, and runs nothing that it names", async () => {
  await using folder = await temporaryFolder({
    "main.tf": `resource "terraform_data" "a" {
      provisioner "local-exec" {
        command = "env -0 >seen"
      }
    }`,
    "bash_env": "export AWS_PROFILE=other",
  });
  const env = {
    BASH_ENV: folder.join("bash_env"),
    AWS_PROFILE: "chosen",
    NODE_OPTIONS: "--require absent/agent",
    ...Object.fromEntries(["root", "folder", "deno", "name"].map((name) => [name, "the user's"])),
  };
  const installed = commandLine("task", [join(INSTALLS, "task", "bin", "holdfast")]);
  const seenWith = async (more) => {
    await installed.run(folder, [...APPLY, "-replace=terraform_data.a"], { env: { ...env, ...more } });
    return Object.fromEntries(folder.read("seen").split("\0").map((entry) => entry.split(/=(.*)/s)));
  };
  const seen = await seenWith({ SHELLOPTS: "errexit:nounset" });
  assert.deepEqual(Object.fromEntries(Object.keys(env).map((name) => [name, seen[name]])), env);
  assert.deepEqual(seen.SHELLOPTS.match(/errexit|nounset|posix/g), ["errexit", "nounset"]);
  assert.deepEqual(Object.keys(seen).filter((name) => /^(holdfast_|HOLDFAST_NODE|POSIXLY)/.test(name)), []);
  assert.ok("POSIXLY_CORRECT" in await seenWith({ POSIXLY_CORRECT: "1" }));
  // The proxy keeps Deno's update check on this machine, should the launcher ever fail to turn it off.
  const unset = { DENO_NO_UPDATE_CHECK: undefined, HTTPS_PROXY: "http://127.0.0.1:9" };
  assert.equal((await seenWith(unset)).DENO_NO_UPDATE_CHECK, "1");
});

Deno.test("settings for Deno and Node.js reach a provisioner, and holdfast itself obeys none", async () => {
  const paths = [];
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    paths.push(new URL(request.url).pathname);
    return new Response(null, { status: request.method === "GET" ? 404 : 200 });
  });
  const url = `http://127.0.0.1:${server.addr.port}`;
  await using folder = await temporaryFolder({
    "main.tf": `terraform {
      backend "http" { address = "${url}/state" }
    }
    resource "terraform_data" "a" {
      provisioner "local-exec" { command = "env -0 >seen" }
    }`,
  });
  const settings = {
    NODE_OPTIONS: "--require absent/agent",
    NODE_DEBUG: "http",
    NODE_CHANNEL_FD: "3",
    OTEL_DENO: "true",
    DENO_AUDIT_PERMISSIONS: "audit",
    DENO_COVERAGE_DIR: "coverage",
    DENO_LOG: "debug",
    SSLKEYLOGFILE: "keys",
  };
  assert.deepEqual(Object.keys(settings), HIDDEN_BY_LAUNCHER);
  const env = { ...settings, OTEL_EXPORTER_OTLP_ENDPOINT: `${url}/telemetry` };
  const installed = commandLine("task", [join(INSTALLS, "task", "bin", "holdfast")]);
  await installed.run(folder, ["init"], { env });
  const { stderr } = await installed.run(folder, APPLY, { env });
  assert.doesNotMatch(stderr, /HTTP \d+:|DEBUG/);
  assert.deepEqual(paths.filter((path) => path.startsWith("/telemetry")), []);
  assert.deepEqual(["audit", "coverage", "keys"].filter((name) => folder.exists(name)), []);
  const seen = folder.read("seen").split("\0");
  for (const [name, value] of Object.entries(settings)) {
    assert.deepEqual(seen.filter((entry) => entry.includes(`${name}=`)), [`${name}=${value}`]);
  }
});

Deno.test("a link named after Terraform or OpenTofu stands in for that tool", async () => {
  await using folder = await temporaryFolder();
  Deno.symlinkSync(join(INSTALLS, "tarball", "bin", "holdfast"), folder.join("tofu"));
  const version = async (path: string) => (await commandLine(path, [path]).run(folder, ["version"])).stdout;
  assert.match(await version(join(INSTALLS, "task", "bin", "terraform")), /^Terraform v1\.[^]*holdfast v/);
  assert.match(await version(folder.join("tofu")), /^OpenTofu v1\.[^]*holdfast v/);
  assert.ok(!existsSync(join(INSTALLS, "task", "bin", "tofu")));
});

Deno.test("deno task install does not replace another program with a link", async () => {
  await using prefix = await temporaryFolder({ "bin/tofu": "the real one" });
  const argv = [Deno.execPath(), "task", "install", "--link=tofu", prefix.path];
  const { code, output } = await startProcess(argv, PROJECT_DIR).finished;
  assert.deepEqual([code, prefix.read("bin/tofu"), prefix.exists("lib")], [1, "the real one", false]);
  assert.match(output, /tofu exists, and is not holdfast's link/);
});

Deno.test("deno task install puts completions where the shells look", () => {
  for (const path of ["bash-completion/completions/holdfast", "zsh/site-functions/_holdfast"]) {
    assert.match(readFileSync(join(INSTALLS, "task", "share", path), "utf8"), /-auto-approve/);
  }
});

Deno.test("the compile step accepts the bundle, and lists its output's checksum", () => {
  const [, digest, name] = /^(\w{64}) {2}(holdfast_\w+)\n$/.exec(
    readFileSync(join(INSTALLS, "dist", "SHA256SUMS"), "utf8"),
  )!;
  const executable = readFileSync(join(INSTALLS, "dist", name));
  assert.equal(createHash("sha256").update(executable).digest("hex"), digest);
  assert.ok(executable.includes("Nothing to recover."));
  const parts = readdirSync(join(INSTALLS, "dist", "parts"));
  const names = new Set(executable.toString("latin1").match(/"n":"[\w.-]+\.js"/g));
  assert.ok(parts.length > 100);
  assert.deepEqual(parts.filter((part) => !names.has(`"n":"${part}"`)), []);
  assert.match(readFileSync(join(INSTALLS, "dist", "LICENSES.txt"), "utf8"), /^openpgp \S+ \(LGPL/m);
});

Deno.test("the compile task says what to do when the runtime cannot be downloaded", async () => {
  const env = { HTTPS_PROXY: `http://127.0.0.1:${freePort()}`, NO_PROXY: undefined, no_proxy: undefined };
  // A target that nobody here has compiled for, whose runtime Deno's cache would then hold.
  const argv = [Deno.execPath(), "task", "compile", "darwin_amd64"];
  const { code, output } = await startProcess(argv, PROJECT_DIR, { env }).finished;
  assert.equal(code, 1);
  assert.match(output, /could not be downloaded[^]*denort-x86_64-apple-darwin\.zip[^]*DENORT_BIN/);
});
