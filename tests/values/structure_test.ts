import assert from "node:assert/strict";
import * as fc from "fast-check";
import * as v from "../../src/values/mod.ts";
import { markedPaths } from "../../src/values/path.ts";
import { anyType, anyValue } from "./arbitraries.ts";

const SEEDED = { seed: 11, numRuns: 400 };
const json = (value: v.Value) => v.valueToJson(value);
const secret = (value: v.Value) => v.withMarks(value, v.SENSITIVE);
const convertJson = (given: v.Json, type: v.Type) => v.convert(v.impliedValue(given), type);

Deno.test("sets take the peers' order", () => {
  const ordered = (items: v.Json[]) => json(convertJson(items, v.setType(v.DYNAMIC)));
  assert.deepEqual(ordered([null, "😀", "\uff5e", "a", "a"]), ["a", "\uff5e", "😀", null]);
  assert.deepEqual(ordered([10, 9, -1]), [-1, 9, 10]);
  assert.deepEqual(ordered([{ n: 9 }, { n: 1 }, { n: 10 }]), [{ n: 10 }, { n: 1 }, { n: 9 }]);
  assert.deepEqual(ordered([["a"], ["a b"], ["a#"]]), [["a b"], ["a"], ["a#"]]);
});

Deno.test("sets whose elements tie in the order are still told apart by content", () => {
  const set = (...ids: number[]) =>
    convertJson(ids.map((id) => ({ id })), v.setType(v.DYNAMIC)) as v.SequenceValue;
  assert.equal(set(123456789012, 123456789013, 123456789012).items.length, 2);
  assert(v.identical(set(123456789012, 123456789013), set(123456789013, 123456789012)));
  assert(!v.identical(set(123456789012), set(123456789013)));
});

Deno.test("a set keeps every unknown element and takes its elements' marks", () => {
  const unknown = v.unknownValue(v.STRING);
  const set = v.setValue(v.STRING, [unknown, secret(v.stringValue("a")), unknown]);
  assert.deepEqual(set.items.map((item) => [item.kind, item.marks]), [["string", 0], ["unknown", 0], [
    "unknown",
    0,
  ]]);
  assert.equal(set.marks, v.SENSITIVE);
  assert.equal(v.convert(set, v.listType(v.DYNAMIC)).kind, "unknown");
});

Deno.test("conversion settles any, fills optional attributes and drops others", () => {
  const type = v.listType(v.objectType({ a: v.DYNAMIC, b: v.BOOL }, ["b"]));
  const result = convertJson([{ a: 1, c: 0 }, { a: "x", b: "true" }], type);
  assert.equal(v.formatType(result.type), "list(object({a = string, b = bool}))");
  assert.deepEqual(json(result), [{ a: "1", b: null }, { a: "x", b: true }]);
});

Deno.test("a failed conversion names the place, but no value and no key of a sensitive map", () => {
  const given = v.impliedValue({ token: ["1", "hunter2"] });
  for (const [value, path] of [[given, ".token[1]"], [secret(given), ""]] as const) {
    assert.throws(
      () => v.convert(value, v.mapType(v.listType(v.NUMBER))),
      (thrown: v.ConversionError) =>
        v.formatPath(thrown.path) === path && !thrown.message.includes("hunter2"),
    );
  }
});

Deno.test("a conversion gives the very type asked for, with the marks, or a clean error", async () => {
  let converted = 0;
  await fc.assert(
    fc.property(anyValue, anyType, (value, type) => {
      try {
        const result = v.convert(secret(value), type);
        assert(v.typesEqual(result.type, type));
        assert.equal(result.marks, v.SENSITIVE);
        converted++;
      } catch (thrown) {
        if (!(thrown instanceof v.ConversionError)) throw thrown;
      }
    }),
    SEEDED,
  );
  assert(converted > 20);
});

