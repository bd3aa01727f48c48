/** Input that grows without bound ends in an error with a place, and input that invites backtracking ends. */
import assert from "node:assert/strict";
import { diagnosticsOf, formatRange } from "../../src/diagnostics/mod.ts";
import { displaySource } from "../../src/install/modules/source.ts";
import { parseDurationMs } from "../../src/retry/mod.ts";
import { maskUrlSecrets } from "../../src/ui/url_secrets.ts";
import { stringValue, tupleValue } from "../../src/values/mod.ts";
import { printableMessage, wrap } from "../../src/wording/mod.ts";
import { assertAnswers, calculator, REFUSED } from "../lang/functions/answers.ts";

/** Evaluates `text` again and again with its last result as `x`, as a chain of locals would. */
async function errorOfChain(text: string, x) {
  for (let step = 0; step < 1100; step++) {
    const { value } = await calculator({}, { x });
    try {
      x = value(text);
    } catch (thrown) {
      const [{ summary, range }] = diagnosticsOf(thrown);
      return `${summary} in ${range && formatRange(range).split(":")[0]}`;
    }
  }
}

Deno.test("a string that doubles is refused at its expression, also inside try()", async () => {
  const start = stringValue("a".repeat(2 ** 27 + 1));
  for (
    const text of [
      '"${x}${x}"',
      '"%{for i in [1, 2]}${x}%{endfor}"',
      'join(x, ["", "", "", "", ""])',
      'format("%s%s", x, x)',
      'replace("aaaa", "a", x)',
      'split("", x)',
      'try("${x}${x}", "")',
    ]
  ) {
    assert.equal(await errorOfChain(text, start), "Value too large in test.tf", text);
  }
});

Deno.test("a collection that doubles or deepens is refused at its expression", async () => {
  for (
    const [text, summary] of [
      ["[x, x]", "Value too large"],
      ["{ a = x, b = x }", "Value too large"],
      ["[for i in range(1000) : x]", "Value too large"],
      ["concat([x], [x])", "Value too large"],
      ["[x]", "Nested too deeply"],
      ["[true ? null : x]", "Nested too deeply"],
    ]
  ) assert.equal(await errorOfChain(text, tupleValue([])), `${summary} in test.tf`, text);
});

Deno.test("text that would make a pattern backtrack for minutes is handled", async () => {
  const many = (text) => text.repeat(500_000);
  await assertAnswers([
    [`regex("[${"\\\\".repeat(200)}", "")`, REFUSED],
    [`regex("${many("\\\\p{")}", "")`, REFUSED],
    [`rsadecrypt("", "${many("-----BEGIN A-----")}")`, REFUSED],
  ]);
  assert.equal(parseDurationMs(many("1")), undefined);
  assert.equal(printableMessage(many("\r") + "a"), many("\\u000d") + "a");
  assert.equal(wrap(`${many("a")}\tb c`, 80), `${many("a")}\tb\nc`);
  assert.equal(displaySource(`a://${many(":")}${many("://:")}`), `a://${many(":")}${many("://:")}`);
  assert.equal(maskUrlSecrets(many("?sshkey=") + "{"), many("?sshkey=") + "{");
});
