import { quote } from "../../addresses/mod.ts";
import { type Backend, localBackend, type Workspaces } from "../../backends/mod.ts";
import { fail, warning } from "../../diagnostics/mod.ts";
import { keepReplaced, readState, type Session } from "../../persist/mod.ts";
import { systemFiles } from "../../platform/mod.ts";
import {
  diffStates,
  emptyState,
  isEmptyState,
  type StateWithDoubts,
  storedObjects,
} from "../../state/mod.ts";
import { counted } from "../../wording/mod.ts";
import type { Site } from "../folder/folder.ts";
import { type LockOptions, throwIfInterrupted, withState } from "../session.ts";
import { storeEdit } from "../state/edit.ts";
import { type BackendSettings, openWorkspaces } from "./backend.ts";

// The old backend is left as it is, and stays the folder's, until every copy is whole. So a migration that is
// killed has lost nothing, and the same command finishes it.

export interface MigrationOptions extends LockOptions {
  /** Whether the answer is yes. Undefined where nothing may be asked. */
  readonly confirm: ((question: string) => Promise<boolean>) | undefined;
  onCopied(from: string, to: string): void;
}

/** A workspace's state on both sides, as read without a lock. */
interface Pair {
  readonly name: string;
  readonly source: Backend;
  readonly destination: Backend;
  readonly found: StateWithDoubts;
  /** Undefined if the new backend has no such workspace. */
  readonly present: StateWithDoubts | undefined;
}

/** A state that the new backend has too. */
export interface Moved {
  readonly source: Backend;
  readonly content: StateWithDoubts;
}

/** Stands for a local state that a peer has moved away. */
const NOTHING: StateWithDoubts = { state: emptyState(), inDoubt: [] };

function hasContent({ state, inDoubt }: StateWithDoubts): boolean {
  return !isEmptyState(state) || inDoubt.length > 0;
}

function sameState({ state: a }: StateWithDoubts, { state: b }: StateWithDoubts): boolean {
  return a.lineage === b.lineage && diffStates(a, b).length === 0;
}

function missingDoubts(source: StateWithDoubts, destination: StateWithDoubts): StateWithDoubts["inDoubt"] {
  const known = new Set(destination.inDoubt.map(({ id }) => id));
  return source.inDoubt.filter(({ id }) => !known.has(id));
}

function covers(destination: StateWithDoubts, source: StateWithDoubts): boolean {
  return sameState(source, destination) && missingDoubts(source, destination).length === 0;
}

/** The peers leave an empty file beside its backup when they move a local state away. */
async function wasMovedAway(backend: Backend): Promise<boolean> {
  const { state, journal, backupLocation } = await backend.read();
  return state?.length === 0 && !journal && backupLocation !== undefined;
}

/** Without its backup, such a file is no state, rather than a lost one. */
function withoutBackup({ location }: Backend): Backend {
  return localBackend({ path: location, backupPath: null });
}

