import { sleep } from "../../../abort/mod.ts";
import type { PlainResponse, ServiceContext } from "../service.ts";
import { notApplied, outcomeOf, reasonOf } from "./answers.ts";
import {
  batchRequest,
  type ChangeCall,
  mergeChanges,
  onlyDeletes,
  packGroups,
  type RecordChange,
  separateConflicts,
} from "./change_batch.ts";

/** A busy batch is retried here. The provider would retry each call at its own time, and the batch would fall apart. */
const BUSY_DELAYS_MS: readonly number[] = [200, 400, 800, 1_600, 3_200];

export interface HeldCall extends ChangeCall {
  resolve(response: PlainResponse): void;
  reject(reason: unknown): void;
}

/** The calls about one name, which succeed or fail as one. */
interface Group {
  readonly calls: readonly HeldCall[];
  readonly changes: readonly RecordChange[];
}

/** Sends the calls of each name of one zone, and settles every one. It never rejects. */
export async function sendChanges(
  context: ServiceContext,
  callsByName: readonly (readonly HeldCall[])[],
): Promise<void> {
  let unsent = callsByName;
  while (unsent.length > 0) {
    const parts = unsent.map(separateConflicts);
    const groups = parts.map(({ together }) => ({ calls: together, changes: mergeChanges(together) }));
    // One at a time: Route 53 turns away a change to a zone while it works on another.
    for (const batch of packGroups(groups)) await sendBatch(context, batch);
    unsent = parts.map(({ later }) => later).filter((later) => later.length > 0);
  }
}

/**
 * An interrupted provider stops listening. A change sent after that would be made, and missing from the state.
 */
export function interrupted({ name }: ChangeCall): PlainResponse {
  return notApplied(
    `holdfast did not send this change to ${name}, since the run was interrupted. Apply again.`,
  );
}

async function sendBatch(context: ServiceContext, groups: readonly Group[]): Promise<void> {
  const calls = groups.flatMap((group) => group.calls);
  let response: PlainResponse | undefined;
  try {
    response = await sendWhileBusy(context, calls, groups.flatMap((group) => group.changes));
  } catch (thrown) {
    for (const call of calls) call.reject(thrown);
    return;
  }
  if (response === undefined) {
    for (const call of calls) call.resolve(interrupted(call));
    return;
  }
  const outcome = outcomeOf(response);
  if (outcome === "refused" && groups.length > 1) {
    context.countSaved(-1);
    for (const group of groups) await sendBatch(context, [group]);
    return;
  }
  context.countSaved(calls.length - 1);
  const mayBeAnothersFault = outcome === "refused" && calls.length > 1;
  for (const call of calls) {
    call.resolve(mayBeAnothersFault && onlyDeletes(call) ? recordKept(call, response) : response);
  }
}

/** Sends a batch, and again while Route 53 is busy. Undefined if the run was interrupted before anything was done. */
async function sendWhileBusy(
  { upstream, graceful, countSaved }: ServiceContext,
  calls: readonly HeldCall[],
  changes: readonly RecordChange[],
): Promise<PlainResponse | undefined> {
  const request = batchRequest(calls, changes);
  const delaysMs = calls.length === 1 ? [] : [...BUSY_DELAYS_MS];
  while (!graceful.aborted) {
    const response = await upstream.send(request);
    const delayMs = delaysMs.shift();
    if (outcomeOf(response) !== "busy" || delayMs === undefined) return response;
    countSaved(-1);
    await sleep(delayMs * (0.5 + Math.random()), graceful);
  }
  return undefined;
}

function recordKept({ name }: ChangeCall, refusal: PlainResponse): PlainResponse {
  return notApplied(
    `The record was not deleted: holdfast sends the changes to ${name} together, and Route 53 refused them ` +
      `(${reasonOf(refusal)}). Correct that and apply again, or send each change alone with -batch=false.`,
  );
}