Deno.test("unification finds the most general type", () => {
  const cases: [v.Type[], string | undefined][] = [
    [[v.NUMBER, v.STRING, v.BOOL], "string"],
    [[v.NUMBER, v.BOOL], undefined],
    [[v.DYNAMIC, v.NUMBER], "number"],
    [[v.DYNAMIC, v.listType(v.NUMBER)], "any"],
    [[v.tupleType([]), v.tupleType([v.NUMBER])], "list(number)"],
    [[v.tupleType([v.STRING]), v.listType(v.NUMBER)], "list(string)"],
    [[v.setType(v.STRING), v.listType(v.STRING)], "list(string)"],
    [[v.objectType({ a: v.NUMBER }), v.objectType({ b: v.STRING })], "map(string)"],
    [[v.objectType({}), v.tupleType([])], undefined],
  ];
  for (const [types, expected] of cases) {
    const type = v.unify(types);
    assert.equal(type && v.formatType(type), expected);
  }
});

Deno.test("what is known of an unknown value can decide an equality", () => {
  const arn = v.unknownValue(v.STRING, { notNull: true, prefix: "arn:" });
  assert.deepEqual(v.equals(arn, v.nullValue()), v.boolValue(false));
  assert.deepEqual(v.equals(secret(v.stringValue("id")), arn), secret(v.boolValue(false)));
  assert.equal(v.equals(arn, v.stringValue("arn:x")).kind, "unknown");
  assert.equal(v.equals(arn, arn).kind, "unknown");
});

Deno.test("marks taken off by path go back on the same parts", async () => {
  await fc.assert(
    fc.property(anyValue, fc.array(fc.nat(3), { maxLength: 30 }), (value, marks) => {
      let visited = 0;
      const marked = v.transform(value, (part) => v.withMarks(part, marks[visited++] ?? 0));
      const paths = markedPaths(marked);
      const plain = v.unmarkDeep(marked);
      assert.deepEqual(markedPaths(plain), []);
      assert(v.identical(plain, value));
      assert.deepEqual(markedPaths(v.applyMarkedPaths(plain, paths)), paths);
      assert.equal(v.deepMarks(marked), paths.reduce((all, path) => all | path.marks, 0));
      assert(v.isWhollyKnown(v.unknownAsNull(marked)));
    }),
    SEEDED,
  );
});

const credentials: v.BlockSchema = {
  attributes: new Map([
    ["key", { type: v.STRING, sensitive: true }],
    ["once", { type: v.STRING, writeOnly: true }],
  ]),
  blocks: new Map(),
};

Deno.test("a schema's flags are found through every nesting", () => {
  const nestings = ["group", "list", "map", "set", "single"] as const;
  const block: v.BlockSchema = {
    attributes: credentials.attributes,
    blocks: new Map(nestings.map((nesting) => [nesting, { nesting, block: credentials }])),
  };
  const blank = { key: null, once: null };
  assert.deepEqual(json(v.emptyObject(block)), {
    ...blank,
    group: blank,
    list: [],
    map: {},
    set: [],
    single: null,
  });

  const body = (inner: v.Json) => ({
    ...blank,
    group: inner,
    list: [inner],
    map: { k: inner },
    set: [inner],
    single: null,
  });
  const value = v.valueFromJson(body({ key: "k", once: "o" }), v.impliedType(block));
  assert.deepEqual(v.schemaSensitivePaths(block, value).map(v.formatPath), [
    ".key",
    ".group.key",
    ".list[0].key",
    '.map["k"].key',
    ".set",
  ]);
  const once = v.writeOnlyPaths(block, value).map((path) => json(v.valueAtPath(value, path)!));
  assert.deepEqual(once, [null, "o", "o", "o", "o"]);
  assert.deepEqual(json(v.withoutWriteOnly(block, value)), body({ key: "k", once: null }));
});

Deno.test("only a block's own sensitive attribute lists the sensitive attributes inside it", () => {
  const around = (block: v.BlockSchema): v.BlockSchema =>
    v.blockOf([["inner", {
      type: v.impliedType(block),
      nested: { nesting: "single", block },
      sensitive: true,
    }]]);
  const block = around(around(credentials));
  const value = v.valueFromJson({ inner: { inner: { key: "k" } } }, v.impliedType(block));
  assert.deepEqual(v.schemaSensitivePaths(block, value).map(v.formatPath), [".inner", ".inner.inner"]);
});