async function readPair(name: string, source: Backend, destination: Backend, listed: boolean): Promise<Pair> {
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

function isPending({ found, present }: Pair): boolean {
  return !present || (hasContent(found) && !covers(present, found));
}

function describe({ state }: StateWithDoubts, { location }: Backend): string {
  const count = [...storedObjects(state)].length;
  return `${location} (lineage ${state.lineage}, serial ${state.serial}, ${counted(count, "object")})`;
}

function copyQuestion(pair: Pair, source: StateWithDoubts, destination: StateWithDoubts): string {
  const sides = `Do you want to copy existing state to the new backend?\n  From ${
    describe(source, pair.source)
  }\n`;
  return hasContent(destination)
    ? `${sides}  over ${describe(destination, pair.destination)}.\n  Otherwise the new backend keeps its own.`
    : `${sides}  to ${pair.destination.location}.\n  Otherwise you start with an empty state.`;
}

function requireConfirm({ confirm }: MigrationOptions): NonNullable<MigrationOptions["confirm"]> {
  return confirm ?? fail(
    "Approval required for the state migration",
    "The previous backend holds a state that the new one lacks, and input is off. Nothing was changed. " +
      "Add -force-copy to copy it, or -reconfigure to leave it behind.",
  );
}

async function overwrite(
  pair: Pair,
  [source, destination]: readonly [Session, Session],
  { dir }: Site,
  options: MigrationOptions,
): Promise<void> {
  if (!isEmptyState(destination.state) && !sameState(source, destination)) {
    const copy = await keepReplaced(systemFiles, dir, destination.codec.encode(destination.state));
    const detail = `What ${pair.destination.location} held is kept as ${copy}.`;
    options.onNotice({ kind: "warning", diagnostic: warning("A state was overwritten", detail) });
  }
  await destination.replace(source.state);
  await storeEdit(destination, { changes: [], opened: missingDoubts(source, destination) });
  options.onCopied(pair.source.location, pair.destination.location);
}

/** Decides anew under both locks, with both journals stored. Undefined if nothing was copied. */
function copy(
  pair: Pair,
  { approved, isLocal }: { readonly approved: boolean; readonly isLocal: boolean },
  site: Site,
  options: MigrationOptions,
): Promise<Moved | undefined> {
  const locked = <T>(
    backend: Backend,
    operation: string,
    work: (session: Session) => Promise<T>,
  ): Promise<T> => withState({ dir: site.dir, backend }, operation, options, work);
  const { source: from, destination: to } = pair;
  const ask = async (source: StateWithDoubts, destination: StateWithDoubts): Promise<boolean> => {
    const agreed = await requireConfirm(options)(copyQuestion(pair, source, destination));
    throwIfInterrupted(options);
    return agreed;
  };
  return locked(from, "migration source state", async (source) => {
    // Locking a local state that does not exist creates one without resources, which a kill at the question
    // would leave behind. So there the question comes first, and holds if the destination is still empty.
    const asksFirst = !approved && isLocal && !pair.present?.state.lineage && hasContent(source);
    if (asksFirst && !await ask(source, NOTHING)) return undefined;
    const backend = pair.present === NOTHING ? withoutBackup(to) : to;
    return await locked(backend, "migration destination state", async (destination) => {
      if (!hasContent(source) && hasContent(destination)) return undefined;
      const agreed = approved || (asksFirst && !hasContent(destination)) || sameState(source, destination) ||
        await ask(source, destination);
      throwIfInterrupted(options);
      if (!agreed) return undefined;
      await overwrite(pair, [source, destination], site, options);
      return { source: from, content: { state: source.state, inDoubt: source.inDoubt } };
    });
  });
}

async function requireApproval(question: string, options: MigrationOptions): Promise<void> {
  if (await requireConfirm(options)(question)) return;
  throwIfInterrupted(options);
  fail("Migration cancelled", "Nothing was changed, and the folder still has its previous backend.");
}

async function readPairs(from: Workspaces, to: Workspaces, names: readonly string[]): Promise<Pair[]> {
  const listed = new Set(await to.list());
  const pairs: Pair[] = [];
  for (const name of names) {
    const target = to.onlyDefault ? "default" : name;
    pairs.push(await readPair(name, from.backend(name), to.backend(target), listed.has(target)));
  }
  return pairs;
}

/** False also where a state cannot be read, which is reported later. */
async function holdsNothing(workspaces: Workspaces, names: readonly string[]): Promise<boolean> {
  for (const name of names) {
    if (await readState(workspaces.backend(name)).then(hasContent, () => true)) return false;
  }
  return true;
}

/** Copies what `from` has and `to` lacks. It locks a workspace only to copy it. Gives the states that moved. */
export async function migrateStates(
  from: BackendSettings,
  to: BackendSettings,
  site: Site,
  options: MigrationOptions,
): Promise<Moved[]> {
  const [old, next] = [await openWorkspaces(from, site), await openWorkspaces(to, site)];
  const names = await old.list();
  if ((names.length === 1 || from.name === "local") && await holdsNothing(old, names)) return [];
  const narrowing = next.onlyDefault === true && names.length > 1;
  const pairs = await readPairs(old, next, narrowing ? [site.workspace] : names);
  const pending = pairs.filter(isPending);
  const asks = pending.some(({ found, present }) =>
    hasContent(found) && !(present && sameState(found, present))
  );
  if (narrowing) {
    await requireApproval(
      `The ${quote(to.name)} backend has no workspaces. Do you want to copy only your current one?\n  ` +
        `${quote(site.workspace)} becomes the default workspace, and these stay behind: ` +
        `${names.filter((name) => name !== site.workspace).join(", ")}.`,
      options,
    );
  } else if (asks && names.length > 1) {
    const rows = pending.map(({ name, present, destination }) =>
      `\n  ${name}${
        present && hasContent(present) ? `, which OVERWRITES ${describe(present, destination)}` : ""
      }`
    );
    await requireApproval(
      `Do you want to migrate all workspaces to ${quote(to.name)}?${rows.join("")}`,
      options,
    );
  } else if (asks) requireConfirm(options);

  const moved: Moved[] = [];
  for (const pair of pairs) {
    const { source, found } = pair;
    if (isPending(pair)) {
      const approved = names.length > 1 && !narrowing;
      const done = await copy(pair, { approved, isLocal: to.name === "local" }, site, options);
      if (done) moved.push(done);
    } else if (to.name !== "local") {
      // Only here is it certain that the two are not one file.
      moved.push({ source, content: found });
    }
  }
  return moved;
}

/** Empties local states that have moved, so that nobody takes them for current. Each keeps its backup. */
export async function emptyMoved(
  moved: readonly Moved[],
  { dir }: Site,
  options: LockOptions,
): Promise<void> {
  for (const { source: backend, content } of moved.filter(({ content }) => hasContent(content))) {
    await withState({ dir, backend }, "migration source state", options, async (session) => {
      if (!covers(content, session)) {
        fail(
          "The local state changed during the migration",
          `Another run wrote ${backend.location} after it was copied, so it was left as it is. The folder ` +
            'has its new backend. Compare the two, and use "holdfast state push" if the local one is right.',
        );
      }
      await storeEdit(session, { changes: [], settled: session.inDoubt });
      await session.replace(emptyState());
    });
  }
}
