/** Expands the graph of blocks into tasks, one set for each module instance of the plan. */
import { formatModule, type ModuleAddress } from "../addresses/mod.ts";
import type { Config } from "../config/mod.ts";
import { addEdge, addNode, type Graph } from "../graph/mod.ts";
import type { Plan } from "../plan/mod.ts";
import { addressIn, type Node, type Walk } from "../runtime/mod.ts";
import type { Task } from "./task.ts";

/** A module instance as the plan found it, with its tasks. */
interface PlannedModule {
  readonly address: ModuleAddress;
  readonly name: string;
  readonly config: Config;
  readonly parent?: PlannedModule;
  readonly children: Map<Config, PlannedModule[]>;
  readonly stages: Map<Node, Stages>;
  /**
   * For each block of a nested module, the task that waits for all instances of that block below this module.
   */
  readonly barriers: Map<Node, Task>;
}

/** The first and the last task of a block in one module instance. Only a resource has two. */
export interface Stages {
  readonly first: Task;
  readonly last: Task;
}

export interface ConfigTasks {
  readonly graph: Graph<Task>;
  stagesOf(node: Node, module: ModuleAddress): Stages | undefined;
  /** The task after which `node` has started in all instances of its module. Undefined if there is only one. */
  readyEverywhere(node: Node): Task | undefined;
}

function createPlannedModule(address: ModuleAddress, config: Config, parent?: PlannedModule): PlannedModule {
  const name = formatModule(address);
  return { address, name, config, parent, children: new Map(), stages: new Map(), barriers: new Map() };
}

function plannedModules(root: Config, plan: Plan): PlannedModule[] {
  const modules = [createPlannedModule([], root)];
  for (const parent of modules) {
    for (const [call, config] of parent.config.children) {
      const children = (plan.moduleKeys.get(addressIn(parent, `module.${call}`)) ?? []).map((key) =>
        createPlannedModule([...parent.address, { name: call, key }], config, parent)
      );
      parent.children.set(config, children);
      for (const child of children) modules.push(child);
    }
  }
  return modules;
}

/**
 * The instances of `config` at or below `planned`. Undefined if `config` is neither that module nor nested in
 * it.
 */
function modulesBelow(planned: PlannedModule, config: Config): readonly PlannedModule[] | undefined {
  if (planned.config === config) return [planned];
  return config.parent &&
    modulesBelow(planned, config.parent)?.flatMap((each) => each.children.get(config) ?? []);
}

/**
 * Returns the task after which `dependency` is done in all module instances that `planned` can refer to.
 * Those are the instances inside the nearest module that encloses both. They share one barrier, since two
 * repeated modules would otherwise need an edge for each pair of instances.
 */
function completion(
  graph: Graph<Task>,
  blocks: Graph<Node>,
  planned: PlannedModule,
  dependency: Node,
): Task | undefined {
  const known = planned.stages.get(dependency)?.last ?? planned.barriers.get(dependency);
  if (known !== undefined) return known;
  const below = modulesBelow(planned, dependency.config);
  if (below === undefined) return planned.parent && completion(graph, blocks, planned.parent, dependency);
  const barrier: Task = { kind: "barrier" };
  for (const { stages } of below) {
    const last = stages.get(dependency)?.last;
    if (last !== undefined) addEdge(graph, barrier, last);
  }
  // A module with no instances has no tasks, but its dependents still wait for what its inputs depend on.
  for (const inner of below.length === 0 ? blocks.get(dependency) ?? [] : []) {
    const done = completion(graph, blocks, planned, inner);
    if (done !== undefined) addEdge(graph, barrier, done);
  }
  planned.barriers.set(dependency, barrier);
  return barrier;
}

/** The nearest module that is or encloses both. */
function commonModule(a: Config, b: Config): Config {
  if (a === b) return a;
  return a.path.length > b.path.length ? commonModule(a.parent!, b) : commonModule(a, b.parent!);
}

/**
 * Makes each task of `node` wait for the blocks that it depends on. Where many instances wait for many blocks
 * outside their module, such as an `import` block for each, they share a barrier in place of an edge for each pair.
 */
function addDependencies(
  graph: Graph<Task>,
  blocks: Graph<Node>,
  modulesOf: ReadonlyMap<Config, readonly PlannedModule[]>,
  node: Node,
): void {
  // A variable's value is written in the calling module, so its references are resolved from there.
  const from = node.kind === "variable" ? node.config.parent ?? node.config : node.config;
  const byModule = Map.groupBy(blocks.get(node) ?? [], ({ config }) => commonModule(from, config));
  for (const [common, dependencies] of byModule) {
    for (const outer of modulesOf.get(common) ?? []) {
      let waiting = modulesBelow(outer, node.config)!.map(({ stages }) => stages.get(node)!.first);
      if (waiting.length > 1 && dependencies.length > 1) {
        const barrier: Task = { kind: "barrier" };
        for (const task of waiting) addEdge(graph, task, barrier);
        waiting = [barrier];
      }
      for (const task of waiting) {
        for (const dependency of dependencies) {
          const done = completion(graph, blocks, outer, dependency);
          if (done !== undefined) addEdge(graph, task, done);
        }
      }
    }
  }
}

/** Tasks for `nodes` in each planned module instance. Instances of one module wait only for their own blocks. */
export function configTasks(walk: Walk, plan: Plan, nodes: ReadonlySet<Node>): ConfigTasks {
  const graph: Graph<Task> = new Map();
  const modules = plannedModules(walk.engine.config, plan);
  const byConfig = Map.groupBy(nodes, (node) => node.config);
  for (const { config, address: module, stages } of modules) {
    for (const node of byConfig.get(config) ?? []) {
      const last: Task = { kind: "node", node, module };
      const first: Task = node.kind === "resource" ? { kind: "expand", node, module } : last;
      stages.set(node, { first, last });
      if (first === last) addNode(graph, last);
      else addEdge(graph, last, first);
    }
  }
  const modulesOf = Map.groupBy(modules, (planned) => planned.config);
  for (const node of nodes) addDependencies(graph, walk.structure.graph, modulesOf, node);
  const byName = new Map(modules.map((planned) => [planned.name, planned]));
  const ready = new Map<Node, Task>();
  return {
    graph,
    stagesOf: (node, module) => byName.get(formatModule(module))?.stages.get(node),
    readyEverywhere(node: Node): Task | undefined {
      const all = modulesOf.get(node.config) ?? [];
      if (all.length < 2 || ready.has(node)) return ready.get(node);
      const barrier: Task = { kind: "barrier" };
      for (const { stages } of all) addEdge(graph, barrier, stages.get(node)!.first);
      ready.set(node, barrier);
      return barrier;
    },
  };
}
