import assert from "node:assert/strict";
import { plainCodec } from "../../src/state/mod.ts";
import {
  PROVIDER_MIRROR,
  startProcess,
  temporaryFolder,
  TERRAFORM,
  testWithTools,
  TOFU,
} from "../support/mod.ts";
import { bytesOf, textOf } from "../support/store.ts";

const FILES = {
  "main.tf": `
    resource "terraform_data" "z" {
      input = { s = sensitive("<é>&\\u2028"), n = 123456789012345678901234567890, l = [1, sensitive(2)], e = [] }
    }
    resource "terraform_data" "b" {
      for_each   = toset(["10", "9"])
      depends_on = [terraform_data.z]
      lifecycle { create_before_destroy = true }
      provisioner "local-exec" { command = "test ! -e fail" }
    }
    module "m" {
      source = "./m"
      count  = 2
    }
    check "c" {
      assert {
        condition     = terraform_data.z.id == ""
        error_message = "no"
      }
    }
    output "o" {
      value     = { "10" = toset([1.5]), "9" = null }
      sensitive = true
    }`,
  "m/main.tf": `resource "terraform_data" "inner" { count = 11 }`,
};

const rewrite = (text: string) => textOf(plainCodec.encode(plainCodec.decode(bytesOf(text), "s")))!;
const withoutWriter = (text: string) =>
  text.replace(/"terraform_version": ?"[^"]*"/, '"terraform_version": ""');

testWithTools("a rewrite gives Terraform's own bytes, with tainted and deposed objects", async () => {
  await using folder = await temporaryFolder(FILES);
  const run = (...args: string[]) => startProcess([TERRAFORM, ...args], folder.path).finished;
  await run("init");
  await run("apply", "-auto-approve");
  const applied = folder.read("terraform.tfstate");
  folder.write({ fail: "" });
  await run("apply", "-auto-approve", '-replace=terraform_data.b["9"]');
  const failed = folder.read("terraform.tfstate");
  assert.match(failed, /"tainted"[^]*"deposed"/);
  for (const text of [applied, failed]) assert.equal(withoutWriter(rewrite(text)), withoutWriter(text));
});

testWithTools("OpenTofu plans no change on a rewrite of its state with provider for_each", async () => {
  await using folder = await temporaryFolder({
    "main.tf": `
      provider "random" {
        alias    = "p"
        for_each = { a = 1, b = 2 }
      }
      resource "random_id" "r" {
        for_each    = { a = 2, b = 3 }
        provider    = random.p[each.key]
        byte_length = each.value
      }`,
  });
  const run = (...args: string[]) => startProcess([TOFU, ...args], folder.path).finished;
  await run("init", `-plugin-dir=${PROVIDER_MIRROR}`);
  await run("apply", "-auto-approve");
  folder.write({ "terraform.tfstate": rewrite(folder.read("terraform.tfstate")) });
  const [resource] = JSON.parse(folder.read("terraform.tfstate")).resources;
  assert.equal(resource.provider, undefined);
  assert.match(resource.instances[1].provider, /\.p\["b"\]$/);
  assert.equal((await run("plan", "-detailed-exitcode")).code, 0);
});
