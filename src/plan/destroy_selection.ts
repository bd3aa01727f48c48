import {
  excludeContains,
  formatConfigResource,
  formatInstance,
  hasNoKey,
  type InstanceAddress,
  type Target,
  targetContains,
} from "../addresses/mod.ts";
import { warning } from "../diagnostics/mod.ts";
import { reachable, reversed } from "../graph/mod.ts";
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

/**
 * Selects the objects of a destroy. It works the other way round from an apply: a target also selects what
 * depends on it, and an exclusion also keeps what it depends on. A target follows only the stored dependencies,
 * because a reference that has not been applied yet is no reason to destroy anything. An exclusion also follows
 * `refreshed`, the dependencies that a refresh would add, such as the new address of something that has moved.
 */
export function selectForDestroy(
  walk: Walk,
  state: State,
  targets: readonly Target[],
  excludes: readonly Target[],
  refreshed: (address: InstanceAddress) => readonly string[],
): (address: InstanceAddress) => boolean {
  if (targets.length + excludes.length === 0) return () => true;
  const isListed = (address: InstanceAddress): boolean =>
    targets.some((target) => targetContains(target, address)) ||
    excludes.some((exclude) => excludeContains(exclude, address));
  const objects = [...storedObjects(state)];
  const graph = objectGraph(
    objects.map(({ address, object }) => ({
      address,
      dependencies: targets.length > 0
        ? object.dependencies
        : [...object.dependencies, ...refreshed(address)],
    })),
  );
  // A data source that is no longer configured only leaves the state, so as a target it takes nothing with it.
  const isDropped = (address: InstanceAddress): boolean =>
    targets.length > 0 && address.mode === "data" && !walk.structure.nodes.has(formatConfigResource(address));
  const named = new Set(
    objects.flatMap(({ address }) => isListed(address) && !isDropped(address) ? [objectKey(address)] : []),
  );
  const follows = targets.length > 0 ? reversed(graph) : graph;
  const linked = reachable(follows, [...named].flatMap((key) => [...follows.get(key) ?? []]));
  const spared = behindExcluded(walk, state, excludes)
    .filter((address) => !isListed(address) && !linked.has(objectKey(address)));
  if (spared.length > 0) {
    const detail = "The provider of these instances depends on an excluded resource:" +
      `${listed([...new Set(spared.map(formatInstance))])}\n\n` +
      "As in OpenTofu, they stay, and so does what they depend on. To destroy them, use -target.";
    warn(walk, warning("-exclude keeps more objects", detail));
  }
  const drawnIn = linked.union(reachable(follows, spared.map(objectKey)));
  return (address) => (isListed(address) || drawnIn.has(objectKey(address))) === (targets.length > 0);
}
