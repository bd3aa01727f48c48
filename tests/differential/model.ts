/** A configuration as data that edits can change. It is valid after any edit: see `render.ts`. */

export type Repetition =
  | { kind: "single" }
  | { kind: "count"; count: number }
  | { kind: "for_each"; keys: string[] }
  /** As many instances as another block has. */
  | { kind: "like"; target: number };

export const SHAPES = ["id", "value", "instance", "whole", "splat", "matching"] as const;

export type Expression =
  | { kind: "literal"; text: string }
  /** The module's input, the root's sensitive variable, or the instance's own key. */
  | { kind: "input" | "secret" | "key" }
  | { kind: "reference"; target: number; shape: typeof SHAPES[number] }
  | { kind: "sensitive"; inner: Expression }
  | { kind: "template" | "object" | "tuple" | "choice"; left: Expression; right: Expression };

export type ResourceType = "terraform_data" | "null_resource" | "random_string" | "time_rotating";

interface Common {
  /** Stays the same when the block is renamed or moved. */
  id: number;
  name: string;
  value: Expression;
  repetition: Repetition;
  dependsOn: number[];
  /** Has a condition, which fails while `var.broken` is its id. */
  condition?: { when: "precondition" | "postcondition"; on: Expression };
}

export interface Resource extends Common {
  kind: "resource";
  type: ResourceType;
  trigger?: Expression;
  createBeforeDestroy: boolean;
  ignore?: "value" | "trigger" | "all";
  triggeredBy?: { target: number; shape: "whole" | "instance" | "id" | "value" };
  /** Logs its creates and destroys, and fails them while `$FAILING` is its id. */
  provisioned: boolean;
}

export interface Call extends Common {
  kind: "call";
  module: Module;
}

export type Block =
  | Resource
  | Call
  | Common & { kind: "data" | "local" | "check" }
  | Common & { kind: "output"; sensitive: boolean };

export interface Module {
  /** A block refers only to those before it. */
  blocks: Block[];
  /** `moved`, `removed` and `import` blocks. They last for one step. */
  notes: string[];
}

export function* modulesOf(module: Module, calls: Call[] = []): Iterable<{ module: Module; calls: Call[] }> {
  yield { module, calls };
  for (const block of module.blocks) {
    if (block.kind === "call") yield* modulesOf(block.module, [...calls, block]);
  }
}

export function localAddress(block: Block): string {
  if (block.kind === "resource") return `${block.type}.${block.name}`;
  return `${
    { call: "module", data: "data.null_data_source" }[block.kind as string] ?? block.kind
  }.${block.name}`;
}

export function repeatable(block: Block): boolean {
  return block.kind === "resource" || block.kind === "data" || block.kind === "call";
}

/** The block with this id, if `from` may refer to it. */
export function visible(module: Module, from: Block, id: number): Block | undefined {
  return module.blocks.slice(0, module.blocks.indexOf(from)).find((block) => block.id === id);
}

/** The block whose instances `block` follows. */
export function leader(module: Module, block: Block): Block | undefined {
  const target = block.repetition.kind === "like"
    ? visible(module, block, block.repetition.target)
    : undefined;
  return target && keysOf(module, target).kind !== "single" ? target : undefined;
}

/** The keys of a block's instances, each as it is written after the block's address. */
export function keysOf(
  module: Module,
  block: Block,
): { kind: "single" | "count" | "for_each"; keys: string[] } {
  const { repetition } = block;
  if (repetition.kind === "count") {
    return { kind: "count", keys: Array.from({ length: repetition.count }, (_, index) => `[${index}]`) };
  }
  if (repetition.kind === "for_each") {
    return {
      kind: "for_each",
      keys: repetition.keys.map((key) => `["${key}"]`),
    };
  }
  const followed = leader(module, block);
  return followed ? keysOf(module, followed) : { kind: "single", keys: [""] };
}
