import assert from "node:assert/strict";
import * as fc from "fast-check";
import { alignByContent } from "../../src/ui/diff/align.ts";
import { renderBlock } from "../../src/ui/diff/mod.ts";
import {
  DYNAMIC,
  listType,
  listValue,
  mapType,
  mapValue,
  nullValue,
  NUMBER,
  objectType,
  objectValue,
  SENSITIVE,
  setType,
  setValue,
  STRING,
  stringValue,
  tupleValue,
  unknownValue,
  withMarks,
} from "../../src/values/mod.ts";
import { PLAIN, schema, value } from "./samples.ts";

const secret = (json) => withMarks(value(json), SENSITIVE);
const strings = (...texts) => texts.map((text) => stringValue(text));
const path = (...steps) =>
  steps.map((step) =>
    typeof step === "string" ? { kind: "attribute", name: step } : { kind: "index", key: value(step) }
  );

/** The lines between the braces of a resource, four columns further left. */
function diff(before, after, { block = schema(Object.keys(after ?? before)), replacePaths = [] } = {}) {
  const object = (fields) =>
    fields && objectValue(Object.entries(fields).map(([name, each]) => [name, value(each)]));
  const text = renderBlock({ before: object(before), after: object(after) }, block, {
    style: PLAIN,
    depth: 0,
    replacePaths,
    showUnchanged: false,
  });
  return text.split("\n").slice(1, -1).map((line) => line.slice(4));
}

Deno.test("a new object shows what is set, with its equals signs in one column", () => {
  assert.deepEqual(
    diff(undefined, { id: unknownValue(STRING), size: 8, unset: null, zones: ["a"], none: [] }),
    [
      "  + id    = (known after apply)",
      "  + none  = []",
      "  + size  = 8",
      "  + zones = [",
      '      + "a",',
      "    ]",
    ],
  );
});

Deno.test("an update hides what is unchanged, except what identifies the object", () => {
  assert.deepEqual(diff({ id: "i", a: 1, b: 2, c: 3, d: "x" }, { id: "i", a: 1, b: 2, c: 4, d: null }), [
    "  ~ c  = 3 -> 4",
    '  - d  = "x" -> null',
    '    id = "i"',
    "    # (2 unchanged attributes hidden)",
  ]);
});

Deno.test("a list shows one element on each side of a change", () => {
  assert.deepEqual(diff({ l: [1, 2, 3, 4, 5, 6, 7] }, { l: [1, 2, 3, 9, 5, 6, 7, 8] }), [
    "  ~ l = [",
    "        # (2 unchanged elements hidden)",
    "        3,",
    "      - 4,",
    "      + 9,",
    "        5,",
    "        # (1 unchanged element hidden)",
    "        7,",
    "      + 8,",
    "    ]",
  ]);
});

Deno.test("sets and maps show only the elements that differ", () => {
  const map = (fields) =>
    mapValue(STRING, Object.entries(fields).map(([key, text]) => [key, stringValue(text)]));
  const before = { m: map({ a: "1", b: "2", c: "3" }), s: setValue(STRING, strings("a", "b", "c")) };
  const after = { m: map({ a: "1", b: "5", d: "3" }), s: setValue(STRING, strings("a", "c", "d")) };
  const block = schema({ m: { type: mapType(STRING) }, s: { type: setType(STRING) } });
  assert.deepEqual(diff(before, after, { block }), [
    "  ~ m = {",
    '      ~ "b" = "2" -> "5"',
    '      - "c" = "3" -> null',
    '      + "d" = "3"',
    "        # (1 unchanged element hidden)",
    "    }",
    "  ~ s = [",
    '      - "b",',
    '      + "d",',
    "        # (2 unchanged elements hidden)",
    "    ]",
  ]);
});

Deno.test("text of several lines is compared line by line, and JSON by its structure", () => {
  assert.deepEqual(diff({ j: '{"a":1,"b":2}', t: "a\nb\n" }, { j: '{"a":1,"b":3}', t: "a\nx\n" }), [
    "  ~ j = jsonencode(",
    "      ~ {",
    "          ~ b = 2 -> 3",
    "            # (1 unchanged attribute hidden)",
    "        }",
    "    )",
    "  ~ t = <<-EOT",
    "        a",
    "      - b",
    "      + x",
    "    EOT",
  ]);
});

