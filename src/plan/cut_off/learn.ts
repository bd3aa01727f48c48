/**
 * Runs before a plan. It finds the objects that cut-off creates have made, and puts them into the state that
 * the plan starts from.
 */
import {
  formatConfigResource,
  formatInstance,
  formatProviderConfig,
  providerIdentity,
} from "../../addresses/mod.ts";
import { type Diagnostic, DiagnosticError, diagnosticsOf, error } from "../../diagnostics/mod.ts";
import type { RemoteObject } from "../../providers/mod.ts";
import {
  attempt,
  completedObject,
  type CreateRemains,
  encodeObject,
  endWalk,
  type Engine,
  identifiersOf,
  inspectCreate,
  isRecorded,
  newDeposedKey,
  NO_METADATA,
  type Progress,
  type ProviderNode,
  type RecordedCreate,
  reported,
  type ResourceHandle,
  resourceNode,
  startWalk,
  stepOf,
  storedHandle,
  storedProviderNode,
  type Walk,
  withPermit,
} from "../../runtime/mod.ts";
import {
  applyChange,
  getInstance,
  getObject,
  objectId,
  type Operation,
  type State,
  type StoredObject,
  storedObjects,
} from "../../state/mod.ts";
import type { Value } from "../../values/mod.ts";
import { type ImportKey, listed } from "../../wording/mod.ts";
import { evaluateOnly } from "../plan_walk.ts";
import { lookUp } from "./lookup.ts";
import { isSameObject } from "./same_object.ts";

/** What a run has learnt of one create in doubt. */
export type CreateStatus =
  /** Nothing is left to settle: there is no object, or the state tracks it already. */
  | { readonly kind: "settled" }
  /** Its object is now in the state, and the create has nothing more to do with it. */
  | { readonly kind: "adopted" }
  /** The create can be finished. With `isStored`, its object is now in the state, as tainted. */
  | { readonly kind: "unfinished"; readonly operation: RecordedCreate; readonly isStored: boolean }
  /**
   * The create stays in doubt. `reason` says why, as the end of a sentence. `found` names an object that it
   * may have made.
   */
  | { readonly kind: "unknown"; readonly reason?: string; readonly found?: ImportKey };

export interface LearnOptions {
  /** The objects that are found are put into this state. */
  readonly state: State;
  readonly inDoubt: readonly Operation[];
  readonly variables: ReadonlyMap<string, Value>;
  /** Whether to treat an object that is found by its name as the one that the create made. */
  readonly adopt?: boolean;
  /** Whether to wait for each object, and to store one that turns out to be complete as not tainted. */
  readonly complete?: boolean;
  /**
   * Receives the status of each operation by its id. It is filled as the answers come, so the caller has some
   * of them even after a failure.
   */
  readonly learnt?: Map<string, CreateStatus>;
}

/** Puts `object` at the operation's address, unless the state has it already or has another one there. */
function storeFoundObject(
  state: State,
  { connection }: ResourceHandle,
  { address, request }: Operation,
  object: StoredObject,
): CreateStatus {
  const change = { kind: "object", address, provider: connection.address } as const;
  const current = getObject(state, address);
  // An interrupted run may have stored this very object already, as tainted.
  const isPartial = current !== undefined && current.tainted &&
    isSameObject(current, object, request?.config);
  const [provider, id] = [formatProviderConfig(connection.address), objectId(object)];
  const isTracked = !isPartial &&
    storedObjects(state).some((stored) =>
      stored.address.type === address.type && stored.address.mode === "managed" &&
      formatProviderConfig(stored.provider) === provider &&
      isSameObject(stored.object, object, request?.config)
    );
  if (isTracked) return { kind: "settled" };
  if (current !== undefined && !isPartial) {
    if (request?.replaces === undefined || objectId(current) !== request.replaces) {
      return {
        kind: "unknown",
        reason: "its object exists, but another one has its address now.",
        found: id === undefined ? undefined : { id },
      };
    }
    applyChange(state, { ...change, deposed: newDeposedKey(getInstance(state, address)!), object: current });
  }
  applyChange(state, { ...change, object });
  return { kind: "adopted" };
}

/** Looks an object up by name, for a create whose log does not say what it made. */
async function learnByName(
  walk: Walk,
  handle: ResourceHandle,
  operation: Operation,
  { state, adopt }: LearnOptions,
  { reason, planned }: Partial<Extract<CreateRemains, { kind: "unknown" }>>,
): Promise<CreateStatus> {
  const { identifiers = {}, request } = operation;
  const generated = Object.entries(planned && identifiersOf(handle, planned) || {}).filter(([name]) =>
    !(name in identifiers)
  );
  const found = await lookUp(walk, handle, { ...Object.fromEntries(generated), ...identifiers });
  // A name that the provider generated for this create proves that the object is ours. The create's later
  // steps have not run, though, so the object is tainted.
  const isProved = generated.length > 0;
  if (!found || !(adopt || isProved)) return { kind: "unknown", reason, found: found?.key };
  const provisioners = resourceNode(walk.structure, formatConfigResource(operation.address))?.resource
    .provisioners;
  const tainted = !adopt || (provisioners?.some(({ when }) => when === "create") ?? false);
  return storeFoundObject(
    state,
    handle,
    operation,
    encodeObject(handle.schema, found.object, { ...request?.config ?? NO_METADATA, tainted }),
  );
}

