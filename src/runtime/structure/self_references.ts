/**
 * A resource that names itself. The graph of blocks has no edge for that, since the result depends on the instances:
 *
 * | written in                                    | result                                           |
 * | --------------------------------------------- | ------------------------------------------------ |
 * | an argument                                   | an error if the resource has an instance         |
 * | a provisioner, a `connection` or `depends_on` | each instance waits for the others that it names |
 * | a condition                                   | always an error, from `reference_rules.ts`       |
 */
import { formatLocalResource, type InstanceKey } from "../../addresses/mod.ts";
import { collect, fail, type SourceRange } from "../../diagnostics/mod.ts";
import { parseReference, type Reference } from "../../lang/mod.ts";
import type { ResourceNode } from "./node.ts";
import { type BlockPart, resourceReferences } from "./node_references.ts";
import { keyOf } from "./reference_target.ts";

interface SelfReferences {
  readonly inArguments: readonly Reference[];
  readonly ordering: readonly Reference[];
}

/** The keys of a resource's instances in one module instance. */
type InstanceKeys = ReadonlyMap<InstanceKey, unknown>;

const found = new WeakMap<ResourceNode, SelfReferences>();

function selfReferences(node: ResourceNode): SelfReferences {
  const known = found.get(node);
  if (known !== undefined) return known;
  const own = formatLocalResource(node.resource);
  const blockReferences = resourceReferences(node);
  const inParts = (...parts: BlockPart[]): Reference[] =>
    blockReferences.filter(({ part }) => parts.includes(part))
      .flatMap(({ traversals }) =>
        traversals.flatMap((each) => collect([], () => parseReference(each)) ?? [])
      )
      .filter((reference) => reference.kind === "resource" && formatLocalResource(reference) === own);
  const references = {
    inArguments: inParts("arguments"),
    ordering: inParts("provisioner", "unused connection", "depends_on"),
  };
  found.set(node, references);
  return references;
}

/** The constant instance key in a reference. Undefined if it names the whole resource or computes the key. */
export function writtenKey({ rest: [first] }: Reference): InstanceKey {
  return first?.kind === "index" ? keyOf(first) : undefined;
}

/**
 * The instance that all the others wait for, since the resource names it by a constant key.
 * In a plan that passed `checkSelfReferences` there is at most one.
 */
export function awaitedInstance(node: ResourceNode): { key: InstanceKey; range: SourceRange } | undefined {
  const [reference] = selfReferences(node).ordering;
  const key = reference && writtenKey(reference);
  return reference && key !== undefined ? { key, range: reference.range } : undefined;
}

/** Throws if some of the instances would have to wait for themselves. */
export function checkSelfReferences(node: ResourceNode, keys: InstanceKeys): void {
  if (keys.size === 0) return;
  const { inArguments: [argument], ordering } = selfReferences(node);
  if (argument !== undefined) {
    fail("Self-referential block", `${node.id} refers to itself, so it has no value.`, argument.range);
  }
  if (keys.size === 1) return;
  // Every instance has the same references, so naming a second instance makes two wait for each other.
  const awaited = awaitedInstance(node)?.key;
  const closing = ordering.find((each) => !keys.has(awaited) || writtenKey(each) !== awaited);
  if (closing === undefined) return;
  fail(
    "Cycle",
    `The instances of ${node.id} would wait for each other. Besides self, they can name only one ` +
      "instance, by a constant key. To read several, move the provisioner to a terraform_data resource.",
    closing.range,
  );
}
