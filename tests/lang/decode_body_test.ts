import assert from "node:assert/strict";
import { textOf } from "../../src/diagnostics/mod.ts";
import { parseFile, parseJsonFile } from "../../src/hcl/mod.ts";
import { bodyExpressions, decodeBody, rangeOfPath } from "../../src/lang/mod.ts";
import {
  deepMarks,
  DYNAMIC,
  impliedType,
  INHERITED,
  isWhollyKnown,
  listType,
  NUMBER,
  objectType,
  SENSITIVE,
  setType,
  STRING,
  unmarkDeep,
} from "../../src/values/mod.ts";
import { errorsOf, source } from "../hcl/errors.ts";
import { scope, show } from "./harness.ts";

function block(attributes = {}, blocks = {}) {
  return { attributes: new Map(Object.entries(attributes)), blocks: new Map(Object.entries(blocks)) };
}

const LEAF = block({ n: { type: NUMBER, optional: true } });
const PAIR = block({ a: { type: NUMBER, required: true }, b: { type: NUMBER, optional: true } });
const SCHEMA = block({
  name: { type: STRING, optional: true },
  id: { type: STRING, computed: true },
  ingress: { type: setType(objectType({ from: NUMBER, to: NUMBER })), optional: true, computed: true },
  pairs: { type: listType(impliedType(PAIR)), nested: { nesting: "list", block: PAIR }, optional: true },
}, {
  one: { nesting: "single", block: LEAF },
  group: { nesting: "group", block: LEAF },
  list: { nesting: "list", block: LEAF, maxItems: 3 },
  set: { nesting: "set", block: LEAF },
  map: { nesting: "map", block: LEAF },
  loose: { nesting: "list", block: block({ v: { type: DYNAMIC, optional: true } }) },
  outer: { nesting: "list", block: block({}, { inner: { nesting: "list", block: LEAF, minItems: 1 } }) },
  pair: { nesting: "list", block: PAIR },
});

function body(text: string) {
  return text.startsWith("{") ? parseJsonFile(source(text)) : parseFile(source(text));
}

function dynamic(type: string, forEach: string, content: string, more = "") {
  return `dynamic "${type}" {\nfor_each = ${forEach}\n${more}\ncontent {\n${content}\n}\n}\n`;
}

