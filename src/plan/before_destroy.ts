/** Terraform and OpenTofu make a whole normal plan before a destroy. holdfast makes only the parts that it needs. */
import { formatConfigResource } from "../addresses/mod.ts";
import { reachable } from "../graph/mod.ts";
import { endWalk, type Node, type Selection, startWalk, type Structure } from "../runtime/mod.ts";
import { cloneState } from "../state/mod.ts";
import { walkPlan } from "./plan_walk.ts";
import { type Planning, startPlanning } from "./planning.ts";

/** Plans `wanted` and what it depends on, on a copy of the destroy's state. The caller ends the walk. */
export async function planBeforeDestroy(
  { walk: { engine, structure, variables, planTimestamp }, state, refresh, origins }: Planning,
  selection: Selection,
  wanted: readonly Node[],
): Promise<Planning> {
  const needed = reachable(structure.graph, wanted);
  const ids = new Set(needed.values().map(({ id }) => id));
  const planning = startPlanning({
    walk: await startWalk(engine, { phase: "plan", variables, planTimestamp, observing: true }),
    mode: "normal",
    refresh,
    origins,
    state: cloneState(state),
    includes: (address) => ids.has(formatConfigResource(address)) && selection.includes(address),
  });
  await walkPlan(planning, needed);
  return planning;
}

/**
 * People guard against a destroy with a variable's validation, or with an expression that fails. A guard is any
 * validation, or a value that can be computed without calling a provider.
 */
function isGuard({ dependencies }: Structure, node: Node): boolean {
  if (node.kind === "validation") return true;
  const isValue = node.kind === "variable" || node.kind === "local" || node.kind === "output";
  return isValue && !dependencies.get(node)?.length;
}

/** Throws if a guard in `selection` fails. As in Terraform, `-refresh=false` and an empty state skip the guards. */
export async function checkDestroyGuards(destroy: Planning, selection: Selection): Promise<void> {
  const { walk: { structure }, state, refresh } = destroy;
  if (!refresh || state.resources.size + state.outputs.size === 0) return;
  const guards = [...selection.nodes].filter((node) => isGuard(structure, node));
  await endWalk((await planBeforeDestroy(destroy, selection, guards)).walk);
}
