/** Paths through symbolic links, which must come out as they do in Terraform and OpenTofu. */
import assert from "node:assert/strict";
import {
  type Cli,
  holdfast,
  temporaryFolder,
  terraform,
  testOnPosix,
  testWithTools,
  tofu,
} from "../support/mod.ts";

const OWN_PATH = 'output "path" { value = path.module }\n';
const APPLY = ["apply", "-auto-approve"];

/** The stack real/live is entered as entry/prod, and its modules `app` and `far` are links into real/lib. */
async function linkedStack(main: string) {
  const top = await temporaryFolder({
    "entry/note": "entry",
    "real/note": "real",
    "real/lib/note": "lib",
    "real/lib/db/main.tf": `${OWN_PATH}resource "terraform_data" "real" {}`,
    "real/lib/app/main.tf":
      `${OWN_PATH}module "db" { source = "../db" }\noutput "db" { value = module.db.path }`,
    "real/lib/linked.tf": 'output "linked" { value = path.module }',
    "real/live/db/main.tf": `${OWN_PATH}resource "terraform_data" "decoy" {}`,
    "real/live/note": "live",
  });
  top.write({ "real/live/main.tf": main.replaceAll("TOP", top.path) });
  Deno.symlinkSync("../real/live", top.join("entry/prod"));
  Deno.symlinkSync("../lib/app", top.join("real/live/app"));
  Deno.symlinkSync(top.join("real/lib/app"), top.join("real/live/far"));
  Deno.symlinkSync("../lib/linked.tf", top.join("real/live/linked.tf"));
  const run = (tool: Cli, args: string[], env = {}) =>
    tool.run(top.join("entry/prod"), args, { env: { PWD: top.join("entry/prod"), ...env } });
  const outputs = (state = "real/live/terraform.tfstate") =>
    JSON.parse(top.read(state).replaceAll(top.path, "TOP")).outputs.all.value;
  return Object.assign(top, { run, outputs });
}

for (const tool of [holdfast, terraform, tofu]) {
  testWithTools(`${tool.name} resolves modules, functions, flags and working_dir through links`, async () => {
    await using stack = await linkedStack(`
      terraform {
        backend "local" { path = "app/../state" }
      }
      variable "v" {}
      module "app" { source = "./app" }
      resource "terraform_data" "run" {
        provisioner "local-exec" {
          interpreter = ["sh", "-c"]
          command     = "pwd -P >ran"
          working_dir = "app/.."
        }
      }
      module "far" { source = "./far" }
      module "dots" { source = "./app/../db" }
      module "package" { source = "TOP/real/lib//app" }
      output "all" {
        value = {
          app = module.app, far = module.far, dots = module.dots.path, package = module.package
          cwd = path.cwd, abspath = abspath("../x"), v = var.v
          files = [file("../note"), file("app/../note"), file("\${path.cwd}/../note")]
          set = fileset("app", "*.tf")
        }
      }`);
    stack.write({ "real/lib/v.tfvars": 'v = "lib"' });
    const env = { TF_DATA_DIR: "../data" };
    await stack.run(tool, ["init"], env);
    await stack.run(tool, ["plan", "-var-file=app/../v.tfvars", "-out=app/../plan"], env);
    await stack.run(tool, ["apply", "../lib/plan"], env);
    assert.deepEqual(stack.outputs("real/lib/state"), {
      app: { path: "../lib/app", db: "../lib/db" },
      far: { path: "TOP/real/lib/app", db: "TOP/real/lib/db" },
      dots: "db",
      package: { path: "../data/modules/package/app", db: "TOP/real/lib/db" },
      cwd: "TOP/entry/prod",
      abspath: "TOP/entry/x",
      v: "lib",
      files: ["real", "live", "entry"],
      set: ["main.tf"],
    });
    assert.equal(stack.read("real/lib/ran"), `${stack.join("real/lib")}\n`);
    assert.match(stack.read("real/data/modules/modules.json"), /"Source":"..\/db","Dir":"..\/lib\/db"/);
  });

  testWithTools(`${tool.name} goes by $PWD only while it names the folder`, async () => {
    await using stack = await linkedStack('output "all" { value = [path.cwd, abspath(path.root)] }');
    await stack.run(tool, ["-chdir=../../entry/prod", ...APPLY], { PWD: stack.join("entry") });
    assert.deepEqual(stack.outputs(), ["TOP/real/live", "TOP/real/live"]);
    await tool.run(stack.join("entry"), ["-chdir=prod", ...APPLY], { env: { PWD: stack.join("entry") } });
    assert.deepEqual(stack.outputs(), ["TOP/entry", "TOP/real/live"]);
  });

  testWithTools(`${tool.name} follows a module's changed link only after an upgrade`, async () => {
    await using stack = await linkedStack(
      'module "m" { source = "./app" }\noutput "all" { value = module.m.path }',
    );
    await stack.run(tool, ["init"]);
    Deno.removeSync(stack.join("real/live/app"));
    Deno.symlinkSync("db", stack.join("real/live/app"));
    await stack.run(tool, ["init"]);
    const { output } = await stack.run(tool, APPLY);
    assert.equal(stack.outputs(), "../lib/app");
    assert.equal(output.includes("The link to a module has changed"), tool === holdfast);
    await stack.run(tool, ["init", "-upgrade"]);
    await stack.run(tool, APPLY);
    assert.equal(stack.outputs(), "db");
  });
}

testOnPosix("a saved plan keeps its modules' folders when the links are gone", async () => {
  await using stack = await linkedStack(
    'module "m" { source = "./app" }\noutput "all" { value = module.m.db }',
  );
  await stack.run(holdfast, ["plan", "-out=plan"]);
  Deno.removeSync(stack.join("real/live/app"));
  assert.match(
    (await stack.run(holdfast, ["apply", "plan"])).stdout,
    /terraform_data.real: Creation complete/,
  );
  assert.equal(stack.outputs(), "../lib/db");
});

testOnPosix("a manifest that resolved `../` beside a link does not pin that folder", async () => {
  await using stack = await linkedStack(
    'module "m" { source = "./app" }\noutput "all" { value = module.m.db }',
  );
  const Modules = [{ Key: "m", Source: "./app", Dir: "app" }, { Key: "m.db", Source: "../db", Dir: "db" }];
  stack.write({ "real/live/.terraform/modules/modules.json": JSON.stringify({ Modules }) });
  await stack.run(holdfast, APPLY);
  assert.equal(stack.outputs(), "../lib/db");
});

testOnPosix("a module behind a loop of links is an error", async () => {
  await using stack = await linkedStack('module "m" { source = "./loop" }');
  Deno.symlinkSync("loop", stack.join("real/live/loop"));
  const { stderr } = await holdfast.run(stack.join("real/live"), ["plan"], { code: 1 });
  assert.match(stderr, /Cannot read a module's folder/);
});
