import { formatInstance } from "../addresses/mod.ts";
import { sha256 } from "../platform/mod.ts";
import {
  canonicalAttributes,
  encodeEntry,
  type Entry,
  getObject,
  objectId,
  type Operation,
  type State,
  type StateChange,
} from "../state/mod.ts";

// A slot is a place in the state that one change fills or empties: an object, an output, the check results.

/** Enough to recognise what a slot held, or null if it was empty. */
export type SlotFingerprint = { readonly digest: string; readonly id?: string } | null;

const DIGEST_LENGTH = 32;

export function slotOf(change: StateChange): string {
  switch (change.kind) {
    case "object":
      return formatInstance(change.address) + (change.deposed === undefined ? "" : ` ${change.deposed}`);
    case "output":
      return `output ${change.name}`;
    case "checks":
      return "checks";
  }
}

function digestOf(text: string): string {
  return sha256(text).slice(0, DIGEST_LENGTH);
}

/**
 * The fingerprint of what `change` puts in its slot. It ignores the differences of spelling that Terraform or
 * OpenTofu may introduce when they rewrite the state without changing that slot.
 */
export function fingerprintOf(change: StateChange): SlotFingerprint {
  switch (change.kind) {
    case "object": {
      if (!change.object) return null;
      const status = change.object.tainted ? "tainted" : "";
      return { digest: digestOf(status + canonicalAttributes(change.object)), id: objectId(change.object) };
    }
    case "output": {
      if (!change.output) return null;
      const output = { value: change.output.value, sensitive: change.output.sensitive };
      return { digest: digestOf(encodeEntry({ kind: "changes", changes: [{ ...change, output }] })) };
    }
    case "checks": {
      const statuses = change.results.map((result) => `${result.configAddress} ${result.status}`);
      return statuses.length === 0 ? null : { digest: digestOf(statuses.sort().join("\n")) };
    }
  }
}

/** The fingerprint of what `state` has in the slot of `change`. */
export function fingerprintIn(state: State, change: StateChange): SlotFingerprint {
  switch (change.kind) {
    case "object":
      return fingerprintOf({ ...change, object: getObject(state, change.address, change.deposed) ?? null });
    case "output":
      return fingerprintOf({ ...change, output: state.outputs.get(change.name) ?? null });
    case "checks":
      return fingerprintOf({ ...change, results: state.checkResults });
  }
}

export function changesOf(entry: Entry): readonly StateChange[] {
  return "changes" in entry ? entry.changes : [];
}

/** Updates `open`, which holds the operations in doubt by their ids, for one entry. */
export function trackOperations(open: Map<string, Operation>, entry: Entry): void {
  if (entry.kind === "intent") open.set(entry.operation.id, entry.operation);
  else if (entry.kind === "log") {
    const operation = open.get(entry.id);
    if (operation) open.set(entry.id, { ...operation, log: [...operation.log ?? [], ...entry.records] });
  } else if (entry.kind === "result") open.delete(entry.id);
  else if (entry.kind === "settled") entry.ids.forEach((id) => open.delete(id));
}
