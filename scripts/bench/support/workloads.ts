/** Configurations of `null` and `random` resources, whose providers answer at once. */
import { type Files, temporaryFolder } from "../../../tests/support/mod.ts";
import { type Cost, measure, type MeasureOptions, type Step, type Tool } from "./measure.ts";
import { formatCount } from "./table.ts";

export interface Workload {
  readonly label: string;
  readonly resources: number;
  readonly files: Files;
}

/** No resource refers to another. `resources` is even. */
export function independent(resources: number): Workload {
  const main = `
resource "random_id" "token" {
  count       = ${resources / 2}
  byte_length = 8
}

resource "null_resource" "job" {
  count    = ${resources / 2}
  triggers = { name = "job-\${count.index}" }
}
`;
  return { label: `${formatCount(resources)} independent`, resources, files: { "main.tf": main } };
}

const SITES = 10;
const SITE = `
variable "name" { type = string }
variable "size" { type = number }

resource "random_pet" "host" {
  count  = var.size
  prefix = var.name
}

resource "random_id" "disk" {
  count       = var.size
  byte_length = 8
  keepers     = { host = random_pet.host[count.index].id }
}

resource "random_integer" "port" {
  count   = var.size
  min     = 1024
  max     = 65535
  keepers = { disk = random_id.disk[count.index].hex }
}

resource "null_resource" "service" {
  count    = var.size
  triggers = { address = "\${random_pet.host[count.index].id}:\${random_integer.port[count.index].result}" }
}

output "services" { value = null_resource.service[*].id }
`;

/** Chains of four resources, in ten instances of a module. `resources` is a multiple of 40. */
export function linked(resources: number): Workload {
  const main = `
module "site" {
  source = "./site"
  count  = ${SITES}
  name   = "site\${count.index}"
  size   = ${resources / SITES / 4}
}

output "digest" { value = sha256(join(",", flatten(module.site[*].services))) }
`;
  return {
    label: `${formatCount(resources)} linked`,
    resources,
    files: { "main.tf": main, "site/main.tf": SITE },
  };
}

export const COMMANDS = ["apply", "plan", "destroy"] as const;
export type Command = typeof COMMANDS[number];

export function stepOf(command: Command, { resources }: Workload): Step {
  switch (command) {
    case "apply":
      return { args: ["apply", "-auto-approve"], expected: `Resources: ${resources} added, 0 changed` };
    case "plan":
      return { args: ["plan"], expected: "No changes." };
    case "destroy":
      return { args: ["destroy", "-auto-approve"], expected: `Resources: ${resources} destroyed` };
  }
}

/** In a new folder: creates everything, plans no change, and destroys everything. `init` is not timed. */
export async function lifeCycle(
  tool: Tool,
  workload: Workload,
  options?: MeasureOptions,
): Promise<Record<string, Cost>> {
  await using folder = await temporaryFolder(workload.files);
  await tool.cli.init(folder);
  const costs: Record<string, Cost> = {};
  for (const command of COMMANDS) {
    costs[command] = await measure(tool, folder, stepOf(command, workload), options);
  }
  return costs;
}

/** Fills the page cache and the caches of schemas, checksums and compiled code. */
export async function warmUp(tools: readonly Tool[]): Promise<void> {
  for (const tool of tools) await lifeCycle(tool, independent(2));
}
