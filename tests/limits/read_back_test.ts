/** Whatever holdfast writes, it reads back. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { encodeJournal, parseJournal } from "../../src/persist/journal_format.ts";
import { createValueReader, createValueWriter } from "../../src/planfile/value_codec.ts";
import { DATA_SCHEMA } from "../../src/providers/builtin/terraform_data.ts";
import { decodeObject, encodeObject, NO_METADATA } from "../../src/runtime/stored_object.ts";
import { outlineFile } from "../../src/state/file_outline.ts";
import { applyChange, diffStates, getObject, plainCodec } from "../../src/state/mod.ts";
import { copyOf } from "../formats/fixtures.ts";
import { holdfast, temporaryFolder } from "../support/mod.ts";
import { addressOf, bytesOf, objectWith, put, stateBytes, stateWith } from "../support/store.ts";
import { knownValue } from "../values/arbitraries.ts";
import * as v from "../../src/values/mod.ts";

const SEED = { seed: 11, numRuns: 50 };

const WRAPPERS = [
  (inner) => v.tupleValue([inner]),
  (inner) => v.objectValue({ a: inner }),
  (inner) => v.listValue(inner.type, [inner]),
  (inner) => v.mapValue(inner.type, [["k", inner]]),
];

const extremeNumber = fc.tuple(
  fc.constantFrom("1e99999", "-7e-9999", "3.1e50000"),
  fc.integer({ min: 1, max: 4 }),
)
  .map(([text, power]) => v.numberValue(Array(power).fill(v.parseNum(text)).reduce(v.multiplyNums)));

/** Ordinary values, and ones on both sides of the limits on depth and digits. */
const anyValue = fc.tuple(
  fc.oneof({ weight: 15, arbitrary: knownValue }, { weight: 1, arbitrary: extremeNumber }),
  fc.constantFrom(0, 0, 0, 1, 300, v.MAX_VALUE_DEPTH - 3, v.MAX_VALUE_DEPTH, v.MAX_VALUE_DEPTH + 1),
  fc.array(fc.constantFrom(...WRAPPERS), { minLength: 1, maxLength: 3 }),
).map(([value, levels, wrappers]) => {
  for (let level = 0; level < levels; level++) value = wrappers[level % wrappers.length](value);
  return value;
});

Deno.test("a value that may be stored comes back from a state, a journal, a plan and a provider", () => {
  const counts = { stored: 0, refused: 0 };
  fc.assert(
    fc.property(anyValue, fc.string({ unit: "binary" }), (value, text) => {
      if (v.storageProblem(value, v.DYNAMIC) !== undefined) return void counts.refused++;
      counts.stored++;
      const id = v.stringValue(text);
      const data = v.objectValue({ id, input: value, output: value, triggers_replace: v.nullValue() });
      const address = { ...addressOf("a"), key: id.value };
      const objects = [{ address: "check.c", status: "fail", failureMessages: [text] }];
      const changes = [
        { ...put("a", encodeObject(DATA_SCHEMA, { value: data }, NO_METADATA)), address },
        { kind: "output", name: "o", output: { value, sensitive: false } },
        {
          kind: "checks",
          results: [{ objectKind: "check", configAddress: "check.c", status: "fail", objects }],
        },
      ];
      const bytes = encodeJournal([
        { kind: "header", lineage: "l", baseSerial: 1, runId: "r" },
        { kind: "entry", entry: { kind: "changes", changes }, before: {} },
      ]);
      const [state, replayed] = [stateWith({}), stateWith({})];
      for (const change of changes) applyChange(state, change);
      for (const change of parseJournal({ bytes, location: "" }).records[0].entry.changes) {
        applyChange(replayed, change);
      }
      for (const read of [replayed, plainCodec.decode(plainCodec.encode(state), "the state")]) {
        assert.equal(diffStates(state, read).length, 0);
        assert(v.identical(decodeObject(DATA_SCHEMA, getObject(read, address)), data));
      }
      const writer = createValueWriter();
      const [saved, types] = JSON.parse(JSON.stringify([writer.value(value), writer.types]));
      assert(v.identical(createValueReader(types).value(saved), value));
      assert(v.identical(v.decodeMsgpack(v.encodeMsgpack(value, v.DYNAMIC), v.DYNAMIC), value));
    }),
    SEED,
  );
  assert(counts.stored > 30 && counts.refused > 3, JSON.stringify(counts));
});

