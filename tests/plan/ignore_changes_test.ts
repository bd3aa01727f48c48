import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { holdfast, testWithTools } from "../support/mod.ts";
import { scene } from "./scene.ts";

const pair = (first: string, second: string) =>
  [["a", first, "[input]"], ["b", second, "all"]].map(([name, input, ignored]) =>
    `resource "terraform_data" "${name}" {
  input = ${input}
  lifecycle { ignore_changes = ${ignored} }
}`
  ).join("\n");

Deno.test("an ignored argument stays as sensitive as it was", async () => {
  await using folder = await scene();
  await folder.apply(pair(`sensitive("x")`, `"x"`));
  const plan = await folder.plan(pair(`"y"`, `sensitive("y")`));
  const [a, b] = [plan["terraform_data.a"], plan["terraform_data.b"]];
  assert.deepEqual([a.actions, b.actions], [["no-op"], ["no-op"]]);
  assert.deepEqual([a.after_sensitive.input, b.after_sensitive.input], [true, undefined]);
});

/** One resource for each case, which holds a stored input, a configured input and the ignored path. */
const inputs = (cases, column) =>
  cases.map((each, index) => `
    resource "terraform_data" "r${index}" {
      input = ${each[column]}
      lifecycle { ignore_changes = [input${each[2]}] }
    }`).join("");

Deno.test("a last step in quotes ignores a map's key, and all of anything else", async () => {
  // The last column is the input that Terraform and OpenTofu plan.
  const cases = [
    ["tomap({ a = 1, b = 1 })", "tomap({ a = 2, b = 2 })", '["a"]', { a: 1, b: 2 }],
    ["{ a = 1, b = 1 }", "{ a = 2, b = 2 }", '["a"]', { a: 1, b: 1 }],
    ["{ a = 1, b = 1 }", "{ a = 2, b = 2 }", ".a", { a: 1, b: 2 }],
    ["tomap({ a = 1, b = 1 })", "null", '["a"]', { a: 1, b: 1 }],
    ["tolist([1, 1])", "tolist([2, 2])", '["0"]', [1, 1]],
    ["tolist([1, 1])", "tolist([2, 2])", "[0]", [1, 2]],
    ["1", "sensitive(2)", '["a"]', 1],
    ["{ a = { b = 1, c = 1 }, d = 1 }", "{ a = { b = 2, c = 2 }, d = 2 }", '.a["b"]', {
      a: { b: 1, c: 1 },
      d: 2,
    }],
    ["tomap({ a = 1 })", "tomap({ a = { b = 2 } })", '["a"]', { a: 1 }],
  ];
  await using folder = await scene();
  await folder.apply(inputs(cases, 0));
  const plan = await folder.plan(inputs(cases, 1));
  for (const [index, [stored, configured, path, planned]] of cases.entries()) {
    const { actions, before, after } = plan[`terraform_data.r${index}`];
    assert.deepEqual(after.input, planned, `${stored} to ${configured} with ${path}`);
    assert.deepEqual(actions, [isDeepStrictEqual(before.input, planned) ? "no-op" : "update"]);
  }
});

testWithTools("a key in quotes on a list of blocks ignores the whole list", async () => {
  const request = (ignored, name, organization) => `
    resource "tls_cert_request" "a" {
      private_key_pem = tls_private_key.a.private_key_pem
      subject {
        common_name  = "${name}"
        organization = "${organization}"
      }
      lifecycle { ignore_changes = [${ignored}] }
    }
    resource "tls_private_key" "a" { algorithm = "ED25519" }`;
  await using folder = await scene({ "main.tf": request("", "old", "old") });
  await holdfast.init(folder);
  await folder.apply();
  const actions = async (...args) => (await folder.plan(request(...args)))["tls_cert_request.a"].actions;
  assert.deepEqual(await actions('subject["common_name"]', "new", "new"), ["no-op"]);
  assert.deepEqual(await actions('subject[0]["common_name"]', "new", "old"), ["no-op"]);
  assert.deepEqual(await actions('subject[0]["common_name"]', "new", "new"), ["delete", "create"]);
});

Deno.test("a path that ignores nothing does not reveal a new secret", async () => {
  const cases = [
    ['tomap({ a = "old" })', 'tomap({ a = sensitive("secret") })', ".a"],
    ["{ b = 1 }", '{ a = sensitive("secret") }', ".a"],
    ['["old"]', '["old", sensitive("secret")]', "[1]"],
  ];
  await using folder = await scene();
  await folder.apply(inputs(cases, 0));
  const output = await folder.apply(inputs(cases, 1));
  assert.match(output, /3 changed/);
  assert.doesNotMatch(output, /secret/);
});
