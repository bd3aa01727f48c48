/** Evaluates a configuration over the objects of a state or a plan, and then its outputs or any expression. */
import { formatInstance, formatLocalResource, formatResource, type InstanceKey } from "../addresses/mod.ts";
import type { Diagnostic } from "../diagnostics/mod.ts";
import { schedule } from "../graph/mod.ts";
import { type Expression, functionCallsOf, traversalsOf } from "../hcl/mod.ts";
import { loadFunctions, parseReference } from "../lang/mod.ts";
import {
  accept,
  attempt,
  decodeObject,
  type Engine,
  evaluateAt,
  evaluateNode,
  expandResource,
  forAll,
  instanceAddress,
  instanceOf,
  type ModuleInstance,
  type Node,
  publish,
  referenceTargets,
  type ResourceNode,
  startWalk,
  visibleValue,
  type Walk,
} from "../runtime/mod.ts";
import { getObject, type State, type StoredObject } from "../state/mod.ts";
import { EPHEMERAL, impliedType, unknownValue, type Value, withMarks } from "../values/mod.ts";
import type { Plan } from "./model.ts";
import { byIndex, byName } from "./stored_instances.ts";

export interface Inspection {
  /** What could not be evaluated in the configuration. Those values are unknown. */
  readonly errors: readonly Diagnostic[];
  evaluate(expression: Expression): Promise<Value>;
}

/** Gives a resource in one module instance the value that expressions see. */
type Publisher = (walk: Walk, node: ResourceNode, module: ModuleInstance) => Promise<void>;

/** An object that does not fit the installed schema is upgraded, for which its provider needs no configuration. */
async function storedValue(
  walk: Walk,
  node: ResourceNode,
  module: ModuleInstance,
  key: InstanceKey,
  stored: StoredObject,
): Promise<Value> {
  const { schema, resource } = node;
  if (stored.schemaVersion === schema.version || resource.mode !== "managed") {
    try {
      return decodeObject(schema, stored);
    } catch {
      // Providers remove attributes without a new schema version. A data source has no upgrade.
      if (resource.mode !== "managed") return unknownValue(impliedType(schema.block));
    }
  }
  const provider = await walk.engine.providers.any(resource.provider);
  const { object } = accept(
    walk,
    instanceOf(node, module, { key }),
    await provider.upgrade(resource.type, stored),
  );
  return visibleValue(schema.block, object.value, stored.sensitivePaths);
}

/** As in Terraform, expressions see the instances that are stored, whatever `count` or `for_each` says now. */
function fromState(state: State): Publisher {
  return async (walk, node, module) => {
    const stored = state.resources.get(formatResource(instanceAddress(node, module, undefined)));
    const members = new Map<InstanceKey, Value>();
    for (const [key, { current }] of stored?.instances ?? []) {
      if (current) members.set(key, await storedValue(walk, node, module, key, current));
    }
    const kind = node.resource.repetition?.kind ?? "single";
    const whole = kind === "count" || kind === "for_each"
      ? members.size === 0 ? unknownValue() : (kind === "count" ? byIndex : byName)(members)
      : members.get(undefined) ?? unknownValue(impliedType(node.schema.block));
    module.resources.set(formatLocalResource(node.resource), { expansion: { kind }, members, whole });
  };
}

function fromPlan({ changes, priorState }: Plan): Publisher {
  const planned = new Map(
    changes.filter(({ deposed }) => !deposed).map(({ address, after }) => [formatInstance(address), after]),
  );
  return async (walk, node, module) => {
    for (const iteration of (await expandResource(walk, node, module)).expansion.iterations?.values() ?? []) {
      const instance = instanceOf(node, module, iteration);
      // A data source that the plan has read is in its prior state, and has no change.
      const read = getObject(priorState, instance.address);
      const value = planned.get(instance.name) ?? (read && decodeObject(node.schema, read));
      if (value) publish(instance, value);
    }
  };
}

function publishEphemeral({ resource }: ResourceNode, module: ModuleInstance): void {
  const whole = withMarks(unknownValue(), EPHEMERAL);
  module.resources.set(formatLocalResource(resource), {
    expansion: { kind: "single" },
    members: new Map(),
    whole,
  });
}

/** Loads the functions that `expression` calls, which the configuration may not. */
async function evaluateInRoot(walk: Walk, expression: Expression): Promise<Value> {
  const { engine, structure, phase, planTimestamp } = walk;
  for (const traversal of traversalsOf(expression)) {
    referenceTargets(structure.nodes, engine.config, parseReference(traversal));
  }
  const names = functionCallsOf(expression).map(({ name }) => name);
  const builtinFunction = await loadFunctions(names, { baseDir: engine.dir, phase, planTimestamp });
  return await evaluateAt({ ...walk, builtinFunction }, { module: walk.root }, expression);
}

/**
 * Evaluates every block that `isWanted`, and leaves their errors in the walk. It configures no provider, so it
 * reads no data source and opens no ephemeral resource.
 */
async function evaluateBlocks(
  walk: Walk,
  publishResource: Publisher,
  isWanted: (node: Node) => boolean,
): Promise<void> {
  await schedule(walk.structure.graph, async (node) => {
    if (!isWanted(node)) return true;
    await attempt(walk, () =>
      forAll(walk, walk.modules.get(node.config) ?? [], async (module) => {
        if (node.kind !== "resource") await evaluateNode(walk, node, module);
        else if (node.resource.mode === "ephemeral") publishEphemeral(node, module);
        else await publishResource(walk, node, module);
      }));
    // What depends on a failed block is evaluated too, and sees an unknown value.
    return true;
  });
}

/** The root outputs as they follow from the objects in `state`. One that cannot be evaluated is left out. */
export async function outputsOver(
  engine: Engine,
  variables: ReadonlyMap<string, Value>,
  state: State,
): Promise<ReadonlyMap<string, Value>> {
  if (engine.config.module.outputs.size === 0) return new Map();
  // In a plan, functions such as `timestamp` are unknown, so an output that calls one keeps what an apply stored.
  const walk = await startWalk(engine, { phase: "plan", variables, observing: true });
  await evaluateBlocks(walk, fromState(state), ({ kind }) => kind !== "check" && kind !== "validation");
  return walk.root.outputs;
}

export async function inspect(
  engine: Engine,
  variables: ReadonlyMap<string, Value>,
  objects: { readonly state: State } | { readonly plan: Plan },
): Promise<Inspection> {
  // Over a state, functions such as `timestamp` have results, as they do in an apply.
  const timing = "plan" in objects
    ? { phase: "plan", planTimestamp: objects.plan.timestamp } as const
    : { phase: "apply" } as const;
  const publishResource = "plan" in objects ? fromPlan(objects.plan) : fromState(objects.state);
  const walk = await startWalk(engine, { ...timing, variables, observing: true });
  await evaluateBlocks(
    walk,
    publishResource,
    ({ kind, config }) => kind !== "check" && (kind !== "output" || config.parent !== undefined),
  );
  return { errors: [...walk.errors], evaluate: (expression) => evaluateInRoot(walk, expression) };
}
