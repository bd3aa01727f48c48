import {
  anyTargetContains,
  blockTarget,
  excludeContains,
  formatConfigResource,
  hasNoKey,
  type InstanceAddress,
  moduleAt,
  type Target,
} from "../addresses/mod.ts";
import { addEdge, type Graph, reachable, reversed } from "../graph/mod.ts";
import { type State, storedObjects } from "../state/mod.ts";
import { callId, type Node, type ResourceNode } from "./structure/node.ts";
import { findProviderNode, moduleNode, type Structure } from "./structure/structure.ts";

/** The part of a configuration that `-target` and `-exclude` leave. */
export interface Selection {
  readonly nodes: ReadonlySet<Node>;
  /** Whether an instance is planned, configured or not. With `deposed`, whether that object of it is. */
  includes(address: InstanceAddress, deposed?: string): boolean;
  /**
   * The selected resources that set `create_before_destroy`, and all that they depend on. Any other order
   * would be a cycle.
   */
  readonly createBeforeDestroy: ReadonlySet<Node>;
}

type SelectedNodes = Omit<Selection, "createBeforeDestroy">;

/** The resource blocks that `targets` name, whole or by some of their instances. */
export function namedBlocks(graph: Graph<Node>, targets: readonly Target[]): Set<Node> {
  const blocks = targets.map(blockTarget);
  function isNamed({ config, resource: { mode, type, name } }: ResourceNode): boolean {
    const address = { module: moduleAt(config.path), mode, type, name };
    return anyTargetContains(blocks, address);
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
  const named = namedBlocks(graph, targets);
  const needed = reachable(graph, named);
  return {
    nodes: withOutputs(structure, needed),
    includes(address: InstanceAddress, deposed?: string): boolean {
      if (anyTargetContains(targets, address)) return true;
      // A target depends only on current objects.
      if (deposed !== undefined) return false;
      const node = nodes.get(formatConfigResource(address));
      return node !== undefined && needed.has(node) && !named.has(node);
    },
  };
}

/**
 * What waits for each block, and for each stored resource that has no block, which its id stands for. Such a
 * resource waits for its provider and for the call of its module, and the end of that module waits for it.
 */
function dependentsOf(structure: Structure, state: State): Graph<Node | string> {
  const { graph, nodes } = structure;
  const dependents = reversed<Node | string>(graph);
  for (const { address, provider } of storedObjects(state)) {
    const id = formatConfigResource(address);
    if (nodes.has(id)) continue;
    const providerNode = findProviderNode(structure, provider);
    if (providerNode !== undefined) addEdge(dependents, providerNode, id);
    const end = moduleNode(structure, address.module);
    if (end === undefined) continue;
    addEdge(dependents, nodes.get(callId(end.config.parent!, end.config.call!.name))!, id);
    addEdge(dependents, id, end);
  }
  return dependents;
}

function byExcludes(structure: Structure, state: State, excludes: readonly Target[]): SelectedNodes {
  const { graph, nodes } = structure;
  const isListed = (address: InstanceAddress): boolean =>
    excludes.some((exclude) => excludeContains(exclude, address));
  const dependents = dependentsOf(structure, state);
  const named = new Set<Node | string>(namedBlocks(graph, excludes));
  for (const { address } of storedObjects(state)) {
    const id = formatConfigResource(address);
    if (!nodes.has(id) && isListed(address)) named.add(id);
  }
  const left = reachable(dependents, [...named].flatMap((each) => [...dependents.get(each) ?? []]));
  const whole = namedBlocks(graph, excludes.filter(hasNoKey));
  const kept = [...graph.keys()].filter((node) =>
    node.kind === "resource" && !left.has(node) && !whole.has(node)
  );
  return {
    nodes: withOutputs(structure, reachable(graph, kept)),
    includes(address: InstanceAddress): boolean {
      const id = formatConfigResource(address);
      return !left.has(nodes.get(id) ?? id) && !isListed(address);
    },
  };
}

/**
 * Applies `-target` or `-exclude`. A target also selects what it depends on, and an exclusion also removes
 * what depends on it.
 */
export function select(
  structure: Structure,
  state: State,
  targets: readonly Target[],
  excludes: readonly Target[],
): Selection {
  const part: SelectedNodes = targets.length > 0
    ? byTargets(structure, targets)
    : excludes.length > 0
    ? byExcludes(structure, state, excludes)
    : { nodes: new Set(structure.graph.keys()), includes: () => true };
  const asking = [...part.nodes].filter((node) =>
    node.kind === "resource" && node.resource.createBeforeDestroy
  );
  return { ...part, createBeforeDestroy: reachable(structure.graph, asking) };
}
