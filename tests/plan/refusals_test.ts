/**
 * Which command first refuses a configuration. Where Terraform 1.15 and OpenTofu 1.11 differ, the expected
 * result is that of the more lenient one. A semicolon stands for a line end.
 */
import assert from "node:assert/strict";
import { plan } from "../../mod.ts";
import { createAbort } from "../../src/abort/mod.ts";
import { libraryFolder } from "../../src/operations/library_options.ts";
import { validateFolder } from "../../src/operations/run/validate.ts";
import { holdfast, temporaryFolder } from "../support/mod.ts";

const resource = (name, body = "") => `resource "terraform_data" "${name}" {;${body};};`;
const a = (body) => resource("a", body);
const b = (body) => resource("b", body);
const rule = (type, condition) => `${type} {;condition = ${condition};error_message = "No.";}`;
const lifecycle = (body) => `lifecycle {;${body};}`;
const follows = (trigger) => lifecycle(`replace_triggered_by = [${trigger}]`);
const local = (value) => `locals {;x = ${value};};`;
const call = (body = "") => `module "m" {;source = "./m";${body};};`;
const imports = (body) => `import {;to = terraform_data.a;${body};};`;
const connected = (body) => a(`connection {;${body};};provisioner "local-exec" { command = "true" }`);
const EACH = 'for_each = toset(["k"])';
const OUTPUT = 'output "o" { value = { k = 1 } }';
const ONLY_TWO = `variable "v" {;default = 1;${rule("validation", "var.v == 2")};}`;
const DATA = 'data "terraform_remote_state" "d" {;backend = "local";config = { path = "other.json" };};';
const ALIASES = "terraform {;required_providers {;terraform = { configuration_aliases = [terraform.x] };};};";

/** The error's summary, the root module, and the module in `./m`. */
const INVALID = [
  ["Invalid reference in postcondition", a(lifecycle(rule("postcondition", "terraform_data.a.id != 1")))],
  [
    "Invalid reference in precondition",
    a(`count = 0;${lifecycle(rule("precondition", "terraform_data.a[0].id"))}`),
  ],
  ["Invalid depends_on reference", a() + b("depends_on = [terraform_data.a.id]")],
  ["Invalid depends_on reference", call() + b("depends_on = [module.m.o.k]"), OUTPUT],
  ["Missing resource instance key", a(EACH) + local("terraform_data.a.k.id")],
  ["Unexpected resource instance key", a() + local("try(terraform_data.a[0].id, 1)")],
  ["Invalid index key", a("count = 1") + local("try(terraform_data.a[true].id, 1)")],
  ["Unsupported attribute", a() + local("try(terraform_data.a.id.k, 1)")],
  ["Unsupported attribute", a(lifecycle("ignore_changes = [id.k]"))],
  ["Unsupported attribute", a(lifecycle(rule("postcondition", "try(self.none, true)")))],
  ["Unsupported attribute", call("count = 1") + local("module.m[0].none"), OUTPUT],
  ["Invalid reference to count.index", local("try(count.index, 1)")],
  ["Invalid reference to each.key", a("count = 1;input = true ? 1 : each.key")],
  ["Invalid reference to self", a("input = try(self.id, 1)")],
  ["Invalid reference to path.none", local("true ? 1 : path.none")],
  ["Reference to undeclared input variable", connected("host = var.none")],
  ["Unsupported argument", connected('host = "h";none = 1')],
  ["Missing required argument", connected('user = "u"')],
  ["Cycle", connected("host = terraform_data.b.id") + b("input = terraform_data.a.id")],
  ["Invalid value for variable", call("count = 0;v = 3"), ONLY_TWO],
  ["Invalid value for variable", call("count = 0"), ONLY_TWO],
  [
    "Module output value precondition failed",
    `output "o" {;value = 1;${rule("precondition", 'path.root == ""')};}`,
  ],
  ["Invalid import id", a() + imports("id = null")],
  ["Invalid for_each argument", a() + imports('for_each = 3;id = "i"')],
  ["Duplicate import", a() + imports('id = "i"') + imports('id = "j"')],
  ["Invalid deprecated argument", 'output "o" {;value = 1;deprecated = "";}'],
  ["Invalid provider local name", 'terraform {;provider_meta "a_b" {};}'],
  ["References are not allowed here", 'terraform {;provider_meta "a" { k = var.v };}'],
  [
    "Invalid dependency on a built-in provider",
    'terraform {;required_providers {;terraform = { version = "1.0" };};}',
  ],
];

const BAD_TRIGGER = "Invalid replace_triggered_by expression";

