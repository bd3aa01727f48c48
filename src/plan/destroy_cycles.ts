import { formatConfigResource, providerIdentity } from "../addresses/mod.ts";
import { fail } from "../diagnostics/mod.ts";
import { cycles } from "../graph/mod.ts";
import { objectGraph, objectKey } from "./object_graph.ts";
import type { Planning } from "./planning.ts";

/**
 * Refuses a plan whose destroys have no order. The apply can break two kinds of cycle: one with a dependency that
 * the configuration has too, and one between providers.
 */
export function refuseDestroyCycles({ walk: { structure }, changes, dependencies }: Planning): void {
  const destroys = [...changes.values()].filter(({ action, deposed }) =>
    action.includes("delete") && deposed === undefined
  );
  for (const group of Map.groupBy(destroys, ({ provider }) => providerIdentity(provider.provider)).values()) {
    const graph = objectGraph(group.map(({ address, builtOn = [] }) => {
      const id = formatConfigResource(address);
      const node = structure.nodes.get(id);
      const configured = new Set(node && dependencies.get(node));
      return { address, dependencies: builtOn.filter((each) => each !== id && !configured.has(each)) };
    }));
    const cycle = new Set(cycles(graph)[0]);
    if (cycle.size === 0) continue;
    const ids = group.filter(({ address }) => cycle.has(objectKey(address)))
      .map(({ address }) => formatConfigResource(address));
    fail(
      "Cycle",
      `By the dependencies in the state, each of these must be destroyed before another: ${
        [...new Set(ids)].sort().join(", ")
      }. Remove the wrong entry from their "dependencies", with holdfast state pull and state push.`,
    );
  }
}
