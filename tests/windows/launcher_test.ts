import assert from "node:assert/strict";
import { windowsLauncher } from "../../scripts/release/windows_launcher.ts";
import { commandLine, temporaryFolder } from "../support/mod.ts";

const PROGRAM = `
import { restoreEnvironment } from "${new URL("../../src/platform/mod.ts", import.meta.url)}";
restoreEnvironment();
console.log(JSON.stringify([Deno.args, Deno.env.get("NODE_OPTIONS") ?? null, Deno.env.get("PATH")]));
Deno.exit(2);`;

Deno.test("the batch file passes on arguments, NODE_OPTIONS, PATH and the exit status", async () => {
  await using folder = await temporaryFolder({ "program.js": PROGRAM });
  Deno.copyFileSync(Deno.execPath(), folder.join("deno.exe"));
  folder.write({ "holdfast.cmd": windowsLauncher("deno.exe", "program.js") });
  const launcher = commandLine("launcher", [folder.join("holdfast.cmd")]);
  const PATH = `${Deno.env.get("SystemRoot")}\\System32`;
  for (const NODE_OPTIONS of ['--require "C:\\a & b\\absent!.js"', undefined]) {
    const { stdout } = await launcher.run(folder, ["one!two!"], { env: { NODE_OPTIONS, PATH }, code: 2 });
    assert.deepEqual(JSON.parse(stdout), [["one!two!"], NODE_OPTIONS ?? null, PATH]);
  }
});
