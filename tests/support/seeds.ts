/** Seeded choices for tests that generate their input. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";

export interface Chooser {
  chance(probability: number): boolean;
  pick<T>(items: readonly T[]): T;
}

/** Makes the same series of choices for the same seed. */
export function chooserFor(seed: number | string): Chooser {
  let rolls = 0;
  const roll = () => createHash("sha256").update(`${seed} ${rolls++}`).digest().readUInt32BE() / 2 ** 32;
  return {
    chance: (probability) => roll() < probability,
    pick: (items) => items[Math.floor(roll() * items.length)]!,
  };
}

/** The seeds that the user wants in place of a test's own. */
export const ASKED_SEEDS = Deno.env.get("HOLDFAST_SEEDS");

export function seedsIn(list: string): number[] {
  return list.split(",").flatMap((item) => {
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(item.trim()) ?? [];
    assert.ok(
      Number(first) <= Number(last),
      `HOLDFAST_SEEDS takes numbers and ranges, as in 7,100-199, not "${item}"`,
    );
    return Array.from({ length: Number(last) - Number(first) + 1 }, (_, index) => Number(first) + index);
  });
}
