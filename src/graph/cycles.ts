import { addEdge, type Graph, reachable, subgraph } from "./graph.ts";

interface Visit<T> {
  readonly node: T;
  readonly index: number;
  readonly remaining: Iterator<T>;
  lowest: number;
  placed: boolean;
}

/**
 * The strongly connected components, each listed after the components that it depends on. This is Tarjan's
 * algorithm with its own stack, so that a chain of any length fits.
 */
export function components<T>(graph: Graph<T>): T[][] {
  const result: T[][] = [];
  const visits = new Map<T, Visit<T>>();
  const unplaced: Visit<T>[] = [];
  const path: Visit<T>[] = [];
  const enter = (node: T): void => {
    const remaining = (graph.get(node) ?? new Set<T>()).values();
    const visit = { node, index: visits.size, lowest: visits.size, remaining, placed: false };
    visits.set(node, visit);
    unplaced.push(visit);
    path.push(visit);
  };
  for (const start of graph.keys()) {
    if (!visits.has(start)) enter(start);
    for (let visit = path.at(-1); visit !== undefined; visit = path.at(-1)) {
      const next = visit.remaining.next();
      if (!next.done) {
        const seen = visits.get(next.value);
        if (seen === undefined) enter(next.value);
        else if (!seen.placed) visit.lowest = Math.min(visit.lowest, seen.index);
        continue;
      }
      path.pop();
      const caller = path.at(-1);
      if (caller !== undefined) caller.lowest = Math.min(caller.lowest, visit.lowest);
      if (visit.lowest !== visit.index) continue;
      const members = unplaced.splice(unplaced.lastIndexOf(visit));
      for (const member of members) member.placed = true;
      result.push(members.map((member) => member.node));
    }
  }
  return result;
}

/** The groups of nodes that wait for each other, and nodes that wait for themselves. */
export function cycles<T>(graph: Graph<T>): T[][] {
  return components(graph).filter(([first, second]) =>
    second !== undefined || graph.get(first!)?.has(first!)
  );
}

export interface Edge<T> {
  readonly node: T;
  readonly dependency: T;
}

/**
 * Adds each of `optionalEdges` unless it would close a cycle, and returns those that it left out. The caller
 * lists the most important edges first. Only an edge that lies on a cycle takes more than constant time.
 */
export function addEdgesWithoutCycles<T, E extends Edge<T>>(
  graph: Graph<T>,
  optionalEdges: readonly E[],
): E[] {
  const added = optionalEdges.filter(({ node, dependency }) => {
    if (graph.get(node)?.has(dependency)) return false;
    addEdge(graph, node, dependency);
    return true;
  });
  const refused: E[] = [];
  for (const cycle of cycles(graph)) {
    const members = new Set(cycle);
    const suspects = added.filter((edge) => members.has(edge.node) && members.has(edge.dependency));
    for (const edge of suspects) graph.get(edge.node)?.delete(edge.dependency);
    const inside = subgraph(graph, members);
    for (const edge of suspects) {
      if (reachable(inside, [edge.dependency]).has(edge.node)) refused.push(edge);
      else for (const target of [inside, graph]) addEdge(target, edge.node, edge.dependency);
    }
  }
  return refused;
}
