import assert from "node:assert/strict";
import { holdfast, startMoto, temporaryFolder, terraform, testWithTools } from "../support/mod.ts";

/** `ingress` is an attribute that is written as blocks, and `entry` is a set of true blocks. */
const CONFIGURATION = `
variable "numbers" { type = list(number) }
resource "terraform_data" "late" { input = var.numbers }

resource "aws_security_group" "web" {
  name = "web"
  dynamic "ingress" {
    for_each = terraform_data.late.output
    content {
      protocol    = "tcp"
      from_port   = ingress.value
      to_port     = ingress.value
      cidr_blocks = ["10.0.0.0/8"]
    }
  }
}

resource "aws_ec2_managed_prefix_list" "nets" {
  name           = "nets"
  address_family = "IPv4"
  max_entries    = 5
  dynamic "entry" {
    for_each = terraform_data.late.output
    content { cidr = "10.\${entry.value}.0.0/16" }
  }
}

output "ports" { value = sort(aws_security_group.web.ingress[*].to_port) }
output "nets" { value = sort(aws_ec2_managed_prefix_list.nets.entry[*].cidr) }
`;

testWithTools("a dynamic block with an unknown for_each creates and updates a legacy resource", async () => {
  await using moto = await startMoto();
  await using folder = await temporaryFolder({ "main.tf": moto.providerBlock + CONFIGURATION });
  await holdfast.init(folder);
  for (const numbers of [[1], [2, 3]]) {
    const args = ["apply", "-auto-approve", `-var=numbers=${JSON.stringify(numbers)}`];
    await holdfast.run(folder, args, { env: moto.env });
    const { ports, nets } = JSON.parse(folder.read("terraform.tfstate")).outputs;
    assert.deepEqual(ports.value, numbers.map(String));
    assert.deepEqual(nets.value, numbers.map((number) => `10.${number}.0.0/16`));
  }
});

testWithTools("unknown blocks do not replace a resource that reads them, as in Terraform", async () => {
  await using moto = await startMoto();
  const reading = `
variable "round" {}
resource "terraform_data" "late" { input = { round = var.round, numbers = [1] } }
resource "aws_ec2_managed_prefix_list" "nets" {
  name           = "nets"
  address_family = "IPv4"
  max_entries    = 5
  tags           = { round = var.round }
  dynamic "entry" {
    for_each = terraform_data.late.output.numbers
    content { cidr = "10.\${entry.value}.0.0/16" }
  }
}
locals { entries = aws_ec2_managed_prefix_list.nets.entry }
resource "terraform_data" "reader" { triggers_replace = local.entries }
`;
  for (const tool of [terraform, holdfast]) {
    await using folder = await temporaryFolder({ "main.tf": moto.providerBlock + reading });
    await tool.init(folder);
    await tool.run(folder, ["apply", "-auto-approve", "-var=round=1"], { env: moto.env });
    const { stdout } = await tool.run(folder, ["apply", "-auto-approve", "-var=round=2"], { env: moto.env });
    assert.match(stdout, /0 added, 2 changed, 0 destroyed/, tool.name);
  }
});
