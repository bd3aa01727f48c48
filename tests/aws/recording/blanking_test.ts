import assert from "node:assert/strict";
import { createBlanker } from "../../../src/aws/gateway/recording/blanking.ts";

Deno.test("a secret is blanked in each spelling, and the length stays", () => {
  const secret = 'a&b "c"/é';
  const blank = createBlanker([secret]);
  const spellings = [
    secret,
    String.raw`a&b \"c\"/é`,
    String.raw`a&b \\\"c\\\"/é`,
    String.raw`a&b \"c\"\/é`,
    String.raw`a&b \"c\"/\u00e9`,
    "a&amp;b &quot;c&quot;/é",
    "a%26b%20%22c%22%2F%C3%A9",
    "a%26b+%22c%22%2F%C3%A9",
    Buffer.from(secret).toString("base64"),
    Buffer.from(secret).toString("latin1"),
  ];
  for (const text of spellings) assert.equal(blank(`x${text}y`), `x${"*".repeat(text.length)}y`);
});

Deno.test("a short secret is blanked only as a whole value, so that ids survive", () => {
  const blank = createBlanker(["12", ""]);
  assert.equal(blank('{"id":"i-123","pin":"12"} <Pin>12</Pin>'), '{"id":"i-123","pin":"**"} <Pin>**</Pin>');
  assert.equal(blank("12"), "**");
});

Deno.test("a secret that contains another is blanked whole", () => {
  assert.equal(createBlanker(["secret", "secret-tail"])("secret-tail"), "***********");
});
