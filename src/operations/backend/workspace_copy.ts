/** Compares one workspace's state in two backends, and copies it from the old one to the new one. */
import { type Backend, localBackend } from "../../backends/mod.ts";
import { fail, warning } from "../../diagnostics/mod.ts";
import { encodeStored, keepReplaced, readState, type Session } from "../../persist/mod.ts";
import { systemFiles } from "../../platform/mod.ts";
import { diffStates, emptyState, isEmptyState, storedObjects } from "../../state/mod.ts";
import type { StateWithDoubts } from "../../state/edits/mod.ts";
import { counted } from "../../wording/mod.ts";
import type { WorkingFolder } from "../folder/folder.ts";
import { type LockOptions, throwIfInterrupted, withState } from "../session.ts";
import { storeEdit } from "../state/edit.ts";
import { withEncryption } from "./backend.ts";

export interface MigrationOptions extends LockOptions {
  /** Asks the user, and returns whether the answer is yes. Undefined if input is turned off. */
  readonly confirm: ((question: string) => Promise<boolean>) | undefined;
  onCopied(from: string, to: string): void;
}

/** One workspace's state in the old and the new backend, as read without a lock. */
export interface WorkspacePair {
  readonly name: string;
  readonly source: Backend;
  readonly destination: Backend;
  readonly found: StateWithDoubts;
  /** Undefined if the new backend has no such workspace. */
  readonly present: StateWithDoubts | undefined;
}

/** A state of the old backend that is now in the new one too. */
export interface MigratedState {
  readonly source: Backend;
  readonly content: StateWithDoubts;
}

/** Stands for a local state that Terraform or OpenTofu has migrated to another backend. */
const NOTHING: StateWithDoubts = { state: emptyState(), inDoubt: [] };

export function hasContent({ state, inDoubt }: StateWithDoubts): boolean {
  return !isEmptyState(state) || inDoubt.length > 0;
}

function sameState({ state: a }: StateWithDoubts, { state: b }: StateWithDoubts): boolean {
  return a.lineage === b.lineage && diffStates(a, b).length === 0;
}

function missingDoubts(source: StateWithDoubts, destination: StateWithDoubts): StateWithDoubts["inDoubt"] {
  const known = new Set(destination.inDoubt.map(({ id }) => id));
  return source.inDoubt.filter(({ id }) => !known.has(id));
}

export function covers(destination: StateWithDoubts, source: StateWithDoubts): boolean {
  return sameState(source, destination) && missingDoubts(source, destination).length === 0;
}

/**
 * When Terraform and OpenTofu migrate a local state to another backend, they leave an empty file beside its
 * backup.
 */
async function wasMovedAway(backend: Backend): Promise<boolean> {
  const { state, journal, backupLocation } = await backend.read();
  return state?.length === 0 && !journal && backupLocation !== undefined;
}

/** An empty file beside a backup reads as a lost state. Opened without the backup, it reads as no state. */
function withoutBackup({ location, cipher }: Backend): Backend {
  return withEncryption(localBackend({ path: location, backupPath: null }), { state: cipher });
}

export async function readPair(
  name: string,
  source: Backend,
  destination: Backend,
  listed: boolean,
): Promise<WorkspacePair> {
  const present = !listed ? undefined : await readState(destination).catch(async (thrown) => {
    if (await wasMovedAway(destination)) return NOTHING;
    throw thrown;
  });
  const found = await readState(source).catch(async (thrown) => {
    if (present?.state.lineage && await wasMovedAway(source)) return NOTHING;
    throw thrown;
  });
  return { name, source, destination, found, present };
}

export function isPending({ found, present }: WorkspacePair): boolean {
  return !present || (hasContent(found) && !covers(present, found));
}

/** Whether the new backend lacks the old one's state, so that copying it needs the user's approval. */
export function differs({ found, present }: WorkspacePair): boolean {
  return hasContent(found) && !(present && sameState(found, present));
}

export function describeState({ state }: StateWithDoubts, { location }: Backend): string {
  const count = [...storedObjects(state)].length;
  return `${location} (lineage ${state.lineage}, serial ${state.serial}, ${counted(count, "object")})`;
}

function copyQuestion(pair: WorkspacePair, source: StateWithDoubts, destination: StateWithDoubts): string {
  const sides = `Do you want to copy existing state to the new backend?\n  From ${
    describeState(source, pair.source)
  }\n`;
  return hasContent(destination)
    ? `${sides}  over ${
      describeState(destination, pair.destination)
    }.\n  Otherwise the new backend keeps its own.`
    : `${sides}  to ${pair.destination.location}.\n  Otherwise you start with an empty state.`;
}

export function requireConfirm({ confirm }: MigrationOptions): NonNullable<MigrationOptions["confirm"]> {
  return confirm ?? fail(
    "Approval required for the state migration",
    "The previous backend holds a state that the new one lacks, and input is off. Nothing was changed. " +
      "Add -force-copy to copy it, or -reconfigure to leave it behind.",
  );
}

async function overwrite(
  pair: WorkspacePair,
  [source, destination]: readonly [Session, Session],
  { dir }: WorkingFolder,
  options: MigrationOptions,
): Promise<void> {
  if (!isEmptyState(destination.state) && !sameState(source, destination)) {
    const copy = await keepReplaced(
      systemFiles,
      dir,
      await encodeStored(destination.state, pair.destination.cipher),
    );
    const detail = `What ${pair.destination.location} held is kept as ${copy}.`;
    options.onNotice({ kind: "warning", diagnostic: warning("A state was overwritten", detail) });
  }
  await destination.replace(source.state);
  await storeEdit(destination, { changes: [], opened: missingDoubts(source, destination) });
  options.onCopied(pair.source.location, pair.destination.location);
}

/**
 * Copies one state. It checks again whether to copy, now with both states locked and both journals recovered.
 * Returns undefined if nothing was copied.
 */
export function copyWorkspace(
  pair: WorkspacePair,
  { approved, isLocal }: { readonly approved: boolean; readonly isLocal: boolean },
  folder: WorkingFolder,
  options: MigrationOptions,
): Promise<MigratedState | undefined> {
  const locked = <T>(
    backend: Backend,
    operation: string,
    work: (session: Session) => Promise<T>,
  ): Promise<T> => withState({ dir: folder.dir, backend }, operation, options, work);
  const { source: from, destination: to } = pair;
  const ask = async (source: StateWithDoubts, destination: StateWithDoubts): Promise<boolean> => {
    const agreed = await requireConfirm(options)(copyQuestion(pair, source, destination));
    throwIfInterrupted(options);
    return agreed;
  };
  return locked(from, "migration source state", async (source) => {
    // Locking a local state that does not exist creates one without resources, which would be left behind if
    // the run were killed during the question. So in that case the user is asked before locking, and the
    // answer stands if the destination is still empty.
    const asksFirst = !approved && isLocal && !pair.present?.state.lineage && hasContent(source);
    if (asksFirst && !await ask(source, NOTHING)) return undefined;
    const backend = pair.present === NOTHING ? withoutBackup(to) : to;
    return await locked(backend, "migration destination state", async (destination) => {
      if (!hasContent(source) && hasContent(destination)) return undefined;
      const agreed = approved || (asksFirst && !hasContent(destination)) || sameState(source, destination) ||
        await ask(source, destination);
      throwIfInterrupted(options);
      if (!agreed) return undefined;
      await overwrite(pair, [source, destination], folder, options);
      return { source: from, content: { state: source.state, inDoubt: source.inDoubt } };
    });
  });
}
