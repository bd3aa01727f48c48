/** A seed's series of edits and runs. */
import * as generate from "./generate.ts";
import type { Dice } from "./generate.ts";
import { type Block, type Call, keysOf, localAddress, type Module, modulesOf, repeatable } from "./model.ts";
import { render } from "./render.ts";

export interface Step {
  readonly files: Readonly<Record<string, string>>;
  /** For `plan`. */
  readonly flags: readonly string[];
  /** `$FAILING`: the provisioner that fails. */
  readonly failing: string;
  /** Which of every four stored `time_rotating` objects have vanished before the step. */
  readonly vanished: readonly boolean[];
}

interface Spot {
  module: Module;
  calls: Call[];
  block: Block;
  earlier: Block[];
}

function spots(root: Module): Spot[] {
  return [...modulesOf(root)].flatMap(({ module, calls }) =>
    module.blocks.map((block, index) => ({ module, calls, block, earlier: module.blocks.slice(0, index) }))
  );
}

/** The address of one instance from the root, if the block and the modules around it have any. */
function someInstance(dice: Dice, root: Module, { calls, block }: Spot): string | undefined {
  const steps = [...calls, block].map((each, index) => {
    const key = dice.pick(keysOf(calls[index - 1]?.module ?? root, each).keys);
    return key === undefined ? undefined : localAddress(each) + key;
  });
  return steps.includes(undefined) ? undefined : steps.join(".");
}

const moved = (from: string, to: string) => `moved {\n  from = ${from}\n  to = ${to}\n}`;
const isMovable = ({ kind }: Block) => kind === "resource" || kind === "call";

function drop({ module, block }: Spot): void {
  module.blocks.splice(module.blocks.indexOf(block), 1);
}

const EDITS: ((dice: Dice, spot: Spot, root: Module) => void)[] = [
  function changeValue(dice, { block, earlier }) {
    block.value = generate.expression(dice, earlier);
  },
  function changeTrigger(dice, { block, earlier }) {
    if (block.kind === "resource") block.trigger = generate.expression(dice, earlier);
  },
  function changeOnlySensitivity(_, { block }) {
    block.value = block.value.kind === "sensitive"
      ? block.value.inner
      : { kind: "sensitive", inner: block.value };
  },
  function changeRepetition(dice, { module, block, earlier }) {
    if (!repeatable(block)) return;
    const from = dice.pick(keysOf(module, block).keys);
    block.repetition = generate.repetition(dice, earlier);
    const { keys } = keysOf(module, block);
    if (from === undefined || keys.length === 0 || keys.includes(from) || !isMovable(block)) return;
    if (dice.chance(0.5)) {
      module.notes.push(moved(localAddress(block) + from, localAddress(block) + dice.pick(keys)));
    }
  },
  function changeLifecycle(dice, { block, earlier }) {
    const other = generate.block(dice, earlier, 0, "resource");
    if (block.kind !== "resource" || other.kind !== "resource") return;
    const { ignore, triggeredBy, dependsOn, condition } = other;
    Object.assign(block, {
      ignore,
      triggeredBy,
      dependsOn,
      condition,
      createBeforeDestroy: dice.chance(0.5),
    });
  },
  function add(dice, { module, calls, earlier }) {
    module.blocks.splice(earlier.length, 0, generate.block(dice, earlier, calls.length));
  },
  function remove(dice, spot) {
    // OpenTofu sees no instances in a repeated module without outputs, and Terraform does.
    if (spot.block.kind === "output" && spot.calls.length > 0) return;
    drop(spot);
    if (!isMovable(spot.block) || dice.chance(0.6)) return;
    const lifecycle = `lifecycle { destroy = ${dice.chance(0.3)} }`;
    spot.module.notes.push(`removed {\n  from = ${localAddress(spot.block)}\n  ${lifecycle}\n}`);
  },
  function rename(dice, { module, block }) {
    const from = localAddress(block);
    block.name += "n";
    if (isMovable(block) && dice.chance(0.8)) module.notes.push(moved(from, localAddress(block)));
  },
  function moveIntoModule(dice, spot) {
    const { module, block } = spot;
    const call = dice.pick(module.blocks.filter((each) => each.kind === "call"));
    const key = call && dice.pick(keysOf(module, call).keys);
    if (block.kind !== "resource" || key === undefined) return;
    drop(spot);
    call.module.blocks.unshift(block);
    module.notes.push(moved(localAddress(block), `${localAddress(call)}${key}.${localAddress(block)}`));
  },
  function turnDependenciesRound(dice, spot) {
    const other = dice.pick(spot.earlier);
    if (other === undefined) return;
    drop(spot);
    spot.module.blocks.unshift(spot.block);
    other.value = generate.expression(dice, [spot.block]);
  },
  function importNew(dice, spot, root) {
    const block = generate.block(dice, spot.earlier, 0, "resource");
    if (block.kind !== "resource" || block.type === "null_resource" || block.type === "time_rotating") return;
    spot.module.blocks.splice(spot.earlier.length, 0, block);
    const to = someInstance(dice, root, { ...spot, block });
    if (to) root.notes.push(`import {\n  to = ${to}\n  id = "${`imported${block.id}`.padEnd(20, "x")}"\n}`);
  },
];

