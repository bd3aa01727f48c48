import { type Graph, reversed } from "./graph.ts";

/**
 * Visits each node of an acyclic graph as soon as all of its dependencies have succeeded. If a visit returns
 * false or throws, the nodes that depend on it are skipped and the others go on. The first error is rethrown once
 * no visit is running.
 */
export async function schedule<T>(
  graph: Graph<T>,
  visit: (node: T) => boolean | Promise<boolean>,
): Promise<void> {
  const dependents = reversed(graph);
  const waitingFor = new Map<T, number>();
  const idle = Promise.withResolvers<void>();
  const thrown: unknown[] = [];
  let running = 0;

  async function run(node: T): Promise<void> {
    running++;
    try {
      if (await visit(node)) release(node);
    } catch (error) {
      thrown.push(error);
      await undefined; // A visit that throws at once must not end the walk before the others start.
    }
    if (--running === 0) idle.resolve();
  }

  function release(node: T): void {
    for (const dependent of dependents.get(node) ?? []) {
      const left = (waitingFor.get(dependent) ?? graph.get(dependent)?.size ?? 0) - 1;
      waitingFor.set(dependent, left);
      if (left === 0) void run(dependent);
    }
  }

  for (const [node, dependencies] of graph) if (dependencies.size === 0) void run(node);
  if (running > 0) await idle.promise;
  if (thrown.length > 0) throw thrown[0];
}