function table(name: string, cases: [string, string, string][]) {
  Deno.test(name, () => {
    for (const [text, member, expected] of cases) {
      const shown = show(decodeBody(body(text), SCHEMA, scope).entries.get(member));
      assert.equal(shown.replace(/\(.*/, ""), expected, text);
    }
  });
}

table("each nesting mode has its own shape, present or absent", [
  ["name = 1", "name", '"1"'],
  ["id = null", "id", "null string"],
  ["", "one", "null object"],
  ["", "group", "{n: null number}"],
  ["", "list", "list[]"],
  ["one { n = 1 }", "one", "{n: 1}"],
  ["set { n = 1 }\nset { n = 1 }", "set", "set[{n: 1}]"],
  ['map "k" { n = 1 }', "map", "map{k: {n: 1}}"],
  ['loose { v = 1 }\nloose { v = "a" }', "loose", '[{v: 1}, {v: "a"}]'],
  ["pairs = [{ a = 1 }]", "pairs", "list[{a: 1, b: null number}]"],
]);

table("dynamic blocks expand in place", [
  [
    `list { n = 0 }\n${dynamic("list", "[5]", "n = list.value")}list { n = 9 }`,
    "list",
    "list[{n: 0}, {n: 5}, {n: 9}]",
  ],
  [dynamic("map", "{ k = 1 }", "n = it.value", "iterator = it\nlabels = [it.key]"), "map", "map{k: {n: 1}}"],
  [
    dynamic("outer", "[[7]]", dynamic("inner", "outer.value", "n = outer.key + inner.value")),
    "outer",
    "list[{inner: list[{n: 7}]}]",
  ],
  [dynamic("one", "[]", ""), "one", "null object"],
  [dynamic("list", "sensitive([1])", "n = 2"), "list", "list[{n: sensitive 2}]"],
  [`list {}\n${dynamic("list", "later.list", "n = {}.x")}`, "list", "unknown list"],
  [dynamic("outer", "[1]", dynamic("inner", "untyped", "")), "outer", "list[{inner: unknown list"],
  [dynamic("loose", "untyped", ""), "loose", "unknown any"],
  ['{"dynamic": {"list": {"for_each": [4], "content": {"n": "${list.value}"}}}}', "list", "list[{n: 4}]"],
]);

table("a collection of objects can be written as blocks", [
  ["ingress { from = 1 }", "ingress", "set[{from: 1, to: null number}]"],
  ["ingress = []", "ingress", "set[]"],
  [dynamic("ingress", "[]", ""), "ingress", "null set"],
  [dynamic("ingress", "[2]", "to = ingress.value"), "ingress", "set[{from: null number, to: 2}]"],
  ['{"ingress": [{"from": 1, "to": null}]}', "ingress", "set[{from: 1, to: null number}]"],
  ['{"ingress": []}', "ingress", "set[]"],
]);

Deno.test("all mistakes in a body are reported at once, each at its place", () => {
  for (
    const [text, ...expected] of [
      [
        'nmae = 1\nid = "x"\nname = []\npair {}',
        "Unsupported argument: nmae",
        "Missing required argument: pair",
        'Value for unconfigurable attribute: id = "x"',
        "Incorrect attribute value type: []",
      ],
      ["one {}\none {}", "Too many one blocks: one"],
      ["outer {}", "Insufficient inner blocks: outer"],
      [dynamic("list", "[1, 2, 3, 4]", ""), 'Too many list blocks: dynamic "list"'],
      ['map "k" {}\nmap "k" {}', 'Duplicate block label: map "k"'],
      ["pairs = [{ b = 1 }]", "Incorrect attribute value type: [{ b = 1 }]"],
      ["pairs {}", "Unsupported block type: pairs"],
      ["ingress = []\ningress {}", "Unsupported block type: ingress"],
      [dynamic("lits", "[]", ""), 'Unsupported block type: dynamic "lits"'],
      [dynamic("list", "null", ""), "Invalid dynamic for_each value: null"],
      [dynamic("list", "untyped", "m = 1"), "Unsupported argument: m"],
      [dynamic("map", "[1]", "", "labels = [secret]"), "Invalid dynamic block label: secret"],
      ['dynamic "list" { for_each = [] }', 'Invalid dynamic block: dynamic "list"'],
    ]
  ) {
    const errors = errorsOf(() => decodeBody(body(text), SCHEMA, scope));
    assert.deepEqual(errors.map(({ summary, at }) => `${summary}: ${at}`), expected);
  }
});

Deno.test("a block that inherits its sensitivity is known, and can be unmarked", () => {
  const value = decodeBody(body(dynamic("outer", "sensitive([1])", "inner { n = 2 }")), SCHEMA, scope);
  assert.equal(isWhollyKnown(value), true);
  assert.equal(deepMarks(value), SENSITIVE | INHERITED);
  assert.deepEqual(unmarkDeep(value), decodeBody(body("outer {\ninner { n = 2 }\n}"), SCHEMA, scope));
});

Deno.test("errors in a dynamic block do not show its sensitive elements", () => {
  const text = dynamic("list", "{ (secret) = 1 }", "n = tonumber(list.key)");
  assert.doesNotMatch(JSON.stringify(errorsOf(() => decodeBody(body(text), SCHEMA, scope))), /hunter2/);
});

Deno.test("a body's references leave out the iterators that are in scope", () => {
  const text = `name = f(a.b)\n${
    dynamic("outer", "outer.x", dynamic("inner", "outer.value", "n = inner.key + c.d"))
  }`;
  const { traversals, calls } = bodyExpressions(body(text), SCHEMA);
  assert.deepEqual(traversals.map(({ range }) => textOf(range)), ["a.b", "outer.x", "c.d"]);
  assert.deepEqual(calls.map(({ name }) => name), ["f"]);
});

Deno.test("a provider's attribute path leads to the nearest thing written", () => {
  const parsed = body('name = "x"\nlist { n = 1 }\nlist { n = 2 }\nmap "k" {}\none { n = 3 }');
  const paths = [["name"], ["list", 1, "n"], ["map", "k", "n"], ["one", "n"], ["id"]];
  const found = paths.map((path) => rangeOfPath(parsed, SCHEMA, path)).map((range) => range && textOf(range));
  assert.deepEqual(found, ['"x"', "2", 'map "k"', "3", undefined]);
});

Deno.test("the path also leads into a list or an object that is written out", () => {
  const parsed = body('pairs = [{ a = 1 }, { "a" = 2, b = x.y }, f()]');
  const found = [[1, "a"], [0, "b"], [1, "b", "c"], [2, "a"]]
    .map((path) => textOf(rangeOfPath(parsed, SCHEMA, ["pairs", ...path])));
  assert.deepEqual(found, ["2", "{ a = 1 }", "x.y", "f()"]);
});

Deno.test("a single block with an unknown for_each is there, and the arguments that it sets are unknown", () => {
  const inner = block(Object.fromEntries(PAIR.attributes), {
    list: { nesting: "list", block: LEAF },
    never: { nesting: "single", block: LEAF },
    one: { nesting: "single", block: LEAF },
  });
  const content = `a = top.value.x\nlist {}\none { n = 1 }\n${dynamic("never", "[]", "n = 1")}`;
  const schema = block({}, { top: { nesting: "single", block: inner } });
  const { entries } = decodeBody(body(dynamic("top", "later.list", content)), schema, scope).entries.get(
    "top",
  );
  assert.deepEqual(
    ["a", "b", "list", "never"].map((name) => entries.get(name).kind),
    ["unknown", "null", "unknown", "null"],
  );
  assert.equal(entries.get("one").entries.get("n").kind, "unknown");
});
