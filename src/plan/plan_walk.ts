/** Walks the graph of blocks to plan each configured instance and each orphan. */
import { formatConfigResource, formatInstance } from "../addresses/mod.ts";
import {
  addEdge,
  addEdgesWithoutCycles,
  addNode,
  type Graph,
  reachable,
  schedule,
  subgraph,
} from "../graph/mod.ts";
import {
  attempt,
  conditionCount,
  connect,
  connectBinding,
  evaluateNode,
  expandResource,
  forAll,
  type Instance,
  instanceOf,
  logBlock,
  logInstance,
  mayBeRouted,
  type ModuleInstance,
  type Node,
  openEphemeral,
  type ProviderConnection,
  type ResourceNode,
  resourceNode,
  storedProviderNode,
  type Walk,
} from "../runtime/mod.ts";
import { cloneState, getInstance, type State, storedObjects } from "../state/mod.ts";
import { planData } from "./data.ts";
import { refuseDestroyCycles } from "./destroy_cycles.ts";
import { createHeadStart, type HeadStart } from "./head_start.ts";
import { requestImports } from "./imports.ts";
import { observeInstance, planInstance } from "./managed.ts";
import { isConfigured, planOrphan } from "./orphans.ts";
import { type Planning, startPlanning } from "./planning.ts";
import { protectionNeeds } from "./prevent_destroy.ts";
import { createReadLimiter, type ObjectWithProvider, type ReadLimiter } from "./read_limiter.ts";
import { removedByModule } from "./removed_dependencies.ts";
import { publishStoredInstances } from "./stored_instances.ts";

/** The stored objects of one resource block, each with the provider that can reach it. */
interface StoredGroup {
  readonly kind: "stored";
  readonly id: string;
  readonly objects: ObjectWithProvider[];
}

/** Decides when the work on an instance may run. */
interface Admission {
  readonly limiter: ReadLimiter;
  readonly headStart: HeadStart;
}

function storedGroups({ walk, state, includes }: Planning): Map<string, StoredGroup> {
  const groups = new Map<string, StoredGroup>();
  for (const { address, deposed, provider: stored } of storedObjects(state)) {
    if (!includes(address, deposed)) continue;
    const id = formatConfigResource(address);
    // A data source that is left over is dropped without its provider, which may be gone.
    const written = address.mode === "managed" ? stored : { module: [], provider: stored.provider };
    const provider = resourceNode(walk.structure, id)?.binding.node ??
      storedProviderNode(walk.engine, walk.structure, written, formatInstance(address));
    const group = groups.get(id) ?? { kind: "stored", id, objects: [] };
    groups.set(id, group);
    group.objects.push({ address, deposed, provider });
  }
  return groups;
}

function planOrphans(
  planning: Planning,
  limiter: ReadLimiter,
  group: StoredGroup | undefined,
): Promise<void> {
  const { walk, mode, state } = planning;
  const orphans = group?.objects.filter(({ address, deposed }) =>
    mode === "destroy" ? address.mode === "managed" : deposed !== undefined || !isConfigured(walk, address)
  );
  return forAll(
    walk,
    orphans ?? [],
    (each) =>
      limiter(
        each,
        () => connect(walk, each.provider, getInstance(state, each.address)?.provider.key),
        () => planOrphan(planning, each, each.provider),
      ),
  );
}

/** Visits an instance that gets no plan from its provider. */
async function visitInstance(planning: Planning, instance: Instance): Promise<void> {
  const { mode } = instance.address;
  if (mode === "ephemeral") return await openEphemeral(planning.walk, instance);
  const included = planning.includes(instance.address);
  if (!included && conditionCount(instance.node) > 0) {
    logInstance(planning.walk.checks, instance.node, instance.name);
  }
  if (mode === "data") {
    return included || planning.mode === "destroy" ? await planData(planning, instance) : undefined;
  }
  await observeInstance(planning, instance);
}

async function visitResource(
  planning: Planning,
  { limiter, headStart }: Admission,
  node: ResourceNode,
  module: ModuleInstance,
): Promise<void> {
  const { walk } = planning;
  const { expansion } = await expandResource(walk, node, module);
  await forAll(
    walk,
    expansion.iterations?.values() ?? [],
    (iteration) => {
      const instance = instanceOf(node, module, iteration);
      const { address } = instance;
      const connect = (): Promise<ProviderConnection> => connectBinding(walk, node.binding, instance);
      const inSlot = (task: () => Promise<void>): Promise<void> =>
        limiter({ address, provider: node.binding.node }, connect, task);
      return address.mode === "managed" && planning.mode === "normal" && planning.includes(address)
        ? headStart(instance, (inputs) => inSlot(() => planInstance(planning, instance, inputs)))
        : inSlot(() => visitInstance(planning, instance));
    },
  );
}

