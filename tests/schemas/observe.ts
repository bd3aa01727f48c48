/** Has one tool plan and apply against the stand-in provider, and lists what it showed, asked and stored. */
import { type Facts, objectsOf, planFacts } from "../differential/facts.ts";
import { type Cli, temporaryFolder } from "../support/mod.ts";
import { type Behaviour, startProvider } from "./provider.ts";
import type { Schemas } from "./schema.ts";

export interface Step {
  readonly schemas: Schemas;
  readonly behaviour: Behaviour;
  readonly configuration: string;
  readonly state?: string;
}

export interface Observation {
  /** The second word of each subject is an address that holds a generated type's name. */
  readonly facts: Facts;
  readonly planned: boolean;
  readonly errors: string;
  readonly state?: string;
}

const withoutIds = (text: string) => text.replace(/[\da-f]{8}-[\da-f-]{27}/g, "(id)");

function* errorFacts(phase: string, stderr: string): Iterable<[string, string]> {
  for (const error of stderr.split(/^Error: /m).slice(1)) {
    const [type] = /shape_t\d+/.exec(error) ?? [];
    if (type) yield [`error ${type} ${phase}`, "refused"];
  }
}

function* textFacts(plan: string, shown: string): Iterable<[string, string]> {
  const [drift, changes = ""] = plan.split("will perform the following actions");
  for (const [part, text] of [["drift-text", drift], ["plan-text", changes]]) {
    for (const [block, address] of text.matchAll(/^ {2}# (\S+) [^]*?^ {4}}$/gm)) {
      if (!block.includes("(deposed object")) yield [`${part} ${address}`, `\n${block}`];
    }
  }
  for (const [block, address] of shown.matchAll(/^# (\S+):$[^]*?^}$/gm)) {
    yield [`state-text ${address}`, `\n${withoutIds(block)}`];
  }
}

function* stateFacts(state: string): Iterable<[string, string]> {
  for (const { address, deposed, attributes, status, sensitive_attributes = [] } of objectsOf(state)) {
    if (deposed) continue;
    yield [`state ${address} attributes`, withoutIds(JSON.stringify([attributes, status]))];
    yield [
      `state ${address} sensitive`,
      sensitive_attributes.map((path) => JSON.stringify(path)).sort().join(),
    ];
  }
}

export async function observe(
  cli: Cli,
  { schemas, behaviour, configuration, state }: Step,
): Promise<Observation> {
  await using folder = await temporaryFolder({
    "main.tf": configuration,
    ...state && { "terraform.tfstate": state },
  });
  await using provider = await startProvider(folder.join("socket"), schemas, behaviour);
  const run = (args: string[], code?: "any") => cli.run(folder, args, { env: provider.env, code });
  const plan = await run(["plan", "-out=plan"], "any");
  if (plan.code !== 0) {
    return {
      facts: new Map(errorFacts("plan", plan.stderr)),
      planned: false,
      errors: plan.stderr,
      state,
    };
  }
  const json = await run(["show", "-json", "plan"]);
  const apply = await run(["apply", "plan"], "any");
  const after = folder.read("terraform.tfstate");
  const facts = new Map([
    ...planFacts(json.stdout),
    // The state shows which applies the provider has failed. The peers add errors of their own to those.
    ...behaviour.errs === "failure" ? [] : errorFacts("apply", apply.stderr),
    ...textFacts(plan.stdout, (await run(["show"])).stdout),
    ...stateFacts(after),
    ...provider.requests.entries().map((
      [subject, texts],
    ) => [`request ${subject}`, `\n${[...texts].sort().join("\n")}`]),
  ]);
  return { facts, planned: true, errors: apply.stderr, state: after };
}
