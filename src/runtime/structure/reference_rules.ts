/**
 * Finds the mistakes in a reference that do not depend on any value. As in Terraform and OpenTofu, they are
 * errors even where the expression is never evaluated, and `try` does not catch them.
 */
import { formatLocalResource } from "../../addresses/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import type { TraversalStep } from "../../hcl/mod.ts";
import { applySteps, type Reference } from "../../lang/mod.ts";
import { impliedType, isIntegral, unknownValue, type Value } from "../../values/mod.ts";
import type { Node, ResourceNode } from "./node.ts";
import type { BlockReferences } from "./node_references.ts";
import { isKeyed } from "./reference_target.ts";

type ContextReference = Extract<Reference, { kind: "count" | "each" | "path" | "terraform" | "self" }>;

const CONTEXT_RULES = {
  count: "count has one attribute, index, and only in a block with a count argument.",
  each: "each has the attributes key and value, and only in a block with a for_each argument.",
  path: "path has the attributes module, root and cwd.",
  terraform: "terraform has the attributes workspace and applying.",
  self: "Only postconditions and provisioners can use self.",
} as const;

/** Throws for a value such as `count.index` or `self` that does not exist where it is used. */
export function refuseContextReference(reference: ContextReference): never {
  const name = reference.kind === "self" ? "self" : `${reference.kind}.${reference.name}`;
  return fail(`Invalid reference to ${name}`, CONTEXT_RULES[reference.kind], reference.range);
}

function checkContext(reference: Reference, { part, repetition }: BlockReferences): void {
  if (reference.kind === "self") {
    if (part !== "postcondition" && part !== "provisioner") refuseContextReference(reference);
    return;
  }
  const { kind } = reference;
  if (kind !== "count" && kind !== "each" && kind !== "path" && kind !== "terraform") return;
  const names = {
    count: repetition === "count" ? ["index"] : [],
    each: repetition === "for_each" ? ["key", "value"] : [],
    path: ["module", "root", "cwd"],
    terraform: ["workspace", "applying"],
  }[kind];
  if (!names.includes(reference.name)) refuseContextReference(reference);
}

/** The steps after the instance key, if there is one. */
function afterKey(steps: readonly TraversalStep[]): readonly TraversalStep[] {
  return steps[0]?.kind === "index" ? steps.slice(1) : steps;
}

function checkWholeObject({ kind, rest, range }: Reference): void {
  const beyond = kind === "module" ? afterKey(rest).slice(1) : kind === "resource" ? afterKey(rest) : rest;
  if (beyond.length === 0) return;
  fail("Invalid depends_on reference", "It must name a whole object. Leave out the attribute.", range);
}

/** Throws unless `steps` fit the type of the resource's objects. */
export function checkAttributePath(
  { resource, schema: { block } }: ResourceNode,
  steps: readonly TraversalStep[],
): void {
  const [first] = steps;
  if (first?.kind === "attribute" && !block.attributes.has(first.name) && !block.blocks.has(first.name)) {
    fail(
      "Unsupported attribute",
      `${resource.type} has no argument, block or attribute "${first.name}".`,
      first.range,
    );
  }
  if (steps.length <= 1) return;
  let value = unknownValue(impliedType(block));
  for (const step of steps) {
    const { type } = value;
    // Any key passes for a list of blocks: `ignore_changes` takes one in quotes, and `try` can catch the others.
    value = step.kind === "index" && type.kind === "list" && type.element.kind === "object"
      ? unknownValue(type.element)
      : applySteps(value, [step]);
  }
}

function isInstanceKey(key: Value): boolean {
  return key.kind === "string" || (key.kind === "number" && isIntegral(key.value));
}

function checkResourceReference(target: ResourceNode, { rest, range }: Reference): void {
  const { resource } = target;
  const name = formatLocalResource(resource);
  const [first] = rest;
  if (isKeyed(resource) && first?.kind === "attribute") {
    const detail = resource.repetition?.kind === "count"
      ? `${name} has count, so name one instance first, as in ${name}[0].${first.name}, or all with ${name}[*].`
      : `${name} has for_each, so name one instance first, with its key in brackets: ${name}["KEY"].`;
    fail("Missing resource instance key", detail, range);
  }
  if (!isKeyed(resource) && first?.kind === "index") {
    fail(
      "Unexpected resource instance key",
      `${name} has neither count nor for_each. Remove the key.`,
      range,
    );
  }
  if (first?.kind === "index" && !isInstanceKey(first.key)) {
    fail("Invalid index key", "An instance's key is a string or a whole number.", first.range);
  }
  checkAttributePath(target, afterKey(rest));
}

/** Checks a reference that `node` makes to `targets`. */
export function checkReference(
  node: Node,
  blockReferences: BlockReferences,
  reference: Reference,
  targets: readonly Node[],
): void {
  const { part } = blockReferences;
  checkContext(reference, blockReferences);
  if (part === "depends_on") checkWholeObject(reference);
  if (reference.kind === "self" && node.kind === "resource") checkAttributePath(node, reference.rest);
  const [target] = targets;
  if (target?.kind !== "resource") return;
  if (target === node && (part === "precondition" || part === "postcondition")) {
    const remedy = part === "postcondition"
      ? "Use self for the instance's own values."
      : "Test its inputs instead.";
    const detail = `A condition of ${node.id} cannot name that resource. ${remedy}`;
    fail(`Invalid reference in ${part}`, detail, reference.range);
  }
  checkResourceReference(target, reference);
}
