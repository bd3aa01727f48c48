/** Compares the whole text of plans, states and outputs with Terraform's. */
import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { holdfast, temporaryFolder, terraform, testWithTools } from "../support/mod.ts";

/** Without the lines about each step, whose order varies, and with one name for both tools. */
function comparable(stdout: string): string {
  return stdout.replace(/^\S+: (Refreshing state|Reading|Read complete|Preparing import).*\n/gm, "")
    .replace(/[Tt]erraform(?![_.])/g, "holdfast");
}

async function assertSameText(folder, args: string[], options = {}): Promise<string> {
  const flags = args[0] === "plan" ? ["-lock=false"] : [];
  const [ours, theirs] = await Promise.all(
    [holdfast, terraform].map((tool) => tool.run(folder, [...args, ...flags], options)),
  );
  assert.equal(comparable(ours.stdout), comparable(theirs.stdout));
  return ours.stdout;
}

const UNKNOWN = "terraform_data.later.output";
const LATER = (stage: number) => `resource "terraform_data" "later" { input = ${stage} }\n`;

/** Values without a declared type, before and after. */
const VALUES = {
  escapes: [
    String.raw`"$${"$"}{a} %%{b} \t\u0001\u001b\u007f\u00a0\u202e\U000E0001 é \\ \" \r \u0007"`,
    '"x"',
  ],
  crlf: [String.raw`"one\r\ntwo\r\n"`, String.raw`"one\r\nthree\r\n"`],
  outer_space: [String.raw`"\n  a\n\n\tb  \n\n"`, String.raw`"\n  a\n\n\tc  \n\n"`],
  becomes_lines: ['"a"', String.raw`"a\nb"`],
  as_many_lines: [String.raw`"a\nb\nc\nd"`, String.raw`"a\nx\ny\nd"`],
  json_spacing: ["jsonencode({ a = [1] })", String.raw`"{ \"a\": [1] }"`],
  json_digits: ['"[1.0, 1e3, 12345678901234567890123]"', '"[1, 1e3, 12345678901234567890124]"'],
  json_after_space: ['" [1]"', '"[1] x"'],
  json_removed: ['"{}"', "null"],
  map: ['tomap({ a = "1", "b c" = "2", id = "x", n = null })', 'tomap({ a = "2", "d:e" = "", id = "x" })'],
  keys: ['{ "é" = 1, "日本語" = 1, "1a" = 1, "a-b" = 1, "" = 1 }', "null"],
  set: ['toset(["a", "b", "c", "d"])', 'toset(["a", "b", "c", "e"])'],
  reordered: ["[1, 2, 3, 4, 5, 6]", "[1, 2, 4, 3, 5, 6]"],
  unknown_member: ["{ a = null, b = [1, 2] }", `{ a = ${UNKNOWN}, b = [1, ${UNKNOWN}] }`],
  only_retyped: ['tolist(["a"])', 'toset(["a"])'],
};

/** `triggers_replace` has no copy in `output`, which holdfast would hide too. */
const SECRETS = {
  becomes_secret: ['"a"', 'sensitive("a")'],
  stops_being_secret: ['sensitive("a")', '"b"'],
  secret_item: ['["a", sensitive(1), "c"]', '["a", sensitive(2), "c", "d"]'],
};

function untyped(stage: number): string {
  const blocks = Object.entries(VALUES).map(([name, sides]) =>
    `resource "terraform_data" "${name}" { input = ${sides[stage]} }\noutput "${name}" { value = ${
      sides[stage]
    } }\n`
  );
  const secrets = Object.entries({ ...SECRETS, plain_cause: ['"a"', '"b"'] }).map(([name, sides]) =>
    `resource "terraform_data" "${name}" { triggers_replace = ${sides[stage]} }\n`
  );
  return [LATER(stage), 'output "unchanged_with_the_longest_name" { value = "" }\n', ...blocks, ...secrets]
    .join("");
}

testWithTools("values without a type read as in Terraform", async () => {
  await using folder = await temporaryFolder({ "main.tf": untyped(0) });
  await assertSameText(folder, ["plan"], { env: { TF_IN_AUTOMATION: "" } });
  await holdfast.run(folder, ["apply", "-auto-approve"]);
  for (const args of [["show"], ["output"], ["state", "show", "terraform_data.map"], ["plan", "-destroy"]]) {
    await assertSameText(folder, args);
  }
  folder.write({ "main.tf": untyped(1) });
  await assertSameText(folder, ["plan"]);
});

testWithTools("changes between generated values read as in Terraform", async () => {
  const leaf = fc.constantFrom(1, 2, "a", "b", "", null, true, "a\nb", "a\nc\nd", "[1,2]", '{"a":1}');
  const { any } = fc.letrec((tie) => ({
    any: fc.oneof(
      { maxDepth: 2 },
      leaf,
      fc.array(tie("any"), { maxLength: 4 }),
      fc.dictionary(fc.constantFrom("a", "id", "b c"), tie("any")),
    ),
  }));
  const letters = fc.array(fc.constantFrom(..."abc"), { maxLength: 7 });
  const pairs = await fc.sample(fc.oneof(fc.tuple(any, any), fc.tuple(letters, letters)), {
    seed: 1,
    numRuns: 200,
  });
  const stage = (side: number) => ({
    "main.tf": pairs.map((pair, n) => `output "o${n}" { value = ${JSON.stringify(pair[side])} }\n`).join(""),
  });
  await using folder = await temporaryFolder(stage(0));
  await holdfast.run(folder, ["apply", "-auto-approve"]);
  folder.write(stage(1));
  await assertSameText(folder, ["plan"]);
});

