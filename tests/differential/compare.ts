/** Runs one step with holdfast and with OpenTofu, from the same state, and lists the differences. */
import { type Cli, type Folder, holdfast, temporaryFolder, terraform, tofu } from "../support/mod.ts";
import {
  awaitsRefresh,
  isDataKept,
  isEvaluationError,
  isFlagFromOutside,
  isFlaggedEarly,
  isFlagOfDeposed,
  isForgottenUnread,
  isHeldUpBySurplus,
  isLeftAsStored,
  isMovedInsteadOfReplaced,
  isNullOutput,
  isOpenTofuAlone,
  isOrderedByChance,
  isOwnLimit,
  isUnplannedOutput,
  isVanishedInDestroy,
  withoutEvaluation,
  withoutLostMarks,
} from "./allowances.ts";
import { blockOf, type Facts, objectsOf, planFacts, stateFacts } from "./facts.ts";
import { brokenOrders, progressSpans, provisionerSpans } from "./order.ts";
import { PROVISIONER_LOG } from "./render.ts";
import type { Step } from "./scenario.ts";

/** The exit status of a peer that panics. */
const CRASHED = "11";
const STATE = "terraform.tfstate";

interface Observation {
  readonly facts: Facts;
  readonly applied: boolean;
  readonly state?: string;
  readonly output: string;
  readonly log: string;
  /** The order of the apply. Only OpenTofu is asked. */
  readonly graph?: string;
}

const textOf = (step: Step) => Object.values(step.files).join("\n");
const readIfThere = (folder: Folder, name: string) => folder.exists(name) ? folder.read(name) : undefined;

async function observe(cli: Cli, folder: Folder, step: Step, before?: string): Promise<Observation> {
  const host = cli === terraform ? "registry.terraform.io" : "registry.opentofu.org";
  folder.write({ ...step.files, ...before && { [STATE]: before.replaceAll("registry.opentofu.org", host) } });
  const options = { code: "any", env: { FAILING: step.failing } } as const;
  const init = await cli.init(folder, [], options);
  const plan = init.code === 0
    ? await cli.run(folder, ["plan", "-detailed-exitcode", "-out=plan", ...step.flags], options)
    : init;
  const facts: Facts = new Map([["exit plan", String(plan.code)]]);
  if (plan.code === 1) return { facts, applied: false, state: before, output: plan.output, log: "" };

  const shown = await cli.run(folder, ["show", "-json", "plan"]);
  const graph = cli === tofu ? (await cli.run(folder, ["graph", "-plan=plan"])).stdout : undefined;
  const apply = await cli.run(folder, ["apply", "plan"], options);
  const [state, log = ""] = [readIfThere(folder, STATE), readIfThere(folder, PROVISIONER_LOG)];
  facts.set("exit apply", String(apply.code));
  facts.set("provisioners", log.split("\n").sort().join("; "));
  for (const fact of [...planFacts(shown.stdout), ...stateFacts(state, before, textOf(step))]) {
    facts.set(...fact);
  }
  const compared = step.flags.includes("-destroy") ? withoutEvaluation(facts, before) : facts;
  return { facts: compared, applied: true, state, output: apply.output, log, graph };
}

function orderDifferences(ours: Observation, theirs: Observation, before?: string): string[] {
  const logs = [progressSpans(ours.output), provisionerSpans(ours.log)];
  if (logs[0]!.length < 2) return [];
  const pairsIn = (state?: string) =>
    new Set(
      objectsOf(state).flatMap(({ address, dependencies = [] }) =>
        dependencies.map((each) => `${blockOf(address)} ${each}`)
      ),
    );
  const pairs = pairsIn(before).union(pairsIn(theirs.state));
  return brokenOrders(theirs.graph!, logs, (first, then) => {
    const [a, b] = [blockOf(first), blockOf(then)];
    if (isOrderedByChance(first, then, pairs)) return false;
    return first.split(" ")[0] === then.split(" ")[0] || pairs.has(`${a} ${b}`) || pairs.has(`${b} ${a}`);
  });
}

/** OpenTofu must find no changes on holdfast's state, unless it finds some on its own too. */
async function unsettled(
  peer: Folder,
  step: Step,
  ours: Observation,
  theirs: Observation,
): Promise<string[]> {
  if (
    ours.facts.get("exit apply") !== "0" ||
    step.flags.some((flag) => /^-(target|exclude|refresh-only)/.test(flag))
  ) return [];
  const flags = step.flags.filter((flag) => !flag.startsWith("-replace"));
  const planOn = (state = "") => {
    peer.write({ [STATE]: state });
    return tofu.run(peer, ["plan", "-detailed-exitcode", ...flags], { code: "any" });
  };
  const { code, output } = await planOn(ours.state);
  if (code === 0 || code === (await planOn(theirs.state)).code) return [];
  return [`OpenTofu is not done with holdfast's state:\n${output}`];
}

