import { type InstanceAddress, type Target, targetContains } from "../addresses/mod.ts";
import { reachable, reversed } from "../graph/mod.ts";
import { type State, storedObjects } from "../state/mod.ts";
import { objectGraph, objectKey } from "./object_graph.ts";

/**
 * Selects the objects of a destroy. It works the other way round from an apply: a target also selects what
 * depends on it, and an exclusion also keeps what it depends on. A target follows only the stored dependencies,
 * because a reference that has not been applied yet is no reason to destroy anything. An exclusion also follows
 * `refreshed`, the dependencies that a refresh would add, such as the new address of something that has moved.
 */
export function selectForDestroy(
  state: State,
  targets: readonly Target[],
  excludes: readonly Target[],
  refreshed: (address: InstanceAddress) => readonly string[],
): (address: InstanceAddress) => boolean {
  const listed = targets.length > 0 ? targets : excludes;
  if (listed.length === 0) return () => true;
  const isListed = (address: InstanceAddress): boolean =>
    listed.some((target) => targetContains(target, address));
  const objects = [...storedObjects(state)];
  const graph = objectGraph(
    objects.map(({ address, object }) => ({
      address,
      dependencies: targets.length > 0
        ? object.dependencies
        : [...object.dependencies, ...refreshed(address)],
    })),
  );
  const named = new Set(objects.map(({ address }) => address).filter(isListed).map(objectKey));
  const follows = targets.length > 0 ? reversed(graph) : graph;
  const drawnIn = reachable(follows, [...named].flatMap((key) => [...follows.get(key) ?? []]));
  return (address) => (isListed(address) || drawnIn.has(objectKey(address))) === (targets.length > 0);
}
