import assert from "node:assert/strict";
import { holdfast, temporaryFolder } from "../support/mod.ts";

const MAIN = `
resource "terraform_data" "a" {
  input = sensitive("hunter2")
  provisioner "local-exec" { command = "echo provisioned" }
}
output "secret" {
  value     = "hunter3"
  sensitive = true
}`;

Deno.test("-show-sensitive shows secrets, and only where it is given", async () => {
  await using folder = await temporaryFolder({ "main.tf": MAIN });
  const check = async (args: string[], shown: RegExp) => {
    const at = args[0] === "state" ? 2 : 1;
    assert.match((await holdfast.run(folder, args.toSpliced(at, 0, "-show-sensitive"))).stdout, shown);
    assert.doesNotMatch((await holdfast.run(folder, args)).output, /hunter/);
  };
  await check(["plan", "-out=saved"], /input {2}= "hunter2"[^]*\+ secret = "hunter3"/);
  await check(["show", "saved"], /input {2}= "hunter2"[^]*\+ secret = "hunter3"/);
  await check(["apply", "-auto-approve"], /"hunter2"[^]*Outputs:\n\nsecret = "hunter3"/);
  await check(["show"], /output = "hunter2"[^]*secret = "hunter3"/);
  await check(["state", "show", "terraform_data.a"], /input {2}= "hunter2"/);
  await check(["output"], /^secret = "hunter3"\n$/);
  const { stdout } = await holdfast.run(folder, ["destroy", "-auto-approve", "-show-sensitive"]);
  assert.match(stdout, /- input {2}= "hunter2" -> null/);
});

Deno.test("-concise leaves out the steps, and keeps the plan and the result", async () => {
  await using folder = await temporaryFolder({ "main.tf": MAIN });
  for (
    const [args, kept] of [
      [["apply", "-auto-approve"], /will be created[^]*Apply complete/],
      [["plan"], /No changes/],
      [["refresh"], /secret = <sensitive>/],
      [["destroy", "-auto-approve"], /will be destroyed[^]*Destroy complete/],
    ] as const
  ) {
    const { stdout } = await holdfast.run(folder, [...args, "-concise"]);
    assert.match(stdout, kept);
    assert.doesNotMatch(stdout, /^terraform_data\.a[: ]/m);
  }
});

const deprecating = (name: string) => `
variable "${name}" {
  default    = 1
  deprecated = "old ${name}"
}
output "old" {
  value      = 1
  deprecated = "old output of ${name}"
}
`;

Deno.test("-deprecation keeps the warnings of all modules, of local ones or of none", async () => {
  await using folder = await temporaryFolder({
    "own/main.tf": deprecating("own"),
    "far/main.tf": deprecating("far") +
      'module "inner" {\nsource = "./inner"\ninner = 2\n}\nlocals { a = module.inner.old }',
    "far/inner/main.tf": deprecating("inner"),
  });
  folder.write({
    "main.tf": `module "own" {\nsource = "./own"\nown = 2\n}
      module "far" {\nsource = ${JSON.stringify(folder.join("far"))}\nfar = 2\n}
      locals { a = [module.own.old, module.far.old] }
      variable "root" { deprecated = "old root" }`,
  });
  await holdfast.run(folder, ["init", "-compact-warnings", "-ignore-remote-version"]);
  const warned = async (which: string) => {
    const args = ["plan", "-var=root=1", "-consolidate-warnings=false", `-deprecation=module:${which}`];
    return [...(await holdfast.run(folder, args)).stderr.matchAll(/(?:^|deprecated: )old (.*)$/gm)].map((
      [, name],
    ) => name).sort();
  };
  const local = ["output of far", "output of own", "own", "root"];
  assert.deepEqual(await warned("all"), [...local, "far", "inner", "output of inner"].sort());
  assert.deepEqual(await warned("local"), local);
  assert.deepEqual(await warned("none"), []);
  await holdfast.run(folder, ["plan", "-var=root=1", "-deprecation=local"], { code: 1 });
});

Deno.test("by default warnings with one summary are shown once, and errors for each place", async () => {
  await using folder = await temporaryFolder({
    "main.tf": `module "m" { source = "./m" }
      locals {\na = module.m.old\nb = module.m.old\nc = tonumber("x")\nd = tonumber("y")\n}`,
    "m/main.tf": deprecating("m"),
  });
  await holdfast.run(folder, ["init"]);
  for (
    const [flags, expected] of [
      [[], ["Warning:", "(and 1 more similar warning)", "Error:", "Error:"]],
      [["-consolidate-warnings=false", "-consolidate-errors"], [
        "Warning:",
        "Warning:",
        "Error:",
        "(and 1 more similar error)",
      ]],
    ]
  ) {
    const { stderr } = await holdfast.run(folder, ["validate", ...flags], { code: 1 });
    assert.deepEqual(stderr.match(/^(Warning:|Error:|\(and .*)/gm), expected);
  }
});
