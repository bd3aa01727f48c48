/** Selects the objects of a destroy, in which targets and exclusions work the other way round from an apply. */
import {
  anyTargetContains,
  excludeContains,
  formatConfigResource,
  formatInstance,
  hasNoKey,
  type InstanceAddress,
  type Target,
} from "../addresses/mod.ts";
import { warning } from "../diagnostics/mod.ts";
import { type Graph, reachable, reversed } from "../graph/mod.ts";
import { findProviderNode, type Walk, warn } from "../runtime/mod.ts";
import { type State, storedObjects } from "../state/mod.ts";
import { listed } from "../wording/mod.ts";
import { objectGraph, objectKey } from "./object_graph.ts";

/**
 * The stored objects whose provider's configuration depends on a block that is excluded as a whole. OpenTofu
 * plans to destroy them, and then does not.
 */
function behindExcluded(
  { structure }: Walk,
  state: State,
  excludes: readonly Target[],
): InstanceAddress[] {
  const objects = [...storedObjects(state)];
  const blocks = excludes.filter(hasNoKey);
  const ids = new Set(
    objects.filter(({ address }) => blocks.some((block) => excludeContains(block, address)))
      .map(({ address }) => formatConfigResource(address)),
  );
  return objects.flatMap(({ address, provider }) => {
    const node = address.mode === "managed" ? findProviderNode(structure, provider) : undefined;
    return node && structure.dependencies.get(node)?.some((id) => ids.has(id)) ? [address] : [];
  });
}

/** What the objects at `addresses` lead to in `graph`. That holds one of them only if another leads to it. */
function reachedFrom(graph: Graph<string>, addresses: readonly InstanceAddress[]): Set<string> {
  return reachable(graph, [...new Set(addresses.map(objectKey))].flatMap((key) => [...graph.get(key) ?? []]));
}

/**
 * A target also selects what depends on it, unless it has `vanished`. It follows only the stored dependencies,
 * because a reference that has not been applied yet is no reason to destroy anything.
 */
export function selectByTargets(
  { structure }: Walk,
  state: State,
  targets: readonly Target[],
  vanished: readonly InstanceAddress[],
): (address: InstanceAddress) => boolean {
  const isListed = (address: InstanceAddress): boolean => anyTargetContains(targets, address);
  const objects = Array.from(
    storedObjects(state),
    ({ address, object }) => ({ address, dependencies: object.dependencies }),
  );
  const vanishedNames = new Set(vanished.map(formatInstance));
  // A data source that is no longer configured only leaves the state, so it too takes nothing with it.
  const takesDependents = (address: InstanceAddress): boolean =>
    !vanishedNames.has(formatInstance(address)) &&
    (address.mode !== "data" || structure.nodes.has(formatConfigResource(address)));
  const dependents = reachedFrom(
    reversed(objectGraph(objects)),
    objects.map(({ address }) => address).filter((address) => isListed(address) && takesDependents(address)),
  );
  return (address) => isListed(address) || dependents.has(objectKey(address));
}

/**
 * An exclusion also keeps what it depends on. Besides the stored dependencies it follows `refreshed`, those that a
 * refresh would add, such as the new address of something that has moved.
 */
export function selectByExcludes(
  walk: Walk,
  state: State,
  excludes: readonly Target[],
  refreshed: (address: InstanceAddress) => readonly string[],
): (address: InstanceAddress) => boolean {
  if (excludes.length === 0) return () => true;
  const isListed = (address: InstanceAddress): boolean =>
    excludes.some((exclude) => excludeContains(exclude, address));
  const objects = Array.from(storedObjects(state), ({ address, object }) => ({
    address,
    dependencies: [...object.dependencies, ...refreshed(address)],
  }));
  const graph = objectGraph(objects);
  const needed = reachedFrom(graph, objects.map(({ address }) => address).filter(isListed));
  const spared = behindExcluded(walk, state, excludes)
    .filter((address) => !isListed(address) && !needed.has(objectKey(address)));
  if (spared.length > 0) {
    const detail = "The provider of these instances depends on an excluded resource:" +
      `${listed([...new Set(spared.map(formatInstance))])}\n\n` +
      "As in OpenTofu, they stay, and so does what they depend on. To destroy them, use -target.";
    warn(walk, warning("-exclude keeps more objects", detail));
  }
  const kept = needed.union(reachable(graph, spared.map(objectKey)));
  return (address) => !isListed(address) && !kept.has(objectKey(address));
}
