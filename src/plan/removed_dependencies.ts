/**
 * A block that depends on a whole module also depends on the resources that were removed from that module and are
 * still in the state. The graph of blocks has no nodes for those, so this file adds them.
 */
import { formatConfigResource } from "../addresses/mod.ts";
import { reachable, reversed } from "../graph/mod.ts";
import { moduleNode, type Node, type Structure } from "../runtime/mod.ts";
import type { State } from "../state/mod.ts";

/** The ids of the stored resources that have no block, by the node of their module, if that is still declared. */
export function removedByModule(structure: Structure, state: State): Map<Node, Set<string>> {
  const removed = new Map<Node, Set<string>>();
  for (const { address } of state.resources.values()) {
    const id = formatConfigResource(address);
    if (address.mode !== "managed" || structure.nodes.has(id)) continue;
    const module = moduleNode(structure, address.module);
    if (module !== undefined) removed.set(module, (removed.get(module) ?? new Set<string>()).add(id));
  }
  return removed;
}

/** `structure.dependencies`, with the removed resources too. */
export function dependenciesWithRemoved(structure: Structure, state: State): Structure["dependencies"] {
  const removed = removedByModule(structure, state);
  if (removed.size === 0) return structure.dependencies;
  const dependencies = new Map(structure.dependencies);
  const dependents = reversed(structure.graph);
  for (const [module, ids] of removed) {
    for (const node of reachable(dependents, [module])) {
      dependencies.set(node, [...dependencies.get(node) ?? [], ...ids].sort());
    }
  }
  return dependencies;
}
