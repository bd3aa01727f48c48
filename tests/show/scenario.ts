import type { Files } from "../support/mod.ts";

export interface Step {
  readonly name: string;
  readonly files?: Files;
  readonly flags: readonly string[];
  /** The saved plan is applied before the next step. */
  readonly apply?: boolean;
}

const MAIN = `
terraform {
  required_providers {
    random = { source = "hashicorp/random", version = ">= 3.0,< 9" }
  }
}
provider "random" { alias = "other" }

variable "size" {
  type        = number
  description = "How many"
  validation {
    condition     = var.size > 0
    error_message = "Too few."
  }
}
variable "secret" {
  default   = "hush"
  sensitive = true
}
variable "passing" {
  default   = "by"
  ephemeral = true
}
locals { table = { big = [123456789012345678901234567890, 0.1], id = null_resource.keyed["a"].id } }

resource "null_resource" "keyed" {
  for_each = toset(["a", "b c"])
  triggers = { key = each.key, size = var.size, secret = var.secret }
  lifecycle { create_before_destroy = true }
}
resource "terraform_data" "counted" {
  count      = var.size
  input      = { at = count.index, big = local.table.big[0], ids = [1, local.table.id], none = null, empty = [] }
  depends_on = [module.many, null_resource.keyed["a"]]
  provisioner "local-exec" { command = "echo \${self.id}" }
  lifecycle {
    postcondition {
      condition     = self.id != ""
      error_message = "No id."
    }
  }
}
resource "random_integer" "many_causes" {
  min     = var.size
  max     = var.size + 1
  seed    = var.size
  keepers = { size = var.size }
}
resource "tls_private_key" "key" { algorithm = "ED25519" }
resource "local_file" "note" {
  filename = "\${path.module}/note.txt"
  content  = upper("one\\ntwo\\n")
}
data "null_data_source" "now" {
  inputs               = { a = "b" }
  has_computed_default = "x"
}
data "tls_public_key" "later" { private_key_pem = tls_private_key.key.private_key_pem }

module "many" {
  source    = "./child"
  for_each  = { x = 1 }
  prefix    = null_resource.keyed["a"].triggers.key
  providers = { random = random.other }
}
check "size" {
  assert {
    condition     = var.size == 5
    error_message = "Not five."
  }
}
output "partly" { value = { known = 1, id = terraform_data.counted[0].id, hex = module.many["x"].hex } }
output "secret" {
  value       = var.secret
  sensitive   = true
  description = "Hidden"
  depends_on  = [null_resource.keyed]
}
output "nothing" { value = null }
output "typed_nothing" { value = tostring(null) }
output "becomes_nothing" { value = var.size == 1 ? null : var.size }
resource "terraform_data" "only_counts" { count = length(time_static.counted) }
resource "time_static" "counted" { count = 1 }
`;

const CHILD = `
variable "prefix" {}
resource "random_id" "id" {
  byte_length = 2
  prefix      = var.prefix
}
output "none" { value = try(time_static.never[0].id, null) }
resource "time_static" "never" { count = 0 }
module "leaf" { source = "./leaf" }
output "hex" {
  value = random_id.id.hex
  precondition {
    condition     = var.prefix != ""
    error_message = "No prefix."
  }
}
`;

const request = (name: string) => `
resource "tls_cert_request" "${name}" {
  private_key_pem = tls_private_key.key.private_key_pem
  subject { common_name = "example" }
}
`;

const FIRST = `${request("old")}
resource "terraform_data" "leaving" { input = "x" }
output "leaving" { value = [1, "x"] }
`;

const SECOND = `${request("new")}
moved {
  from = tls_cert_request.old
  to   = tls_cert_request.new
}
removed {
  from = terraform_data.leaving
  lifecycle { destroy = false }
}
import {
  to = random_integer.adopted
  id = "3,1,5"
}
resource "random_integer" "adopted" {
  min = 1
  max = 5
}
`;

/** A folder's life, in which every kind of change occurs. */
export const STEPS: readonly Step[] = [
  {
    name: "create",
    files: {
      "main.tf": MAIN,
      "extra.tf": FIRST,
      "child/main.tf": CHILD,
      "child/leaf/main.tf.json": JSON.stringify({
        resource: { time_static: { at: { triggers: { a: "plain" } } }, null_resource: { deep: {} } },
      }),
    },
    flags: ["-var=size=2"],
    apply: true,
  },
  { name: "refresh only", files: { "note.txt": "changed" }, flags: ["-var=size=2", "-refresh-only"] },
  { name: "target", flags: ["-var=size=2", "-target=module.many", '-replace=module.many["x"].random_id.id'] },
  { name: "move alone", files: { "extra.tf": SECOND }, flags: ["-var=size=2", "-refresh-only"] },
  { name: "edit", flags: ["-var=size=1"], apply: true },
  { name: "destroy", flags: ["-var=size=1", "-destroy"], apply: true },
];
