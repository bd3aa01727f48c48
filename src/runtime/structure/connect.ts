import { deprecationIn, silencesDeprecations } from "../../config/mod.ts";
import { collect, type Diagnostic, error, warning } from "../../diagnostics/mod.ts";
import { addEdge, addNode, type Graph } from "../../graph/mod.ts";
import { parseReference, type Reference } from "../../lang/mod.ts";
import type { ProviderSchema } from "../../providers/mod.ts";
import { callId, idIn, importTargetId, moduleId, type Node } from "./node.ts";
import { type BlockReferences, referencesOf } from "./node_references.ts";
import { checkReference } from "./reference_rules.ts";
import { referenceTargets } from "./reference_target.ts";

function checkName(node: Node): string | undefined {
  return node.kind === "check" ? node.check.name : node.kind === "resource" ? node.resource.check : undefined;
}

function referenceProblem(node: Node, target: Node, reference: Reference): Diagnostic | undefined {
  if (
    target.kind === "resource" && target.resource.check !== undefined &&
    target.resource.check !== checkName(node)
  ) {
    const detail =
      `${target.id} belongs to check "${target.resource.check}", and only that block can use it.`;
    return error("Reference to scoped resource", detail, reference.range);
  }
  if (
    target.kind === "output" && target.output.deprecated !== undefined && !silencesDeprecations(node.config)
  ) {
    const detail = `${target.id} is deprecated: ${target.output.deprecated}`;
    return deprecationIn(node.config, warning("Deprecated output", detail, reference.range));
  }
  return undefined;
}

function* referenced(
  nodes: ReadonlyMap<string, Node>,
  node: Node,
  blockReferences: BlockReferences,
  problems: Diagnostic[],
): Iterable<Node> {
  const { config, traversals, part } = blockReferences;
  // These two parts only order blocks, so their mistakes are dropped here. A trigger is checked when an
  // instance is planned, and an unused `connection` is never read.
  const mistakes = part === "replace_triggered_by" || part === "unused connection" ? [] : problems;
  for (const traversal of traversals) {
    const reference = collect(mistakes, () => parseReference(traversal));
    const targets = reference && collect(mistakes, () => referenceTargets(nodes, config, reference));
    if (reference === undefined || targets === undefined) continue;
    collect(mistakes, () => checkReference(node, blockReferences, reference, targets));
    for (const target of targets) {
      const problem = referenceProblem(node, target, reference);
      if (problem !== undefined) problems.push(problem);
      if (node.kind === "validation" && target.kind === "validation") {
        yield nodes.get(idIn(config, `var.${target.variable.name}`))!;
        continue;
      }
      // References among one resource's instances get no edge. `self_references.ts` checks them once the
      // instances are known.
      if (target !== node || part === "value") yield target;
    }
  }
}

/**
 * Adds the edges that do not come from expressions, such as those to a block's module call and to its
 * provider.
 */
function addImplicitEdges(graph: Graph<Node>, nodes: ReadonlyMap<string, Node>, node: Node): void {
  const { config } = node;
  if (config.parent !== undefined && config.call !== undefined) {
    addEdge(graph, node, nodes.get(callId(config.parent, config.call.name))!);
    const around = nodes.get(moduleId(node.kind === "module" ? config.parent : config));
    const afterAll = checkName(node) !== undefined;
    if (around !== undefined && node.kind !== "provider" && !afterAll) addEdge(graph, around, node);
  }
  if (node.kind === "resource") addEdge(graph, node, node.binding.node);
  if (node.kind === "validation") addEdge(graph, node, nodes.get(idIn(config, `var.${node.variable.name}`))!);
  if (node.kind === "check") {
    for (const [name, resource] of config.module.resources) {
      if (resource.check === node.check.name) addEdge(graph, node, nodes.get(idIn(config, name))!);
    }
  }
  if (node.kind === "import") {
    // Without a target the configuration is valid, and only a plan refuses it.
    const target = nodes.get(importTargetId(config, node.block));
    if (target !== undefined) addEdge(graph, target, node);
  }
}

export function cycleError(cycle: readonly Node[]): Diagnostic {
  const ids = cycle.map((node) => node.id).sort();
  if (ids.length === 1) {
    return error(
      "Self-referential block",
      `${ids[0]} refers to itself, so it has no value.`,
      cycle[0]?.range,
    );
  }
  const detail = `These wait for each other: ${ids.join(", ")}. Remove one of the references between them.`;
  return error("Cycle", detail, cycle.find((node) => node.range !== undefined)?.range);
}

/** Builds the dependency graph of the blocks. It adds invalid references to `problems`. */
export function connectNodes(
  nodes: ReadonlyMap<string, Node>,
  schemas: ReadonlyMap<string, ProviderSchema>,
  problems: Diagnostic[],
): Graph<Node> {
  const graph: Graph<Node> = new Map();
  for (const node of nodes.values()) addNode(graph, node);
  for (const node of nodes.values()) {
    addImplicitEdges(graph, nodes, node);
    for (const blockReferences of collect(problems, () => referencesOf(node, schemas)) ?? []) {
      for (const target of referenced(nodes, node, blockReferences, problems)) addEdge(graph, node, target);
    }
  }
  return graph;
}
