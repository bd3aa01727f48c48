/**
 * One round: an apply is cut off again and again, each time in the run that finishes the one before. A last run,
 * an apply or a destroy, goes to its end, and the state is then compared with what moto holds.
 *
 * The test also plays the user. When a plan reports a create as in doubt, it looks for the object and deletes it,
 * but only if a lost answer excuses that object. Any other stray object stays, and fails the round.
 */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { zipSync } from "fflate";
import { type Finished, type Folder, holdfast, temporaryFolder, waitFor } from "../support/mod.ts";
import type { Cloud, Creation } from "./cloud.ts";
import { RESOURCE_TYPES } from "./resource_types.ts";

export const MOMENTS = ["before the call", "answer lost", "after the answer", "interrupt"] as const;

export interface Cut {
  /** Counts the calls that creates make in the run, from 1. */
  readonly call: number;
  readonly moment: typeof MOMENTS[number];
  /** How long after the answer or the interrupt the next thing happens. */
  readonly delayMs: number;
}

export interface Script {
  readonly cuts: readonly Cut[];
  readonly ending: "apply" | "destroy";
  readonly withSlowTypes: boolean;
}

export type Tally = ReturnType<typeof emptyTally>;

export function emptyTally() {
  return {
    kills: 0,
    interrupts: 0,
    /** Creates that had begun and not ended at a kill or an interrupt. */
    cutOff: 0,
    /** Those that a plan left to the user, because a call without a token got no answer. */
    reported: 0,
    /** Those of the reported ones whose object did exist. */
    strays: 0,
  };
}

interface Round {
  readonly cloud: Cloud;
  readonly folder: Folder;
  readonly tally: Tally;
  /** The calls whose answers a kill may have kept from the journal. */
  readonly lost: Set<Creation>;
  /** Those of them that no plan has looked at yet. */
  readonly unreviewed: Set<Creation>;
  /** A doubt is reported until it is settled, and counts once. */
  readonly reports: Set<string>;
  readonly transcript: string[];
}

const RUN_TIMEOUT_MS = 240_000;
const DOUBTS = /never learnt the result:\n+((?: .*\n)+)/g;

function typesIn(output: string, event: string): string[] {
  return [...output.matchAll(new RegExp(`^(\\w+)\\.it: ${event}`, "gm"))].map(([, type]) => type);
}

/** Does what the plan's warnings ask of the user. */
async function review({ cloud, tally, unreviewed, reports }: Round, output: string, isDestroy: boolean) {
  const rows = [...output.matchAll(DOUBTS)].flatMap(([, list]) => [...list.matchAll(/(\w+)\.it\n.*/g)]);
  for (const [row, type] of rows.filter(([row]) => !reports.has(row))) {
    reports.add(row);
    tally.reported++;
    // Only sending a call again shows what its token made, and a destroy makes nothing.
    if (![...unreviewed].some(({ creates, token }) => creates === type && (!token || isDestroy))) continue;
    for (const object of await cloud.held(type)) await cloud.remove(type, object);
    tally.strays++;
  }
  unreviewed.clear();
}

