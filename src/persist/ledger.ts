import type { StateWriter } from "../backends/mod.ts";
import { cloneState, diffStates, encodeState, type Operation, type State } from "../state/mod.ts";
import {
  encodeJournal,
  type JournalHeader,
  type JournalRecord,
  type JournalVersion,
} from "./journal_format.ts";
import type { PlanTracker } from "./plan_progress.ts";

/** What a session knows, and how much of it the backend has. */
export interface Ledger {
  state: State;
  /** Whether the backend holds a state. */
  stored: boolean;
  /** A copy of what the backend holds. Undefined where that is not known, or nothing. */
  saved: State | undefined;
  readonly inDoubt: Map<string, Operation>;
  readonly savedPlan: PlanTracker;
}

/** How every journal begins: its header, the intents that earlier runs left in doubt, and a saved plan that can resume. */
export function openingRecords(ledger: Ledger, version?: JournalVersion): (JournalHeader | JournalRecord)[] {
  const { state, stored, inDoubt, savedPlan: { progress } } = ledger;
  state.lineage ||= crypto.randomUUID();
  const baseSerial = stored ? state.serial : null;
  const intents = [...inDoubt.values()].map((operation): JournalRecord => ({
    kind: "entry",
    entry: { kind: "intent", operation },
    before: {},
  }));
  return [
    { kind: "header", version, lineage: state.lineage, baseSerial, runId: crypto.randomUUID() },
    ...intents,
    ...progress ? [{ kind: "entry", entry: { kind: "plan", progress }, before: {} } as const] : [],
  ];
}

/** Once the backend has the whole state, all that a journal still has to hold is what `openingRecords` gives. */
export function retireJournal(ledger: Ledger, writer: StateWriter): Promise<void> {
  ledger.savedPlan.pause();
  if (ledger.inDoubt.size === 0 && !ledger.savedPlan.progress) return writer.removeJournal();
  return writer.startJournal(encodeJournal(openingRecords(ledger)));
}

export function hasUnsavedChanges({ saved, state }: Ledger): boolean {
  return !saved || diffStates(saved, state).length > 0;
}

/** Stores the state as it is at the moment of the call. It may go on changing meanwhile. */
export async function saveState(ledger: Ledger, writer: StateWriter, serial: number): Promise<void> {
  ledger.state.lineage ||= crypto.randomUUID();
  const snapshot = { ...cloneState(ledger.state), serial };
  // A write that fails may have happened all the same.
  ledger.saved = undefined;
  await writer.writeState(encodeState(snapshot));
  ledger.state.serial = serial;
  ledger.saved = snapshot;
  ledger.stored = true;
}
