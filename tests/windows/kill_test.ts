import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { holdfast, startProcess, temporaryFolder, waitFor } from "../support/mod.ts";
import { APPLY, released, STATE, STUBBORN, WITH_WIDGETS } from "./scene.ts";

const COUNT = 40;

Deno.test("an apply through mutual TLS keeps others out, and when terminated loses nothing", async () => {
  await using folder = await temporaryFolder({
    ...WITH_WIDGETS,
    "things.tf": `resource "widget_thing" "a" {
      count = ${COUNT}
      name  = count.index
    }`,
    "17.hangs": "",
  });
  await holdfast.run(folder, ["init", "-plugin-dir=mirror"]);
  await using running = holdfast.start(folder, [...APPLY, "-parallelism=1"]);
  await running.waitForOutput("a[17]: Creating");
  await waitFor(() => folder.exists("17.thing"));
  const [second] = await Promise.all([
    holdfast.run(folder, APPLY, { code: 1 }),
    holdfast.run(folder, ["state", "list"]),
  ]);
  assert.match(second.stderr, /OperationTypeApply/);

  const { stdout } = await running.killTree();
  await released(folder, "provider.alive");
  const reported = [...stdout.matchAll(/a\[(\d+)\]: Creation complete/g)].map(([, index]) => index).sort();
  assert(reported.length > 0 && reported.length < COUNT - 1, stdout);
  assert(folder.exists(`${STATE}.journal`));

  const report = JSON.parse((await holdfast.run(folder, ["recover", "-json"])).stdout);
  assert.deepEqual(report.in_doubt.map(({ address, action }) => ({ address, action })), [{
    address: "widget_thing.a[17]",
    action: "create",
  }]);
  const stored = () =>
    JSON.parse(folder.read(STATE)).resources[0].instances.map(({ attributes }) => attributes.name).sort();
  const made = readdirSync(folder.path).flatMap((name) => /^(\d+)\.thing$/.exec(name)?.[1] ?? []);
  assert.deepEqual(stored(), made.filter((name) => name !== "17").sort());
  assert.deepEqual(reported.filter((name) => !stored().includes(name)), []);

  const left = COUNT - stored().length;
  Deno.removeSync(folder.join("17.hangs"));
  assert.match((await holdfast.run(folder, APPLY)).stdout, new RegExp(`Resources: ${left} added, 0 changed`));
  assert.equal(stored().length, COUNT);
  assert.deepEqual(readdirSync(folder.path).filter((name) => name.includes(STATE)).sort(), [
    STATE,
    `${STATE}.backup`,
  ]);
  await released(folder, "provider.alive");
});

// The stand-in runs below cmd and ends by itself, so the test above cannot show this.
Deno.test("a program that is started as providers are ends when its parent is terminated", async () => {
  await using folder = await temporaryFolder({
    "parent.js": 'new Deno.Command(Deno.execPath(), { args: ["run", "-A", "child.js"] }).spawn();',
    "child.js": STUBBORN,
  });
  await using parent = startProcess([Deno.execPath(), "run", "-A", "parent.js"], folder.path);
  await waitFor(() => folder.exists("started"));
  parent.signal("SIGKILL");
  await released(folder, "alive");
});
