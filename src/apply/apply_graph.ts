/** Builds the graph of tasks that an apply runs. */
import { formatConfigResource, formatInstance, moduleAt } from "../addresses/mod.ts";
import { fail } from "../diagnostics/mod.ts";
import { addEdge, addEdgesWithoutCycles, addNode, type Graph, reachable } from "../graph/mod.ts";
import type { Plan, ResourceChange } from "../plan/mod.ts";
import {
  awaitedInstance,
  conditionCount,
  type Node,
  type ProviderNode,
  resourceNode,
  storedProviderNode,
  type Walk,
} from "../runtime/mod.ts";
import { getObject } from "../state/mod.ts";
import { type ConfigTasks, configTasks } from "./config_tasks.ts";
import { asBuilt, dependenciesOf } from "./dependencies.ts";
import { type ChangeTask, orderDestroys } from "./destroy_order.ts";
import type { OrderContext } from "./context.ts";
import { isSwap, joinSwaps } from "./swaps.ts";
import type { Task } from "./task.ts";
import { withinTargets } from "./within_targets.ts";

/** Whether a change needs its block evaluated: it creates, updates or reads. */
export function writes({ action }: ResourceChange): boolean {
  return action !== "no-op" && action !== "delete" && action !== "forget";
}

function deletes({ action }: ResourceChange): boolean {
  return action.includes("delete");
}

function providerOf({ engine, structure }: Walk, change: ResourceChange): ProviderNode {
  return storedProviderNode(engine, structure, change.provider, formatInstance(change.address));
}

/** The blocks that changes, stored outputs and conditions need. The rest is not evaluated again. */
function neededNodes({ walk, plan, selection }: OrderContext): Set<Node> {
  const { structure } = walk;
  const needed = new Set<Node>();
  for (const change of plan.changes) {
    const node = writes(change) ? structure.nodes.get(formatConfigResource(change.address)) : undefined;
    if (node !== undefined) needed.add(node);
    if (deletes(change)) needed.add(providerOf(walk, change));
  }
  for (const node of plan.mode === "normal" ? selection.nodes : []) {
    if (conditionCount(node) > 0 || (node.kind === "output" && node.config.parent === undefined)) {
      needed.add(node);
    }
  }
  return reachable(structure.graph, needed);
}

function addWrite(
  walk: Walk,
  { graph, stagesOf }: ConfigTasks,
  change: ResourceChange,
): Task & { kind: "write" } {
  const node = resourceNode(walk.structure, formatConfigResource(change.address));
  const stages = node && stagesOf(node, change.address.module);
  if (node === undefined || stages === undefined) {
    fail(
      "Plan does not match the configuration",
      `${formatInstance(change.address)} is planned, but not declared.`,
    );
  }
  const task = { kind: "write", node, change } as const;
  addEdge(graph, task, stages.first);
  addEdge(graph, stages.last, task);
  return task;
}

function addDelete(walk: Walk, { graph, stagesOf }: ConfigTasks, change: ResourceChange): Task {
  const provider = providerOf(walk, change);
  const task: Task = { kind: "delete", change, provider };
  const ready = stagesOf(provider, moduleAt(provider.address.module));
  if (ready === undefined) addNode(graph, task);
  else addEdge(graph, task, ready.last);
  return task;
}

function isRetired(plan: Plan, change: ResourceChange): boolean {
  if (change.action !== "delete") return change.action === "create-then-delete";
  return change.deposed !== undefined ||
    (getObject(plan.priorState, change.address)?.createBeforeDestroy ?? false);
}

/** An instance that names another instance of its resource waits for it, and for its provisioners. */
function awaitNamedInstances(graph: Graph<Task>): void {
  const writeTasks = [...graph.keys()].filter((task) => task.kind === "write");
  const byAddress = new Map(writeTasks.map((task) => [formatInstance(task.change.address), task]));
  for (const task of writeTasks) {
    const awaited = awaitedInstance(task.node);
    const first = awaited && byAddress.get(formatInstance({ ...task.change.address, key: awaited.key }));
    if (first !== undefined && first !== task) addEdge(graph, task, first);
  }
}

/** The data sources of `check` blocks look at the result of the apply, so they are read after all of it. */
function readChecksLast(graph: Graph<Task>, members: readonly ChangeTask[]): void {
  const reads = [...graph.keys()].filter((task) =>
    task.kind === "write" && task.node.resource.check !== undefined
  );
  if (reads.length === 0) return;
  const applied: Task = { kind: "barrier" };
  for (const { task } of members) addEdge(graph, applied, task);
  addEdgesWithoutCycles(graph, reads.map((node) => ({ node, dependency: applied })));
}

/** Returns all tasks of an apply, with their order. The graph's size is linear in the number of instances. */
export function applyGraph(context: OrderContext): Graph<Task> {
  const { walk, plan } = context;
  const tasks = configTasks(walk, plan, neededNodes(context));
  const { graph } = tasks;
  const members: ChangeTask[] = [];
  for (const change of plan.changes) {
    if (change.action === "no-op") continue;
    if (change.action === "forget") addNode(graph, { kind: "forget", change });
    const dependencies = dependenciesOf(context, change);
    const write = writes(change) ? addWrite(walk, tasks, change) : undefined;
    if (write !== undefined && write.node.resource.check === undefined) {
      const readyEverywhere = tasks.readyEverywhere(write.node);
      members.push({ task: write, role: "write", change, dependencies, readyEverywhere });
    }
    if (write !== undefined && change.action === "create-then-forget") {
      addEdge(graph, { kind: "forget", change }, write);
    }
    if (!deletes(change)) continue;
    const task = addDelete(walk, tasks, change);
    const retired = isRetired(plan, change);
    // The delete of a swap ignores the dependencies that only the new object has. Otherwise it would have to
    // run before their changes.
    const own = isSwap(context, write) ? asBuilt(dependencies, change) : dependencies;
    members.push({ task, role: retired ? "retire" : "destroy", change, dependencies: own });
    if (write !== undefined) addEdge(graph, retired ? task : write, retired ? write : task);
  }
  awaitNamedInstances(graph);
  orderDestroys(graph, members);
  const needed = withinTargets(context, graph, members);
  readChecksLast(needed, members.filter(({ task }) => needed.has(task)));
  joinSwaps(context, needed);
  return needed;
}
