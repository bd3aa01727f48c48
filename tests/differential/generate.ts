/** Random parts of a configuration. */
import { type Chooser, chooserFor } from "../support/seeds.ts";
import {
  type Block,
  type Expression,
  type Module,
  type Repetition,
  type ResourceType,
  SHAPES,
} from "./model.ts";

export interface Dice extends Chooser {
  nextId(): number;
  /** Plugins cost most of the time, so only some seeds use them. */
  readonly plugins: boolean;
  /** Some seeds have objects that vanish between two steps. */
  readonly drifts: boolean;
}

export function diceFor(seed: number): Dice {
  let ids = 0;
  return {
    ...chooserFor(seed),
    nextId: () => ++ids,
    plugins: seed % 3 === 0,
    drifts: seed % 6 === 0,
  };
}

/** `earlier` are the blocks that it may refer to. */
export function expression(dice: Dice, earlier: readonly Block[], depth = 0): Expression {
  const targets = earlier.filter(({ kind }) => kind !== "output" && kind !== "check");
  if (depth < 2 && dice.chance(0.25)) {
    const inner = () => expression(dice, earlier, depth + 1);
    const kind = dice.pick(["sensitive", "template", "object", "tuple", "choice"] as const);
    return kind === "sensitive" ? { kind, inner: inner() } : { kind, left: inner(), right: inner() };
  }
  if (targets.length > 0 && dice.chance(0.65)) {
    return { kind: "reference", target: dice.pick(targets).id, shape: dice.pick(SHAPES) };
  }
  const kind = dice.pick(["literal", "literal", "input", "input", "key", "secret"] as const);
  return kind === "literal" ? { kind, text: dice.pick(["a", "b", "c"]) } : { kind };
}

export function repetition(dice: Dice, earlier: readonly Block[]): Repetition {
  const kind = dice.pick(["single", "single", "count", "for_each", "like"] as const);
  if (kind === "count") return { kind, count: dice.pick([0, 1, 2, 2, 3]) };
  if (kind === "for_each") return { kind, keys: ["x", "y", "z"].filter(() => dice.chance(0.6)) };
  const repeated = earlier.filter((block) => block.repetition.kind !== "single");
  return kind === "like" && repeated.length > 0
    ? { kind, target: dice.pick(repeated).id }
    : { kind: "single" };
}

const KINDS = ["resource", "resource", "resource", "resource", "resource", "local", "output"] as const;

export function block(dice: Dice, earlier: readonly Block[], depth: number, wanted?: Block["kind"]): Block {
  const kind = wanted ?? dice.pick<Block["kind"]>([
    ...KINDS,
    ...depth < 2 ? ["call"] as const : [],
    ...depth === 0 ? ["call", "check"] as const : [],
    ...dice.plugins ? ["data", "data"] as const : [],
  ]);
  const id = dice.nextId();
  const other = (probability: number) =>
    earlier.length > 0 && dice.chance(probability) ? dice.pick(earlier).id : undefined;
  const awaited = other(0.25);
  const common = {
    id,
    name: `${kind[0]}${id}`,
    value: expression(dice, earlier),
    repetition: ["resource", "data", "call"].includes(kind)
      ? repetition(dice, earlier)
      : { kind: "single" as const },
    dependsOn: awaited === undefined ? [] : [awaited],
    condition: dice.chance(0.15)
      ? { when: dice.pick(["precondition", "postcondition"] as const), on: expression(dice, earlier) }
      : undefined,
  };
  if (kind === "call") return { ...common, kind, module: module(dice, depth + 1) };
  if (kind === "output") return { ...common, kind, sensitive: dice.chance(depth === 0 ? 0.5 : 0.15) };
  if (kind !== "resource") return { ...common, kind };
  const target = other(0.25);
  return {
    ...common,
    kind,
    type: dice.plugins
      ? dice.pick<ResourceType>([
        "terraform_data",
        ...dice.drifts
          ? ["time_rotating", "time_rotating"] as const
          : ["null_resource", "random_string"] as const,
      ])
      : "terraform_data",
    trigger: dice.chance(0.6) ? expression(dice, earlier) : undefined,
    createBeforeDestroy: dice.chance(0.2),
    ignore: dice.chance(0.15) ? dice.pick(["value", "trigger", "all"] as const) : undefined,
    triggeredBy: target === undefined
      ? undefined
      : { target, shape: dice.pick(["whole", "instance", "id", "value"] as const) },
    provisioned: dice.chance(0.4),
  };
}

export function module(dice: Dice, depth: number): Module {
  const blocks: Block[] = [];
  blocks.push(block(dice, blocks, depth, "resource"));
  for (let left = dice.pick(depth === 0 ? [8, 12, 16] : [1, 2, 3]); left > 0; left--) {
    blocks.push(block(dice, blocks, depth));
  }
  blocks.push(block(dice, blocks, depth, "output"));
  return { blocks, notes: [] };
}
