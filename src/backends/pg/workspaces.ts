import { fail } from "../../diagnostics/mod.ts";
import { retryBriefly } from "../../storage/mod.ts";
import { describeServer, PgConnection, pgStep } from "../../storage/pg/mod.ts";
import { type Environment, processEnvironment } from "../../platform/mod.ts";
import { BOOL, STRING, type Value } from "../../values/mod.ts";
import {
  type Backend,
  type BackendFolders,
  type BackendType,
  DEFAULT_WORKSPACE,
  type OpenRequest,
  type StateWriter,
  type Stored,
  type Workspaces,
} from "../backend.ts";
import { localJournalPath } from "../local_files.ts";
import { type ArgumentTable, readArguments, schemaOf } from "../remote/arguments.ts";
import { readWithLocalJournal, removeLocalJournal } from "../remote/local_journal.ts";
import { REMOTE_TIMING, remotePacing, type Timing } from "../remote/timing.ts";
import { forceUnlock } from "./advisory_lock.ts";
import { BRIEF_RETRIES } from "./locked_session.ts";
import type { PgLocation } from "./location.ts";
import { deleteRows, readRows } from "./rows.ts";
import { findTables, type FoundTables, tableNames, type TableSettings } from "./tables.ts";
import { isReadable, openWriter } from "./writer.ts";

const ARGUMENTS = {
  conn_str: [STRING, "PG_CONN_STR"],
  schema_name: [STRING, "PG_SCHEMA_NAME"],
  table_name: [STRING, "PG_TABLE_NAME"],
  index_name: [STRING, "PG_INDEX_NAME"],
  skip_schema_creation: [BOOL, "PG_SKIP_SCHEMA_CREATION"],
  skip_table_creation: [BOOL, "PG_SKIP_TABLE_CREATION"],
  skip_index_creation: [BOOL, "PG_SKIP_INDEX_CREATION"],
} as const satisfies ArgumentTable<string>;

/** Runs `action` in a session of its own. A table that nobody is going to create is an error, not "no state". */
function withSession<T>(
  target: PgLocation,
  doing: string,
  action: (connection: PgConnection, found: FoundTables) => Promise<T>,
): Promise<T> {
  const { server, settings, timing } = target;
  return pgStep(doing, () =>
    retryBriefly(BRIEF_RETRIES, timing)(async () => {
      await using connection = await PgConnection.open(server, timing);
      const found = await findTables(connection, settings);
      if (!found.states && (settings.skipTable || (settings.skipSchema && !found.schema))) {
        throw new Error(
          `the table ${target.states} does not exist, and the backend's settings skip its creation`,
        );
      }
      return await action(connection, found);
    }));
}

function pgBackend(target: PgLocation): Backend {
  const { location } = target;
  const read = async (connection: PgConnection, found: FoundTables): Promise<Stored> =>
    found.states ? (await readRows(connection, target, isReadable(found.journal))).stored : {};
  return {
    location,
    identity: location,
    pacing: remotePacing(),
    read: (): Promise<Stored> =>
      readWithLocalJournal(target.localJournal, () => withSession(target, `reading ${location}`, read)),
    open: (request: OpenRequest): Promise<StateWriter> =>
      pgStep(`opening ${location}`, () => openWriter(target, request)),
    forceUnlock: (id: string): Promise<void> =>
      withSession(target, `unlocking ${location}`, (connection) => forceUnlock(connection, target, id)),
  };
}

async function listWorkspaces(target: PgLocation): Promise<string[]> {
  const rows = await withSession(
    target,
    `listing the workspaces in ${target.server.location}`,
    async (connection, found) =>
      found.states
        ? await connection.query<{ name: string | null }>(`SELECT name FROM ${target.states}`)
        : [],
  );
  const names = rows.flatMap(({ name }) => name === null || name === DEFAULT_WORKSPACE ? [] : [name]);
  return [DEFAULT_WORKSPACE, ...names.sort()];
}

async function deleteWorkspace(target: PgLocation): Promise<void> {
  if (target.workspace === DEFAULT_WORKSPACE) {
    fail("Cannot delete the default workspace", "It always exists.");
  }
  await withSession(target, `deleting ${target.location}`, async (connection, found) => {
    if (found.states) await deleteRows(connection, target, found.journal === "write");
  });
  await removeLocalJournal(target.localJournal);
}

async function pgWorkspaces(
  config: Value,
  folders: BackendFolders,
  env: Environment,
  timing: Timing,
): Promise<Workspaces> {
  const { dir, dataDir } = folders;
  const given = readArguments("pg", ARGUMENTS, config, env);
  const server = await describeServer(given.text("conn_str") ?? "", env, dir);
  const settings: TableSettings = {
    schema: given.text("schema_name") ?? "terraform_remote_state",
    table: given.text("table_name") ?? "states",
    index: given.text("index_name") ?? "states_by_name",
    skipSchema: given.flag("skip_schema_creation"),
    skipTable: given.flag("skip_table_creation"),
    skipIndex: given.flag("skip_index_creation"),
  };
  const locate = (workspace: string): PgLocation => {
    const location = `${server.location}/${settings.schema}.${settings.table}/${workspace}`;
    const localJournal = localJournalPath(dataDir, location);
    return { ...tableNames(settings), server, settings, timing, workspace, location, localJournal };
  };
  return {
    backend: (name: string): Backend => pgBackend(locate(name)),
    list: (): Promise<string[]> => listWorkspaces(locate(DEFAULT_WORKSPACE)),
    delete: (name: string): Promise<void> => deleteWorkspace(locate(name)),
  };
}

export function pgBackendType(
  timing: Timing = REMOTE_TIMING,
  env: Environment = processEnvironment(),
): BackendType {
  return {
    schema: schemaOf(ARGUMENTS),
    open: (config: Value, folders: BackendFolders): Promise<Workspaces> =>
      pgWorkspaces(config, folders, env, timing),
  };
}
