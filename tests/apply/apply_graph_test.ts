import assert from "node:assert/strict";
import { createAbort } from "../../src/abort/mod.ts";
import { reachable } from "../../src/graph/mod.ts";
import { taskGraph } from "../../src/operations/inspect/graph.ts";
import { libraryFolder } from "../../src/operations/library_options.ts";
import { scene } from "../plan/scene.ts";

const INNER = `variable "given" {}\nresource "terraform_data" "inner" { triggers_replace = var.given }`;
const call = (count, given) => `module "m" {\nsource = "./m"\ncount = ${count}\ngiven = ${given}\n}\n`;
const repeated = (count, item) => Array.from({ length: count }, (_, index) => item(index));

/** Configurations in which each instance of a module depends on as many outside blocks as there are instances. */
const FANS = {
  "an import block for each": (count) =>
    call(count, 1) +
    repeated(count, (index) => `import {\nto = module.m[${index}].terraform_data.inner\nid = "${index}"\n}\n`)
      .join(""),
  "an input that names many resources": (count) =>
    call(count, `[${repeated(count, (index) => `terraform_data.outer${index}.id`)}][count.index]`) +
    repeated(count, (index) => `resource "terraform_data" "outer${index}" {}\n`).join(""),
};

async function tasksOf(configuration) {
  await using folder = await scene({ "main.tf": configuration, "m/main.tf": INNER });
  await folder.plan();
  return await taskGraph(libraryFolder({ dir: folder.path }), "plan", createAbort());
}

for (const [name, configure] of Object.entries(FANS)) {
  Deno.test(`twice the instances of a module need at most twice the edges: ${name}`, async () => {
    const edges = async (count) =>
      (await tasksOf(configure(count))).values().reduce((sum, { size }) => sum + size, 0);
    const [few, many] = [await edges(40), await edges(80)];
    assert.ok(many <= 2 * few, `${few} edges became ${many}`);
  });
}

Deno.test("each instance of a module waits for all that its input names, and for no other instance", async () => {
  const tasks = await tasksOf(FANS["an input that names many resources"](3));
  const inner = [...tasks.keys()].filter(({ change }) => change?.address.name === "inner");
  assert.equal(inner.length, 3);
  for (const task of inner) {
    const awaited = [...reachable(tasks, tasks.get(task))].flatMap(({ change }) =>
      change?.address.name ?? []
    );
    assert.deepEqual(awaited.sort(), ["outer0", "outer1", "outer2"]);
  }
});