Deno.test("a change of only white space is still marked", () => {
  assert.match(
    diff({ j: '{"a":1}' }, { j: '{ "a": 1 }' }).join("\n"),
    /~ j = jsonencode\( # whitespace changes/,
  );
  assert.deepEqual(diff({ t: "a\nb\n" }, { t: "a\nb" }).slice(0, -1), [
    "  ~ t = <<-EOT",
    "        a",
    "        b",
  ]);
});

Deno.test("a value that changes its kind is shown before and after", () => {
  assert.deepEqual(diff({ a: "x", b: [1] }, { a: ["x"], b: unknownValue() }), [
    '  ~ a = "x" -> [',
    '      + "x",',
    "    ]",
    "  ~ b = [",
    "      - 1,",
    "    ] -> (known after apply)",
  ]);
});

Deno.test("nested blocks follow the attributes, and the cause of a replacement is marked", () => {
  const block = schema(["name"], {
    rule: { nesting: "list", block: schema({ port: { type: NUMBER }, note: {} }) },
  });
  const rule = (port) => ({ port, note: null });
  const lines = diff({ name: "n", rule: [rule(1), rule(2)] }, {
    name: "n",
    rule: [rule(1), rule(3), rule(4)],
  }, {
    block,
    replacePaths: [path("rule", 1, "port")],
  });
  assert.deepEqual(lines, [
    '    name = "n"',
    "",
    "  ~ rule {",
    "      ~ port = 2 -> 3 # forces replacement",
    "    }",
    "  + rule {",
    "      + port = 4",
    "    }",
    "",
    "    # (1 unchanged block hidden)",
  ]);
});

Deno.test("an empty block takes two lines if it could hold other blocks, as in Terraform", () => {
  const plain = { nesting: "list", block: schema([]) };
  const block = schema([], { allow: { nesting: "list", block: schema([], { header: plain }) }, none: plain });
  assert.deepEqual(diff(undefined, { allow: [{ header: [] }], none: [{}] }, { block }), [
    "  + allow {",
    "    }",
    "  + none {}",
  ]);
});

Deno.test("attributes with a nested schema leave out what is not set", () => {
  const block = schema({ spec: { nested: { nesting: "list", block: schema(["a", "b"]) } } });
  assert.deepEqual(diff(undefined, { spec: [{ a: 1, b: null }] }, { block }), [
    "  + spec = [",
    "      + {",
    "          + a = 1",
    "        },",
    "    ]",
  ]);
});

Deno.test("a write-only attribute is named and has no value", () => {
  const block = schema({ password_wo: { writeOnly: true } });
  assert.deepEqual(diff(undefined, { password_wo: nullValue(STRING) }, { block }), [
    "  + password_wo = (write-only attribute)",
  ]);
});

Deno.test("a secret is never shown, whichever side marks it and wherever it stands", () => {
  const wrappers = [
    (inner) => inner,
    (inner) => objectValue({ key: inner }),
    (inner) => tupleValue([value(1), inner]),
    (inner) => listValue(inner.type, [inner]),
    (inner) => setValue(inner.type, [inner]),
    (inner) => tupleValue([objectValue({ key: inner })]),
  ];
  const texts = ["hunter2", "hunter2\nhunter3\n", '{"hunter2":1}'];
  for (const wrap of wrappers) {
    for (const text of texts) {
      const [hidden, open, other] = [secret(text), value(text), secret(`${text} `)].map(wrap);
      for (
        const [before, after] of [[hidden, open], [open, hidden], [hidden, other], [null, hidden], [
          hidden,
          null,
        ], [hidden, unknownValue(DYNAMIC)]]
      ) {
        const shown = diff({ a: before }, { a: after }).join("\n");
        assert.doesNotMatch(shown, /hunter/);
        assert.match(shown, /\(sensitive value\)/);
      }
    }
  }
});

Deno.test("a sensitive block and an attribute that only the schema calls sensitive stay hidden", () => {
  const block = schema({ token: { sensitive: true } }, { auth: { nesting: "set", block: schema(["key"]) } });
  const shown = diff(undefined, { token: "hunter2", auth: secret([{ key: "hunter2" }]) }, { block }).join(
    "\n",
  );
  assert.doesNotMatch(shown, /hunter/);
  assert.match(shown, /\+ token = \(sensitive value\)\n\n {2}\+ auth \{/);
});

Deno.test("no value or key puts a control character on the screen", async () => {
  const hostile = fc.string({
    unit: fc.constantFrom("a", "\n", "\r", "\x1b", "\x07", "\x9b", "\u202e", "[", "]"),
  });
  await fc.assert(
    fc.property(hostile, hostile, (a, b) => {
      const shown = diff({ x: a, y: { [a]: b } }, { x: b, y: { [b]: JSON.stringify([a]) } });
      // A carriage return at the end of a line moves the cursor only to where the line feed would.
      assert.doesNotMatch(shown.map((line) => line.replace(/\r$/, "")).join(""), /[\p{Cc}\u202e]/u);
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("aligning two sequences loses and reorders nothing", async () => {
  const letters = fc.array(fc.constantFrom(..."abcd"), { maxLength: 12 });
  await fc.assert(
    fc.property(letters, letters, (before, after) => {
      const pairs = alignByContent(before, after, (item) => item, () => false);
      assert.deepEqual(pairs.flatMap((pair) => pair.before ?? []), before);
      assert.deepEqual(pairs.flatMap((pair) => pair.after ?? []), after);
      assert.ok(pairs.every((pair) => !pair.before || !pair.after || pair.before === pair.after));
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("changed tags are shown whole, since they say which object this is", () => {
  const tags = (stage) => mapValue(STRING, [["Name", stringValue("web")], ["Stage", stringValue(stage)]]);
  assert.deepEqual(
    diff({ tags: tags("a") }, { tags: tags("b") }, { block: schema({ tags: { type: mapType(STRING) } }) }),
    [
      "  ~ tags = {",
      '        "Name"  = "web"',
      '      ~ "Stage" = "a" -> "b"',
      "    }",
    ],
  );
});

Deno.test("the note that a removed empty collection forces replacement comes last", () => {
  const before = { map: mapValue(STRING, []), list: listValue(STRING, []), json: "{}" };
  const replacePaths = [path("map"), path("list"), path("json")];
  const block = schema({
    map: { type: mapType(STRING) },
    list: { type: listType(STRING) },
    json: { type: STRING },
  });
  assert.deepEqual(diff(before, { map: null, list: null, json: null }, { block, replacePaths }), [
    "  - json = jsonencode({}) # forces replacement",
    "  - list = [] -> null # forces replacement",
    "  - map  = {} -> null # forces replacement",
  ]);
});

Deno.test("a secret stays hidden when its list grows or shifts in the same change", () => {
  const list = (...items) => tupleValue(items.map(value));
  const holder = (inner) => objectValue({ key: inner });
  for (
    const pair of [
      [list("hunter2"), list(secret("hunter3"), "z")],
      [list("a", "hunter2"), list("x", "a", secret("hunter2"))],
      [list("a", "b", { key: "hunter2" }), list("b", holder(secret("hunter3")), "c")],
      [list(secret("s"), ["hunter2"]), list(secret("s"), list(secret("hunter3")), "z")],
    ]
  ) {
    for (const [before, after] of [pair, pair.toReversed()]) {
      assert.doesNotMatch(diff({ a: before }, { a: after }).join("\n"), /hunter/);
    }
  }
});

Deno.test("each block of a sensitive set is hidden, on both sides", () => {
  const block = schema([], { user: { nesting: "set", block: schema(["key"]) } });
  const hidden = [
    "      # At least one attribute in this block is (or was) sensitive,",
    "      # so its contents will not be displayed.",
    "    }",
  ];
  assert.deepEqual(diff({ user: [{ key: "hunter2" }] }, { user: secret([{ key: "hunter3" }]) }, { block }), [
    "  - user {",
    ...hidden,
    "  + user {",
    ...hidden,
  ]);
});

Deno.test("an empty string counts as not set, except in a block that the legacy SDK cannot declare", () => {
  const text = { type: STRING };
  const [before, after] = [{ a: "", b: "x", c: "" }, { a: null, b: "", c: "y" }];
  assert.deepEqual(diff(before, after, { block: schema({ a: text, b: text, c: text }) }), [
    '  - b = "x" -> null',
    '  + c = "y"',
    "    # (1 unchanged attribute hidden)",
  ]);
  assert.deepEqual(diff(before, after, { block: schema({ a: text, b: text, c: text, any: {} }) }), [
    '  - a = "" -> null',
    '  ~ b = "x" -> ""',
    '  ~ c = "" -> "y"',
  ]);
});

Deno.test("in a set, an object whose empty string becomes null is another object", () => {
  const type = objectType({ note: STRING, port: NUMBER });
  const rules = (note) => setValue(type, [objectValue({ note, port: value(1) })]);
  const block = schema({ rules: { type: setType(type) } });
  assert.deepEqual(diff({ rules: rules(value("")) }, { rules: rules(nullValue(STRING)) }, { block }), [
    "  ~ rules = [",
    "      - {",
    "          - port = 1",
    "            # (1 unchanged attribute hidden)",
    "        },",
    "      + {",
    "          + port = 1",
    "        },",
    "    ]",
  ]);
});

Deno.test("nested attributes are compared by position, and become unknown one by one", () => {
  const inner = schema(["a", "b"]);
  const block = schema({
    list: { nested: { nesting: "list", block: inner } },
    one: { nested: { nesting: "single", block: inner } },
  });
  const before = { list: [{ a: 1 }, { a: 2 }, { a: 3 }], one: { a: 1, b: null } };
  assert.deepEqual(diff(before, { list: [{ a: 1 }, { a: 3 }], one: unknownValue() }, { block }), [
    "  ~ list = [",
    "      ~ {",
    "          ~ a = 2 -> 3",
    "        },",
    "      - {",
    "          - a = 3 -> null",
    "        },",
    "        # (1 unchanged element hidden)",
    "    ]",
    "  ~ one  = {",
    "      ~ a = 1 -> (known after apply)",
    "      + b = (known after apply)",
    "    } -> (known after apply)",
  ]);
});
