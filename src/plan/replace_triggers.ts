/** Implements `lifecycle.replace_triggered_by`. */
import { formatInstance, formatLocalResource } from "../addresses/mod.ts";
import { fail, textOf, warning } from "../diagnostics/mod.ts";
import { asNative, type Expression, type Traversal, type TraversalStep } from "../hcl/mod.ts";
import { parseReference } from "../lang/mod.ts";
import {
  evaluateAt,
  followPath,
  type Instance,
  instanceAddress,
  keyOf,
  type ModuleInstance,
  referenceTargets,
  type ResourceNode,
  unchanged,
  warn,
} from "../runtime/mod.ts";
import { altersExisting, type Planning } from "./planning.ts";

function invalid(detail: string, expression: Expression): never {
  return fail("Invalid replace_triggered_by expression", detail, expression.range);
}

function isPlainKey(key: Expression): boolean {
  return key.kind === "attribute" && key.source.kind === "variable";
}

/** The expression as a traversal, with keys such as `count.index` evaluated. */
async function traversalOf(
  planning: Planning,
  instance: Instance,
  expression: Expression,
): Promise<Traversal> {
  const { range } = expression;
  if (expression.kind === "variable") return { root: expression.name, steps: [], range };
  if (expression.kind !== "attribute" && expression.kind !== "index") {
    invalid("It must name a resource.", expression);
  }
  const { root, steps } = await traversalOf(planning, instance, expression.source);
  if (expression.kind === "index" && expression.key.kind !== "literal" && !isPlainKey(expression.key)) {
    invalid("A key must be a constant, count.index or each.key, with nothing around it.", expression.key);
  }
  const step: TraversalStep = expression.kind === "attribute"
    ? { kind: "attribute", name: expression.name, range }
    : { kind: "index", key: await evaluateAt(planning.walk, instance, expression.key), range };
  return { root, steps: [...steps, step], range };
}

/** Whether the plan has a change for some instance of a block, or lacks one only because of `-target`. */
function hasPlannedInstance(planning: Planning, source: ResourceNode, module: ModuleInstance): boolean {
  if (planning.changedBlocks.get(source.id)?.has(module.name)) return true;
  const { iterations } = module.resources.get(formatLocalResource(source.resource))?.expansion ?? {};
  return iterations === undefined || iterations.keys().some((key) => {
    const address = instanceAddress(source, module, key);
    return planning.changes.has(formatInstance(address)) || !planning.includes(address);
  });
}

function nothingToFollow(name: string, { resource }: ResourceNode, expression: Expression): never {
  return invalid(
    resource.mode === "managed"
      ? `There is no instance ${name}. Name one that exists, or make what you follow the input of a terraform_data resource.`
      : `${name} is not a managed resource. Make its value the input of a terraform_data resource, and name that.`,
    expression,
  );
}

async function fires(planning: Planning, instance: Instance, expression: Expression): Promise<boolean> {
  const { walk } = planning;
  const { module } = instance;
  const reference = parseReference(await traversalOf(planning, instance, asNative(expression) ?? expression));
  const [source] = referenceTargets(walk.structure.nodes, module.config, reference);
  if (source?.kind !== "resource") invalid("It must name a resource.", expression);
  if (source === instance.node) invalid("A resource cannot follow its own changes.", expression);
  const [first, ...afterKey] = reference.rest;
  if (first === undefined) {
    if (!hasPlannedInstance(planning, source, module)) nothingToFollow(source.id, source, expression);
    return planning.changedBlocks.get(source.id)?.get(module.name) ?? false;
  }

  const address = instanceAddress(source, module, first.kind === "index" ? keyOf(first) : undefined);
  const change = planning.changes.get(formatInstance(address));
  if (change === undefined) {
    return planning.includes(address) && nothingToFollow(formatInstance(address), source, expression);
  }
  const steps = first.kind === "index" ? afterKey : reference.rest;
  if (steps.length === 0) return altersExisting(change);
  const [{ value: before }, { value: after, hint }] = [
    followPath(change.before, steps),
    followPath(change.after, steps),
  ];
  if (hint !== undefined && before === undefined) {
    const detail = `As in Terraform and OpenTofu, ${
      textOf(expression.range)
    } finds nothing, so it replaces nothing. ${hint}`;
    warn(walk, warning("This replace_triggered_by has no effect", detail, expression.range));
  }
  return altersExisting(change) && (before && after ? !unchanged(before, after) : before !== after);
}

/** Whether something that `replace_triggered_by` names is planned to change. */
export async function isTriggered(planning: Planning, instance: Instance): Promise<boolean> {
  for (const expression of instance.node.resource.replaceTriggeredBy) {
    if (await fires(planning, instance, expression)) return true;
  }
  return false;
}
