import assert from "node:assert/strict";
import { collectVariables, loadRootModule } from "../../src/config/mod.ts";
import { valueToJson } from "../../src/values/mod.ts";
import { diagnosticsFrom, folder, OPTIONS } from "./folder.ts";

async function collect(content, { args = [], ...options } = {}) {
  using made = folder(content);
  const { module } = await loadRootModule({ ...OPTIONS, dir: made.dir });
  const { values, warnings } = await collectVariables({
    module,
    dir: made.dir,
    env: {},
    args: args.map((text) =>
      text.startsWith("@") ? { kind: "file", path: text.slice(1) } : { kind: "var", text }
    ),
    ...options,
  });
  return {
    values: Object.fromEntries([...values].map(([name, value]) => [name, valueToJson(value)])),
    warnings,
  };
}

Deno.test("later sources win: environment, tfvars, its JSON twin, auto files by name, then options", async () => {
  const { values } = await collect(
    [..."abcdefg"].map((name) => `variable "${name}" {};`).join("") + `
    -- terraform.tfvars --b = 2;c = 2
    -- terraform.tfvars.json --{"c": "\${3}", "d": 3}
    -- 1.auto.tfvars.json --{"d": 4, "e": 4}
    -- 2.auto.tfvars --e = 5;f = 5
    -- extra --f = 6;g = 6`,
    { env: { TF_VAR_a: "1", TF_VAR_b: "1" }, args: ["f=0", "@extra", "g=x=y"] },
  );
  assert.deepEqual(values, { a: "1", b: 2, c: "${3}", d: 4, e: 5, f: 6, g: "x=y" });
});

Deno.test("text is an expression only for types that are not primitive", async () => {
  const { values } = await collect(
    'variable "a" {};variable "b" { type = number };variable "c" { type = any };variable "d" { type = list }',
    { env: { TF_VAR_d: "[overridden" }, args: ["a=[1]", "b=1", "c=[1]", 'd=["x"]'] },
  );
  assert.deepEqual(values, { a: "[1]", b: "1", c: [1], d: ["x"] });
});

Deno.test("an undeclared variable is ignored in the environment, a warning in a file and an error in an option", async () => {
  const { values, warnings } = await collect("-- terraform.tfvars --a = 1", { env: { TF_VAR_b: "1" } });
  assert.deepEqual(values, {});
  assert.deepEqual(warnings.map(({ detail }) => detail.split(",")[0]), ['terraform.tfvars:1 sets "a"']);
  await assert.rejects(collect("", { args: ["a=1"] }), /undeclared variable/);
});

Deno.test("a missing required variable is asked for, allowed or an error", async () => {
  const text = 'variable "a" { type = list };variable "b" { default = null }';
  assert.deepEqual((await collect(text, { ask: () => Promise.resolve("[1]") })).values, { a: [1] });
  assert.deepEqual((await collect(text, { allowMissing: true })).values, {});
  await assert.rejects(collect(text), /No value for required variable: var\.a/);
});

Deno.test("a missing or malformed variables file is an error", async () => {
  await assert.rejects(collect("", { args: ["@gone.tfvars"] }), /gone\.tfvars failed: it does not exist/);
  await assert.rejects(collect('-- terraform.tfvars --variable "a" {}'), /Only arguments/);
  await assert.rejects(collect('variable "a" {}-- terraform.tfvars --a = upper("x")'), /function/i);
});

Deno.test("no diagnostic about a variable's value holds a sensitive value", async () => {
  const declared = 'variable "key" {;type = list;sensitive = true;};variable "other" { default = 1 }';
  for (
    const [files, args] of [
      ["", ["key=hunter2"]],
      ["", ['key=["hunter2"']],
      ["", ["hunter2"]],
      ['-- terraform.tfvars --key = ["hunter2]', []],
      ["-- terraform.tfvars --key = hunter2()", []],
      ['-- terraform.tfvars.json --{"key": ["hunter2"], "other": }', []],
      ['-- terraform.tfvars --kee = "hunter2"', []],
    ]
  ) {
    const diagnostics = await diagnosticsFrom(collect(declared + files, { args }));
    assert.doesNotMatch(JSON.stringify(diagnostics), /hunter2/);
  }
});

Deno.test("a variables file is JSON if it starts with a brace, whatever its name", async () => {
  const { values } = await collect(
    `variable "a" {};variable "b" {};variable "c" {}
    -- terraform.tfvars --;  {"a": "\${1}"}
    -- piped --{"b": 2}
    -- native --c = { k = 3 }`,
    { args: ["@piped", "@native"] },
  );
  assert.deepEqual(values, { a: "${1}", b: 2, c: { k: 3 } });
});
