import { quote } from "../../addresses/mod.ts";
import type { Workspaces } from "../../backends/mod.ts";
import { fail, warning } from "../../diagnostics/mod.ts";
import { readState } from "../../persist/mod.ts";
import { emptyState } from "../../state/mod.ts";
import type { WorkingFolder } from "../folder/folder.ts";
import { type LockOptions, throwIfInterrupted, withState } from "../session.ts";
import { storeEdit } from "../state/edit.ts";
import { type BackendSettings, openWorkspaces } from "./backend.ts";
import {
  copyWorkspace,
  covers,
  describeState,
  differs,
  hasContent,
  isPending,
  type MigratedState,
  type MigrationOptions,
  readPair,
  requireConfirm,
  type WorkspacePair,
} from "./workspace_copy.ts";

// The old backend is not changed, and remains the folder's backend, until every state has been copied. So a
// migration that is killed loses nothing, and the same command finishes it.

async function readPairs(
  from: Workspaces,
  to: Workspaces,
  names: readonly string[],
): Promise<WorkspacePair[]> {
  const listed = new Set(await to.list());
  const pairs: WorkspacePair[] = [];
  for (const name of names) {
    const target = to.onlyDefault ? "default" : name;
    pairs.push(await readPair(name, from.backend(name), to.backend(target), listed.has(target)));
  }
  return pairs;
}

/** Whether any of these workspaces has a state that is not empty. */
async function holdsState(
  workspaces: Workspaces,
  names: readonly string[],
  countsUnreadable: boolean,
): Promise<boolean> {
  for (const name of names) {
    if (await readState(workspaces.backend(name)).then(hasContent, () => countsUnreadable)) return true;
  }
  return false;
}

/** The states of two backends, side by side. */
interface Migration {
  readonly to: BackendSettings;
  /** The workspaces of the old backend. */
  readonly names: readonly string[];
  /** Set if there are several, and the new backend has no workspaces. Only the selected one is then copied. */
  readonly narrowing: boolean;
  readonly pairs: readonly WorkspacePair[];
}

async function compareBackends(
  old: Workspaces,
  names: readonly string[],
  to: BackendSettings,
  folder: WorkingFolder,
): Promise<Migration> {
  const next = await openWorkspaces(to, folder);
  const narrowing = next.onlyDefault === true && names.length > 1;
  return { to, names, narrowing, pairs: await readPairs(old, next, narrowing ? [folder.workspace] : names) };
}

/** The question about all workspaces together. With only one, `copyWorkspace` asks while it holds the locks. */
function workspacesQuestion(
  { to, names, narrowing, pairs }: Migration,
  { workspace }: WorkingFolder,
): string | undefined {
  if (narrowing) {
    return `The ${quote(to.name)} backend has no workspaces. Do you want to copy only your current one?\n  ` +
      `${quote(workspace)} becomes the default workspace, and these stay behind: ` +
      `${names.filter((name) => name !== workspace).join(", ")}.`;
  }
  if (names.length === 1 || !pairs.some(differs)) return undefined;
  const rows = pairs.filter(isPending).map(({ name, present, destination }) =>
    `\n  ${name}${
      present && hasContent(present) ? `, which OVERWRITES ${describeState(present, destination)}` : ""
    }`
  );
  return `Do you want to migrate all workspaces to ${quote(to.name)}?${rows.join("")}`;
}

/** Locks a workspace only to copy it. Returns the states that moved, or undefined if the user refused them all. */
async function copyAll(
  migration: Migration,
  folder: WorkingFolder,
  options: MigrationOptions,
): Promise<MigratedState[] | undefined> {
  const { to, names, narrowing, pairs } = migration;
  // Without input, this fails before anything is locked.
  if (pairs.some(differs)) requireConfirm(options);
  const question = workspacesQuestion(migration, folder);
  if (question !== undefined && !await requireConfirm(options)(question)) {
    throwIfInterrupted(options);
    return undefined;
  }
  const moved: MigratedState[] = [];
  for (const pair of pairs) {
    const { source, found } = pair;
    if (isPending(pair)) {
      const approved = names.length > 1 && !narrowing;
      const done = await copyWorkspace(pair, { approved, isLocal: to.name === "local" }, folder, options);
      if (done) moved.push(done);
    } else if (to.name !== "local") {
      // Only with a remote destination is it certain that the source and the destination are not the same
      // file.
      moved.push({ source, content: found });
    }
  }
  return moved;
}

/** Copies what `from` has and `to` lacks. Returns the states that moved. */
export async function migrateStates(
  from: BackendSettings,
  to: BackendSettings,
  folder: WorkingFolder,
  options: MigrationOptions,
): Promise<MigratedState[]> {
  const old = await openWorkspaces(from, folder);
  const names = await old.list();
  // A state that cannot be read counts, so that its error is reported.
  if ((names.length === 1 || from.name === "local") && !await holdsState(old, names, true)) return [];
  return await copyAll(await compareBackends(old, names, to, folder), folder, options) ??
    fail("Migration cancelled", "Nothing was changed, and the folder still has its previous backend.");
}

/** As `migrateStates`, for a folder's first backend under `-reconfigure`. Without a yes, it only warns. */
export async function offerLocalStates(
  local: BackendSettings,
  to: BackendSettings,
  folder: WorkingFolder,
  options: MigrationOptions,
): Promise<MigratedState[]> {
  const old = await openWorkspaces(local, folder);
  const names = await old.list();
  if (!await holdsState(old, names, false)) return [];
  // A damaged state in the new backend must not keep `init` from recording that backend, which its repair needs.
  const migration = await compareBackends(old, names, to, folder).catch(() => undefined);
  const sources = migration?.pairs.filter(differs).map(({ source }) => source) ??
    names.map((name) => old.backend(name));
  if (sources.length === 0) return [];
  const moved = migration && options.confirm && await copyAll(migration, folder, options) || [];
  if (moved.length === 0) {
    const detail = `Nothing was copied from ${
      sources.map(({ location }) => location).join(", ")
    }, so an apply may ` +
      'create its objects again. To copy a state to the new backend, run "holdfast state push" on its file.';
    options.onNotice({ kind: "warning", diagnostic: warning("A local state was left behind", detail) });
  }
  return moved;
}

/**
 * Empties the local states that were migrated, so that nobody mistakes them for current. Each keeps its
 * backup.
 */
export async function emptyMoved(
  moved: readonly MigratedState[],
  { dir }: WorkingFolder,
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
