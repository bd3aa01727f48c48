import assert from "node:assert/strict";
import { join } from "node:path";
import { spawnWithOwnConsole } from "../../src/platform/process/own_console.ts";
import { temporaryFolder } from "../support/mod.ts";

Deno.test("a failed start tells a missing program from one that may not be run", async () => {
  await using folder = await temporaryFolder({ "text": "not a program" });
  const causeFor = async (name) => {
    const failure = await Promise.try(() => spawnWithOwnConsole(join(folder.path, name), {})).catch((
      thrown,
    ) => thrown);
    return await failure.reason;
  };
  assert.ok(await causeFor("absent") instanceof Deno.errors.NotFound);
  assert.equal((await causeFor("text")).code, "EACCES");
});
