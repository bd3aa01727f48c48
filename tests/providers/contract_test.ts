import assert from "node:assert/strict";
import {
  applyProblems,
  normalizeLegacyObject,
  plannedDataObject,
  planProblems,
  proposedNew,
} from "../../src/providers/mod.ts";
import {
  type AttributeSchema,
  type BlockSchema,
  identical,
  impliedType,
  mapType,
  type NestedBlockSchema,
  type Nesting,
  STRING,
  transform,
  type Type,
  unknownValue,
  type Value,
  valueFromJson,
} from "../../src/values/mod.ts";

const UNKNOWN = "?";
const NESTINGS = ["single", "group", "list", "set", "map"] as const;

function schema(
  attributes: Record<string, AttributeSchema>,
  blocks: Record<string, NestedBlockSchema> = {},
): BlockSchema {
  return { attributes: new Map(Object.entries(attributes)), blocks: new Map(Object.entries(blocks)) };
}

const RULE = schema({
  id: { type: STRING, computed: true },
  name: { type: STRING, optional: true },
  zone: { type: STRING, optional: true, computed: true },
});

function asBlock(nesting: Nesting, block = RULE): BlockSchema {
  return schema({}, { rule: { nesting, block } });
}

function asAttribute(nesting: Exclude<Nesting, "group">, flags: Partial<AttributeSchema> = {}): BlockSchema {
  const element = impliedType(RULE);
  const type: Type = nesting === "single" ? element : { kind: nesting, element };
  return schema({ rule: { type, optional: true, nested: { nesting, block: RULE }, ...flags } });
}

/** Every way to nest `RULE`, each with a way to put one rule into it. */
const SHAPES = NESTINGS.flatMap((nesting) => {
  const wrap = (rule: object) => ({
    rule: { single: rule, group: rule, list: [rule], set: [rule], map: { k: rule } }[nesting],
  });
  return [asBlock(nesting), ...(nesting === "group" ? [] : [asAttribute(nesting)])].map((block) => ({
    nesting,
    block,
    wrap,
  }));
});

function of(block: BlockSchema, json: unknown): Value {
  const value = valueFromJson(json as never, impliedType(block));
  return transform(
    value,
    (part) => part.kind === "string" && part.value === UNKNOWN ? unknownValue(STRING) : part,
  );
}

function unknownRules(block: BlockSchema): Value {
  return transform(of(block, {}), (part, path) => path.length === 1 ? unknownValue(part.type) : part);
}

function assertProposes(block: BlockSchema, prior: unknown, config: unknown, expected: unknown): void {
  const proposed = proposedNew(block, of(block, prior), of(block, config));
  assert(identical(proposed, of(block, expected)), Deno.inspect(proposed, { depth: 9 }));
}

Deno.test("a proposal keeps what the provider computed, and drops what is no longer configured", () => {
  const prior = { id: "1", name: "a", zone: "z" };
  assertProposes(RULE, prior, {}, { id: "1", zone: "z" });
  assertProposes(RULE, prior, { name: UNKNOWN, zone: "y" }, { id: "1", name: UNKNOWN, zone: "y" });
  assertProposes(RULE, null, { name: "a" }, { name: "a" });
  assertProposes(RULE, prior, null, null);
});

Deno.test("an unchanged configuration proposes the prior object under every kind of nesting", () => {
  for (const { block, wrap } of SHAPES) {
    const prior = wrap({ id: "1", name: "a", zone: "z" });
    assertProposes(block, prior, wrap({ name: "a" }), prior);
  }
});

Deno.test("a changed element keeps its computed attributes, unless it is in a set", () => {
  for (const { nesting, block, wrap } of SHAPES) {
    const expected = nesting === "set" ? { name: "b" } : { id: "1", name: "b" };
    assertProposes(block, wrap({ id: "1", name: "a" }), wrap({ name: "b" }), wrap(expected));
  }
});

Deno.test("lists pair up by position and maps by key", () => {
  const [one, two] = [{ id: "1", name: "a" }, { id: "2", name: "b" }];
  assertProposes(asBlock("list"), { rule: [one, two] }, { rule: [{ name: "b" }] }, {
    rule: [{ id: "1", name: "b" }],
  });
  assertProposes(asBlock("list"), { rule: [one] }, { rule: [{ name: "a" }, {}] }, { rule: [one, {}] });
  assertProposes(asBlock("map"), { rule: { one, two } }, { rule: { two: { name: "b" }, three: {} } }, {
    rule: { two, three: {} },
  });
  assertProposes(asBlock("single"), { rule: one }, {}, {});
});

Deno.test("a loosely configured element of a set does not take the match of a stricter one", () => {
  const prior = { rule: [{ id: "1", name: "a", zone: "x" }, { id: "2", name: "a", zone: "y" }] };
  for (const zone of ["x", "y"]) {
    assertProposes(asBlock("set"), prior, { rule: [{ name: "a" }, { name: "a", zone }] }, prior);
  }
  const moved = { rule: [{ name: "a", zone: "w" }] };
  assertProposes(asBlock("set"), prior, moved, moved);
});

Deno.test("set elements are matched through the blocks inside them", () => {
  const block = asBlock("set", asBlock("list"));
  const prior = { rule: [{ rule: [{ id: "1", name: "a" }] }, { rule: [{ id: "2", name: "b" }] }] };
  const config = { rule: [{ rule: [{ name: "b" }] }, { rule: [{ name: "c" }] }] };
  assertProposes(block, prior, config, { rule: [prior.rule[1], config.rule[1]] });
});

