import assert from "node:assert/strict";
import { createAbort } from "../../src/abort/mod.ts";
import { createProviderPool, validateProviderConfig } from "../../src/runtime/provider_pool.ts";
import { validateConfig } from "../../src/runtime/walk/validation.ts";
import { objectValue, STRING, stringValue, unknownValue } from "../../src/values/mod.ts";

const walk = { engine: { onProgress() {} } };
const block = { attributes: new Map(), blocks: new Map() };

/** Validates each of `names` in turn, and gives those that the provider was asked about. */
async function asked(names, types = []) {
  const seen = [];
  const provider = {
    validateResource(_mode, _type, config) {
      const name = config.entries.get("name").value ?? "unknown";
      seen.push(name);
      return { diagnostics: name === "old" ? [{ severity: "warning", summary: "Deprecated" }] : [] };
    },
  };
  const connection = { provider: () => provider };
  for (const [index, name] of names.entries()) {
    const handle = { connection, block, address: { mode: "managed", type: types[index] ?? "thing" } };
    const value = name === "unknown" ? unknownValue(STRING) : stringValue(name);
    await validateConfig(walk, handle, objectValue({ name: value }));
  }
  return seen;
}

Deno.test("a configuration that has just passed is not validated again", async () => {
  assert.deepEqual(await asked(["a", "a", "b", "b"]), ["a", "b"]);
});

Deno.test("another type, a warning or an unknown value is validated each time", async () => {
  assert.deepEqual(await asked(["a", "a"], ["thing", "other"]), ["a", "a"]);
  assert.deepEqual(await asked(["old", "old"]), ["old", "old"]);
  assert.deepEqual(await asked(["unknown", "unknown"]), ["unknown", "unknown"]);
});

Deno.test("a provider's process is asked once about each configuration, and its warning is kept", async () => {
  const seen = [];
  const diagnostics = [{ severity: "warning", summary: "Deprecated" }];
  const start = () =>
    Promise.resolve({
      validateConfig(config) {
        seen.push(config.value);
        return Promise.resolve({ diagnostics });
      },
      configure: () => ({ diagnostics: [] }),
    });
  await using pool = createProviderPool(() => ({ start }), createAbort());
  const provider = { host: "example.com", namespace: "a", type: "b" };
  for (const name of ["a", "b"]) await validateProviderConfig(await pool.any(provider), stringValue(name));
  const configure = (alias) => pool.configure({ module: [], provider, alias }, stringValue("a"), true);
  assert.deepEqual((await configure("first")).diagnostics, diagnostics);
  assert.deepEqual(seen, ["a", "b"]);
  await configure("second");
  assert.deepEqual(seen, ["a", "b", "a"]);
});
