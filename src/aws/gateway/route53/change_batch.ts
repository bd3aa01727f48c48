import type { PlainRequest } from "../service.ts";
import { decodeText } from "../xml_text.ts";
import { normalName } from "./names.ts";
import { contentsOf, element, elementText, NAMESPACE } from "./xml.ts";

const MAX_RECORDS = 1_000;
const MAX_VALUE_CHARACTERS = 32_000;
const MAX_COMMENT_CHARACTERS = 256;

export interface RecordChange {
  readonly action: "CREATE" | "UPSERT" | "DELETE";
  /** As `normalName` spells it. */
  readonly name: string;
  readonly type: string;
  /** Empty for a record without a routing policy. */
  readonly setIdentifier: string;
  /** The markup inside `ResourceRecordSet`. */
  readonly recordSet: string;
}

/** One ChangeResourceRecordSets call of the provider, all about one name. */
export interface ChangeCall {
  readonly request: PlainRequest;
  readonly name: string;
  readonly changes: readonly RecordChange[];
}

/** Undefined for a call that is about several names, or is not understood in full. */
export function parseChangeCall(request: PlainRequest): ChangeCall | undefined {
  // The SDK writes neither CDATA nor comments, which would hide that two record sets are the same.
  if (request.body.includes("<!")) return undefined;
  const changes: RecordChange[] = [];
  for (const markup of contentsOf(request.body, "Change")) {
    const action = elementText(markup, "Action");
    const recordSet = contentsOf(markup, "ResourceRecordSet")[0] ?? "";
    const name = elementText(recordSet, "Name");
    const type = elementText(recordSet, "Type");
    if (action !== "CREATE" && action !== "UPSERT" && action !== "DELETE") return undefined;
    if (name === undefined || type === undefined) return undefined;
    const setIdentifier = elementText(recordSet, "SetIdentifier") ?? "";
    changes.push({ action, name: normalName(name), type, setIdentifier, recordSet });
  }
  const name = changes[0]?.name;
  if (name === undefined || changes.some((change) => change.name !== name)) return undefined;
  return { request, name, changes };
}

export function onlyDeletes(call: ChangeCall): boolean {
  return call.changes.every(isDelete);
}

function isDelete(change: RecordChange): boolean {
  return change.action === "DELETE";
}

/** Tells a record set from the others of its name. */
function setKey(change: RecordChange): string {
  return `${change.type} ${change.setIdentifier}`;
}

/** All that a record set says but its name, with its values in one order. */
function contentKey({ recordSet }: RecordChange): string {
  const rest = recordSet.replace(/<(Name|ResourceRecords)>.*?<\/\1>/gs, "");
  return JSON.stringify([rest, contentsOf(recordSet, "Value").map(decodeText).sort()]);
}

/**
 * Splits a name's calls into those that can share a batch, and those that write a record set which an earlier
 * call writes too. Route 53 refuses two writes of one set in a batch, though it takes them one after the other.
 */
export function separateConflicts<Call extends ChangeCall>(
  calls: readonly Call[],
): { together: Call[]; later: Call[] } {
  const written = new Map<string, RecordChange>();
  const together: Call[] = [];
  const later: Call[] = [];
  for (const call of calls) {
    const writes = call.changes.filter((change) => !isDelete(change));
    const hasRival = writes.some((change) => {
      const earlier = written.get(setKey(change));
      if (earlier === undefined) return false;
      return change.action !== "UPSERT" || contentKey(change) !== contentKey(earlier);
    });
    (hasRival ? later : together).push(call);
    if (hasRival) continue;
    for (const change of writes) if (!written.has(setKey(change))) written.set(setKey(change), change);
  }
  return { together, later };
}

/** The changes that do the work of one name's calls, which `separateConflicts` has put together. */
export function mergeChanges(calls: readonly ChangeCall[]): RecordChange[] {
  if (calls.length === 1) return [...calls[0]!.changes];
  const deletes = new Map<string, RecordChange>();
  const writes = new Map<string, RecordChange>();
  for (const change of calls.flatMap((call) => call.changes)) {
    const sameKind = isDelete(change) ? deletes : writes;
    if (!sameKind.has(setKey(change))) sameKind.set(setKey(change), change);
  }
  for (const [key, write] of writes) {
    const deleted = deletes.get(key);
    if (deleted === undefined) continue;
    // Of two changes to one set, a DELETE and a CREATE of something else is the pair that Route 53 documents.
    if (write.action === "CREATE" && contentKey(write) !== contentKey(deleted)) continue;
    deletes.delete(key);
    writes.set(key, { ...write, action: "UPSERT" });
  }
  return [...deletes.values(), ...writes.values()];
}

/** Fills batches up to Route 53's limits, in order. A group that is over them alone gets a batch to itself. */
export function packGroups<Group extends { readonly changes: readonly RecordChange[] }>(
  groups: readonly Group[],
): Group[][] {
  const batches: Group[][] = [];
  let used = { records: Infinity, characters: Infinity };
  for (const group of groups) {
    const { records, characters } = sizeOf(group.changes);
    used = { records: used.records + records, characters: used.characters + characters };
    if (used.records > MAX_RECORDS || used.characters > MAX_VALUE_CHARACTERS) {
      batches.push([]);
      used = { records, characters };
    }
    batches.at(-1)!.push(group);
  }
  return batches;
}

function sizeOf(changes: readonly RecordChange[]): { records: number; characters: number } {
  let records = 0;
  let characters = 0;
  for (const change of changes) {
    const weight = change.action === "UPSERT" ? 2 : 1;
    const values = contentsOf(change.recordSet, "Value").map(decodeText);
    // An alias has no values, but a batch's changes are limited too.
    records += weight * Math.max(1, values.length);
    characters += weight * values.join("").length;
  }
  return { records, characters };
}

/** The one request that stands for `calls`. A lone call goes as it came. */
export function batchRequest(calls: readonly ChangeCall[], changes: readonly RecordChange[]): PlainRequest {
  const { request } = calls[0]!;
  if (calls.length === 1) return request;
  const comments = new Set(calls.flatMap((call) => elementText(call.request.body, "Comment") ?? []));
  const comment = [...comments].join("; ").slice(0, MAX_COMMENT_CHARACTERS) || undefined;
  const markup = [...changes.filter(isDelete), ...changes.filter((change) => !isDelete(change))]
    .map(({ action, recordSet }) =>
      `<Change><Action>${action}</Action><ResourceRecordSet>${recordSet}</ResourceRecordSet></Change>`
    ).join("");
  const batch = `<ChangeBatch>${element("Comment", comment)}<Changes>${markup}</Changes></ChangeBatch>`;
  const root = "ChangeResourceRecordSetsRequest";
  return { ...request, body: `<${root} xmlns="${NAMESPACE}">${batch}</${root}>` };
}
