/** Finds the parts of a resource that the plans of other resources may depend on. */
import { collect } from "../../diagnostics/mod.ts";
import { reachable } from "../../graph/mod.ts";
import { parseReference } from "../../lang/mod.ts";
import type { Node, ResourceNode } from "./node.ts";
import { referencesOf } from "./node_references.ts";
import { isKeyed, keyOf, referenceTargets } from "./reference_target.ts";
import type { Structure } from "./structure.ts";

/** The name of an attribute or nested block. Undefined stands for the whole object. */
type Part = string | number | undefined;

const partsByResource: WeakMap<ResourceNode, ReadonlySet<Part>> = new WeakMap();

function partsReadBy({ nodes, schemas }: Structure, reader: Node, resource: ResourceNode): Part[] {
  return referencesOf(reader, schemas).flatMap(({ config, part, traversals }) =>
    part === "depends_on" ? [] : traversals.flatMap((traversal) => {
      const reference = collect([], () => parseReference(traversal));
      if (!reference || !collect([], () => referenceTargets(nodes, config, reference))?.includes(resource)) {
        return [];
      }
      const step = reference.rest[isKeyed(resource.resource) ? 1 : 0];
      return [step && keyOf(step)];
    })
  );
}

/**
 * Whether a resource, a data source, a provider or a module's instances may depend on the attribute or nested block
 * `name` of `resource`. A reference that only leads to root outputs and checks does not count.
 */
export function affectsOtherResources(structure: Structure, resource: ResourceNode, name: string): boolean {
  let parts = partsByResource.get(resource);
  if (parts === undefined) {
    const { graph, nodes } = structure;
    const upstream = reachable(
      graph,
      nodes.values().filter(({ kind }) => kind === "resource" || kind === "provider" || kind === "call"),
    );
    const readers = [...upstream].filter((node) => graph.get(node)?.has(resource));
    parts = new Set(readers.flatMap((reader) => partsReadBy(structure, reader, resource)));
    partsByResource.set(resource, parts);
  }
  return parts.has(name) || parts.has(undefined);
}
