import assert from "node:assert/strict";
import { decode, encode } from "@msgpack/msgpack";
import * as fc from "fast-check";
import * as v from "../../src/values/mod.ts";
import { JsonNumber } from "../../src/values/json_text.ts";
import { anyType, anyValue, knownValue } from "./arbitraries.ts";

const SEEDED = { seed: 20_260_101, numRuns: 400 };
const hex = (text: string) => Uint8Array.fromHex(text.replaceAll(" ", ""));

function valueOrCleanError(read: () => unknown) {
  try {
    assert.notEqual(read(), undefined);
  } catch (thrown) {
    if (!(thrown instanceof v.ConversionError || thrown instanceof SyntaxError)) throw thrown;
  }
}

Deno.test("every value survives MessagePack, under its own type and under any", async () => {
  await fc.assert(
    fc.property(anyValue, fc.boolean(), (value, dynamic) => {
      const type = dynamic ? v.DYNAMIC : value.type;
      assert(v.identical(v.decodeMsgpack(v.encodeMsgpack(value, type), type), value));
    }),
    SEEDED,
  );
});

Deno.test("every known value survives JSON text, under its own type and under any", async () => {
  await fc.assert(
    fc.property(knownValue, fc.boolean(), fc.constantFrom(0, 2), (value, dynamic, indent) => {
      const type = dynamic ? v.DYNAMIC : value.type;
      const text = v.stringifyJson(v.valueToJson(value, type), indent);
      assert(v.identical(v.valueFromJson(v.parseJson(text), type), value));
      assert.equal(v.stringifyJson(v.parseJson(text), indent), text);
    }),
    SEEDED,
  );
});

Deno.test("an independent MessagePack library reads our bytes, and we read its", () => {
  const numbers = [
    0,
    127,
    128,
    255,
    256,
    65_535,
    65_536,
    2 ** 32 - 1,
    2 ** 32,
    -1,
    -32,
    -33,
    -129,
    -32_769,
    -(2 ** 31) - 1,
    0.5,
  ];
  const strings = [0, 31, 32, 48, 49, 255, 256, 65_536].flatMap((n) => ["a".repeat(n), "é".repeat(n)]);
  const plain = { z: numbers, strings, many: new Array(65_536).fill(true), a: null };
  const value = v.impliedValue(plain);
  assert.deepEqual(decode(v.encodeMsgpack(value, value.type)), plain);
  const read = v.decodeMsgpack(encode(plain), value.type) as v.MappingValue;
  assert(v.identical(read, value));
  assert.deepEqual([...read.entries.keys()], ["a", "many", "strings", "z"]);
});

Deno.test("numbers that no machine type holds travel as text", () => {
  const wire = (text: string) => decode(v.encodeMsgpack(v.numberValue(v.parseNum(text)!), v.NUMBER));
  assert.deepEqual(["0.1", "0.25", "9223372036854775808", "Inf"].map(wire), [
    "0.1",
    0.25,
    "9223372036854775808",
    Infinity,
  ]);
});

Deno.test("unknown values keep what is known of them on the wire", () => {
  const cases: [v.Type, v.Refinement | undefined, string][] = [
    [v.STRING, undefined, "d4 00 00"],
    [v.STRING, { notNull: true, prefix: "ab" }, "c7 07 0c 82 01c2 02a26162"],
    [
      v.NUMBER,
      { lower: { bound: 1, inclusive: true }, upper: { bound: 5, inclusive: false } },
      "c7 09 0c 82 039201c3 049205c2",
    ],
    [v.setType(v.BOOL), { minLength: 1, maxLength: 3 }, "c7 05 0c 82 0501 0603"],
  ];
  for (const [type, refinement, bytes] of cases) {
    assert.deepEqual(v.encodeMsgpack(v.unknownValue(type, refinement), type), hex(bytes));
    assert.deepEqual(v.decodeMsgpack(hex(bytes), type), v.unknownValue(type, refinement));
  }
  const withNewKey = hex("c7 07 0c 82 639201c3 01c2");
  assert.deepEqual(v.decodeMsgpack(withNewKey, v.BOOL), v.unknownValue(v.BOOL, { notNull: true }));
});

