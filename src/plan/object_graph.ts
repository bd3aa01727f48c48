import { formatConfigResource, formatModule, type InstanceAddress, parseInstance } from "../addresses/mod.ts";
import { addEdge, type Graph } from "../graph/mod.ts";

/** The node for the objects of one resource in one module instance. */
export function objectKey(address: InstanceAddress): string {
  return `${formatModule(address.module)} ${formatConfigResource(address)}`;
}

/**
 * The dependency graph of stored objects. An object depends on a resource of its own module only in its own
 * instance of that module. It depends on a resource of another module in all instances, through a node that
 * has the resource's id.
 */
export function objectGraph(
  objects: Iterable<{ readonly address: InstanceAddress; readonly dependencies: readonly string[] }>,
): Graph<string> {
  const graph: Graph<string> = new Map();
  for (const { address, dependencies } of objects) {
    const key = objectKey(address);
    addEdge(graph, formatConfigResource(address), key);
    for (const dependency of dependencies) {
      const other = parseInstance(dependency);
      const beside = other && { ...other, module: address.module };
      addEdge(
        graph,
        key,
        beside && formatConfigResource(beside) === dependency ? objectKey(beside) : dependency,
      );
    }
  }
  return graph;
}
