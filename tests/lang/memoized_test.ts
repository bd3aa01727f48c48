import assert from "node:assert/strict";
import { parseExpression } from "../../src/hcl/mod.ts";
import { UNCACHED_EVALUATIONS } from "../../src/lang/memoized.ts";
import {
  childScope,
  constantScope,
  convertToConstraint,
  evaluate,
  loadFunctions,
  parseTypeConstraint,
} from "../../src/lang/mod.ts";
import { SENSITIVE, withMarks } from "../../src/values/mod.ts";
import { temporaryFolder } from "../support/mod.ts";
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

/** A block that has had enough instances with `variables` to keep their results. */
function repeatedBlock(text, variables) {
  const instance = block(text);
  for (let done = 0; done <= UNCACHED_EVALUATIONS; done++) instance(variables);
  return instance;
}

const MANY = block('{ for i in range(20) : "k${i}" => { id = i } }')({});

Deno.test("instances share the splats and collection functions of one value", () => {
  const all = run('{ a = { id = "x" }, b = { id = "y" } }');
  const ids = repeatedBlock("toset(values(all)[*].id)", { all });
  assert.equal(ids({ all }), ids({ all }));
  assert.equal(show(ids({ all: withMarks(all, SENSITIVE) })), 'sensitive set["x", "y"]');
  assert.equal(show(ids({ all: run('{ a = { id = "z" } }') })), 'set["z"]');
});

Deno.test("instances share loops, conditionals and decoded text", () => {
  for (
    const text of [
      "{ for key, one in all : one.id => upper(key) if one.id > least }",
      "least > 0 ? all : {}",
      "coalesce(all, { extra = { id = 0 } })",
      'yamldecode("all: ${jsonencode(all)}")',
    ]
  ) {
    const variables = () => ({ all: withMarks(MANY, SENSITIVE), least: run("1") });
    const instance = repeatedBlock(text, variables());
    assert.equal(instance(variables()), instance(variables()), text);
  }
});

Deno.test("instances of a module share the conversion of a variable", () => {
  const constraint = parseTypeConstraint(
    parseExpression(source("map(object({ id = string, size = optional(number, 8) }))")),
  );
  for (let done = 0; done <= UNCACHED_EVALUATIONS; done++) convertToConstraint(MANY, constraint);
  assert.equal(convertToConstraint(MANY, constraint), convertToConstraint(MANY, constraint));
  assert.equal(
    show(convertToConstraint(run("{ a = { id = 1 } }"), constraint)),
    'map{a: {id: "1", size: 8}}',
  );
});

Deno.test("a block without instances keeps nothing", () => {
  const ids = block("values(all)");
  const results = Array.from({ length: UNCACHED_EVALUATIONS + 1 }, () => ids({ all: MANY }));
  assert.equal(new Set(results).size, results.length);
});

Deno.test("a file that changes between two instances is decoded again", async () => {
  await using folder = await temporaryFolder({ "a.yaml": "size: 1" });
  const variables = { path: run(JSON.stringify(folder.join("a.yaml"))), all: MANY };
  const size = repeatedBlock("[for one in all : yamldecode(file(path)).size][0]", variables);
  folder.write({ "a.yaml": "size: 2" });
  assert.equal(show(size(variables)), "2");
});

Deno.test("sharing never changes a result or an error", () => {
  // Each differs from a neighbour only in a mark, a type, a precision, a key or what is known of it.
  const lookalikes = [
    "1",
    "length([0])",
    '"1"',
    "0",
    "true",
    "false",
    "null",
    "tostring(null)",
    "secret",
    "sensitive(1)",
    "fleeting",
    "[]",
    "tolist([])",
    "toset([])",
    "slice(tolist([1]), 0, 0)",
    "[1]",
    "[sensitive(1)]",
    "[length([0])]",
    "tolist([1])",
    "{}",
    "tomap({})",
    "{ id = 1 }",
    "{ di = 1 }",
    "tomap({ id = 1 })",
    "untyped",
    "later.text",
    '"a${later.text}"',
    '"b${later.text}"',
  ].map((text) =>
    block(text)(
      Object.fromEntries(["later", "untyped", "secret", "fleeting"].map((name) => [name, run(name)])),
    )
  );
  const expressions = [
    "coalesce(a, b)",
    "coalesce(a) / length([0, 0, 0])",
    "element(a, 0) / length([0, 0, 0])",
    'startswith(a, "a")',
    "keys(a)",
    "a[*].id",
    "a ? all : {}",
    "true ? a : b",
    "[for one in all : a]",
    "[for a in all : [a.id, b]]",
    "[for one in all : try(a.id, b) if one.id < 2]",
    '[for one in all : [for key, two in all : a if key == "k0"] if one.id == b]',
  ];
  const outcome = (instance, variables) => {
    try {
      return instance(variables);
    } catch (thrown) {
      return thrown.diagnostics.map(({ summary, detail }) => `${summary}: ${detail}`);
    }
  };
  for (const text of expressions) {
    const instance = block(text);
    const cases = lookalikes.map((a) => {
      const variables = { a, b: run("1"), all: MANY };
      return { variables, expected: outcome(block(text), variables) };
    });
    for (const { variables, expected } of cases.flatMap((first) => cases.flatMap((next) => [first, next]))) {
      assert.deepEqual(outcome(instance, variables), expected, `${text} with ${show(variables.a)}`);
    }
  }
});

Deno.test("a splat whose steps use a variable follows that variable", () => {
  const rows = run("[[1, 2], [3, 4]]");
  const column = repeatedBlock("rows[*][i]", { rows, i: run("0") });
  assert.equal(show(column({ rows, i: run("0") })), "[1, 3]");
  assert.equal(show(column({ rows, i: run("1") })), "[2, 4]");
});

Deno.test("each instance gets the error of a shared expression", () => {
  const variables = { all: run("[{ id = 1 }]"), many: MANY };
  for (
    const faulty of ["all[*].name", "values(all)", "true ? all : 1", "[for one in many : one.name]"].map(
      block,
    )
  ) {
    for (let done = 0; done < UNCACHED_EVALUATIONS + 2; done++) assert.throws(() => faulty(variables));
  }
});

Deno.test("a function that is not pure is called each time", () => {
  const variables = { text: run('"$${uuid()}"'), vars: run("{}"), all: MANY };
  for (
    const text of [
      "uuid()",
      "templatestring(text, vars)",
      "[for one in all : core::templatestring(text, vars)]",
    ]
  ) {
    const rendered = repeatedBlock(text, variables);
    assert.notEqual(show(rendered(variables)), show(rendered(variables)));
  }
});
