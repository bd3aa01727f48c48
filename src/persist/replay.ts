/** Decides, slot by slot, which changes of a journal a state still lacks, and applies them. */
import type { InstanceAddress } from "../addresses/mod.ts";
import { applyChange, cloneState, diffStates, type State, type StateChange } from "../state/mod.ts";
import type { JournalRecord } from "./journal_format.ts";
import { changesOf, fingerprintIn, fingerprintOf, type SlotFingerprint, slotOf } from "./slots.ts";

/** An object that both the journal and a later writer changed. The state keeps the later writer's. */
export interface Conflict {
  readonly address: InstanceAddress;
  readonly deposed?: string;
  /** Undefined where there is no object, or it has no id. */
  readonly journalId?: string;
  readonly stateId?: string;
}

/** What one slot went through after the last snapshot that is known to be in the state. */
interface SlotHistory {
  /** Everything that the slot held before its last change. */
  readonly earlier: SlotFingerprint[];
  last: SlotFingerprint;
  change: StateChange;
  /** Slots that an object moved to or came from. */
  readonly partners: SlotHistory[];
}

function same(a: SlotFingerprint, b: SlotFingerprint): boolean {
  return a?.digest === b?.digest;
}

function objectKey({ change }: SlotHistory, fingerprint: SlotFingerprint | undefined): string | undefined {
  if (change.kind !== "object" || !fingerprint) return undefined;
  return `${change.address.type} ${fingerprint.id ?? fingerprint.digest}`;
}

/**
 * Links the two slots of each move, and of each deposed object, so that both are replayed or neither is.
 * Replaying one half would lose the object or list it twice.
 */
function linkMoves(changed: readonly SlotHistory[]): void {
  const leaving = new Map<string | undefined, SlotHistory>();
  const keyBefore = (history: SlotHistory): string | undefined => objectKey(history, history.earlier.at(-1));
  const moving = changed.filter((history) => keyBefore(history) !== objectKey(history, history.last));
  for (const history of moving) leaving.set(keyBefore(history), history);
  leaving.delete(undefined);
  for (const history of moving) {
    const source = leaving.get(objectKey(history, history.last));
    source?.partners.push(history);
    if (source) history.partners.push(source);
  }
}

/** The slots that records after number `through` change. */
function historiesAfter(records: readonly JournalRecord[], through: number): SlotHistory[] {
  const held = new Map<string, SlotFingerprint>();
  const histories = new Map<string, SlotHistory>();
  for (const [index, record] of records.entries()) {
    if (record.kind !== "entry") continue;
    const changed = changesOf(record.entry).flatMap((change) => {
      const slot = slotOf(change);
      const previous = (held.has(slot) ? held.get(slot) : record.before[slot]) ?? null;
      const last = fingerprintOf(change);
      held.set(slot, last);
      if (index < through) return [];
      const history = histories.get(slot) ?? { earlier: [], last, change, partners: [] };
      history.earlier.push(previous);
      histories.set(slot, Object.assign(history, { last, change }));
      return history;
    });
    linkMoves(changed);
  }
  return [...histories.values()];
}

/**
 * | the state's slot holds              | because                           | so       |
 * |-------------------------------------|-----------------------------------|----------|
 * | something that it held in the run   | the run died before its snapshot  | replay   |
 * | only what the last record put there | a snapshot or another run has it  | keep     |
 * | anything else                       | another run has changed it since  | conflict |
 */
function decide(history: SlotHistory, stored: SlotFingerprint): "replay" | "keep" | "conflict" {
  if (history.earlier.some((earlier) => same(earlier, stored))) return "replay";
  return same(history.last, stored) ? "keep" : "conflict";
}

function conflictsOf(state: State, histories: Iterable<SlotHistory>): Conflict[] {
  // Outputs and check results are not reported, because every apply computes them anew.
  return [...histories].flatMap(({ change, last }) => {
    const stored = fingerprintIn(state, change);
    if (change.kind !== "object" || same(last, stored)) return [];
    return { address: change.address, deposed: change.deposed, journalId: last?.id, stateId: stored?.id };
  });
}

/** Lists every object on which the state and a journal of another lineage disagree. */
export function disagreements(state: State, records: readonly JournalRecord[]): Conflict[] {
  return conflictsOf(state, historiesAfter(records, 0));
}

/** Folds into `state` what it lacks of `records`, and counts the slots that changed. */
export function replay(
  state: State,
  records: readonly JournalRecord[],
): { replayed: number; conflicts: Conflict[] } {
  // A snapshot with a higher serial than the state's is ignored, since the state is then a restored backup.
  const snapshot = records.findLast((record) => record.kind === "snapshot" && record.serial <= state.serial);
  const histories = historiesAfter(records, snapshot?.kind === "snapshot" ? snapshot.through : 0);
  const decisions = Map.groupBy(
    histories,
    (history) => decide(history, fingerprintIn(state, history.change)),
  );
  const withheld = new Set(decisions.get("conflict"));
  for (const history of withheld) history.partners.forEach((partner) => withheld.add(partner));
  const conflicts = conflictsOf(state, withheld);
  const before = cloneState(state);
  for (const history of decisions.get("replay") ?? []) {
    if (!withheld.has(history)) applyChange(state, history.change);
  }
  return { replayed: diffStates(before, state).length, conflicts };
}
