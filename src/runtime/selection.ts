import {
  blockTarget,
  formatConfigResource,
  type InstanceAddress,
  type Target,
  targetContains,
} from "../addresses/mod.ts";
import { type Graph, reachable, reversed } from "../graph/mod.ts";
import type { Node, ResourceNode } from "./structure/node.ts";
import type { Structure } from "./structure/structure.ts";

/** The part of a configuration that `-target` and `-exclude` leave. */
export interface Selection {
  readonly nodes: ReadonlySet<Node>;
  /** Whether an instance is planned, configured or not. */
  includes(address: InstanceAddress): boolean;
  /**
   * The selected resources that set `create_before_destroy`, and all that they depend on. Any other order
   * would be a cycle.
   */
  readonly createBeforeDestroy: ReadonlySet<Node>;
}

type SelectedNodes = Omit<Selection, "createBeforeDestroy">;

/** The resource blocks that `targets` name, whole or by some of their instances. */
function touched(graph: Graph<Node>, targets: readonly Target[]): Set<Node> {
  const blocks = targets.map(blockTarget);
  function isNamed({ config, resource: { mode, type, name } }: ResourceNode): boolean {
    const address = { module: config.path.map((name) => ({ name })), mode, type, name };
    return blocks.some((block) => targetContains(block, address));
  }
  return new Set([...graph.keys()].filter((node) => node.kind === "resource" && isNamed(node)));
}

/** Returns `needed` with the root outputs that depend on no other resources. */
function withOutputs({ graph, nodes, dependencies }: Structure, needed: ReadonlySet<Node>): Set<Node> {
  const isFed = (node: Node): boolean => {
    const sources = dependencies.get(node) ?? [];
    return sources.length > 0 && sources.every((id) => needed.has(nodes.get(id)!));
  };
  const outputs = [...graph.keys()].filter((node) =>
    node.kind === "output" && !node.config.parent && isFed(node)
  );
  return reachable(graph, [...needed, ...outputs]);
}

function byTargets(structure: Structure, targets: readonly Target[]): SelectedNodes {
  const { graph, nodes } = structure;
  const named = touched(graph, targets);
  const needed = reachable(graph, named);
  return {
    nodes: withOutputs(structure, needed),
    includes(address: InstanceAddress): boolean {
      if (targets.some((target) => targetContains(target, address))) return true;
      const node = nodes.get(formatConfigResource(address));
      return node !== undefined && needed.has(node) && !named.has(node);
    },
  };
}

function hasNoKey(target: Target): boolean {
  return target.module.every(({ key }) => key === undefined) &&
    (target.kind !== "resource" || target.key === undefined);
}

function byExcludes(structure: Structure, excludes: readonly Target[]): SelectedNodes {
  const { graph, nodes } = structure;
  const dependents = reversed(graph);
  const named = touched(graph, excludes);
  const left = reachable(dependents, [...named].flatMap((node) => [...dependents.get(node) ?? []]));
  const whole = touched(graph, excludes.filter(hasNoKey));
  const kept = [...graph.keys()].filter((node) =>
    node.kind === "resource" && !left.has(node) && !whole.has(node)
  );
  return {
    nodes: withOutputs(structure, reachable(graph, kept)),
    includes(address: InstanceAddress): boolean {
      const node = nodes.get(formatConfigResource(address));
      return !(node && left.has(node)) && !excludes.some((target) => targetContains(target, address));
    },
  };
}

/**
 * Applies `-target` or `-exclude`. A target also selects what it depends on, and an exclusion also removes
 * what depends on it.
 */
export function select(
  structure: Structure,
  targets: readonly Target[],
  excludes: readonly Target[],
): Selection {
  const part: SelectedNodes = targets.length > 0
    ? byTargets(structure, targets)
    : excludes.length > 0
    ? byExcludes(structure, excludes)
    : { nodes: new Set(structure.graph.keys()), includes: () => true };
  const asking = [...part.nodes].filter((node) =>
    node.kind === "resource" && node.resource.createBeforeDestroy
  );
  return { ...part, createBeforeDestroy: reachable(structure.graph, asking) };
}
