import assert from "node:assert/strict";
import { PROJECT_DIR, startProcess } from "../support/mod.ts";

Deno.test("the demo is killed, and the same command finishes its plan", async () => {
  await using demo = startProcess([Deno.execPath(), "task", "demo"], PROJECT_DIR);
  const { code, output } = await demo.finished;
  assert.equal(code, 0, output);
  assert.match(
    output,
    /Killed with SIGKILL[^]*does the rest[^]*Apply complete![^]*servers = 12[^]*were kept/,
  );
});
