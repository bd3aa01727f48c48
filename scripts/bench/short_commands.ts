/** Commands that start no provider, whose time is all start-up. docs/performance.md has the method. */
import { type Folder, temporaryFolder } from "../../tests/support/mod.ts";
import {
  type Cost,
  HOLDFAST,
  inTurns,
  measure,
  OPENTOFU,
  type Step,
  type Tool,
  TOOLS,
} from "./support/measure.ts";
import { formatCount, formatRatio, printTable } from "./support/table.ts";

const ROUNDS = 30;
const MAX_RATIO = 2;
const CONFIGURATION = `
resource "terraform_data" "one" { input = "hello" }
output "greeting" { value = terraform_data.one.output }
`;
const APPLY: Step = { args: ["apply", "-auto-approve"], expected: "Resources: 1 added" };
/** What each command prints. */
const COMMANDS = { version: "\non ", output: "hello", validate: "is valid", plan: "No changes." };

async function round(tool: Tool, folder: Folder): Promise<Record<string, Cost>> {
  const costs: Record<string, Cost> = {};
  for (const [command, expected] of Object.entries(COMMANDS)) {
    costs[command] = await measure(tool, folder, { args: [command], expected });
  }
  return costs;
}

export async function run(): Promise<boolean> {
  await using stack = new AsyncDisposableStack();
  const folders = new Map<Tool, Folder>();
  for (const tool of TOOLS) {
    const folder = stack.use(await temporaryFolder({ "main.tf": CONFIGURATION }));
    folders.set(tool, folder);
    await tool.cli.init(folder);
    await measure(tool, folder, APPLY);
    await round(tool, folder);
  }
  const results = await inTurns(TOOLS, () => ROUNDS, (tool) => round(tool, folders.get(tool)!));
  const ratioOf = (command: string): number =>
    results(HOLDFAST, command).seconds / results(OPENTOFU, command).seconds;
  printTable(
    ["command", ...TOOLS.map(({ label }) => label), "over OpenTofu", "target"],
    Object.keys(COMMANDS).map((command) => [
      command,
      ...TOOLS.map((tool) => `${formatCount(1000 * results(tool, command).seconds)} ms`),
      formatRatio(ratioOf(command)),
      `${MAX_RATIO}×`,
    ]),
    1,
  );
  return Object.keys(COMMANDS).every((command) => ratioOf(command) <= MAX_RATIO);
}