async function learnOne(
  walk: Walk,
  handle: ResourceHandle,
  operation: Operation,
  options: LearnOptions,
  report: (learnt: CreateStatus) => void,
): Promise<void> {
  if (!isRecorded(operation)) return report(await learnByName(walk, handle, operation, options, {}));
  const inspection = await inspectCreate(walk, handle, operation);
  if (inspection.kind === "absent") return report({ kind: "settled" });
  if (inspection.kind === "unknown") {
    return report(await learnByName(walk, handle, operation, options, inspection));
  }
  if (inspection.object === undefined) return report({ kind: "unfinished", operation, isStored: false });
  const store = (object: RemoteObject, tainted: boolean): CreateStatus =>
    storeFoundObject(
      options.state,
      handle,
      operation,
      encodeObject(handle.schema, object, { ...operation.request.config, tainted }),
    );
  const placed = store(inspection.object, true);
  if (placed.kind !== "adopted") return report(placed);
  report({ kind: "unfinished", operation, isStored: true });
  const whole = options.complete && await completedObject(walk, handle, operation);
  if (whole) report(store(whole, false));
}

/** Drops the progress and the warnings of the replays, reads and guesses by which a create is learnt. */
function quietly(walk: Walk): Walk {
  const onProgress = (progress: Progress): void => {
    if (progress.kind === "retrying") walk.engine.onProgress(progress);
  };
  return { ...walk, engine: { ...walk.engine, onProgress } };
}

/** Whether a provider could tell something about this operation. */
export function isLearnable({ action, provider, identifiers, request, log }: Operation): boolean {
  return action === "create" && provider !== undefined &&
    (request === undefined ? identifiers !== undefined : log !== undefined && log.length > 0);
}

/** A change is sent only after its record is stored, so a recorded create with an empty log has changed nothing. */
export function wasNeverSent({ request, log }: Operation): boolean {
  return request !== undefined && !log?.length;
}

function cannotLearn(creates: readonly Operation[]): Diagnostic {
  return error(
    "Cannot learn what an earlier run has made",
    `It began to create these, and going on without knowing could make them twice:${
      listed(creates.map(({ address }) => formatInstance(address)))
    }\n\nRemove the cause and run the command again, or give such a create up with "holdfast state rm ADDRESS".`,
  );
}

/**
 * Finds the provider of a create in doubt. A missing provider is an error only for a recorded create. For any
 * other create holdfast could only try a lookup, which must not fail the plan.
 */
function providerNodeOf({ engine, structure }: Walk, operation: Operation): ProviderNode | undefined {
  const { provider, address } = operation;
  const isInUse = structure.schemas.has(providerIdentity(provider!.provider));
  try {
    return isInUse || isRecorded(operation)
      ? storedProviderNode(engine, structure, provider!, formatInstance(address))
      : undefined;
  } catch (thrown) {
    if (isRecorded(operation)) throw thrown;
  }
}

/**
 * Finds out what each create in doubt has left. It evaluates only what their providers need, and changes
 * nothing in the cloud.
 */
export async function learnCreates(
  engine: Engine,
  options: LearnOptions,
): Promise<Map<string, CreateStatus>> {
  const { state, inDoubt, variables, learnt = new Map<string, CreateStatus>() } = options;
  for (const { id } of inDoubt.filter(wasNeverSent)) learnt.set(id, { kind: "settled" });
  if (!inDoubt.some(isLearnable)) return learnt;

  const walk = await startWalk(engine, { phase: "plan", variables, observing: true });
  const creates = inDoubt.filter(isLearnable).flatMap((operation) => {
    const node = providerNodeOf(walk, operation);
    return node ? [{ operation, node }] : [];
  });
  await evaluateOnly(walk, state, creates.map(({ node }) => node));
  await Promise.all(
    (walk.errors.size > 0 ? [] : creates).map(({ operation, node }) =>
      attempt(walk, async () => {
        const handle = await storedHandle(walk, operation, node, operation.provider!.key);
        // A provider may wait a minute before it reads a new object, so all of this is shown as one step.
        const learn = (): Promise<object> =>
          reported(walk, stepOf(handle, "refresh"), async () => {
            await learnOne(
              quietly(walk),
              handle,
              operation,
              options,
              (each) => learnt.set(operation.id, each),
            );
            return {};
          });
        await withPermit(walk, learn, {
          step: { address: operation.address, provider: node.address, action: "refresh" },
        });
      })
    ),
  );
  await endWalk(walk).catch((thrown) => {
    const blocked = creates.map(({ operation }) => operation).filter((each) =>
      isRecorded(each) && !learnt.has(each.id)
    );
    if (engine.abort.graceful.aborted) throw thrown;
    if (blocked.length > 0) throw new DiagnosticError([...diagnosticsOf(thrown), cannotLearn(blocked)]);
  });
  return learnt;
}
