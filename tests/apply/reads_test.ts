import assert from "node:assert/strict";
import { fail } from "../../src/diagnostics/mod.ts";
import { parseExpression } from "../../src/hcl/mod.ts";
import { evaluate, loadFunctions } from "../../src/lang/mod.ts";
import { Reads } from "../../src/runtime/mod.ts";
import {
  EPHEMERAL,
  listValue,
  SENSITIVE,
  STRING,
  stringValue,
  tupleValue,
  unknownValue,
  withMarks,
} from "../../src/values/mod.ts";

const lookupFunction = await loadFunctions(["templatefile"], { baseDir: ".", phase: "plan" });
const [A, B] = [stringValue("a"), stringValue("b")];

const scopeOf = (values) => ({
  lookupFunction,
  resolve: ({ root }) => ({ value: values[root] ?? fail("Unknown name", root), consumed: 0 }),
});

/** Whether the result of `text` among the values `then` may be used again among the values `now`. */
function holds(text, then, now = then) {
  const reads = new Reads();
  evaluate(parseExpression({ name: "test", text }), reads.watch(scopeOf(then)));
  return reads.holdIn(scopeOf(now));
}

Deno.test("a result is used again if all that it read is the same", () => {
  const text = '[for i in range(50) : sha256("${x}-${i}")]';
  assert.equal(holds(text, { x: A, y: A }, { x: stringValue("a"), y: B }), true);
  assert.equal(holds('templatestring(x, { y = core::upper("y") })', { x: A }), true);
});

Deno.test("a result is not used again once a reference has another value, type or mark, or none", () => {
  const then = { x: A, y: tupleValue([A]) };
  const changes = [{ x: B }, { y: listValue(STRING, [A]) }, { x: withMarks(A, SENSITIVE) }, { x: undefined }];
  assert.equal(holds("[x, y]", then), true);
  for (const change of changes) assert.equal(holds("[x, y]", then, { ...then, ...change }), false);
});

Deno.test("a result is never used again if it read an unknown, marked or large value, or many values", () => {
  const large = tupleValue(Array(101).fill(A));
  for (const x of [unknownValue(STRING), withMarks(A, EPHEMERAL), withMarks(A, SENSITIVE), large]) {
    assert.equal(holds("[x, y]", { x, y: A }), false);
  }
  assert.deepEqual([32, 33].map((count) => holds(`[${Array(count).fill("x")}]`, { x: A })), [true, false]);
});

Deno.test("a result is never used again if a reference failed within try", () => {
  assert.equal(holds("try(x, y)", { y: A }, { x: B, y: A }), false);
});

Deno.test("a result is never used again if it called for the disk, the clock, chance or a provider", () => {
  const template = stringValue('${fileexists("absent")}');
  for (
    const text of [
      'try(file("absent"), "")',
      'core::fileexists("absent")',
      "templatestring(template, {})",
      "timestamp()",
      "uuid()",
      'try(provider::a::b(), "")',
    ]
  ) assert.equal(holds(text, { template }), false, text);
});