/** Runs the command until `cut`, or to its end if it makes fewer calls. */
async function run(round: Round, command: string, cut?: Cut): Promise<Finished & { wasCut: boolean }> {
  const { cloud, folder, tally, transcript } = round;
  const earlier = cloud.creations.length;
  await using running = holdfast.start(folder, [command, "-auto-approve"], { env: cloud.env });
  let [calls, wasCut, isKilled] = [0, false, false];
  let reviewed: Promise<void> | undefined;
  const reviewOnce = () => reviewed ??= review(round, running.output(), command === "destroy");
  const kill = async (): Promise<undefined> => {
    isKilled = true;
    await running.killTree();
  };
  const hasPlanned = () => /: (Creating|Destroying|Modifying)/.test(running.output());
  cloud.intercept = async (call, deliver) => {
    if (isKilled) return undefined;
    if (call.isChange && !reviewed) {
      await waitFor(hasPlanned, `the end of the plan, which must not send ${call.name}`).then(reviewOnce)
        .catch((thrown) => (reviewed = Promise.reject(thrown)).catch(kill));
    }
    const moment = call.operation && ++calls === cut?.call ? cut.moment : undefined;
    wasCut ||= moment !== undefined;
    if (moment) transcript.push(`--- ${moment}: ${call.name}`);
    if (moment === "before the call") return await kill();
    if (moment === "interrupt") {
      running.signal("SIGINT");
      await sleep(cut.delayMs);
    }
    const reply = await deliver();
    if (call.isChange) transcript.push(`${reply.status} ${call.name} ${call.token ?? ""}`);
    if (moment === "answer lost") return await kill();
    if (moment === "after the answer") setTimeout(kill, cut.delayMs);
    return reply;
  };
  const timer = setTimeout(kill, RUN_TIMEOUT_MS);
  const done = await running.finished.finally(() => clearTimeout(timer));
  await cloud.idle();
  transcript.push(done.output.replace(/^ +[-+~}\])].*\n/gm, ""));
  await (hasPlanned() || done.code === 0 ? reviewOnce() : reviewed);
  if (!wasCut) return { ...done, wasCut };

  tally[isKilled ? "kills" : "interrupts"]++;
  tally.cutOff += typesIn(done.output, "Creating").length -
    typesIn(done.output, "Creation complete").length;
  const complete = typesIn(done.output, "Creation complete");
  for (const made of isKilled ? cloud.creations.slice(earlier) : []) {
    if (made.isConfirmed || complete.includes(made.creates)) continue;
    round.lost.add(made);
    round.unreviewed.add(made);
  }
  return { ...done, wasCut };
}

/** Each object that moto holds is the one in the state, and was made once but for lost answers without a token. */
async function differences({ cloud, folder, lost }: Round, types: readonly string[], ending: string) {
  const { resources } = JSON.parse(folder.read("terraform.tfstate"));
  const problems = [];
  for (const type of types) {
    const stored = JSON.stringify(resources.find((resource) => resource.type === type)?.instances ?? []);
    const ids = (await cloud.held(type)).map(({ id }) => id);
    const unnamed = ids.filter((id) => !stored.includes(id.split("/").at(-1)));
    if (unnamed.length > 0) problems.push(`${type}: the state does not name ${unnamed}`);
    if (ids.length !== (ending === "apply" ? 1 : 0)) problems.push(`${type}: moto holds ${ids.length}`);
    const made = cloud.creations.filter((one) => one.creates === type);
    if (made.slice(0, -1).some((one) => one.token || !lost.has(one))) {
      problems.push(`${type}: made ${made.length} times`);
    }
    if (ending === "apply" && made.length === 0) problems.push(`${type}: its create was never seen`);
  }
  return problems;
}

/** Adds to `tally`. A failure's message has the output of each run, and the changes that it sent. */
export async function playRound(cloud: Cloud, script: Script, tally: Tally): Promise<void> {
  const types = Object.keys(RESOURCE_TYPES).filter((type) =>
    script.withSlowTypes || !RESOURCE_TYPES[type].slow
  );
  const blocks = types.map((type) =>
    `resource "${type}" "it" {\n${RESOURCE_TYPES[type].body.replaceAll(";", "\n")}\n}\n`
  );
  await using folder = await temporaryFolder({
    "main.tf": cloud.providerBlock + blocks.join(""),
    "code.zip": zipSync({ "main.py": Buffer.from("def run(event, context): pass\n") }),
  });
  await Promise.all([holdfast.init(folder), cloud.reset(types)]);
  const [lost, unreviewed, reports] = [new Set<Creation>(), new Set<Creation>(), new Set<string>()];
  const round: Round = { cloud, folder, tally, lost, unreviewed, reports, transcript: [] };
  try {
    for (const cut of script.cuts) {
      const { wasCut, code } = await run(round, "apply", cut);
      assert.ok(wasCut || code === 0, "an apply failed by itself");
      if (!wasCut) break;
    }
    assert.equal((await run(round, script.ending)).code, 0, `the last ${script.ending} failed`);
    assert.deepEqual(await differences(round, types, script.ending), []);
    // A step that was left out of a create shows as a change.
    cloud.intercept = (_call, deliver) => deliver();
    if (script.ending === "apply") {
      await holdfast.run(folder, ["plan", "-detailed-exitcode"], { env: cloud.env });
    }
  } catch (thrown) {
    throw new Error(`${round.transcript.join("\n")}\n${thrown.message}`, { cause: thrown });
  }
}
