/**
 * Finds out what a create that was cut off has left, and changes nothing. The provider is asked to make the same
 * object again, while the gateway answers its first calls from the log and refuses every further change. The
 * provider then returns the object that those answers name, and an ordinary refresh says whether it still exists.
 */
import { sleep } from "../../abort/mod.ts";
import { type Diagnostic, DiagnosticError } from "../../diagnostics/mod.ts";
import type { Recorder, RecordingMode, RecordingSummary } from "../../gateway/mod.ts";
import { normalizeLegacyObject, type RemoteObject } from "../../providers/mod.ts";
import type { CreateRequest, Operation } from "../../state/mod.ts";
import { unknownAsNull, type Value } from "../../values/mod.ts";
import { readObject } from "../walk/read_object.ts";
import { visibleValue } from "../stored_object.ts";
import { reported, type ResourceHandle, stepOf } from "../walk/instance.ts";
import { errorsIn } from "../walk/replies.ts";
import { throwIfAborted, type Walk } from "../walk/walk.ts";
import { decodeRequest, providerVersionOf } from "./request.ts";

/** A create whose calls a gateway recorded. */
export type RecordedCreate = Operation & { readonly request: CreateRequest };

export type CreateRemains =
  /** Nothing was made, or it has been removed since. */
  | { readonly kind: "absent" }
  /** The create can go on without making a second object. `object` is the one that it made, where that is known. */
  | { readonly kind: "resumable"; readonly object?: RemoteObject }
  /**
   * The log does not show what the create made. `reason` says why, as the end of a sentence. `planned` has
   * the names that the provider generated, which help to look the object up.
   */
  | { readonly kind: "unknown"; readonly reason: string; readonly planned?: Value };

interface Replay extends RecordingSummary {
  readonly object?: RemoteObject;
  readonly errors: readonly Diagnostic[];
  readonly planned: Value;
}

const POLL_MS = 1000;
/**
 * Matches the errors with which providers give up waiting for a new object to appear, such as
 * `reading Queue (ID): not found`. Something else that is not found says nothing about the object.
 */
const NOT_FOUND_TEXT = /couldn't find resource|empty result|\): not found\b/i;

export function isRecorded(operation: Operation): operation is RecordedCreate {
  return operation.request !== undefined;
}

/** Undefined if the provider's calls do not go through a gateway that can record them. */
export function recorderOf({ connection }: ResourceHandle): Recorder | undefined {
  return connection.route?.recorder(connection.schema.providerMeta);
}

/** Runs the create again in a mode that changes nothing. The handle must have a recorder. */
export async function replayCreate(
  walk: Walk,
  handle: ResourceHandle,
  { id, request, log = [] }: RecordedCreate,
  mode: Exclude<RecordingMode, "perform">,
): Promise<Replay> {
  const { block } = handle;
  const asked = decodeRequest(handle, request);
  const provider = await handle.connection.provider();
  const append = (): Promise<void> => Promise.reject(new Error("a replay records nothing"));
  const { meta, planned, stalled, finish } = recorderOf(handle)!
    .record({ id, mode, log, block, planned: asked.planned.value, meta: handle.meta, secrets: [], append });
  const applying = provider.apply({ ...asked, meta, planned: { ...asked.planned, value: planned } });
  // A provider that has stalled is left to itself. After `finish` the gateway refuses all calls of this replay.
  const [reply] = await Promise.allSettled([Promise.race([applying, stalled])]);
  const summary = await finish();
  if (reply.status === "rejected") throw reply.reason;
  if (!reply.value) return { ...summary, errors: [], planned };
  const { object } = reply.value;
  const errors = errorsIn(walk, handle, reply.value, asked.config);
  if (object.value.kind !== "object") return { ...summary, errors, planned };
  const value = visibleValue(
    block,
    normalizeLegacyObject(block, unknownAsNull(object.value)),
    request.config.sensitivePaths,
  );
  return { ...summary, errors, planned, object: { ...object, value } };
}