const UNPLANNABLE = [
  ["Import target is not declared", imports('id = "i"')],
  [
    "The removed resource still exists",
    `${a()}removed {;from = terraform_data.a;${lifecycle("destroy = false")};}`,
  ],
  ["Provider configuration not present", ALIASES + a("count = 0;provider = terraform.x")],
  ["Unsupported provider_meta block", `terraform {;provider_meta "terraform" { k = 1 };};${a()}`],
  ["Self-referential block", a("input = terraform_data.a.id")],
  ["Cycle", a("count = 2;depends_on = [terraform_data.a]")],
  ["Cycle", a("count = 2;connection { host = terraform_data.a[count.index].id }")],
  ["Invalid function argument", `check "c" {;${rule("assert", 'file("${path.root}/later") == ""')};}`],
  ["Reference to undeclared resource", b(follows("terraform_data.a"))],
  [BAD_TRIGGER, a("count = 0") + b(follows("terraform_data.a"))],
  [BAD_TRIGGER, a("for_each = {}") + b(follows("terraform_data.a"))],
  [BAD_TRIGGER, a() + b(follows("terraform_data.a[0]"))],
  [BAD_TRIGGER, a(EACH) + b(follows("terraform_data.a.k"))],
  [BAD_TRIGGER, a("count = 2") + b(`count = 1;${follows("terraform_data.a[count.index + 1]")}`)],
  [BAD_TRIGGER, a(follows("terraform_data.a"))],
  [BAD_TRIGGER, DATA + b(follows("data.terraform_remote_state.d"))],
];

const ACCEPTED = [
  [a("depends_on = [terraform_data.a]")],
  [a("count = 2;depends_on = [terraform_data.a[0]]")],
  [a("count = 0;input = terraform_data.a[0].id")],
  [b(`count = 0;${follows("terraform_data.a")}`)],
  [a("connection { host = var.none }")],
  [connected('host = self.id;port = 22;bastion_host = "b"')],
  [local("[for count in [{ index = 1 }] : count.index]")],
  [call("count = 1") + local("try(module.m[0].none, 1)"), OUTPUT],
  [call() + a("count = 0;input = module.m.o.none"), OUTPUT],
  [a(`count = 0;${lifecycle(rule("precondition", 'path.root == ""'))}`)],
  [a("for_each = {}") + imports("for_each = {};id = null")],
  [a() + imports('for_each = null;id = "i"')],
  ['variable "v" {;default = [1];validation {;condition = length(var.v) == 1;error_message = var.v;};}'],
];

function folderWith(root, child = "") {
  const other = JSON.stringify({ version: 4, serial: 1, lineage: "l", outputs: {}, resources: [] });
  const lines = (text) => text.replaceAll(";", "\n");
  return temporaryFolder({ "main.tf": lines(root), "m/main.tf": lines(child), "other.json": other });
}

async function validationErrors({ path }) {
  const diagnostics = await validateFolder(libraryFolder({ dir: path }), createAbort());
  return diagnostics.filter(({ severity }) => severity === "error").map(({ summary }) => summary);
}

for (const [summary, root, child] of INVALID) {
  Deno.test(`validate refuses: ${root}`, async () => {
    await using folder = await folderWith(root, child);
    assert.deepEqual(await validationErrors(folder), [summary]);
  });
}

for (const [summary, root] of UNPLANNABLE) {
  Deno.test(`only plan refuses: ${root}`, async () => {
    await using folder = await folderWith(root);
    assert.deepEqual(await validationErrors(folder), []);
    await assert.rejects(plan({ dir: folder.path }), new RegExp(`Error: ${summary}\n`));
  });
}

for (const [root, child] of ACCEPTED) {
  Deno.test(`plans: ${root}`, async () => {
    await using folder = await folderWith(root, child);
    await assert.doesNotReject(plan({ dir: folder.path }));
  });
}

Deno.test("an import without a resource stops neither a refresh nor a plan that is targeted elsewhere", async () => {
  await using folder = await folderWith(b() + imports('id = "i"'));
  await holdfast.run(folder, ["plan", "-refresh-only"]);
  await holdfast.run(folder, ["plan", "-target=terraform_data.b"]);
  await holdfast.run(folder, ["plan", "-target=terraform_data.a"], { code: 1 });
});

Deno.test("an import into an undeclared instance or module stops a plan that is targeted elsewhere", async () => {
  for (const to of ["terraform_data.a[0]", "module.m.terraform_data.a"]) {
    await using folder = await folderWith(`${b()}import {\nto = ${to}\nid = "i"\n}\n`);
    const { output } = await holdfast.run(folder, ["plan", "-target=terraform_data.b"], { code: 1 });
    assert.match(output, /Import target is not declared/);
  }
});
