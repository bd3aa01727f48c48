import { formatConfigResource } from "../addresses/mod.ts";
import type { Config, ProvisionerBlock } from "../config/mod.ts";
import type { ResourceChange } from "../plan/mod.ts";
import type { RemoteObject } from "../providers/mod.ts";
import {
  connect,
  createModuleInstance,
  encodeObject,
  type EvalContext,
  noObject,
  planDestroy,
  providerFault,
  readObject,
  removedBlockFor,
  type ResourceHandle,
  resourceNode,
  stepOf,
  storedHandle,
  visibleValue,
} from "../runtime/mod.ts";
import { getObject, type StoredObject } from "../state/mod.ts";
import { numberValue, numFromInt64, stringValue, unknownAsNull } from "../values/mod.ts";
import { deleteHint } from "./change_hints.ts";
import type { ApplyContext } from "./context.ts";
import { settling, unrefreshedDoubts } from "./doubts.ts";
import { operate, type ProviderResponse, type ResponseEffect } from "./operation.ts";
import { provision } from "./provision.ts";
import { repeat } from "./repeat.ts";
import { runStep, type StepOutcome } from "./step.ts";
import type { Task } from "./task.ts";

function declaredProvisioners(
  context: ApplyContext,
  change: ResourceChange,
): { config: Config; provisioners: readonly ProvisionerBlock[] } {
  const { structure, engine } = context.walk;
  const node = resourceNode(structure, formatConfigResource(change.address));
  if (node !== undefined) return { config: node.config, provisioners: node.resource.provisioners };
  const removed = removedBlockFor(engine.config, change.address);
  return { config: removed?.config ?? engine.config, provisioners: removed?.block.provisioners ?? [] };
}

/** Destroy provisioners see only `self`, the key and paths, so they need none of the module's values. */
function provisionerContext(config: Config, { address: { key }, before }: ResourceChange): EvalContext {
  const index = typeof key === "number" ? numberValue(numFromInt64(key)) : undefined;
  const eachKey = typeof key === "string" ? stringValue(key) : undefined;
  return { module: createModuleInstance(config), iteration: { key, index, eachKey }, self: before };
}

/**
 * Turns a provider's response to a delete into changes of the state. After a failure the object stays, as the
 * provider last saw it.
 */
function effectOfDelete(
  handle: ResourceHandle,
  stored: StoredObject,
  { object, errors }: ProviderResponse,
): ResponseEffect {
  const { address, deposed, connection, block, schema } = handle;
  const change = { kind: "object", address, deposed, provider: connection.address } as const;
  if (object.value.kind !== "object") {
    return { changes: errors.length > 0 ? [] : [{ ...change, object: null }], errors };
  }
  const value = visibleValue(block, unknownAsNull(object.value), stored.sensitivePaths);
  const fault = providerFault(handle, "Provider produced invalid object", [
    "it reported a destroy and returned an object",
  ]);
  return {
    changes: [{ ...change, object: encodeObject(schema, { ...object, value }, stored) }],
    errors: errors.length > 0 ? errors : [fault],
  };
}

function sendOnce(
  context: ApplyContext,
  handle: ResourceHandle,
  stored: StoredObject,
  known: RemoteObject,
  onStart: () => void,
): Promise<StepOutcome> {
  const none = noObject(handle).value;
  const planned = { ...known, value: none };
  const request = { type: handle.address.type, prior: known.value, planned, config: none, meta: handle.meta };
  return operate(context, handle, {
    action: "delete",
    request,
    onStart,
    interpret: (response) => effectOfDelete(handle, stored, response),
  });
}

/**
 * Reads the object before it repeats a delete. A delete that timed out may have gone through, and not every
 * provider treats "not found" as success.
 */
async function deleteAgain(
  context: ApplyContext,
  handle: ResourceHandle,
  stored: StoredObject,
  known: RemoteObject,
): Promise<StepOutcome> {
  // The read only saves a needless delete. If it fails, the delete is sent and reports its own errors.
  const now = await readObject(context.walk, handle, known, stored.sensitivePaths).catch(() => known);
  if (now.value.kind !== "null") return await sendOnce(context, handle, stored, known, () => {});
  const { changes } = effectOfDelete(handle, stored, { object: now, legacy: false, errors: [] });
  return { stored: context.store({ kind: "changes", changes }), errors: [] };
}

/** Destroys the old object of a change: the current one, or the one that was deposed. */
export async function deleteObject(context: ApplyContext, task: Task & { kind: "delete" }): Promise<void> {
  const { change, provider } = task;
  const { address, before } = change;
  const stored = getObject(context.plan.priorState, address, change.deposed);
  if (stored === undefined) return;
  const deposed = change.deposed ?? context.deposedKeys.get(change);
  const limiter = context.limiterFor(task, {
    connect: () => connect(context.walk, provider, change.provider.key),
    hint: deleteHint,
  });
  await runStep(context, limiter, async (reportStart) => {
    const handle = await storedHandle(context.walk, { address, deposed }, provider, change.provider.key);
    const step = stepOf(handle, "delete", before);
    const { config, provisioners } = declaredProvisioners(context, change);
    // Destroy provisioners do not run for a tainted object, which was never fully provisioned, or for a
    // deposed one, whose replacement has taken over.
    const due = stored.tainted || deposed !== undefined
      ? []
      : provisioners.filter(({ when }) => when === "destroy");
    if (due.length > 0) {
      reportStart(step);
      await provision(context, handle, step, provisionerContext(config, change), due);
    }
    const old = { value: before, private: change.private, identity: change.beforeIdentity };
    // As in Terraform and OpenTofu, a provider may refuse to destroy an object that this apply has deposed.
    const known = change.action === "create-then-delete"
      ? { ...old, private: await planDestroy(context.walk, handle, old) }
      : old;
    const doubts = unrefreshedDoubts(context, handle);
    if (doubts.length > 0) reportStart(step);
    const first = await (doubts.length > 0
      ? deleteAgain(context, handle, stored, known)
      : sendOnce(context, handle, stored, known, () =>
        reportStart(step)));
    const last = await repeat(
      context,
      handle,
      "delete",
      first,
      (again) => deleteAgain(context, again, stored, known),
    );
    return settling(context, last, last.errors.length === 0 ? doubts : []);
  });
  context.counts.destroyed++;
}
