/** An error says what the references near it stood for. */
import assert from "node:assert/strict";
import { holdfast, temporaryFolder, terraform, testWithTools } from "../support/mod.ts";

const VARIABLES = `
variable "zones" { default = ["a", "b"] }
variable "sizes" {
  type    = map(number)
  default = { small = 1 }
}
variable "secret" {
  default   = { hushed = "hush" }
  sensitive = true
}
variable "passing" {
  default   = "hush"
  ephemeral = true
}
`;

async function failure(cli, text: string, flags: string[] = []) {
  await using folder = await temporaryFolder({ "main.tf": VARIABLES + text, "t.tftpl": "${upper(v.nope)}" });
  return await cli.run(folder, ["plan", ...flags], { code: 1 });
}

async function valuesOf(cli, text: string) {
  const events = (await failure(cli, text, ["-json"])).stdout.trim().split("\n").map((line) =>
    JSON.parse(line)
  );
  return events.flatMap(({ diagnostic }) => diagnostic?.snippet?.values ?? [])
    .map(({ traversal, statement }) => `${traversal} ${statement}`).sort();
}

const failing = (condition: string) =>
  `output "o" {\nvalue = 1\nprecondition {\ncondition = ${condition}\nerror_message = "No."\n}\n}`;

testWithTools("the values are Terraform's", async () => {
  for (
    const text of [
      'resource "terraform_data" "a" {\nfor_each = toset(["big"])\ninput = var.sizes[each.key]\ntriggers_replace = var.zones\n}',
      "locals { a = var.zones[5] }",
      failing('var.zones[0] == "c" || var.sizes.small > 1'),
      'variable "n" {\ndefault = 3\nvalidation {\ncondition = var.n < 3\nerror_message = "No."\n}\n}',
    ]
  ) {
    const [ours, theirs] = await Promise.all([holdfast, terraform].map((cli) => valuesOf(cli, text)));
    assert.notDeepEqual(ours, []);
    assert.deepEqual(ours, theirs, text);
  }
});

Deno.test("no value shows a secret, its keys or its size", async () => {
  for (
    const text of [
      failing('var.secret.hushed == "" || var.passing == ""'),
      `locals { copy = [var.secret.hushed] }\n${failing('local.copy[0] == ""')}`,
      "locals { a = var.secret.nope }",
      "locals { a = [for k, v in var.secret : v + length(k)] }",
      'locals { a = templatefile("t.tftpl", { v = var.secret }) }',
      'variable "p" {\ndefault = "hush"\nsensitive = true\nvalidation {\ncondition = var.p == ""\nerror_message = "No."\n}\n}',
    ]
  ) {
    const values = await valuesOf(holdfast, text);
    for (const line of values) assert.match(line, / has (a sensitive|an ephemeral) value$/, text);
    // An error inside a template lists nothing, since its variables have lost their marks.
    assert.equal(values.length === 0, text.includes("templatefile"), text);
  }
});

Deno.test("an error of several instances says whose values it shows", async () => {
  const { stderr } = await failure(
    holdfast,
    'resource "terraform_data" "a" {\ncount = 3\nlifecycle {\nprecondition {\ncondition = count.index < 0\nerror_message = "No."\n}\n}\n}',
  );
  assert.match(stderr, /count.index is (\d)\n +\(in terraform_data.a\[\1\]\)/);
  assert.equal(stderr.match(/^Error/gm).length, 1);
});

Deno.test("the text of a failed plan shows no output that was refused for its secret", async () => {
  const { output } = await failure(
    holdfast,
    'resource "terraform_data" "a" {}\noutput "o" { value = [for zone in var.zones : var.secret] }',
  );
  assert.match(output, /encountered a problem[^]*Output refers to sensitive values/);
  assert.doesNotMatch(output, /hush/);
});
