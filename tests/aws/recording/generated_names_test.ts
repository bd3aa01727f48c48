import assert from "node:assert/strict";
import { withGeneratedNames } from "../../../src/aws/gateway/recording/generated_names.ts";
import { objectValue, STRING, stringValue, unknownValue } from "../../../src/values/mod.ts";
import { FIRST, SECOND } from "./calls.ts";

/** The attributes that get a name. In `planned`, null stands for unknown. Only `arn` cannot be configured. */
function named(planned: Record<string, string | null>, ...generated) {
  const rows = Object.entries(planned);
  const attributes = new Map(rows.map(([name]) => [name, { type: STRING, optional: name !== "arn" }]));
  const value = objectValue(
    rows.map(([name, text]) => [name, text ? stringValue(text) : unknownValue(STRING)]),
  );
  const { entries } = withGeneratedNames({ attributes, blocks: new Map() }, value, generated);
  const changed = [...entries].filter(([name, { value }]) => (value ?? null) !== planned[name]);
  return Object.fromEntries(changed.map(([name, { value }]) => [name, value]));
}

Deno.test("a generated name goes to the argument that has a prefix beside it", () => {
  const planned = { id: null, arn: null, policy: null, bucket: null, bucket_prefix: null };
  assert.deepEqual(named(planned, ["path", FIRST]), { bucket: FIRST });
});

Deno.test("a configured prefix chooses among several names", () => {
  const planned = { name: null, name_prefix: "App-" };
  assert.deepEqual(named(planned, ["Name", FIRST], ["Other", `app-${SECOND}`]), { name: `app-${SECOND}` });
});

Deno.test("without a prefix, the words of the parameter choose the argument", () => {
  assert.deepEqual(named({ target_id: null, role_arn: null }, ["Targets.Id", FIRST]), { target_id: FIRST });
  const planned = { db_name: null, statement_id: null, key_id: null };
  assert.deepEqual(named(planned, ["StatementId", FIRST]), { statement_id: FIRST });
});

Deno.test("a name is given to no argument that is known or does not fit", () => {
  assert.deepEqual(named({ name: "mine", description: null }, ["Name", FIRST]), {});
});
