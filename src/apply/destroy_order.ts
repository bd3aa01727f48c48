/** Orders each destroy against the other destroys and against the creates and updates. */
import { formatConfigResource, formatModule, providerIdentity } from "../addresses/mod.ts";
import { addEdge, addEdgesWithoutCycles, type Edge, type Graph } from "../graph/mod.ts";
import type { ResourceChange } from "../plan/mod.ts";
import { type Dependencies, WEAKEST } from "./dependencies.ts";
import type { Task } from "./task.ts";

/** `retire` is the destroy of a create-before-destroy object, which comes after the writes around it. */
export type Role = "write" | "destroy" | "retire";

/** A task that changes an object. */
export interface ChangeTask {
  readonly task: Task;
  readonly role: Role;
  readonly change: ResourceChange;
  readonly dependencies: Dependencies;
  /** For a write in a repeated module: the task after which its block can start in every instance of the module. */
  readonly readyEverywhere?: Task;
}

/** A set of tasks between two barriers, so that one edge can order all of them. */
interface TaskSpan {
  readonly id: string;
  readonly provider: string;
  readonly start: Task;
  readonly end: Task;
  readonly readyEverywhere?: Task;
}

/** The tasks of one role and one resource in one module instance. */
interface InstanceGroup extends TaskSpan {
  readonly role: Role;
  readonly module: string;
  /** The dependencies of all of its tasks, each with its lowest rank. */
  readonly dependencies: Map<string, number>;
}

/** The tasks of one role and one resource in all module instances. */
interface ResourceGroup extends TaskSpan {
  readonly modulePath: string;
  readonly groups: Map<string, InstanceGroup>;
}

/**
 * An edge that is added unless it would close a cycle. Where constraints contradict each other, the lowest
 * rank wins.
 */
type OrderingConstraint = Edge<Task> & { readonly rank: number };

/** A constraint's rank is that of its dependency, plus one of these for its kind. */
const RANKS = { destroys: 0, acrossProviders: 10, aroundWrite: 20, succession: 30, siblingModules: 40 };

const ROLES: readonly Role[] = ["write", "destroy", "retire"];

function enclose(graph: Graph<Task>, outer: TaskSpan, first: Task, last: Task): void {
  addEdge(graph, first, outer.start);
  addEdge(graph, outer.end, last);
}

function gather(graph: Graph<Task>, members: readonly ChangeTask[]): Map<string, ResourceGroup> {
  const resources = new Map<string, ResourceGroup>();
  for (const { task, role, change, dependencies, readyEverywhere } of members) {
    const id = formatConfigResource(change.address);
    const module = formatModule(change.address.module);
    const span = (): TaskSpan => {
      return {
        id,
        provider: providerIdentity(change.provider.provider),
        start: { kind: "barrier" },
        end: { kind: "barrier" },
        readyEverywhere,
      };
    };
    const modulePath = change.address.module.map((step) => step.name).join(".");
    const resource = resources.get(`${role} ${id}`) ?? { ...span(), modulePath, groups: new Map() };
    resources.set(`${role} ${id}`, resource);
    let group: InstanceGroup | undefined = resource.groups.get(module);
    if (group === undefined) {
      group = { ...span(), role, module, dependencies: new Map() };
      resource.groups.set(module, group);
      enclose(graph, resource, group.start, group.end);
    }
    for (const [dependency, rank] of dependencies) {
      group.dependencies.set(dependency, Math.min(rank, group.dependencies.get(dependency) ?? WEAKEST));
    }
    enclose(graph, group, task, task);
  }
  return resources;
}

/**
 * Which goes first when `dependent` depends on `dependency`:
 *
 * | dependent \ dependency | write         | destroy    | retire    |
 * |------------------------|---------------|------------|-----------|
 * | write                  | by references | dependency | dependent |
 * | destroy                | dependent     | dependent  | dependent |
 * | retire                 | dependency    | dependent  | dependent |
 */
function* constraintsFor(
  dependent: InstanceGroup,
  dependency: TaskSpan,
  role: Role,
  rank: number,
): Iterable<OrderingConstraint> {
  if (dependent.role === "write" && role === "write") return;
  const dependencyFirst = dependent.role === "write"
    ? role === "destroy"
    : dependent.role === "retire" && role === "write";
  const [first, then] = dependencyFirst ? [dependency, dependent] : [dependent, dependency];
  // A constraint across providers is weaker, since a provider's own configuration may need the replacement of
  // an object that its resources were built on.
  const kind = dependent.role === "write" || role === "write"
    ? RANKS.aroundWrite
    : dependent.provider === dependency.provider
    ? RANKS.destroys
    : RANKS.acrossProviders;
  yield { node: then.start, dependency: first.end, rank: kind + rank };
  yield* afterSiblings(then.start, first.readyEverywhere);
}

/**
 * In Terraform and OpenTofu a failure in one instance of a module holds up its dependents in all instances, and
 * so keeps their old objects. holdfast lets those writes go ahead, but not the destroys that follow them.
 */
function afterSiblings(destroy: Task, readyEverywhere: Task | undefined): OrderingConstraint[] {
  return readyEverywhere ? [{ node: destroy, dependency: readyEverywhere, rank: RANKS.siblingModules }] : [];
}

function* dependencyConstraints(resources: ReadonlyMap<string, ResourceGroup>): Iterable<OrderingConstraint> {
  for (const { groups, modulePath } of resources.values()) {
    for (const group of groups.values()) {
      for (const [id, rank] of group.dependencies) {
        for (const role of id === group.id ? [] : ROLES) {
          const resource = resources.get(`${role} ${id}`);
          const other = resource?.modulePath === modulePath ? resource.groups.get(group.module) : resource;
          if (other !== undefined) yield* constraintsFor(group, other, role, rank);
        }
      }
    }
  }
}

/**
 * Under create-before-destroy, an instance that is removed is destroyed only after its resource's new
 * instances have been created.
 */
function* successorConstraints(
  resources: ReadonlyMap<string, ResourceGroup>,
  members: readonly ChangeTask[],
): Iterable<OrderingConstraint> {
  for (const { task, role, change } of members) {
    const writes = role === "retire" && resources.get(`write ${formatConfigResource(change.address)}`);
    if (!writes) continue;
    if (change.action === "delete") yield { node: task, dependency: writes.end, rank: RANKS.succession };
    yield* afterSiblings(task, writes.readyEverywhere);
  }
}

/** Adds the edges that references do not give: those between destroys, and between destroys and writes. */
export function orderDestroys(graph: Graph<Task>, members: readonly ChangeTask[]): void {
  if (members.every(({ role }) => role === "write")) return;
  const resources = gather(graph, members);
  const all = [...dependencyConstraints(resources), ...successorConstraints(resources, members)].sort((
    a,
    b,
  ) => a.rank - b.rank);
  addEdgesWithoutCycles(graph, all);
}
