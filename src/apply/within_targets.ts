/**
 * `-target` plans all the changes of its targets' dependencies, but Terraform and OpenTofu apply only those that a
 * target has to wait for. OpenTofu also applies less than it plans for `-exclude`. So does holdfast, or it would
 * destroy objects that they leave alone.
 */
import {
  anyTargetContains,
  formatConfigResource,
  formatInstance,
  formatLocalResource,
  formatObject,
  type InstanceKey,
} from "../addresses/mod.ts";
import { collect, warning } from "../diagnostics/mod.ts";
import { type Graph, reachable, reversed, subgraph } from "../graph/mod.ts";
import { parseReference } from "../lang/mod.ts";
import type { ResourceChange } from "../plan/mod.ts";
import { namedBlocks, type Node, referencesOf, type Structure, warn, writtenKey } from "../runtime/mod.ts";
import { listed } from "../wording/mod.ts";
import type { OrderContext } from "./context.ts";
import type { ChangeTask, Role } from "./destroy_order.ts";
import type { Task } from "./task.ts";

/** The keys by which `dependent` names `node`. An undefined key stands for the whole resource. */
function namedKeys({ schemas }: Structure, dependent: Node, node: Node): InstanceKey[] {
  if (node.kind !== "resource") return [undefined];
  const name = formatLocalResource(node.resource);
  const keys = referencesOf(dependent, schemas)
    .filter(({ config }) => config === node.config)
    .flatMap(({ traversals }) => traversals.flatMap((each) => collect([], () => parseReference(each)) ?? []))
    .filter((reference) => reference.kind === "resource" && formatLocalResource(reference) === name)
    .map(writtenKey);
  return keys.length > 0 ? keys : [undefined];
}

/**
 * The changes of instances that the targets do not refer to: `node[1]` where they name only `node[0]`, and what only
 * an `import` block names, which the plan has evaluated already.
 */
function unnamedChanges({ plan, walk: { structure }, changes }: OrderContext): Set<ResourceChange> {
  const nodeOf = ({ address }: ResourceChange): Node | undefined =>
    structure.nodes.get(formatConfigResource(address));
  const isTarget = ({ address }: ResourceChange): boolean => anyTargetContains(plan.targets, address);
  const blocks = new Set(structure.graph.keys().filter(({ kind }) => kind !== "import"));
  const named = namedBlocks(structure.graph, plan.targets);
  const needed = reachable(subgraph(structure.graph, blocks), named);
  const planned = reachable(structure.graph, named);
  const dependents = reversed(subgraph(structure.graph, needed));
  const unnamed = new Set<ResourceChange>();
  for (const [node, own] of Map.groupBy(plan.changes, nodeOf)) {
    if (node && planned.has(node) && !needed.has(node)) own.forEach((change) => unnamed.add(change));
    if (node?.kind !== "resource" || node.resource.mode !== "managed" || !needed.has(node)) continue;
    const keys = new Set([...dependents.get(node) ?? []].flatMap((each) => namedKeys(structure, each, node)));
    if (keys.size === 0 || keys.has(undefined)) continue;
    for (const change of own) {
      if (isTarget(change) || keys.has(change.address.key)) continue;
      // A reference to an instance that has no change counts as one to the whole resource.
      const others = keys.values().map((key) => changes.get(formatInstance({ ...change.address, key })));
      if (others.every((each) => each !== undefined && each.action !== "no-op")) unnamed.add(change);
    }
  }
  return unnamed;
}

function neededTasks(context: OrderContext, graph: Graph<Task>): Set<Task> {
  const unnamed = unnamedChanges(context);
  const isUnnamed = (task: Task): boolean =>
    (task.kind === "write" || (task.kind === "forget" && task.change.action !== "forget")) &&
    unnamed.has(task.change);
  const isWanted = (task: Task): boolean =>
    task.kind === "delete"
      ? anyTargetContains(context.plan.targets, task.change.address)
      : task.kind !== "barrier" && !isUnnamed(task);
  const requires: Graph<Task> = new Map();
  const deletes = new Map<ResourceChange, Task>();
  for (const [task, awaited] of graph) {
    requires.set(task, new Set([...awaited].filter((each) => task.kind !== "node" || !isUnnamed(each))));
    if (task.kind === "delete") deletes.set(task.change, task);
  }
  // A replacement whose old object has to go is completed.
  for (const task of graph.keys()) {
    const old = task.kind === "write" && deletes.get(task.change);
    if (old) requires.get(old)?.add(task);
  }
  return reachable(requires, graph.keys().filter(isWanted));
}

/**
 * Under create-before-destroy, an old object outlasts the changes of its dependents. If a dependent block changes
 * while one of its instances is excluded, that object stays, and so does all that waits for its destroy.
 */
function tasksBesideExcludes(
  { plan }: OrderContext,
  graph: Graph<Task>,
  members: readonly ChangeTask[],
): Set<Task> {
  const partial = new Set(
    plan.excludes.flatMap((each) =>
      each.kind === "resource" && each.key !== undefined ? [formatConfigResource(each)] : []
    ),
  );
  const among = (role: Role, ids: ReadonlySet<string>): ChangeTask[] =>
    members.filter((each) => each.role === role && ids.has(formatConfigResource(each.change.address)));
  const inUse = new Set(among("write", partial).flatMap(({ dependencies }) => [...dependencies.keys()]));
  const held = among("retire", inUse).map(({ task }) => task);
  return new Set(graph.keys()).difference(reachable(reversed(graph), held));
}

const TARGET_REASONS = {
  flag: "-target",
  write: "No target refers to these instances",
  delete: "No target needs the old objects of these instances gone",
};
const EXCLUDE_REASONS: typeof TARGET_REASONS = {
  flag: "-exclude",
  write: "These instances wait for the destroy of an object that stays",
  delete: "An excluded instance may still need the old objects of these instances",
};

/** The part of an apply's graph that `-target` or `-exclude` leaves. Warns of the rest. */
export function withinTargets(
  context: OrderContext,
  graph: Graph<Task>,
  members: readonly ChangeTask[],
): Graph<Task> {
  const { plan, walk } = context;
  if (plan.mode !== "normal" || plan.targets.length + plan.excludes.length === 0) return graph;
  const [needed, reasons] = plan.targets.length > 0
    ? [neededTasks(context, graph), TARGET_REASONS]
    : [tasksBesideExcludes(context, graph, members), EXCLUDE_REASONS];
  const left = (kind: "write" | "delete"): string[] =>
    [...graph.keys()].flatMap((task) =>
      task.kind === kind && !needed.has(task) ? [formatObject(task.change)] : []
    );
  const [writes, deletes] = [left("write"), left("delete")];
  if (writes.length > 0) {
    const detail = `${reasons.write}:${listed(writes)}\n\n` +
      `An apply without ${reasons.flag} makes their changes.`;
    warn(walk, warning("Some planned changes are left for later", detail));
  }
  if (deletes.length > 0) {
    const detail = `${reasons.delete}:${listed(deletes)}\n\n` +
      `They stay in the state, and an apply without ${reasons.flag} destroys them.`;
    warn(walk, warning("Some planned destroys are left for later", detail));
  }
  return subgraph(graph, needed);
}