Deno.test("damaged or random MessagePack gives a value or a clean error", async () => {
  await fc.assert(
    fc.property(anyValue, fc.nat(), fc.nat(255), fc.boolean(), (value, at, byte, dynamic) => {
      const type = dynamic ? v.DYNAMIC : value.type;
      const bytes = v.encodeMsgpack(value, type);
      assert.throws(() => v.decodeMsgpack(bytes.subarray(0, at % bytes.length), type), v.ConversionError);
      valueOrCleanError(() => v.decodeMsgpack(bytes.with(at % bytes.length, byte), type));
    }),
    SEEDED,
  );
  await fc.assert(
    fc.property(
      fc.uint8Array(),
      anyType,
      (bytes, type) => valueOrCleanError(() => v.decodeMsgpack(bytes, type)),
    ),
    SEEDED,
  );
});

Deno.test("any JSON gives a value or a clean error", async () => {
  await fc.assert(
    fc.property(fc.json(), fc.oneof(anyType, fc.constant(v.DYNAMIC)), (text, type) => {
      valueOrCleanError(() => v.valueFromJson(v.parseJson(text), type));
      valueOrCleanError(() => v.typeFromJson(v.parseJson(text)));
    }),
    SEEDED,
  );
});

Deno.test("the exact parser accepts just what the native one does", async () => {
  const piece = fc.constantFrom(
    "[",
    "]",
    ",",
    "-",
    "0",
    "1",
    ".",
    "e",
    "1e5",
    "12345678901234567",
    '"',
    "\\",
    " ",
  );
  const outcome = (parse: () => unknown) => {
    try {
      return JSON.stringify(parse());
    } catch (thrown) {
      return (thrown as Error).name;
    }
  };
  await fc.assert(
    fc.property(fc.string({ unit: piece, maxLength: 5 }), (text) => {
      assert.equal(
        outcome(() => JSON.parse(v.stringifyJson(v.parseJson(text)))),
        outcome(() => JSON.parse(text)),
      );
    }),
    { ...SEEDED, numRuns: 5000 },
  );
});

Deno.test("JSON keeps digits, key order and escapes as the peers write them", () => {
  const text =
    '{"10":12345678901234567890.5,"9":0.0000001,"__proto__":{"a":"\\u003c1e5"},"b":[100000000000000000000000]}';
  assert.equal(v.stringifyJson(v.parseJson(text)), text);
  assert.equal(v.stringifyJson(v.valueToJson(v.impliedValue(v.parseJson(text)))), text);
  assert.equal(
    v.stringifyJson({ z: [], a: [new JsonNumber("1.0"), {}] }, 2),
    '{\n  "z": [],\n  "a": [\n    1.0,\n    {}\n  ]\n}',
  );
});

Deno.test("nesting past the limit is refused, not a stack overflow", () => {
  assert.throws(() => v.parseJson("[".repeat(100_000) + "]".repeat(100_000)), /nested more than 10000/);
  const layer = "92 c409" + new TextEncoder().encode('"dynamic"').toHex();
  assert.throws(() => v.decodeMsgpack(hex(layer.repeat(20_000) + "c0"), v.DYNAMIC), /nested more than 2048/);
});

Deno.test("a JSON syntax error quotes none of the text", () => {
  assert.throws(
    () => v.parseJson('{"password": hunter2}'),
    (thrown) => thrown instanceof SyntaxError && !/hunter|pass/.test(thrown.message),
  );
});

Deno.test("a stored object may lack attributes but not have others", () => {
  const type = v.objectType({ constructor: v.STRING, n: v.listType(v.NUMBER) });
  assert.deepEqual(v.valueToJson(v.valueFromJson({ n: ["1"] }, type)), { constructor: null, n: [1] });
  const failsAt = (json: v.Json, path: string) =>
    assert.throws(
      () => v.valueFromJson(json, type),
      (thrown: v.ConversionError) => v.formatPath(thrown.path) === path,
    );
  failsAt({ extra: 1 }, ".extra");
  failsAt({ n: [1, true] }, ".n[1]");
});
