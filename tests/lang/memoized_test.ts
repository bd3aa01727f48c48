import assert from "node:assert/strict";
import { parseExpression } from "../../src/hcl/mod.ts";
import { childScope, constantScope, evaluate, loadFunctions } from "../../src/lang/mod.ts";
import { SENSITIVE, withMarks } from "../../src/values/mod.ts";
import { source } from "../hcl/errors.ts";
import { run, show } from "./harness.ts";

const functions = await loadFunctions(["values", "toset", "templatestring"], {
  baseDir: ".",
  phase: "apply",
});

/** One syntax tree, evaluated again and again, as for the instances of a block. */
function block(text) {
  const expression = parseExpression(source(text));
  return (variables) =>
    evaluate(expression, childScope(constantScope(functions), new Map(Object.entries(variables))));
}

Deno.test("instances share the splats and collection functions of one value", () => {
  const ids = block("toset(values(all)[*].id)");
  const all = run('{ a = { id = "x" }, b = { id = "y" } }');
  assert.equal(ids({ all }), ids({ all }));
  assert.equal(show(ids({ all: withMarks(all, SENSITIVE) })), 'sensitive set["x", "y"]');
  assert.equal(show(ids({ all: run('{ a = { id = "z" } }') })), 'set["z"]');
});

Deno.test("a splat whose steps use a variable follows that variable", () => {
  const column = block("rows[*][i]");
  const rows = run("[[1, 2], [3, 4]]");
  assert.equal(show(column({ rows, i: run("0") })), "[1, 3]");
  assert.equal(show(column({ rows, i: run("1") })), "[2, 4]");
});

Deno.test("each instance gets the error of a shared expression", () => {
  const all = run("[{ id = 1 }]");
  for (const faulty of [block("all[*].name"), block("values(all)")]) {
    assert.throws(() => faulty({ all }));
    assert.throws(() => faulty({ all }));
  }
});

Deno.test("a function that is not pure is called each time", () => {
  const rendered = block("templatestring(text, vars)");
  const variables = { text: run('"$${uuid()}"'), vars: run("{}") };
  assert.notEqual(show(rendered(variables)), show(rendered(variables)));
});
