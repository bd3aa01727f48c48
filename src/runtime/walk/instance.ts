/** What every walk does with one instance of a resource: expand it, evaluate it, check it and report on it. */
import {
  formatConfigResource,
  formatInstance,
  formatLocalResource,
  type InstanceAddress,
  type InstanceKey,
} from "../../addresses/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import { constantScope, decodeBody, rangeOfPath } from "../../lang/mod.ts";
import type { ResourceSchema } from "../../providers/mod.ts";
import {
  deepMarks,
  EPHEMERAL,
  formatPath,
  impliedType,
  pathsWithMark,
  storageProblem,
  type Value,
  withoutWriteOnly,
} from "../../values/mod.ts";
import type { Step, StepAction } from "../progress.ts";
import type { ProviderNode, ResourceNode } from "../structure/node.ts";
import { keyOf } from "../structure/reference_target.ts";
import { checkSelfReferences } from "../structure/self_references.ts";
import { resourceNode } from "../structure/structure.ts";
import { logBlock } from "./check_log.ts";
import { enforce } from "./conditions.ts";
import { connect, connectBinding, type ProviderConnection } from "./connection.ts";
import { expand } from "./expansion.ts";
import { type Instances, type Iteration, type ModuleInstance, setMember } from "./module_instance.ts";
import type { Reads } from "./reads.ts";
import type { DiagnosticSubject } from "./replies.ts";
import { decodeAt, type EvalContext } from "./scope.ts";
import type { Walk } from "./walk.ts";

/** All that a provider call about one object needs. The object may or may not still be in the configuration. */
export interface ResourceHandle extends DiagnosticSubject {
  readonly address: InstanceAddress;
  readonly deposed?: string;
  readonly schema: ResourceSchema;
  readonly connection: ProviderConnection;
  /** The module's `provider_meta` for this provider. */
  readonly meta?: Value;
  /**
   * Turns off the retries of `ask`. It is set for the reads that prepare another attempt at a change, since
   * they count against that change's attempts.
   */
  readonly inRetry?: boolean;
}

/** One instance of a resource block. It is also the context in which the block's expressions are evaluated. */
export interface Instance extends DiagnosticSubject, EvalContext {
  readonly node: ResourceNode;
  readonly address: InstanceAddress;
  readonly iteration: Iteration;
}

/**
 * Evaluates a resource's `count`, `for_each` or `enabled`, and registers its instances, still without values.
 */
export async function expandResource(
  walk: Walk,
  node: ResourceNode,
  module: ModuleInstance,
): Promise<Instances<Value>> {
  const expansion = await expand(walk, module, node.resource.repetition);
  if (expansion.iterations !== undefined && !walk.observing) checkSelfReferences(node, expansion.iterations);
  const instances: Instances<Value> = { expansion, members: new Map() };
  module.resources.set(formatLocalResource(node.resource), instances);
  logBlock(walk.checks, node);
  return instances;
}

export function instanceAddress(
  { resource }: ResourceNode,
  module: ModuleInstance,
  key: InstanceKey,
): InstanceAddress {
  return { module: module.address, mode: resource.mode, type: resource.type, name: resource.name, key };
}

export function instanceOf(node: ResourceNode, module: ModuleInstance, iteration: Iteration): Instance {
  const address = instanceAddress(node, module, iteration.key);
  const name = formatInstance(address);
  return { node, module, iteration, address, name, block: node.schema.block, source: node.resource };
}

/** Gives an instance the value that expressions see. */
export function publish({ node, module, iteration }: Instance, value: Value): void {
  const instances = module.resources.get(formatLocalResource(node.resource));
  if (instances !== undefined) setMember(instances, iteration.key, value);
}

function providerMeta(node: ResourceNode | undefined, { schema }: ProviderConnection): Value | undefined {
  const body = node?.config.module.providerMeta.get(node.resource.providerReference.localName);
  if (body === undefined) return undefined;
  const block = schema.providerMeta ??
    fail(
      "Unsupported provider_meta block",
      "The installed provider takes none. Remove the block.",
      body.range,
    );
  return decodeBody(body, block, constantScope());
}

function ownConnection(
  { engine }: Walk,
  address: InstanceAddress,
  shared: ProviderConnection,
): ProviderConnection {
  return engine.test?.connectionFor(address, shared) ?? shared;
}

export async function handleOf(walk: Walk, instance: Instance): Promise<ResourceHandle> {
  const { node, address, name, block, source } = instance;
  const connection = ownConnection(walk, address, await connectBinding(walk, node.binding, instance));
  return {
    address,
    name,
    block,
    source,
    schema: node.schema,
    connection,
    meta: providerMeta(node, connection),
  };
}

