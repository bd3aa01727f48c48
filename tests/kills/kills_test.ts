/**
 * Kills an apply of many AWS resource types at seeded moments. CI runs one short round, and `deno task test:kills`
 * runs rounds until there have been 200 kills. The arguments after `--` are that number and the
 * first seed, for other rounds. A seed fixes the number of each call, not the order of concurrent calls.
 */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { testWithTools } from "../support/mod.ts";
import { startCloud } from "./cloud.ts";
import { emptyTally, MOMENTS, playRound, type Script, type Tally } from "./round.ts";

const KILLS = Number(Deno.args[0] ?? 0);
const FIRST_SEED = Number(Deno.args[1] ?? 1);
/** The creates of a round make some 200 calls. A first cut that comes late reaches the types that depend on others. */
const MAX_FIRST_CALL = 160;
const MAX_LATER_CALL = 30;

/** One cut in seven is an interrupt. */
const WEIGHTED_MOMENTS = [...MOMENTS, ...MOMENTS.filter((moment) => moment !== "interrupt")];

function scriptOf(seed: number, count: number): Script {
  const cuts = Array.from({ length: count }, (_, index) => {
    const random = createHash("sha256").update(`${seed} ${index}`).digest();
    return {
      call: 1 + random.readUInt16BE(0) % (index === 0 ? MAX_FIRST_CALL : MAX_LATER_CALL),
      moment: WEIGHTED_MOMENTS[random.readUInt16BE(2) % WEIGHTED_MOMENTS.length],
      delayMs: random[4] % 32,
    };
  });
  // The provider waits minutes for a queue to go, so a round with the slow types does not end in a destroy.
  const withSlowTypes = seed % 4 === 2;
  return { cuts, withSlowTypes, ending: seed % 3 === 0 && !withSlowTypes ? "destroy" : "apply" };
}

function summaryOf({ kills, interrupts, cutOff, reported, strays }: Tally): string {
  return `So far ${kills} kills and ${interrupts} interrupts have cut off ${cutOff} creates. ` +
    `${(100 * (1 - reported / cutOff)).toFixed(1)}% needed no person. ` +
    `${reported} were reported as in doubt, and ${strays} of those had made an object.`;
}

testWithTools(
  "an apply that is killed at any call makes each object once, or reports it",
  async (context) => {
    await using cloud = await startCloud();
    const tally = emptyTally();
    let [seed, failures] = [FIRST_SEED, 0];
    do {
      const script = scriptOf(seed, KILLS > 0 ? 14 : 3);
      if (!await context.step(`seed ${seed++}`, () => playRound(cloud, script, tally))) failures++;
      console.log(summaryOf(tally));
    } while (tally.kills < KILLS && failures < 5);
    assert.ok(tally.kills > 0 && tally.cutOff > 0, "no create was cut off");
  },
);