/**
 * Replays the create with its reads sent to the cloud, so that the provider waits for the object as the
 * create would have.
 */
function observe(walk: Walk, handle: ResourceHandle, operation: RecordedCreate): Promise<Replay> {
  return reported(walk, stepOf(handle, "refresh"), async () => {
    const replay = await replayCreate(walk, handle, operation, "observe");
    throwIfAborted(walk);
    return { ...replay, value: replay.object?.value };
  });
}

function gone({ renamed, planned }: Replay): CreateRemains {
  if (!renamed) return { kind: "absent" };
  return {
    kind: "unknown",
    planned,
    reason: "the provider made up a name for it that holdfast cannot give back to it.",
  };
}

/**
 * Checks that the replayed object still exists. A read may miss an object that is only seconds old, so this
 * repeats it until `unsettledMs` has passed.
 */
async function confirm(
  walk: Walk,
  handle: ResourceHandle,
  { request }: RecordedCreate,
  replay: Replay,
): Promise<CreateRemains> {
  const settledMs = performance.now() + replay.unsettledMs;
  while (true) {
    const isSettled = performance.now() >= settledMs;
    const object = await readObject(walk, handle, replay.object!, request.config.sensitivePaths);
    if (object.value.kind !== "null") return { kind: "resumable", object };
    // A provider that is told to stop in the middle of a read may report the object as gone.
    throwIfAborted(walk);
    if (isSettled) return gone(replay);
    await sleep(Math.max(POLL_MS, (settledMs - performance.now()) / 2), walk.engine.abort.graceful);
    throwIfAborted(walk);
  }
}

/**
 * Finds out what a cut-off create has left. Throws if the cloud cannot be asked, since going on without the
 * answer could make the object twice.
 */
export async function inspectCreate(
  walk: Walk,
  handle: ResourceHandle,
  operation: RecordedCreate,
): Promise<CreateRemains> {
  if (!operation.log?.length) return { kind: "absent" };
  const [then, now] = [operation.request.providerVersion, providerVersionOf(walk, handle)];
  if (then !== now || operation.request.config.schemaVersion !== handle.schema.version) {
    return {
      kind: "unknown",
      reason: `it began with version ${then} of the provider, and this run has ${now}.`,
    };
  }
  if (!recorderOf(handle)) {
    return { kind: "unknown", reason: "its provider's calls do not go through the gateway in this run." };
  }

  const quick = await replayCreate(walk, handle, operation, "identify");
  throwIfAborted(walk);
  if (quick.effect === "none") return { kind: "absent" };
  if (quick.effect === "unknown") return { kind: "unknown", reason: quick.reason!, planned: quick.planned };
  if (!quick.reachedChange) throw new DiagnosticError(quick.errors);
  if (quick.effect === "repeatable") return { kind: "resumable" };
  // Some types return no object, or too little of one to read, until their own reads have succeeded.
  const found = quick.object &&
    await confirm(walk, { ...handle, inRetry: true }, operation, quick).catch(() => undefined);
  if (found) return found;
  throwIfAborted(walk);
  if (quick.notFound) return gone(quick);
  const slow = await observe(walk, handle, operation);
  if (slow.object) return await confirm(walk, handle, operation, slow);
  const isMissing = slow.notFound ||
    slow.errors.some(({ summary, detail }) => NOT_FOUND_TEXT.test(`${summary} ${detail}`));
  return isMissing ? gone(slow) : { kind: "resumable" };
}

/**
 * Returns the object of a cut-off create that had already made all of its changes. Undefined if it has more
 * to do.
 */
export async function completedObject(
  walk: Walk,
  handle: ResourceHandle,
  operation: RecordedCreate,
): Promise<RemoteObject | undefined> {
  // The object counts as tainted until its provisioners have run.
  if (operation.request.config.tainted) return undefined;
  const { object, errors } = await observe(walk, handle, operation);
  return errors.length === 0 ? object : undefined;
}