const TYPED = `
variable "next" { default = "" }
locals { next = var.next != "" }
resource "terraform_data" "later" { input = local.next ? [2] : [1] }
resource "tls_private_key" "key" { algorithm = "ED25519" }
resource "tls_cert_request" "blanks" {
  private_key_pem = tls_private_key.key.private_key_pem
  dns_names       = local.next ? ["a", "", "c"] : ["a", "b"]
  subject {
    common_name  = local.next ? "" : "x"
    country      = ""
    organization = local.next ? "x" : ""
  }
}
resource "tls_cert_request" "unknown_block" {
  private_key_pem = tls_private_key.key.private_key_pem
  dynamic "subject" {
    for_each = terraform_data.later.output
    content { common_name = "x" }
  }
}
resource "null_resource" "map" { triggers = local.next ? { a = "", b = "x", d = "" } : { a = "x", b = "", c = "y" } }
resource "null_resource" "map_removed" { triggers = local.next ? null : { a = "x" } }
resource "local_file" "json" {
  for_each = { spacing = "{ \\"a\\": 1 }", value = "{\\"a\\":2}", text = "x" }
  filename = "\${each.key}.json"
  content  = local.next ? each.value : "{\\"a\\":1}"
}
resource "local_file" "referred_to" {
  filename = "referred_to.txt"
  content  = "x"
}
resource "local_file" "alone" {
  filename = "alone.txt"
  content  = "x"
}
output "checksum" { value = local_file.referred_to.content_md5 }
output "map" { value = null_resource.map.triggers }
module "a" { source = "./outer" }
module "b" { source = "./outer/inner" }
`;

testWithTools("the resources of providers, and their drift, read as in Terraform", async () => {
  await using folder = await temporaryFolder({
    "main.tf": TYPED,
    "outer/main.tf": 'module "inner" { source = "./inner" }',
    "outer/inner/main.tf": 'resource "terraform_data" "leaf" { count = 2 }',
  });
  await terraform.init(folder);
  await holdfast.run(folder, ["apply", "-auto-approve"]);
  await assertSameText(folder, ["show"]);
  for (const name of ["referred_to.txt", "alone.txt"]) await Deno.remove(join(folder.path, name));
  await assertSameText(folder, ["plan", "-refresh-only"]);
  const text = await assertSameText(folder, ["plan", "-var=next=yes"]);
  assert.deepEqual(text.match(/\S+(?= has been deleted)/g), ["local_file.referred_to"]);
  await holdfast.run(folder, ["plan", "-var=next=yes", "-out=saved"]);
  assert.equal((await holdfast.run(folder, ["show", "saved"])).stdout, comparable(text));
});

const PROTECTED = `
variable "v" { default = "a" }
resource "terraform_data" "db" {
  triggers_replace = var.v
  lifecycle { prevent_destroy = true }
}
resource "terraform_data" "app" { input = [terraform_data.db.id, var.v] }
resource "terraform_data" "other" { input = { a = 1, b = 2 }[var.v] }
output "v" { value = var.v }
`;

testWithTools("a plan that fails shows what it had planned, as in Terraform", async () => {
  await using folder = await temporaryFolder({ "main.tf": PROTECTED });
  await holdfast.run(folder, ["apply", "-auto-approve"]);
  const state = folder.read("terraform.tfstate");
  const shown = await assertSameText(folder, ["plan", "-var=v=b"], { code: 1 });
  assert.match(shown, /encountered a problem:\s+# terraform_data.db must be replaced[^]*"a" -> "b"/);
  await assertSameText(folder, ["plan", "-destroy"], { code: 1 });

  for (
    const args of [["apply", "-auto-approve", "-var=v=b"], ["destroy", "-auto-approve"], [
      "plan",
      "-out=saved",
      "-var=v=b",
    ]]
  ) {
    assert.match((await holdfast.run(folder, args, { code: 1 })).stdout, /encountered a problem/);
  }
  assert.equal(folder.read("terraform.tfstate"), state);
  assert.equal(folder.exists("saved"), false);
  const { stdout } = await holdfast.run(folder, ["plan", "-json", "-var=v=b"], { code: 1 });
  const types = stdout.trim().split("\n").map((line) => JSON.parse(line).type);
  assert.deepEqual(types.slice(-5), [
    "planned_change",
    "planned_change",
    "change_summary",
    "outputs",
    "diagnostic",
  ]);

  folder.write({
    "main.tf": PROTECTED.replace("triggers_replace = var.v", "triggers_replace = { b = 1 }[var.v]"),
  });
  assert.match(await assertSameText(folder, ["plan"], { code: 1 }), /Planning failed/);
});
