import assert from "node:assert/strict";
import { holdfast, temporaryFolder, terraform, testWithTools, waitFor } from "../support/mod.ts";

const MAIN = `
variable "size" {
  type    = number
  default = 1
}
resource "terraform_data" "a" { input = var.size }
output "size" { value = terraform_data.a.output }
`;
const SAVE = ["plan", "-out=plan"];

const size = (folder, name = "terraform.tfstate") => JSON.parse(folder.read(name)).outputs.size.value;

/** The run fails with `message`, changes no state, and leaves no lock. */
async function assertRefused(folder, args, message, options = {}) {
  const stored = () => folder.exists("terraform.tfstate") && folder.read("terraform.tfstate");
  const before = stored();
  assert.match((await holdfast.run(folder, args, { code: 1, ...options })).stderr, message);
  assert.equal(stored(), before);
  assert.ok(!folder.exists(".terraform.tfstate.lock.info"));
}

Deno.test("a saved plan is applied as it was made, whatever the folder has become, and only once", async () => {
  await using folder = await temporaryFolder({
    "main.tf": `${MAIN}module "child" { source = "./child" }`,
    "child/main.tf": 'resource "terraform_data" "b" {}',
  });
  await holdfast.run(folder, [...SAVE, "-var=size=2"]);
  if (Deno.build.os !== "windows") assert.equal(Deno.statSync(folder.join("plan")).mode & 0o777, 0o600);
  Deno.removeSync(folder.join("child"), { recursive: true });
  folder.write({ "main.tf": "broken {", "terraform.tfvars": "size = 7" });

  await assertRefused(folder, ["apply", "-var=size=3", "plan"], /variables cannot be changed/);
  await assertRefused(folder, ["apply", "-destroy", "plan"], /-destroy asks for something else/);
  await assertRefused(folder, ["apply", "-target=terraform_data.a", "plan"], /-target asks/);
  await assertRefused(folder, ["apply", "plan"], /another workspace/, { env: { TF_WORKSPACE: "other" } });
  const { stdout } = await holdfast.run(folder, ["apply", "-var=size=2.0", "plan"], {
    env: { TF_VAR_size: "9" },
  });
  assert.match(stdout, /Resources: 2 added/);
  assert.equal(size(folder), 2);
  await assertRefused(folder, ["apply", "plan"], /Saved plan is stale/);
});

Deno.test("a plan is stale once the state has another lineage, serial or content", async () => {
  await using folder = await temporaryFolder({ "main.tf": MAIN });
  await holdfast.run(folder, ["apply", "-auto-approve"]);
  await holdfast.run(folder, [...SAVE, "-var=size=2"]);
  const state = JSON.parse(folder.read("terraform.tfstate"));
  for (
    const [edit, message] of [
      [{ lineage: "other" }, /this one has other/],
      [{ serial: 99 }, /now at 99/],
      [{ resources: [] }, /state has changed/],
    ]
  ) {
    folder.write({ "terraform.tfstate": JSON.stringify({ ...state, ...edit }) });
    await assertRefused(folder, ["apply", "plan"], message);
  }
  folder.write({ "terraform.tfstate": JSON.stringify(state) });
  await holdfast.run(folder, ["apply", "plan"]);
  assert.equal(size(folder), 2);
});

Deno.test("a plan goes to the state that -state named, and -out overwrites no work", async () => {
  await using folder = await temporaryFolder({ "main.tf": MAIN });
  await holdfast.run(folder, [...SAVE, "-state=elsewhere"]);
  await holdfast.run(folder, ["apply", "plan"]);
  assert.equal(size(folder, "elsewhere"), 1);
  assert.ok(!folder.exists("terraform.tfstate"));
  await assertRefused(folder, ["plan", "-state=elsewhere", "-out=elsewhere"], /would overwrite elsewhere/);
  await assertRefused(folder, ["plan", "-out=main.tf"], /would overwrite main.tf/);
  assert.equal(folder.read("main.tf"), MAIN);
});

Deno.test("an ephemeral variable is not saved, and must be given again", async () => {
  await using folder = await temporaryFolder({
    "main.tf": `
variable "token" {
  ephemeral = true
  default   = "none"
}
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "echo \${var.token}> seen" }
}`,
  });
  await holdfast.run(folder, [...SAVE, "-var=token=first-secret"]);
  assert.ok(!folder.read("plan").includes("first-secret"));
  await assertRefused(folder, ["apply", "plan"], /No value for ephemeral variable/);
  await holdfast.run(folder, ["apply", "plan"], { env: { TF_VAR_token: "second" } });
  assert.equal(folder.read("seen").trim(), "second");
});

testWithTools(
  "other providers, a peer's plan, and an operation that fell into doubt are refused",
  async () => {
    await using folder = await temporaryFolder({
      "main.tf": `
variable "wait" { default = false }
resource "terraform_data" "a" {}
resource "time_sleep" "slow" {
  count           = var.wait ? 1 : 0
  create_duration = "10m"
}`,
    });
    await terraform.init(folder);
    await terraform.run(folder, ["plan", "-out=theirs"]);
    await assertRefused(
      folder,
      ["apply", "theirs"],
      /Plan files of Terraform and OpenTofu are not supported/,
    );
    await holdfast.run(folder, ["apply", "-auto-approve"]);
    await holdfast.run(folder, [...SAVE, "-var=wait=true"]);

    const lock = folder.read(".terraform.lock.hcl");
    folder.write({ ".terraform.lock.hcl": lock.replace(/version = ".*"/, 'version = "0.0.1"') });
    await assertRefused(folder, ["apply", "plan"], /providers have changed/);
    folder.write({ ".terraform.lock.hcl": lock });

    await using running = holdfast.start(folder, ["apply", "-auto-approve", "-var=wait=true"]);
    const journal = "terraform.tfstate.journal";
    await waitFor(() => folder.exists(journal) && folder.read(journal).includes('"intent"'));
    await running.killTree();
    await assertRefused(folder, ["apply", "plan"], /operations in doubt have changed/);
  },
);

Deno.test("show prints a plan as plan did, and a state without its secrets", async () => {
  await using folder = await temporaryFolder({
    "main.tf": `
resource "terraform_data" "a" { triggers_replace = { open = [1], hidden = sensitive("hush") } }
output "hidden" {
  value     = "hush"
  sensitive = true
}`,
  });
  const show = async (...args) => (await holdfast.run(folder, ["show", ...args])).stdout;
  assert.equal(await show(), "No state.\n");
  const planned = await holdfast.run(folder, SAVE);
  const shown = await show("plan");
  assert.match(shown, /1 to add/);
  assert.ok(planned.stdout.includes(shown));
  await holdfast.run(folder, ["apply", "plan"]);

  const state = JSON.parse(folder.read("terraform.tfstate"));
  const { attributes } = state.resources[0].instances[0];
  assert.equal(
    await show(),
    `# terraform_data.a:
resource "terraform_data" "a" {
    id               = "${attributes.id}"
    triggers_replace = {
        hidden = (sensitive value)
        open   = [
            1,
        ]
    }
}


Outputs:

hidden = (sensitive value)
`,
  );
});
