import assert from "node:assert/strict";
import { holdfast, temporaryFolder, testWithTools, tofu } from "../support/mod.ts";

const FILES = {
  "main.tf": `
    variable "typed" {
      type        = object({ a = optional(number, 1), b = list(any) })
      description = "Typed."
      sensitive   = true
      default     = null
    }
    variable "needed" {}
    provider "random" { alias = "own" }
    module "m" {
      source    = "./m"
      providers = { random = random, random.passed = random.own }
      size      = var.needed
    }
    output "o" { value = module.m.id }`,
  "m/main.tf": `
    terraform {
      required_providers {
        random = { source = "hashicorp/random", version = ">= 3", configuration_aliases = [random.passed] }
      }
    }
    variable "size" { type = any }
    variable "inner" { default = "./k" }
    variable "token" {
      ephemeral  = true
      default    = 1
      deprecated = "Gone."
    }
    ephemeral "random_password" "p" {
      length = 3
    }
    data "terraform_remote_state" "d" { backend = "local" }
    resource "random_id" "a" {
      provider    = random.passed
      for_each    = toset(["a"])
      byte_length = var.size
      depends_on  = [module.k]
      provisioner "local-exec" { command = "true" }
    }
    module "k" {
      source = var.inner
      count  = 1
    }
    output "id" { value = random_id.a }
    output "token" {
      value     = var.token
      ephemeral = true
    }`,
  "m/k/main.tf": "",
};

testWithTools("show -module and show -config print what OpenTofu prints", async () => {
  await using folder = await temporaryFolder(FILES);
  const compare = async (...args: string[]) => {
    const [own, theirs] = await Promise.all(
      [holdfast, tofu].map(async (tool) =>
        JSON.parse((await tool.run(folder, ["show", "-json", ...args])).stdout)
      ),
    );
    assert.deepEqual(own, theirs);
  };
  await compare("-module=.");
  await compare("-module=m");
  await compare("-module=m", "-var=inner=acme/absent/aws");
  await tofu.init(folder);
  await compare("-config");
});

Deno.test("a configuration is shown only as JSON, and only if there is one", async () => {
  await using folder = await temporaryFolder({
    "m/main.tf": "",
    "bad/main.tf": "oops {}",
    "none/README": "",
  });
  for (
    const [args, expected] of [
      [["-module=m"], /Add -json/],
      [["-json", "-module=m", "-config"], /Give only one/],
      [["-json", "-module=none"], /none has no \.tf file/],
      [["-json", "-module=absent"], /absent/],
      [["-json", "-module=bad"], /bad\/main\.tf/],
      [["-json", "-config"], /has no \.tf file/],
    ]
  ) assert.match((await holdfast.run(folder, ["show", ...args], { code: 1 })).stderr, expected);
});
