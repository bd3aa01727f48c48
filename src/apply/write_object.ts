import { type Diagnostic, diagnosticsOf } from "../diagnostics/mod.ts";
import type { ResourceChange } from "../plan/mod.ts";
import { applyProblems, normalizeLegacyObject, type RemoteObject } from "../providers/mod.ts";
import {
  attempt,
  checkPostconditions,
  checkPreconditions,
  connectBinding,
  encodeObject,
  encodeRequest,
  errorAbout,
  handleOf,
  type Instance,
  newDeposedKey,
  noObject,
  type ObjectMetadata,
  privateOf,
  type ProviderConnection,
  providerFault,
  type ProviderPlan,
  publish,
  readObject,
  type RecordedCreate,
  recorderOf,
  type ResourceHandle,
  sameSensitivity,
  stepOf,
  unchanged,
  visibleValue,
} from "../runtime/mod.ts";
import {
  type CreateRequest,
  getInstance,
  getObject,
  type ObjectChange,
  objectId,
  type StoredObject,
} from "../state/mod.ts";
import {
  isWhollyKnown,
  pathsWithMark,
  SENSITIVE,
  unknownAsNull,
  unmarkDeep,
  type Value,
} from "../values/mod.ts";
import { type ApprovedChange, finalPlan, replanUpdate } from "./approved.ts";
import { writeHint } from "./change_hints.ts";
import {
  operate,
  type ProviderResponse,
  type ReportStart,
  type ResponseEffect,
  runStep,
  settling,
  type StepOutcome,
  unrefreshedDoubts,
} from "./operation.ts";
import { provision } from "./provision.ts";
import { recordedCreate, resumptionOf } from "./recorded_create.ts";
import { repeat } from "./repeat.ts";
import type { ApplyContext } from "./context.ts";
import { awaitTurn } from "./swaps.ts";

/** A create or an update that is ready to be sent. */
interface PreparedWrite extends ApprovedChange {
  readonly providerPlan: ProviderPlan;
  readonly metadata: ObjectMetadata;
  /** The create of an earlier run that this one finishes. */
  readonly resumes?: RecordedCreate;
}

function put({ address, connection }: ResourceHandle, object: StoredObject, deposed?: string): ObjectChange {
  return { kind: "object", address, deposed, provider: connection.address, object };
}

/** The old object of a create-before-destroy replacement steps aside in the same entry that stores the new one. */
function depose(context: ApplyContext, { handle, change }: PreparedWrite): ObjectChange[] {
  const old = getInstance(context.plan.priorState, change.address);
  if (change.action !== "create-then-delete" || old?.current === undefined) return [];
  const key = newDeposedKey(old);
  context.deposedKeys.set(change, key);
  return [put(handle, old.current, key)];
}

/** Whatever object the provider returns is stored, even beside errors. A new one is then tainted. */
function interpret(context: ApplyContext, write: PreparedWrite, response: ProviderResponse): ResponseEffect {
  const { handle, providerPlan: { planned }, prior } = write;
  const { block } = handle;
  const errors = [...response.errors];
  const fault = (problems: readonly string[]): void => {
    if (errors.length > 0 || problems.length === 0) return;
    errors.push(providerFault(handle, "Provider produced inconsistent result after apply", problems));
  };
  const returned = response.object.value;
  if (returned.kind !== "object") {
    fault(["it reported success and returned no object"]);
    return { changes: [], errors };
  }
  const sensitive = pathsWithMark(planned.value, SENSITIVE);
  if (!isWhollyKnown(returned)) fault(["some attributes are still unknown"]);
  else if (!response.legacy) fault(applyProblems(block, unmarkDeep(planned.value), returned));
  const value = visibleValue(block, normalizeLegacyObject(block, unknownAsNull(returned)), sensitive);
  const object = { ...response.object, value };
  const isNew = prior.value.kind === "null";
  // Until its provisioners have run, a new object is tainted, so that a crash between the two is not taken for success.
  const tainted = isNew && (errors.length > 0 || creationProvisioners(write).length > 0);
  return {
    object,
    errors,
    changes: [
      ...depose(context, write),
      put(handle, encodeObject(handle.schema, object, { ...write.metadata, tainted })),
    ],
  };
}

function creationProvisioners(
  { instance, prior }: PreparedWrite,
): Instance["node"]["resource"]["provisioners"] {
  return prior.value.kind === "null"
    ? instance.node.resource.provisioners.filter(({ when }) => when === "create")
    : [];
}

function storeAs(
  context: ApplyContext,
  { handle, metadata }: PreparedWrite,
  object: RemoteObject,
): Promise<void> {
  return context.store({
    kind: "changes",
    changes: [put(handle, encodeObject(handle.schema, object, metadata))],
  });
}

function requestOf(context: ApplyContext, write: PreparedWrite): CreateRequest {
  const { handle, providerPlan, change, metadata } = write;
  const old = change.action === "create-then-delete"
    ? getObject(context.plan.priorState, change.address)
    : undefined;
  const tainted = creationProvisioners(write).length > 0;
  return {
    ...encodeRequest(context.walk, handle, providerPlan, { ...metadata, tainted }),
    replaces: old && objectId(old),
  };
}

