/** Finds the nodes that a reference in an expression points at. */
import { formatLocalResource, type InstanceKey } from "../../addresses/mod.ts";
import type { Config, ModuleCall } from "../../config/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import type { TraversalStep } from "../../hcl/mod.ts";
import type { Reference } from "../../lang/mod.ts";
import { numToJs, type PathStep } from "../../values/mod.ts";
import { callId, idIn, type Node, validationId } from "./node.ts";

/** Whether a block's value is a collection of instances. */
export function isKeyed(block: Pick<ModuleCall, "repetition">): boolean {
  return block.repetition !== undefined && block.repetition.kind !== "enabled";
}

/** The name, key or position that a step picks; undefined for an index of another type. */
export function keyOf(step: TraversalStep | PathStep): InstanceKey {
  if (step.kind === "attribute") return step.name;
  if (step.key.kind === "number") return numToJs(step.key.value);
  return step.key.kind === "string" ? step.key.value : undefined;
}

/** The one output that the steps after `module.NAME` lead to; undefined if they need the whole module. */
export function selectedOutput(child: Config, rest: readonly TraversalStep[]): string | undefined {
  const step = rest[child.call && isKeyed(child.call) ? 1 : 0];
  return step?.kind === "attribute" && child.module.outputs.has(step.name) ? step.name : undefined;
}

function undeclared(what: string, written: string, config: Config, reference: Reference): never {
  const where = config.parent === undefined ? "the root module" : `module.${config.path.join(".module.")}`;
  return fail(
    `Reference to undeclared ${what}`,
    `${written} is not declared in ${where}. Declare it, or correct the name.`,
    reference.range,
  );
}

/** The nodes that give a reference its value. Throws if it names something that is not declared. */
export function referenceTargets(
  nodes: ReadonlyMap<string, Node>,
  config: Config,
  reference: Reference,
): Node[] {
  switch (reference.kind) {
    case "variable": {
      const name = `var.${reference.name}`;
      const node = nodes.get(validationId(config, reference.name)) ?? nodes.get(idIn(config, name));
      return [node ?? undeclared("input variable", name, config, reference)];
    }
    case "local": {
      const name = `local.${reference.name}`;
      return [nodes.get(idIn(config, name)) ?? undeclared("local value", name, config, reference)];
    }
    case "resource": {
      const name = formatLocalResource(reference);
      const node = nodes.get(idIn(config, name));
      if (node?.kind !== "resource") return undeclared("resource", name, config, reference);
      return [node];
    }
    case "module": {
      const name = `module.${reference.name}`;
      const child = config.children.get(reference.name) ?? undeclared("module", name, config, reference);
      const output = selectedOutput(child, reference.rest);
      const id = output === undefined ? idIn(config, name) : idIn(child, `output.${output}`);
      return [nodes.get(id)!, nodes.get(callId(config, reference.name))!];
    }
    default:
      return [];
  }
}