function modeFlags(dice: Dice, root: Module): string[] {
  const address = (wanted: (block: Block) => boolean, whole: boolean) => {
    const spot = dice.pick(spots(root).filter(({ block }) => wanted(block)));
    const instance = spot && someInstance(dice, root, spot);
    return whole ? instance?.replace(/\[[^\]]*\]$/, "") : instance;
  };
  const flag = (name: string, value?: string) => value === undefined ? [] : [`-${name}=${value}`];
  const part = () =>
    flag(
      dice.pick(["target", "target", "exclude"]),
      address(dice.drifts ? repeatable : isMovable, dice.chance(0.6)),
    );
  const replace = () => flag("replace", address(({ kind }) => kind === "resource", false));
  const plain = () => [];
  return dice.pick<() => string[]>([
    ...[plain, plain, plain, plain, replace, replace, part, part],
    () => ["-refresh-only"],
    () => ["-refresh=false"],
    () => ["-destroy", ...part()],
    ...dice.drifts ? [() => ["-refresh-only", ...part()], () => ["-destroy", ...part()]] : [],
  ])();
}

/** Creates a configuration, edits it `edits` times, and destroys it. */
export function scenario(seed: number, edits: number): Step[] {
  const dice = generate.diceFor(seed);
  const root = generate.module(dice, 0);
  const steps: Step[] = [];
  let input = "a";
  for (let index = 0; index <= edits; index++) {
    for (const { module } of modulesOf(root)) module.notes = [];
    for (let left = index === 0 ? 0 : dice.pick([2, 5, 9, 14]); left > 0; left--) {
      const spot = dice.pick(spots(root));
      if (spot !== undefined) dice.pick(EDITS)(dice, spot, root);
    }
    if (dice.chance(0.4)) input = dice.pick(["a", "b", "c"]);
    const blocks = spots(root).map(({ block }) => block);
    const broken = dice.chance(0.15) &&
      dice.pick(blocks.filter((each) => each.condition || each.kind === "check"));
    const failing = dice.chance(0.25) &&
      dice.pick(blocks.filter((each) => each.kind === "resource" && each.provisioned));
    steps.push({
      files: render(root),
      flags: [
        `-var=input=${input}`,
        ...broken ? [`-var=broken=${broken.id}`] : [],
        ...index === 0 ? [] : modeFlags(dice, root),
      ],
      failing: failing ? dice.pick(["create", "create", "destroy"]) + failing.id : "",
      vanished: dice.drifts ? Array.from({ length: 4 }, () => dice.chance(0.3)) : [],
    });
  }
  return [...steps, {
    files: steps.at(-1)!.files,
    flags: [`-var=input=${input}`, "-destroy"],
    failing: "",
    vanished: steps.at(-1)!.vanished,
  }];
}

export const PAST_YEAR = 2001;

/** The state that a step starts from. The provider reports a `time_rotating` as gone once its time has passed. */
export function withVanished(state: string | undefined, { vanished, flags }: Step): string | undefined {
  if (flags.includes("-refresh=false")) return state;
  let index = 0;
  return state?.replace(
    /("rotation_rfc3339": *")\d{4}/g,
    (whole, start) => vanished[index++ % vanished.length] ? start + PAST_YEAR : whole,
  );
}
