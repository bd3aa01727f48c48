import {
  formatModule,
  formatProviderConfig,
  type ModuleAddress,
  type ProviderAddress,
  type ProviderConfigAddress,
  withoutKeys,
} from "../../addresses/mod.ts";
import { walkConfig } from "../../config/mod.ts";
import { type Diagnostic, error, fail, throwIfErrors } from "../../diagnostics/mod.ts";
import { components, cycles, type Graph } from "../../graph/mod.ts";
import type { ProviderSchema } from "../../providers/mod.ts";
import type { Engine } from "../engine.ts";
import { fetchSchemas } from "../schemas.ts";
import { connectNodes, cycleError } from "./connect.ts";
import { declareNodes } from "./declare.ts";
import type { Node, ProviderNode, ResourceNode } from "./node.ts";
import { providerNode, providerNodeKey, type ProviderNodes } from "./provider_binding.ts";

/** What can be known of a configuration without evaluating it. Edges join blocks, never instances. */
export interface Structure {
  readonly nodes: ReadonlyMap<string, Node>;
  readonly graph: Graph<Node>;
  readonly providers: ProviderNodes;
  /** By `providerIdentity`. */
  readonly schemas: ReadonlyMap<string, ProviderSchema>;
  /** The ids of the resources that each node waits for, directly or not, sorted. */
  readonly dependencies: ReadonlyMap<Node, readonly string[]>;
}

function* providersInUse({ config: root, functionNames }: Engine): Iterable<ProviderAddress> {
  const called = new Set([...functionNames].map((name) => /^provider::([^:]+)::/.exec(name)?.[1]));
  for (const { module } of walkConfig(root)) {
    for (const block of [...module.resources.values(), ...module.providerBlocks.values()]) {
      yield block.provider;
    }
    for (const [name, { provider }] of module.requiredProviders) if (called.has(name)) yield provider;
  }
}

function resourceDependencies(graph: Graph<Node>): Map<Node, readonly string[]> {
  const result = new Map<Node, readonly string[]>();
  for (const node of components(graph).flat()) {
    const lists = new Set<readonly string[]>();
    for (const dependency of graph.get(node) ?? []) {
      const inherited = result.get(dependency) ?? [];
      if (inherited.length > 0) lists.add(inherited);
      if (dependency.kind === "resource") lists.add([dependency.id]);
    }
    const [first = []] = lists;
    result.set(node, lists.size <= 1 ? first : [...new Set([...lists].flat())].sort());
  }
  return result;
}

async function build(engine: Engine, allowCycles: boolean): Promise<Structure> {
  const schemas = await fetchSchemas(providersInUse(engine), (provider) => engine.providers.schema(provider));
  const problems: Diagnostic[] = [];
  const { nodes, providers } = declareNodes(engine.config, schemas, problems);
  throwIfErrors(problems);
  const graph = connectNodes(nodes, schemas, problems);
  if (!allowCycles) problems.push(...cycles(graph).map(cycleError));
  throwIfErrors(problems);
  for (const diagnostic of problems) engine.onProgress({ kind: "warning", diagnostic });
  return { nodes, graph, providers, schemas, dependencies: resourceDependencies(graph) };
}

const structures = new WeakMap<Engine, Promise<Structure>>();

/** Returns the structure, which is built once in a run. Throws for invalid references and for cycles. */
export function structureOf(engine: Engine): Promise<Structure> {
  let structure = structures.get(engine);
  if (structure === undefined) structures.set(engine, structure = build(engine, false));
  return structure;
}

/** A structure that may have cycles. It can be drawn, but never walked. */
export function structureWithCycles(engine: Engine): Promise<Structure> {
  return build(engine, true);
}

/**
 * Throws if nothing configures an alias that the root module lists in `configuration_aliases`. Only
 * validation can do without those.
 */
export function requireProviderBlocks({ providers }: Structure): void {
  const missing = [...providers.values()].filter(({ block, address }) =>
    !block && address.alias !== undefined
  );
  throwIfErrors(
    missing.map(({ id }) =>
      error(
        "Provider configuration not present",
        `Nothing configures ${id}. Add a provider block with that alias.`,
      )
    ),
  );
}

export function resourceNode(structure: Structure, id: string): ResourceNode | undefined {
  const node = structure.nodes.get(id);
  return node?.kind === "resource" ? node : undefined;
}

/** The node for the end of a module. The root module has none, nor has one that is no longer declared. */
export function moduleNode({ nodes }: Structure, module: ModuleAddress): Node | undefined {
  return nodes.get(formatModule(withoutKeys(module)));
}

export function findProviderNode(
  { providers }: Structure,
  { module, provider, alias }: ProviderConfigAddress,
): ProviderNode | undefined {
  return providers.get(providerNodeKey(module, provider, alias));
}

/**
 * Finds the provider configuration that a state or plan names for `subject`. Throws if it is gone, since
 * holdfast cannot reach the object without it. A default configuration of the root module needs no block.
 */
export function storedProviderNode(
  engine: Engine,
  structure: Structure,
  address: ProviderConfigAddress,
  subject: string,
): ProviderNode {
  const known = findProviderNode(structure, address);
  if (known !== undefined) return known;
  if (address.module.length > 0 || address.alias !== undefined) {
    fail(
      "Provider configuration not present",
      `${subject} was made with ${formatProviderConfig(address)}, which is no longer configured. ` +
        "Put that provider block back until its objects have been destroyed.",
    );
  }
  const node = providerNode(engine.config, address.provider);
  structure.providers.set(providerNodeKey([], address.provider), node);
  return node;
}
