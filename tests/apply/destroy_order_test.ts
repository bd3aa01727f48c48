import assert from "node:assert/strict";
import { holdfast } from "../support/mod.ts";
import { type Scene, scene } from "../plan/scene.ts";

const resource = (name: string, ...lines: string[]) =>
  `resource "terraform_data" "${name}" {\n${lines.join("\n")}\n}\n`;
const after = (name: string) => `depends_on = [terraform_data.${name}]`;
const chain = (first: string, second: string, ...lines: string[]) =>
  resource(first, ...lines) + resource(second, after(first), ...lines);
const version = (number: number) => `triggers_replace = ${number}`;
const CREATE_FIRST = "lifecycle { create_before_destroy = true }";
const fails = (when: string) => `provisioner "local-exec" {\nwhen = ${when}\ncommand = "exit 1"\n}`;
const FAILURE = { code: 1 };

/** The name of the resource of each deposed object. */
const deposed = (folder: Scene) =>
  folder.state().resources.flatMap(({ name, instances }) =>
    instances.filter((each) => each.deposed).map(() => name)
  );

Deno.test("a replacement follows what was built, after a refresh stored the opposite order too", async () => {
  await using folder = await scene();
  await folder.apply(chain("a", "b"));
  await folder.apply(chain("b", "a"), ["-refresh-only"]);
  assert.match(
    await folder.apply(chain("b", "a", version(2))),
    /\.b: Destruction complete[^]*\.a: Destroying/,
  );
});

Deno.test("a destroy follows an edited depends_on, and the state if it does not refresh", async () => {
  for (const [flag, first, then] of [["-refresh=true", "a", "b"], ["-refresh=false", "b", "a"]]) {
    await using folder = await scene();
    await folder.apply(chain("a", "b"));
    assert.match(
      await folder.apply(chain("b", "a"), ["-destroy", flag]),
      new RegExp(`\\.${first}: Destruction complete[^]*\\.${then}: Destroying`),
    );
  }
});

Deno.test("a cycle of stored dependencies is refused by the plan", async () => {
  await using folder = await scene();
  await folder.apply(chain("a", "b"));
  await folder.apply(chain("b", "a"), ["-refresh-only"]);
  folder.write({ "main.tf": "locals {}" });
  for (const flags of [[], ["-destroy"]]) {
    const { output } = await holdfast.run(folder, ["plan", ...flags], FAILURE);
    assert.match(output, /Error: Cycle[^]*terraform_data\.a,\s+terraform_data\.b/);
  }
});

