/** A dependency graph. It maps each node to the nodes that must finish before it. */
export type Graph<T> = Map<T, Set<T>>;

export function addNode<T>(graph: Graph<T>, node: T): Set<T> {
  let dependencies = graph.get(node);
  if (dependencies === undefined) graph.set(node, dependencies = new Set());
  return dependencies;
}

/** Makes `node` wait for `dependency`, adding either if it is new. */
export function addEdge<T>(graph: Graph<T>, node: T, dependency: T): void {
  addNode(graph, node).add(dependency);
  addNode(graph, dependency);
}

export function reversed<T>(graph: Graph<T>): Graph<T> {
  const result: Graph<T> = new Map();
  for (const node of graph.keys()) result.set(node, new Set());
  for (const [node, dependencies] of graph) {
    for (const dependency of dependencies) result.get(dependency)?.add(node);
  }
  return result;
}

/** The nodes in `starts`, and every node that they depend on, directly or not. */
export function reachable<T>(graph: Graph<T>, starts: Iterable<T>): Set<T> {
  const found = new Set(starts);
  for (const node of found) {
    for (const dependency of graph.get(node) ?? []) found.add(dependency);
  }
  return found;
}

/** A copy with only the nodes in `keep`, and the edges between them. */
export function subgraph<T>(graph: Graph<T>, keep: ReadonlySet<T>): Graph<T> {
  const result: Graph<T> = new Map();
  for (const [node, dependencies] of graph) {
    if (keep.has(node)) result.set(node, new Set([...dependencies].filter((other) => keep.has(other))));
  }
  return result;
}