Deno.test("the largest number and a tiny one are read back", () => {
  for (const exponent of [2 ** 20 - 2, -400_000]) {
    const n = { mantissa: 3n, exponent, precisionBits: 512 };
    assert.equal(v.compareNums(v.parseNum(v.formatNum(n)), n), 0);
  }
});

Deno.test("a state that is too large for one string is cut into the same parts", () => {
  const parts = ({ text, items, members }) => ({
    text,
    items: items?.map(parts),
    members: members && [...members].map(([name, member]) => [name, parts(member)]),
  });
  const bytes = stateBytes({ a: '",:[{\\', 'b["é,"]': "]}" });
  assert.deepEqual(parts(outlineFile(bytes, 5, 10)), parts(outlineFile(bytes, 5)));
  for (
    const text of [
      '{"a":[1,2,],"b":1}',
      '{"a":[1,2] "b":1}',
      '{"a":[1,2],1234:1}',
      '{"a":[1,2],"b"}',
      '{"a":[1,2,3,4,5',
    ]
  ) {
    assert.throws(() => outlineFile(bytesOf(text), 5, 4), /not complete, valid JSON/, text);
  }
});

Deno.test("a value as deep as the first release could store is read", () => {
  const levels = 1700;
  const [value, type] = [
    '{"a":'.repeat(levels) + "1" + "}".repeat(levels),
    '["object",{"a":'.repeat(levels) + '"number"' + "}]".repeat(levels),
  ];
  const text = `{"version":4,"outputs":{"o":{"value":${value},"type":${type}}}}`;
  assert.equal(v.depthOf(plainCodec.decode(bytesOf(text), "the state").outputs.get("o").value), levels);
});

Deno.test("a plan shows a stored value past the limit, and a string that holds deep JSON", async () => {
  const nested = (levels, open, leaf, close) => open.repeat(levels) + leaf + close.repeat(levels);
  const input = `{"value":${nested(1500, '{"a":', "1", "}")},"type":${
    nested(1500, '["object",{"a":', '"number"', "}]")
  }}`;
  const state = stateWith({});
  applyChange(state, put("a", objectWith("1", { attributesJson: `{"id":"1","input":${input}}` })));
  await using folder = await temporaryFolder({
    "terraform.tfstate": plainCodec.encode(state),
    "main.tf": `resource "terraform_data" "a" { input = "${nested(2000, "[", "", "]")}" }`,
  });
  await holdfast.run(folder, ["show", "-json"]);
  const { stdout } = await holdfast.run(folder, ["apply", "-auto-approve"]);
  assert(stdout.includes("(nested too deeply to show)") && stdout.includes(nested(2000, "[", "", "]")));
});

Deno.test("a state and a journal open that the first release wrote and could not read", async () => {
  await using folder = await copyOf("past-limits-1");
  const fromState = await holdfast.run(folder, ["output", "-state=state/terraform.tfstate", "-json", "deep"]);
  assert.equal(fromState.stdout.replace(/\s/g, ""), "[".repeat(300) + "]".repeat(300));
  await holdfast.run(folder, ["recover"]);
  const outputs = JSON.parse((await holdfast.run(folder, ["output", "-json"])).stdout);
  assert.equal(JSON.stringify(outputs.deep.value), "[".repeat(300) + "]".repeat(300));
  assert.match((await holdfast.run(folder, ["output", "-raw", "long"])).stdout, /^\d{100002,100003}$/);
  assert.match((await holdfast.run(folder, ["state", "list"])).stdout, /terraform_data\.deep/);
  await holdfast.run(folder, ["destroy", "-auto-approve"]);
});