Deno.test("without a refresh, a reference that was never applied holds up no destroy", async () => {
  await using folder = await scene();
  await folder.apply(resource("a", CREATE_FIRST) + resource("b", fails("destroy")));
  const next = resource("a", CREATE_FIRST, version(2)) +
    resource("b", after("a"), fails("destroy"), version(2));
  assert.match(await folder.apply(next, ["-refresh=false"], FAILURE), /\.a \(deposed.*Destruction complete/);
});

Deno.test("a deposed object waits for what its successor depends on", async () => {
  await using folder = await scene();
  await folder.apply(resource("a", CREATE_FIRST));
  await folder.apply(resource("a", CREATE_FIRST, version(2), fails("create")), [], FAILURE);
  await holdfast.run(folder, ["untaint", "terraform_data.a"]);
  const next = resource("a", CREATE_FIRST, version(2), after("new")) + resource("new", fails("create"));
  await folder.apply(next, [], FAILURE);
  assert.deepEqual(deposed(folder), ["a"]);
});

Deno.test("an old object outlasts the read of a data source that depends on it", async () => {
  await using folder = await scene();
  await folder.apply(resource("a", CREATE_FIRST));
  const read = `data "terraform_remote_state" "missing" {
    backend = "local"
    config  = { path = terraform_data.a.id }
  }`;
  await folder.apply(resource("a", CREATE_FIRST, version(2)) + read, [], FAILURE);
  assert.deepEqual(deposed(folder), ["a"]);
});

Deno.test("a surplus instance goes first if it was made without create_before_destroy", async () => {
  await using folder = await scene();
  await folder.apply(resource("a", "count = 1"));
  const output = await folder.apply(
    resource("a", `for_each = toset(["k"])`, CREATE_FIRST) + resource("b", after("a")),
  );
  assert.match(output, /\.a\[0\]: Destruction complete[^]*\.b: Creating/);
});

Deno.test("a failure in one instance of a module keeps the old objects of its dependents in the others", async () => {
  await using folder = await scene();
  const call = `module "m" {\nsource = "./m"\ncount = 2\nstatus = count.index\n}`;
  const inner = (...lines: string[]) => `variable "status" {}\n` + lines.join("");
  folder.write({ "m/main.tf": inner(resource("b", CREATE_FIRST)) });
  await folder.apply(call);
  folder.write({
    "m/main.tf": inner(
      resource("a", `provisioner "local-exec" { command = "exit \${var.status}" }`),
      resource("b", CREATE_FIRST, version(2), after("a")),
    ),
  });
  assert.match(await folder.apply(undefined, [], FAILURE), /m\[0\]\.terraform_data\.b: Creation complete/);
  assert.deepEqual(deposed(folder), ["b"]);
});

Deno.test("a module without instances passes on the order of its inputs", async () => {
  await using folder = await scene({ "m/main.tf": `variable "in" {}\noutput "out" { value = var.in }` });
  const call = `module "m" {\nsource = "./m"\ncount = 0\nin = terraform_data.a.id\n}\n`;
  await folder.apply(
    resource("a", fails("create")) + call + resource("b", "input = module.m[*].out"),
    [],
    FAILURE,
  );
  assert.deepEqual(folder.state().resources.map(({ name }) => name), ["a"]);
});

Deno.test("-target leaves the old objects of a dependency that nothing needs gone, and says so", async () => {
  await using folder = await scene();
  const both = (number: number, count: number) =>
    resource("a", CREATE_FIRST, version(number), `count = ${count}`) +
    resource("b", "input = terraform_data.a[0].id");
  await folder.apply(both(1, 2));
  const output = await folder.apply(both(2, 1), ["-target=terraform_data.b"]);
  assert.match(output, /left for later[^]*terraform_data\.a\[0\][^]*terraform_data\.a\[1\]/);
  assert.match(output, /1 added, 1 changed, 0 destroyed/);
  assert.match(await folder.apply(), /0 added, 0 changed, 2 destroyed/);
});

Deno.test("in a destroy, a block's new references hold for no instance with another kind of key", async () => {
  await using folder = await scene();
  await folder.apply(resource("a") + resource("b", "count = 1", fails("destroy")));
  const next = resource("a") + resource("b", `for_each = toset(["k"])`, after("a"), fails("destroy"));
  assert.match(await folder.apply(next, ["-destroy"], FAILURE), /\.a: Destruction complete/);
});

Deno.test("an update that turns out to change nothing keeps the stored dependencies", async () => {
  const b = (...lines: string[]) => resource("b", 'input = terraform_data.c.id == "" ? 1 : 2', ...lines);
  await using folder = await scene();
  await folder.apply(resource("a") + b(after("a")) + resource("c", version(1)));
  await folder.apply(resource("a") + b() + resource("c", version(2)));
  assert.deepEqual(folder.state().resources[1].instances[0].dependencies, [
    "terraform_data.a",
    "terraform_data.c",
  ]);
});

Deno.test("an old object stays while an excluded instance of a changed dependent may need it", async () => {
  await using folder = await scene();
  const configuration = (number: number) =>
    resource("a", version(number), CREATE_FIRST) + resource("b", "count = 2", "input = terraform_data.a.id");
  await folder.apply(configuration(1));
  const output = await folder.apply(configuration(2), ["-exclude=terraform_data.b[1]"]);
  assert.match(output, /Some planned destroys are left for later[^]*terraform_data\.a[^]*without -exclude/);
  assert.match(output, /1 added, 1 changed, 0 destroyed/);
  assert.deepEqual(deposed(folder), ["a"]);
  assert.match(await folder.apply(configuration(2)), /0 added, 1 changed, 1 destroyed/);
});

Deno.test("a target without an instance replaces only the instances that its block names", async () => {
  await using folder = await scene();
  const configuration = (number: number) =>
    resource("a", "count = 2", version(number)) +
    resource("b", "count = 1", "input = terraform_data.a[0].id");
  await folder.apply(configuration(1));
  const output = await folder.apply(configuration(2), ["-target=terraform_data.b[7]"]);
  assert.deepEqual(output.match(/\S+(?=: Destruction complete)/g), ["terraform_data.a[0]"]);
});