async function visitNode(planning: Planning, admission: Admission, node: Node): Promise<void> {
  const { walk } = planning;
  const modules = walk.modules.get(node.config) ?? [];
  if (node.kind === "import") {
    if (planning.mode !== "normal") return;
    return await forAll(walk, modules, (module) => requestImports(planning, module, node.block));
  }
  logBlock(walk.checks, node);
  await forAll(
    walk,
    modules,
    (module) =>
      node.kind === "resource"
        ? visitResource(planning, admission, node, module)
        : evaluateNode(walk, node, module),
  );
}

/**
 * The stored objects whose reads may go through the gateway, in the order in which a walk would reach them if
 * all steps took equally long.
 */
async function routableInOrder(
  { walk }: Planning,
  graph: Graph<Node | StoredGroup>,
  groups: ReadonlyMap<string, StoredGroup>,
): Promise<ObjectWithProvider[]> {
  const isRoutable = ({ provider }: ObjectWithProvider): boolean =>
    mayBeRouted(walk, provider.address.provider);
  if (!groups.values().some(({ objects }) => objects.some(isRoutable))) return [];
  const met = new Set<StoredGroup | undefined>();
  await schedule(graph, (step) => {
    met.add(step.kind === "stored" ? step : groups.get(step.id));
    return true;
  });
  return [...met].flatMap((group) => group?.objects.filter(isRoutable) ?? []);
}

/**
 * Visits `wanted` and what it depends on, and plans the orphans. A destroy passes few nodes, so that it
 * evaluates only what its providers and `prevent_destroy` need, and nothing else in the configuration can block it.
 */
export async function walkPlan(planning: Planning, wanted: Iterable<Node>): Promise<void> {
  const { walk, mode } = planning;
  const groups = storedGroups(planning);
  const providers = new Set(
    [...groups.values()].flatMap(({ objects }) =>
      objects.filter(({ address }) => address.mode === "managed").map(({ provider }) => provider)
    ),
  );
  const protections = new Map(groups.keys().map((id) => [id, protectionNeeds(walk.structure, id)]));
  const nodes = reachable(walk.structure.graph, [
    ...wanted,
    ...providers,
    ...[...protections.values()].flat(),
  ]);
  const graph: Graph<Node | StoredGroup> = subgraph(walk.structure.graph, nodes);
  for (const [id, group] of groups) {
    const node = walk.structure.nodes.get(id);
    // Only the visit of a block shows which of its objects are orphans. Without one, they all stay.
    if (node !== undefined && mode !== "destroy") continue;
    addNode(graph, group);
    if (node !== undefined && nodes.has(node)) addEdge(graph, group, node);
    for (const needed of protections.get(id)!) addEdge(graph, group, needed);
    for (const { provider } of group.objects) if (providers.has(provider)) addEdge(graph, group, provider);
  }
  // A data source that waits for a module must know whether anything in it will be destroyed.
  const removals = [...removedByModule(walk.structure, planning.state)]
    .filter(([module]) => nodes.has(module))
    .flatMap(([node, ids]) =>
      [...ids].flatMap((id) => groups.get(id) ?? []).map((dependency) => ({ node, dependency }))
    );
  if (removals.length > 0) addEdgesWithoutCycles(graph, removals);
  const limiter = createReadLimiter(planning, await routableInOrder(planning, graph, groups));
  const admission = { limiter, headStart: createHeadStart(planning) };
  const visit = (step: Node | StoredGroup): Promise<boolean> =>
    attempt(walk, async () => {
      if (step.kind === "stored") return await planOrphans(planning, limiter, step);
      await visitNode(planning, admission, step);
      if (step.kind === "resource" && mode !== "destroy") {
        await planOrphans(planning, limiter, groups.get(step.id));
        if (mode === "refresh-only" && planning.refresh) publishStoredInstances(planning, step);
      }
    });
  await schedule(graph, walk.engine.timeline?.follow("plan", graph, (step) => step.id, visit) ?? visit);
  await attempt(walk, () => refuseDestroyCycles(planning));
}

/** Evaluates `wanted` and what it depends on. It reads data sources, and takes resources from `state` unrefreshed. */
export async function evaluateOnly(walk: Walk, state: State, wanted: Iterable<Node>): Promise<void> {
  const planning = startPlanning({
    walk,
    mode: "refresh-only",
    refresh: false,
    state: cloneState(state),
    includes: ({ mode }) => mode === "data",
  });
  await walkPlan(planning, wanted);
}
