/** The memory of a run with its providers, beside OpenTofu's. docs/performance.md has the method. */
import { startFakeEc2 } from "../../tests/support/fake_ec2.ts";
import { estateOf } from "../../tests/support/fake_ec2_estate.ts";
import { type Counts, worldOf } from "../../tests/support/fake_ec2_objects.ts";
import { type Files, temporaryFolder } from "../../tests/support/mod.ts";
import { type Cost, HOLDFAST, inTurns, measure, OPENTOFU, type Tool } from "./support/measure.ts";
import { formatCount, printTable } from "./support/table.ts";
import { COMMANDS, independent, lifeCycle, linked, warmUp } from "./support/workloads.ts";

const CONTESTANTS = [HOLDFAST, OPENTOFU];
const ROUNDS = 3;
const LATENCY_MS = 5;

interface Contest {
  readonly label: string;
  readonly commands: readonly string[];
  round(tool: Tool): Promise<Record<string, Cost>>;
}

async function planEc2(tool: Tool, counts: Counts, estate: Files): Promise<Cost> {
  await using ec2 = startFakeEc2(worldOf(counts), { latencyMs: LATENCY_MS });
  await using folder = await temporaryFolder(estate);
  await tool.cli.init(folder);
  const step = { args: ["plan"], expected: "No changes." };
  return await measure(tool, folder, step, { env: ec2.env, withProviders: true });
}

export async function run(size: number = 2000): Promise<boolean> {
  const counts = { aws_instance: size / 2, aws_ebs_volume: size / 2 };
  const estate = await estateOf(OPENTOFU.cli, counts);
  const contests: Contest[] = [
    ...[independent(size), linked(size)].map((workload): Contest => ({
      label: workload.label,
      commands: COMMANDS,
      round: (tool) => lifeCycle(tool, workload, { withProviders: true }),
    })),
    {
      label: `${formatCount(size)} on EC2`,
      commands: ["plan"],
      round: async (tool) => ({ plan: await planEc2(tool, counts, estate) }),
    },
  ];
  const rows: string[][] = [];
  let met = true;
  await warmUp(CONTESTANTS);
  for (const { label, commands, round } of contests) {
    console.log(`measuring ${label}`);
    const results = await inTurns(CONTESTANTS, () => ROUNDS, round);
    for (const command of commands) {
      const [ours, theirs] = [results(HOLDFAST, command).megabytes, results(OPENTOFU, command).megabytes];
      rows.push([label, command, `${formatCount(ours)} MB`, `${formatCount(theirs)} MB`]);
      met &&= ours <= theirs;
    }
  }
  printTable(["resources", "command", ...CONTESTANTS.map(({ label }) => label)], rows, 2);
  return met;
}
