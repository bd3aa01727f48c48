/**
 * A create whose API calls the gateway records. The log, and not the provider's error, says what became of it:
 *
 * | the provider returns | the cloud has           | so                                                       |
 * |----------------------|-------------------------|----------------------------------------------------------|
 * | the object           |                         | a result                                                 |
 * | an error             | accepted no change      | a result, which is a definite failure                    |
 * | an error             | left a change unanswered | it stays in doubt                                       |
 * | an error             | accepted a change       | the object is stored as tainted, and the next apply replaces it |
 * | an error, cut short  | accepted a change       | the same, but it stays in doubt, and the next apply finishes it |
 */
import type { Recorder } from "../gateway/mod.ts";
import type { ResourceChange } from "../plan/mod.ts";
import { applyProblems } from "../providers/mod.ts";
import {
  decodeRequest,
  failAbout,
  inspectCreate,
  isRecorded,
  isSameRequest,
  type ProviderPlan,
  type RecordedCreate,
  replayCreate,
  type ResourceHandle,
  throwIfAborted,
  writeOnlyTexts,
} from "../runtime/mod.ts";
import type { CreateRequest } from "../state/mod.ts";
import { type JsonObject, unmarkDeep } from "../values/mod.ts";
import type { ApplyContext } from "./context.ts";
import {
  type ApplyCall,
  callProvider,
  isInconclusive,
  type ProviderResponse,
  storeIntent,
  storeResponse,
} from "./operation.ts";
import type { StepOutcome } from "./step.ts";

/** How a planned create continues the create of an earlier run. */
export interface Resumption {
  /** Absent if that create has left nothing after all, so that this one starts afresh. */
  readonly operation?: RecordedCreate;
  readonly providerPlan: ProviderPlan;
}

/** Looks at the cut-off create once more, since its object may have been removed after the plan was made. */
export async function resumptionOf(
  context: ApplyContext,
  handle: ResourceHandle,
  change: ResourceChange,
  providerPlan: ProviderPlan,
): Promise<Resumption> {
  const operation = context.inDoubt.find(({ id }) => id === change.finishes);
  if (operation === undefined || !isRecorded(operation)) return { providerPlan };
  const inspection = await inspectCreate(context.walk, handle, operation);
  const refuse = (reason: string): never =>
    failAbout(
      handle,
      "A create cannot be finished",
      `The plan finishes an earlier create of ${handle.name}, but ${reason} Plan again.`,
    );
  if (inspection.kind === "unknown") refuse(inspection.reason);
  if (inspection.kind === "absent") {
    await context.store({ kind: "settled", ids: [operation.id], changes: [] });
    return { providerPlan };
  }
  if (isSameRequest(handle, operation.request, providerPlan)) return { operation, providerPlan };
  // An argument such as `timestamp()` has another value now. The plan left it unknown, so the approval covers
  // the earlier value too. The configuration stays this run's, since only that has the write-only values.
  const { planned } = decodeRequest(handle, operation.request);
  const problems = applyProblems(handle.block, unmarkDeep(change.after), unmarkDeep(planned.value));
  if (problems.length > 0) refuse("that one asked for another object.");
  return { operation, providerPlan: { ...providerPlan, planned } };
}

/**
 * A provider that is interrupted may return no object although it has made one. This replays the log to find
 * that object.
 */
async function withIdentifiedObject(
  context: ApplyContext,
  handle: ResourceHandle,
  operation: RecordedCreate,
  response: ProviderResponse,
): Promise<ProviderResponse> {
  if (response.object.value.kind === "object" || context.walk.engine.abort.urgent.aborted) return response;
  // If this fails the create stays in doubt, and the next plan tries again.
  const replay = await replayCreate(context.walk, handle, operation, "identify").catch(() => undefined);
  if (!replay?.object || replay.renamed) return response;
  return { ...response, legacy: true, object: { ...replay.object, value: unmarkDeep(replay.object.value) } };
}

/**
 * Begins a new create if `from` is a request, or continues the create of an earlier run if it is an
 * operation.
 */
export async function recordedCreate(
  context: ApplyContext,
  handle: ResourceHandle,
  call: ApplyCall,
  recorder: Recorder,
  from: RecordedCreate | CreateRequest,
): Promise<StepOutcome> {
  const { planned, config, meta } = call.request;
  const operation = "id" in from
    ? from
    : { ...await storeIntent(context, handle, call, from), request: from };
  if ("id" in from) throwIfAborted(context.walk);
  const { id } = operation;
  const log: JsonObject[] = [...operation.log ?? []];
  const recording = recorder.record({
    id,
    mode: "perform",
    log,
    meta,
    block: handle.block,
    planned: planned.value,
    secrets: writeOnlyTexts(handle.block, config),
    append(records): Promise<void> {
      log.push(...records);
      return context.store({ kind: "log", id, records });
    },
  });
  call.onStart();
  const first = await callProvider(context, handle, {
    ...call.request,
    meta: recording.meta,
    planned: { ...planned, value: recording.planned },
  });
  const { effect } = await recording.finish();

  const hasObject = (response: ProviderResponse): boolean => response.object.value.kind === "object";
  if (first.errors.length === 0 || effect === "none") {
    const outcome = await storeResponse(
      context,
      id,
      call,
      first,
      first.errors.length === 0 && !hasObject(first),
    );
    // A further attempt at a resumed create would have no intent of its own.
    return { ...outcome, isFinal: "id" in from };
  }
  const isCutShort = hasObject(first)
    ? context.walk.engine.abort.graceful.aborted
    : isInconclusive(context, "create", first);
  const response = effect === "accepted"
    ? await withIdentifiedObject(context, handle, { ...operation, log }, first)
    : first;
  const outcome = await storeResponse(context, id, call, response, isCutShort || !hasObject(response));
  return { ...outcome, isFinal: effect !== "unknown" || "id" in from };
}