Deno.test("an optional and computed nested attribute is dropped only if it had been configured", () => {
  const block = asAttribute("list", { computed: true });
  assertProposes(block, { rule: [{ id: "1", zone: "z" }] }, {}, { rule: [{ id: "1", zone: "z" }] });
  assertProposes(block, { rule: [{ id: "1", name: "a" }] }, {}, {});
});

Deno.test("unknown blocks stay unknown, and a plan must leave them so", () => {
  for (const { block, wrap } of SHAPES) {
    const [prior, config] = [of(block, wrap({ id: "1" })), unknownRules(block)];
    assert(identical(proposedNew(block, prior, config), config));
    assert.deepEqual(planProblems(block, prior, config, config), []);
    assert.equal(planProblems(block, prior, config, of(block, wrap({ id: "2" }))).length, 1);
    assert.deepEqual(applyProblems(block, config, prior), []);
  }
});

Deno.test("a write-only value is proposed, but may not be planned", () => {
  const block = schema({ secret: { type: STRING, optional: true, writeOnly: true } });
  assertProposes(block, {}, { secret: "s" }, { secret: "s" });
  const [empty, config] = [of(block, {}), of(block, { secret: "s" })];
  assert.deepEqual(planProblems(block, empty, config, empty), []);
  assert.deepEqual(planProblems(block, empty, config, config), [
    "secret is write-only, but has a value in the plan",
  ]);
});

Deno.test("all that a data source may compute is unknown until it is read, except inside a set", () => {
  for (const { nesting, block, wrap } of SHAPES) {
    const expected = of(block, wrap(nesting === "set" ? {} : { id: UNKNOWN, zone: UNKNOWN }));
    assert(identical(plannedDataObject(block, of(block, wrap({}))), expected));
  }
});

Deno.test("a plan may fill in computed attributes and keep prior spellings, and nothing else", () => {
  for (const { nesting, block, wrap } of SHAPES) {
    const problems = (config: object, planned: object) =>
      planProblems(
        block,
        of(block, wrap({ id: "1", name: "A" })),
        of(block, wrap(config)),
        of(block, wrap(planned)),
      );
    assert.deepEqual(problems({ name: "a" }, { id: UNKNOWN, name: "a", zone: "z" }), []);
    assert.deepEqual(problems({ name: "a" }, { id: "2", name: "A" }), []);
    if (nesting === "set") continue;
    assert.match(problems({ name: "a" }, { name: "b" }).join(), /^rule\S*\.name is planned with neither/);
    assert.match(problems({}, { name: "A" }).join(), /name is planned, but is not in the configuration/);
    assert.match(problems({ zone: "z" }, { zone: UNKNOWN }).join(), /zone is configured, but is unknown/);
  }
  const list = asBlock("list");
  assert.deepEqual(planProblems(list, of(list, null), of(list, { rule: [{}] }), of(list, { rule: [] })), [
    "rule has 1 in the configuration, but 0 in the plan",
  ]);
});

Deno.test("a result may only settle what the plan left unknown", () => {
  for (const { block, wrap } of SHAPES) {
    const problems = (actual: object) =>
      applyProblems(block, of(block, wrap({ id: UNKNOWN, name: "a" })), of(block, wrap(actual)));
    for (const id of ["1", null, UNKNOWN]) assert.deepEqual(problems({ id, name: "a" }), []);
    for (const wrong of [{ name: "b" }, { name: UNKNOWN }, {}, { name: "a", zone: "z" }]) {
      assert.equal(problems(wrong).length, 1);
    }
  }
});

Deno.test("a single block may turn out not to be there only if something in it was unknown", () => {
  const block = asBlock("single");
  const problems = (name: string) => applyProblems(block, of(block, { rule: { name } }), of(block, {}));
  assert.deepEqual([problems(UNKNOWN), problems("a")], [[], ["rule is now null"]]);
});

Deno.test("a set with unknown elements may shrink, but not grow or lose a known one", () => {
  const block = asBlock("set");
  const problems = (...names: string[]) =>
    applyProblems(
      block,
      of(block, { rule: [{ name: "a" }, { name: UNKNOWN }] }),
      of(block, { rule: names.map((name) => ({ name })) }),
    );
  assert.deepEqual([problems("a"), problems("a", "b")], [[], []]);
  assert.deepEqual(problems("a", "b", "c"), ["rule changed its length from 2 to 3"]);
  assert.deepEqual(problems("b", "c"), ["rule has other elements than were planned"]);
});

Deno.test("problems show neither the values nor the keys of a sensitive attribute", () => {
  const maps = [
    schema({ rule: { type: mapType(impliedType(RULE)), optional: true, sensitive: true } }),
    asAttribute("map", { sensitive: true }),
  ];
  for (const block of maps) {
    const [before, after] = ["hush-1", "hush-2"].map((name) => of(block, { rule: { hush: { name } } }));
    const problems = [
      ...applyProblems(block, before!, after!),
      ...planProblems(block, of(block, null), before!, after!),
    ];
    assert.equal(problems.length, 2);
    assert.doesNotMatch(problems.join(), /hush/);
  }
});

Deno.test("a legacy provider's null blocks become what an empty configuration gives", () => {
  for (const nesting of NESTINGS) {
    const block = asBlock("list", asBlock(nesting));
    const rule = { single: null, group: {}, list: [], set: [], map: {} }[nesting];
    assert(
      identical(normalizeLegacyObject(block, of(block, { rule: [{}] })), of(block, { rule: [{ rule }] })),
    );
  }
});
