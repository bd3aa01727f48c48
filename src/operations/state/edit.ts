import { fail } from "../../diagnostics/mod.ts";
import type { Session } from "../../persist/mod.ts";
import { type Entry, isEmptyState, type StateEdit, type StateWithDoubts } from "../../state/mod.ts";
import type { StateFolder } from "../folder/state_folder.ts";

export function hasState({ state, inDoubt }: StateWithDoubts): boolean {
  return state.lineage !== "" || !isEmptyState(state) || inDoubt.length > 0;
}

export function requireState(found: StateWithDoubts, { backend }: StateFolder): void {
  if (hasState(found)) return;
  fail("No state found", `There is no state at ${backend.location}. Check the folder and the workspace.`);
}

/** The changes are stored all or not at all. New doubts go first, so a crash can repeat one but not lose it. */
export async function storeEdit(
  session: Session,
  { changes, settled = [], opened = [] }: StateEdit,
): Promise<void> {
  if (changes.length + settled.length + opened.length === 0) return;
  const ids = settled.map(({ id }) => id);
  await storeEntries(session, [
    ...opened.map((operation): Entry => ({ kind: "intent", operation })),
    ids.length > 0 ? { kind: "settled", ids, changes } : { kind: "changes", changes },
  ]);
}

export async function storeEntries(session: Session, entries: readonly Entry[]): Promise<void> {
  // A refusal also rejects `record`.
  const events = entries.map((entry) => ({ entry, acknowledge(): void {}, refuse(): void {} }));
  if (events.length > 0) await session.record(ReadableStream.from(events));
}
