/** A resource that names itself. Each expected value is what Terraform 1.15 and OpenTofu 1.11 both give. */
import assert from "node:assert/strict";
import { holdfast } from "../support/mod.ts";
import { scene } from "./scene.ts";

const cluster = (repetition, command) => `
  resource "terraform_data" "node" {
    ${repetition}
    input = "up"
    provisioner "local-exec" { command = "${command}" }
  }`;

Deno.test("a provisioner reads its own resource by address", async () => {
  await using folder = await scene();
  await folder.apply(cluster("", "echo ${terraform_data.node.output} > log"));
  assert.equal(folder.read("log"), "up\n");
  assert.equal(folder.state().resources[0].instances[0].status, undefined);
});

Deno.test("instances wait for the one that they name, and for its provisioner, in each module instance", async () => {
  const command = "test ${count.index} = 2 && sleep 0.2; echo ${count.index} >> ${terraform_data.node[2].id}";
  await using folder = await scene({ "m/main.tf": cluster("count = 3", command) });
  await folder.apply('module "m" {\n source = "./m"\n count = 2\n}');
  assert.equal(folder.state().resources.length, 2);
  for (const { instances } of folder.state().resources) {
    const [first, ...others] = folder.read(instances[2].attributes.id).trim().split("\n");
    assert.deepEqual([first, others.sort()], ["2", ["0", "1"]]);
  }
});

Deno.test("a new instance reads one that the apply leaves alone", async () => {
  await using folder = await scene();
  const command = 'echo ${each.key} ${terraform_data.node["a"].output} >> log';
  await folder.apply(cluster('for_each = toset(["a"])', command));
  await folder.apply(cluster('for_each = toset(["a", "b"])', command));
  assert.equal(folder.read("log"), "a up\nb up\n");
});

Deno.test("a target that leaves out the instance to read is refused before anything is made", async () => {
  await using folder = await scene();
  const configuration = cluster("count = 2", "echo ${terraform_data.node[0].id}");
  const output = await folder.apply(configuration, ["-target=terraform_data.node[1]"], { code: 1 });
  assert.match(output, /excluded by targeting/);
  assert.doesNotMatch(output, /Creating/);
});

Deno.test("instances that read each other are a cycle, unless there is only one", async () => {
  await using folder = await scene();
  const commands = [
    "echo ${terraform_data.node[0].id} ${terraform_data.node[1].id}",
    "echo ${terraform_data.node[count.index].id}",
    'echo ${join(" ", terraform_data.node[*].id)}',
  ];
  for (const command of commands) {
    folder.write({ "main.tf": cluster("count = 2", command) });
    assert.match((await holdfast.run(folder, ["plan"], { code: 1 })).stderr, /Error: Cycle/);
  }
  assert.match(await folder.apply(cluster("count = 1", commands[2])), /1 added/);
});

Deno.test("a reference in a connection block is a dependency", async () => {
  await using folder = await scene();
  await folder.apply(
    cluster("connection { host = terraform_data.bastion.id }", "true") +
      '\nresource "terraform_data" "bastion" {}',
  );
  const { instances } = folder.state().resources.find(({ name }) => name === "node");
  assert.deepEqual(instances[0].dependencies, ["terraform_data.bastion"]);
});