/** The handle of an object in the state. `key` picks the instance of a `provider` that has `for_each`. */
export async function storedHandle(
  walk: Walk,
  { address, deposed }: Pick<ResourceHandle, "address" | "deposed">,
  provider: ProviderNode,
  key: InstanceKey,
): Promise<ResourceHandle> {
  const connection = ownConnection(walk, address, await connect(walk, provider, key));
  const name = formatInstance(address);
  const schema = connection.schema.resource(address.mode, address.type) ?? fail(
    "Unknown resource type",
    `The state holds ${name}, but the installed ${provider.id} has no type "${address.type}". ` +
      "Install a version that has it, or forget the object with holdfast state rm.",
  );
  const meta = providerMeta(resourceNode(walk.structure, formatConfigResource(address)), connection);
  return { address, deposed, name, block: schema.block, schema, connection, meta };
}

/**
 * An address is limited because every journal record about its instance holds it, and recovery has to parse
 * it.
 */
const MAX_ADDRESS_LENGTH = 1_000_000;

/**
 * Refuses a configuration that the state could not hold. It does so before the provider is called, since
 * afterwards there would be an object that cannot be stored.
 */
function requireStorable({ node, name }: Instance, config: Value): void {
  const { resource, schema: { block } } = node;
  if (name.length > MAX_ADDRESS_LENGTH) {
    const detail = `The address of an instance, with its keys, can have ${MAX_ADDRESS_LENGTH} characters.`;
    fail("Value cannot be stored", detail, resource.range);
  }
  const type = impliedType(block);
  if (storageProblem(config, type) === undefined) return;
  const stored = withoutWriteOnly(block, config);
  const problem = storageProblem(stored, type);
  if (problem === undefined || stored.kind !== "object" || type.kind !== "object") return;
  const culprit = [...stored.entries].find(([key, value]) => storageProblem(value, type.attributes.get(key)!))
    ?.[0];
  fail(
    "Value cannot be stored",
    `${name}${culprit === undefined ? "" : `.${culprit}`} cannot go into the state: ${problem}.`,
    rangeOfPath(resource.body, block, culprit === undefined ? [] : [culprit]) ?? resource.range,
  );
}

/**
 * Evaluates the block's body, with its marks. Only arguments that are never stored may be ephemeral. What the
 * body reads is added to `reads`.
 */
export async function instanceConfig(walk: Walk, instance: Instance, reads?: Reads): Promise<Value> {
  const { resource, schema: { block } } = instance.node;
  const config = await decodeAt(walk, instance, resource.body, block, reads);
  if (resource.mode === "ephemeral") return config;
  if (walk.phase !== "validate") requireStorable(instance, config);
  if (!(deepMarks(config) & EPHEMERAL)) return config;
  const [path] = pathsWithMark(withoutWriteOnly(block, config), EPHEMERAL);
  if (path === undefined) return config;
  return fail(
    "Invalid use of ephemeral value",
    `${instance.name}${
      formatPath(path.slice(0, 1))
    } is stored in the state, so it cannot take an ephemeral value. ` +
      "Only write-only arguments can.",
    rangeOfPath(resource.body, block, path.map((step) => keyOf(step) ?? "")) ?? resource.range,
  );
}

export async function checkPreconditions(walk: Walk, instance: Instance): Promise<void> {
  const { node, name: address } = instance;
  const conditions = node.resource.preconditions;
  if (conditions.length === 0) return;
  await enforce(walk, instance, { node, address, conditions, summary: "Resource precondition failed" });
}

export async function checkPostconditions(walk: Walk, instance: Instance, self: Value): Promise<void> {
  const { node, name: address } = instance;
  const conditions = node.resource.postconditions;
  if (conditions.length === 0) return;
  await enforce(walk, { ...instance, self }, {
    node,
    address,
    conditions,
    summary: "Resource postcondition failed",
  });
}

/** A step for progress reports, labelled with the id or name in `value` unless that is secret. */
export function stepOf(
  object: Pick<ResourceHandle, "address" | "deposed">,
  action: StepAction,
  value?: Value,
): Step {
  const step = { address: object.address, deposed: object.deposed, action };
  if (value?.kind !== "object" || value.marks !== 0) return step;
  for (const key of ["id", "name"]) {
    const label = value.entries.get(key);
    if (label?.kind === "string" && label.marks === 0) return { ...step, label: { key, value: label.value } };
  }
  return step;
}

/** Reports the start and the end of a step that changes nothing. */
export async function reported<T extends { readonly value?: Value }>(
  walk: Walk,
  step: Step,
  run: () => Promise<T>,
): Promise<T> {
  const startedMs = performance.now();
  walk.engine.onProgress({ kind: "started", step });
  try {
    const result = await run();
    const elapsedMs = performance.now() - startedMs;
    walk.engine.onProgress({ kind: "finished", step: stepOf(step, step.action, result.value), elapsedMs });
    return result;
  } catch (thrown) {
    walk.engine.onProgress({ kind: "failed", step, elapsedMs: performance.now() - startedMs });
    throw thrown;
  }
}
