/** Builds the scope in which an expression is evaluated, which resolves its references and functions. */
import { formatLocalResource } from "../../addresses/mod.ts";
import type { Module } from "../../config/mod.ts";
import { DiagnosticError } from "../../diagnostics/mod.ts";
import { type Body, type Expression, type Traversal, traversalsOf } from "../../hcl/mod.ts";
import {
  applySteps,
  bodyExpressions,
  decodeBody,
  evaluate,
  parseReference,
  type Reference,
  type Resolved,
  type Scope,
  withReferencedValues,
} from "../../lang/mod.ts";
import {
  type BlockSchema,
  boolValue,
  DYNAMIC,
  EPHEMERAL,
  hasDynamic,
  listType,
  mapType,
  objectType,
  objectValue,
  stringValue,
  type Type,
  unknownValue,
  type Value,
  withMarks,
  withoutOptional,
} from "../../values/mod.ts";
import { refuseContextReference } from "../structure/reference_rules.ts";
import { isKeyed, keyOf, selectedOutput } from "../structure/reference_target.ts";
import { type Iteration, type ModuleInstance, wholeValue } from "./module_instance.ts";
import { providerFunction } from "./provider_functions.ts";
import type { Reads } from "./reads.ts";
import type { Walk } from "./walk.ts";

/** What an expression can see: its module instance, `count` or `each`, and `self`. */
export interface EvalContext {
  readonly module: ModuleInstance;
  readonly iteration?: Iteration;
  readonly self?: Value;
}

const references = new WeakMap<Traversal, Reference>();

function referenceOf(traversal: Traversal): Reference {
  let reference = references.get(traversal);
  if (reference === undefined) references.set(traversal, reference = parseReference(traversal));
  return reference;
}

function outputsOf(module: ModuleInstance): Value {
  const names = [...module.config.module.outputs.keys()];
  return objectValue(
    names.map((name): [string, Value] => [name, module.outputs.get(name) ?? unknownValue()]),
  );
}

/**
 * The type that all instances of a module share. As in Terraform, they have one if every output declares its
 * type in full, which includes a module with no outputs.
 */
function instanceType({ outputs }: Module): Type | undefined {
  const types: [string, Type][] = [];
  for (const [name, { constraint }] of outputs) {
    if (constraint === undefined || hasDynamic(constraint.type)) return undefined;
    types.push([name, withoutOptional(constraint.type)]);
  }
  return objectType(types);
}

/**
 * Resolves a reference to a module. One output can be ready long before the rest of its module, so a
 * reference to one output reads it directly, not from the value of the whole module.
 */
function resolveModule(module: ModuleInstance, reference: Reference & { name: string }): Resolved {
  const child = module.config.children.get(reference.name);
  const instances = module.calls.get(reference.name);
  const { consumed, rest } = reference;
  if (child?.call === undefined || instances === undefined) return { value: unknownValue(), consumed };
  if (instances.expansion.iterations === undefined && isKeyed(child.call) && rest.length > 0) {
    // The instances are unknown but the names of their outputs are not, so a wrong name is found in validation.
    const instance = objectType([...child.module.outputs.keys()].map((name) => [name, DYNAMIC] as const));
    const collection = instances.expansion.kind === "count" ? listType : mapType;
    applySteps(unknownValue(collection(instance)), rest);
  }
  const output = selectedOutput(child, rest);
  if (output === undefined) {
    return { value: wholeValue(instances, outputsOf, instanceType(child.module)), consumed };
  }
  const keyed = isKeyed(child.call);
  const member = instances.members.get(keyed ? keyOf(rest[0]!) : undefined);
  if (member === undefined) return { value: wholeValue({ ...instances }, outputsOf), consumed };
  return { value: member.outputs.get(output) ?? unknownValue(), consumed: consumed + (keyed ? 2 : 1) };
}

function contextValue(walk: Walk, context: EvalContext, name: string): Value | undefined {
  switch (name) {
    case "count.index":
      return context.iteration?.index;
    case "each.key":
      return context.iteration?.eachKey;
    case "each.value":
      return context.iteration?.eachValue;
    case "path.module":
      return stringValue(context.module.config.module.dir);
    case "path.root":
      return stringValue(walk.engine.config.module.dir);
    case "path.cwd":
      return stringValue(walk.engine.cwd.replaceAll("\\", "/"));
    case "terraform.workspace":
      return stringValue(walk.engine.workspace);
    case "terraform.applying":
      return withMarks(boolValue(walk.phase === "apply"), EPHEMERAL);
    default:
      return undefined;
  }
}

function subjectValue(
  walk: Walk,
  context: EvalContext,
  reference: Exclude<Reference, { kind: "module" }>,
): Value {
  const { module } = context;
  switch (reference.kind) {
    case "variable":
      return module.variables.get(reference.name) ?? unknownValue();
    case "local":
      return module.locals.get(reference.name) ?? unknownValue();
    case "resource": {
      const instances = module.resources.get(formatLocalResource(reference));
      return instances === undefined ? unknownValue() : wholeValue(instances, (value) => value);
    }
    case "self":
      return context.self ?? refuseContextReference(reference);
    default:
      return contextValue(walk, context, `${reference.kind}.${reference.name}`) ??
        refuseContextReference(reference);
  }
}

function scopeAt(walk: Walk, context: EvalContext, pending: Promise<void>[]): Scope {
  return {
    resolve(traversal: Traversal): Resolved {
      const reference = referenceOf(traversal);
      if (reference.kind === "module") return resolveModule(context.module, reference);
      return { value: subjectValue(walk, context, reference), consumed: reference.consumed };
    },
    lookupFunction: (name) =>
      name.startsWith("provider::")
        ? providerFunction(walk, context.module.config.module, name, pending)
        : walk.builtinFunction(name),
  };
}

/**
 * Runs `compute` in the scope of `context`. If it calls provider functions whose results are not there yet,
 * this waits for them and runs it again. An error gets the values of the `references` near it.
 */
export async function inScope<T>(
  walk: Walk,
  context: EvalContext,
  compute: (scope: Scope) => T,
  references?: () => readonly Traversal[],
): Promise<T> {
  while (true) {
    const pending: Promise<void>[] = [];
    try {
      const result = compute(scopeAt(walk, context, pending));
      if (pending.length === 0) return result;
    } catch (thrown) {
      if (pending.length === 0) {
        if (!references || !(thrown instanceof DiagnosticError)) throw thrown;
        const [all, scope] = [references(), scopeAt(walk, context, [])];
        const explained = thrown.diagnostics.map((each) => withReferencedValues(each, all, scope));
        throw explained.some(({ values }) => values) ? new DiagnosticError(explained) : thrown;
      }
    }
    await Promise.all(pending);
  }
}

export function evaluateAt(walk: Walk, context: EvalContext, expression: Expression): Promise<Value> {
  return inScope(walk, context, (scope) => evaluate(expression, scope), () => traversalsOf(expression));
}

/** Evaluates a body. What it reads is added to `reads`. */
export function decodeAt(
  walk: Walk,
  context: EvalContext,
  body: Body,
  schema: BlockSchema,
  reads?: Reads,
): Promise<Value> {
  return inScope(
    walk,
    context,
    (scope) => decodeBody(body, schema, reads?.watch(scope) ?? scope),
    () => bodyExpressions(body, schema).traversals,
  );
}
