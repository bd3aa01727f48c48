import assert from "node:assert/strict";
import { FAMILIES } from "../../../src/lang/functions/families.ts";
import { functionNames, isDeterministic, loadFunctions } from "../../../src/lang/mod.ts";
import { SAFE_ENV, TERRAFORM, testWithTools, TOFU } from "../../support/mod.ts";

const environment = { baseDir: ".", phase: "plan" } as const;

Deno.test("the table lists exactly the names that each family exports, each once", async () => {
  for (const { names, load } of FAMILIES) {
    assert.deepEqual(Object.keys((await load()).functions(environment)).sort(), names.toSorted());
  }
  assert.equal(new Set(functionNames()).size, functionNames().length);
});

Deno.test("only the families that are asked for are loaded, under either spelling", async () => {
  const lookup = await loadFunctions(["core::join", "sha256", "provider::aws::arn_parse"], environment);
  const names = ["join", "core::sha256", "regex", "yamldecode", "bcrypt", "constructor"];
  assert.deepEqual(names.filter(lookup), ["join", "core::sha256"]);
});

Deno.test("a template may call any function, so all are loaded with it", async () => {
  for (const name of ["templatefile", "core::templatestring"]) {
    assert.deepEqual(functionNames().filter(await loadFunctions([name], environment)), functionNames());
  }
});

testWithTools("every function that a peer lists is built in", async () => {
  const lookup = await loadFunctions(functionNames(), environment);
  for (const peer of [TERRAFORM, TOFU]) {
    const command = new Deno.Command(peer, { args: ["metadata", "functions", "-json"], env: SAFE_ENV });
    const listed = Object.keys(
      JSON.parse(new TextDecoder().decode((await command.output()).stdout)).function_signatures,
    );
    assert.ok(listed.length > 100);
    assert.deepEqual(listed.filter((name) => !lookup(name)), []);
  }
});

Deno.test("of the families that are told about the run, only the listed functions count as deterministic", async () => {
  const names = [];
  for (const family of FAMILIES) if ((await family.load()).functions.length > 0) names.push(...family.names);
  assert.equal(
    names.filter(isDeterministic).sort().join(" "),
    "base64sha256 base64sha512 basename dirname formatdate md5 sha1 sha256 sha512 templatestring timeadd timecmp uuidv5",
  );
});