/** Undefined if OpenTofu cannot refresh what its apply has left. */
async function factsAfterRefresh(peer: Folder, step: Step, before?: string): Promise<Facts | undefined> {
  const flags = step.flags.filter((flag) => /^-(var|target|exclude)/.test(flag));
  const { output } = await tofu.run(peer, ["apply", "-refresh-only", "-auto-approve", ...flags], {
    code: "any",
  });
  return isEvaluationError(output) ? undefined : stateFacts(peer.read(STATE), before, textOf(step));
}

export interface Comparison {
  readonly differences: string[];
  /** holdfast's, which the next step starts from. */
  readonly state?: string;
  readonly facts: Facts;
  /** What the tools printed last. */
  readonly outputs: string;
}

/** Where holdfast differs from OpenTofu, Terraform is asked too, and either is right. */
export async function compareStep(step: Step, before: string | undefined): Promise<Comparison> {
  await using own = await temporaryFolder();
  await using peer = await temporaryFolder();
  const [ours, theirs] = await Promise.all([
    observe(holdfast, own, step, before),
    observe(tofu, peer, step, before),
  ]);
  const destroying = step.flags.includes("-destroy");
  let subjects = [...new Set([...ours.facts.keys(), ...theirs.facts.keys()])]
    .filter((subject) => ours.facts.get(subject) !== theirs.facts.get(subject));
  if (!theirs.applied && ours.applied && isOwnLimit(theirs.output, step.flags)) subjects = [];
  if (isMovedInsteadOfReplaced(ours.facts, theirs.facts)) subjects = [];
  subjects = withoutLostMarks(subjects, ours.facts, theirs.facts, textOf(step));
  subjects = subjects.filter((subject) =>
    !isFlagOfDeposed(subject, ours.facts, theirs.facts) &&
    !isForgottenUnread(subject, ours.facts, theirs.facts) &&
    !isNullOutput(subject, step.flags, ours.facts, theirs.facts) &&
    !isUnplannedOutput(subject, step.flags, theirs.facts) &&
    !isFlagFromOutside(subject, step.flags, ours.facts, theirs.facts)
  );
  if (destroying) {
    subjects = subjects.filter((subject) =>
      !isLeftAsStored(subject, ours.state, before) &&
      !(step.vanished.length > 0 && isVanishedInDestroy(subject, ours.facts, theirs.facts)) &&
      !isHeldUpBySurplus(subject, ours.output, ours.facts, theirs.facts) &&
      !isDataKept(subject, step.flags, ours.facts, theirs.facts)
    );
  }
  const isEarly = (subject: string) => awaitsRefresh(subject, theirs.facts.get(subject));
  if (theirs.applied && !destroying && subjects.some(isEarly)) {
    const refreshed = await factsAfterRefresh(peer, step, before);
    subjects = subjects.filter((subject) =>
      !isEarly(subject) ||
      (refreshed ? refreshed.get(subject) !== ours.facts.get(subject) : !isFlaggedEarly(subject, ours.facts))
    );
  }
  let second: Observation | undefined;
  if (subjects.length > 0 && !step.flags.some((flag) => flag.startsWith("-exclude"))) {
    await using folder = await temporaryFolder();
    second = await observe(terraform, folder, step, before);
  }
  if (!second?.applied) {
    subjects = subjects.filter((subject) => !isOpenTofuAlone(subject, step.flags, ours.facts, theirs.facts));
  }
  if (second === undefined && theirs.facts.get("exit apply") === CRASHED) {
    subjects = subjects.filter((subject) => /^(plan|drift|exit plan)/.test(subject));
  }
  const differences = subjects
    .filter((subject) =>
      second?.applied !== ours.applied || ours.facts.get(subject) !== second.facts.get(subject)
    )
    .filter((subject) =>
      ours.applied === theirs.applied || subject === "exit plan" || second?.applied === ours.applied
    )
    .map((subject) =>
      `${subject}\n  holdfast:  ${ours.facts.get(subject)}\n  OpenTofu:  ${theirs.facts.get(subject)}` +
      (second ? `\n  Terraform: ${second.facts.get(subject)}` : "")
    );
  if (ours.applied && theirs.applied) {
    differences.push(...orderDifferences(ours, theirs, before));
    differences.push(...await unsettled(peer, step, ours, theirs));
  }
  const outputs = `--- holdfast\n${ours.output}\n--- OpenTofu\n${theirs.output}`;
  return { differences, state: ours.state, facts: ours.facts, outputs };
}
