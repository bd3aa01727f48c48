import assert from "node:assert/strict";
import { type Folder, holdfast, startMoto, temporaryFolder, testWithTools, tofu } from "../support/mod.ts";

const SECRET = /ZEB|987654/;
const VALUES = {
  text: "ZEBRA-1",
  short: "ZEB",
  quoted: 'ZEB"<\nZEBRA é',
  n: -987654,
  map: { ZEBKEY: "ZEBRA" },
};
const VARIABLES = {
  "variables.tf": Object.keys(VALUES).map((name) => `variable "${name}" { sensitive = true }\n`).join(""),
  "terraform.tfvars.json": JSON.stringify(VALUES),
};

async function assertDiscreet(folder: Folder, args: string[], code = 0): Promise<string> {
  const { output } = await holdfast.run(folder, args, { code, env: { TF_LOG_CORE: "trace" } });
  assert.doesNotMatch(output, SECRET);
  return output;
}

testWithTools("a provider's errors lose secrets that are short, escaped, numbers or keys", async () => {
  await using folder = await temporaryFolder({
    ...VARIABLES,
    "main.tf": `
      resource "time_static" "short" { rfc3339 = var.short }
      resource "time_static" "quoted" { rfc3339 = var.quoted }
      resource "tls_private_key" "quoted" { algorithm = var.quoted }
      resource "random_password" "number" { length = var.n }
      data "external" "echo" {
        program = ["sh", "-c", "cat >&2; false"]
        query   = merge(var.map, { a = var.quoted })
      }
      resource "terraform_data" "count" { count = var.text }
      resource "terraform_data" "negative" { count = var.n }`,
  });
  await holdfast.init(folder);
  const output = await assertDiscreet(folder, ["plan", "-json"], 1);
  assert.equal(new Set(output.match(/"start_line":\d+/g)).size, 7);
});

Deno.test("diffs, provisioners and events show no secret", async () => {
  await using folder = await temporaryFolder({
    ...VARIABLES,
    "main.tf": `
      resource "terraform_data" "a" {
        input = { nested = [var.map], set = toset([var.text]) }
        provisioner "local-exec" { command = "echo \${var.text}" }
      }
      output "o" {
        value     = var.map
        sensitive = true
      }`,
  });
  await assertDiscreet(folder, ["apply", "-auto-approve", "-json"]);
  assert.match(await assertDiscreet(folder, ["plan", "-var=text=ZEBRA-2"]), /1 to change/);
  assert.match(await assertDiscreet(folder, ["destroy", "-auto-approve"]), /output += \(sensitive value\)/);
});

testWithTools("ephemeral and write-only values reach no file, even in a killed run", async () => {
  await using moto = await startMoto();
  await using folder = await temporaryFolder({
    "main.tf": `${moto.providerBlock}
      variable "token" { ephemeral = true }
      resource "aws_ssm_parameter" "p" {
        for_each         = toset(["ephemeral", "plain"])
        name             = "stored-\${each.key}"
        type             = "SecureString"
        value_wo         = each.key == "plain" ? upper("zebra") : var.token
        value_wo_version = 1
      }
      resource "terraform_data" "slow" {
        depends_on = [aws_ssm_parameter.p]
        provisioner "local-exec" { command = "sleep 60 # \${var.token}" }
      }`,
  });
  await holdfast.init(folder);
  const stored = () =>
    [...Deno.readDirSync(folder.path)].filter(({ isFile, name }) => isFile && name !== "main.tf")
      .map(({ name }) => folder.read(name)).join("");
  const args = ["apply", "-auto-approve", "-var=token=ZEBRA"];
  await using running = holdfast.start(folder, args, { env: moto.env });
  await running.waitForOutput("output suppressed");
  await running.killTree();
  const killed = stored();
  await holdfast.run(folder, ["recover"], { code: "any" });
  for (const text of [killed, stored()]) {
    assert.match(text, /parameter\/stored-plain/);
    assert.doesNotMatch(text, /ZEBRA/);
  }
});

testWithTools(
  "a sensitive for_each hides nested blocks, without an update of what OpenTofu stored",
  async () => {
    await using moto = await startMoto();
    const template = (size, type = '"gp3"') => ({
      "main.tf": `${moto.providerBlock}
      resource "aws_launch_template" "a" {
        dynamic "block_device_mappings" {
          for_each = sensitive([${size}])
          content {
            device_name = "/dev/sda"
            ebs {
              volume_size = block_device_mappings.value
              volume_type = ${type}
            }
          }
        }
      }`,
    });
    await using folder = await temporaryFolder(template(1234));
    const { env } = moto;
    await tofu.init(folder);
    await tofu.run(folder, ["apply", "-auto-approve"], { env });
    await holdfast.run(folder, ["plan", "-detailed-exitcode", "-refresh=false"], { env });

    folder.write(template(1234, 'sensitive("gp3")'));
    await holdfast.run(folder, ["plan", "-detailed-exitcode", "-refresh=false"], { env, code: 2 });
    folder.write(template(987654));
    const { output } = await holdfast.run(folder, ["plan", "-refresh=false"], { env });
    assert.match(output, /~ volume_size += \(sensitive value\)/);
    assert.doesNotMatch(output, SECRET);
  },
);