async function sendOnce(
  context: ApplyContext,
  write: PreparedWrite,
  action: "create" | "update",
  onStart: () => void,
): Promise<StepOutcome> {
  const { handle, prior, providerPlan: { planned, config } } = write;
  if (unchanged(prior.value, planned.value)) {
    // Only the marks differ, the unknown arguments turned out as they were, or an attempt that failed took effect.
    onStart();
    const object = { ...prior, value: planned.value };
    return { stored: storeAs(context, write, object), errors: [], object };
  }
  const request = { type: handle.address.type, prior: prior.value, planned, config, meta: handle.meta };
  const after = context.swaps.get(write.change)?.promise;
  const call = {
    action,
    request,
    onStart,
    after,
    interpret: (response: ProviderResponse) => interpret(context, write, response),
  };
  const recorder = action === "create" ? recorderOf(handle) : undefined;
  if (recorder === undefined) return await operate(context, handle, call);
  return await recordedCreate(context, handle, call, recorder, write.resumes ?? requestOf(context, write));
}

/** A failed update may have done some of its work, so the object is read and planned again first. */
async function updateAgain(
  context: ApplyContext,
  write: PreparedWrite,
  handle: ResourceHandle,
  onStart: () => void,
): Promise<StepOutcome | undefined> {
  const prior = await readObject(
    context.walk,
    handle,
    write.prior,
    pathsWithMark(write.prior.value, SENSITIVE),
  );
  if (prior.value.kind === "null") return undefined;
  const providerPlan = await replanUpdate(
    context.walk,
    { ...write, handle, prior },
    write.providerPlan.config,
  );
  return providerPlan && await sendOnce(context, { ...write, prior, providerPlan }, "update", onStart);
}

async function send(context: ApplyContext, write: PreparedWrite, begin: ReportStart): Promise<StepOutcome> {
  const { instance, handle, prior } = write;
  const action = prior.value.kind === "null" ? "create" : "update";
  const step = stepOf(handle, action, prior.value);
  const onStart = (): void => begin(step);
  const next = (again: ResourceHandle): Promise<StepOutcome | undefined> =>
    action === "update"
      ? updateAgain(context, write, again, onStart)
      : sendOnce(context, write, action, onStart);
  const doubts = action === "update" ? unrefreshedDoubts(context, handle) : [];
  const first = doubts.length > 0 && await next(handle) || await sendOnce(context, write, action, onStart);
  const last = await repeat(context, handle, action, first, next);
  const { object } = last;
  const repeated = object && context.repeatedCreates.get(handle.name) || [];
  const outcome = settling(context, last, last.errors.length === 0 ? [...repeated, ...doubts] : repeated);
  if (object === undefined || outcome.errors.length > 0) return outcome;
  const done = { ...outcome, step: stepOf(handle, action, object.value) };
  const provisioners = creationProvisioners(write);
  if (provisioners.length === 0) return done;
  await outcome.stored;
  // A provisioner may name its own instance by address. Other blocks still wait for the whole resource.
  publish(instance, object.value);
  try {
    await provision(context, handle, step, { ...instance, self: object.value }, provisioners);
  } catch (thrown) {
    const errors = diagnosticsOf(thrown);
    return { ...done, errors: errors.length > 0 ? errors : [interrupted(handle)] };
  }
  return { ...done, stored: storeAs(context, write, object) };
}

function interrupted(handle: ResourceHandle): Diagnostic {
  return errorAbout(
    handle,
    "Provisioning was interrupted",
    `${handle.name} exists, and is tainted so that it is replaced.`,
  );
}

/** Creates or updates the object of a configured instance. */
export async function writeObject(
  context: ApplyContext,
  instance: Instance,
  change: ResourceChange,
): Promise<void> {
  const { walk } = context;
  let value: Value | undefined;
  const connect = (): Promise<ProviderConnection> => connectBinding(walk, instance.node.binding, instance);
  await awaitTurn(context, change, connect);
  await runStep(context, context.limiterFor(change, connect, writeHint), async (begin) => {
    await checkPreconditions(walk, instance);
    const handle = await handleOf(walk, instance);
    const stored = change.action === "update"
      ? getObject(context.plan.priorState, change.address)
      : undefined;
    const prior = stored
      ? { value: change.before, private: privateOf(stored), identity: change.beforeIdentity }
      : noObject(handle);
    const draft = { instance, handle, change, prior };
    const { providerPlan, operation: resumes } = await resumptionOf(
      context,
      handle,
      change,
      await finalPlan(walk, draft, context.plan),
    );
    // An update whose unknown arguments turn out as they were leaves the object built on what it was built on.
    const { value: planned } = providerPlan.planned;
    const isIdle = stored && unchanged(prior.value, planned) && sameSensitivity(prior.value, planned);
    const metadata = {
      tainted: false,
      dependencies: isIdle ? stored.dependencies : walk.structure.dependencies.get(instance.node) ?? [],
      // The plan has left a stored flag in place if it is inherited from outside the targets.
      createBeforeDestroy: context.selection.createBeforeDestroy.has(instance.node) ||
        (getObject(context.plan.priorState, change.address)?.createBeforeDestroy ?? false),
      unknownFields: stored?.unknownFields,
    };
    const { route } = handle.connection;
    if (route?.batchesChanges(change.address.type)) {
      route.released(writeHint(change, planned));
    }
    const outcome = await send(context, { ...draft, metadata, providerPlan, resumes }, begin);
    value = outcome.object?.value;
    return outcome;
  }).catch(async (thrown: unknown) => {
    // An object that exists has its postconditions checked, even after its provisioner has failed.
    const self = value;
    if (self !== undefined) await attempt(walk, () => checkPostconditions(walk, instance, self));
    throw thrown;
  });
  context.counts[change.action === "update" ? "changed" : "added"]++;
  if (value === undefined) return;
  publish(instance, value);
  await checkPostconditions(walk, instance, value);
}
