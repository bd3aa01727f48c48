import { sha256 } from "../../platform/mod.ts";
import { createInDatabase, type PgConnection } from "../../storage/pg/mod.ts";

export interface TableSettings {
  readonly schema: string;
  readonly table: string;
  readonly index: string;
  readonly skipSchema: boolean;
  readonly skipTable: boolean;
  readonly skipIndex: boolean;
}

/** Quoted and qualified, to be put into statements. */
export interface TableNames {
  readonly states: string;
  readonly journal: string;
}

/** What the session may do with the journal's table. */
export type JournalAccess = "missing" | "none" | "read" | "write";

export interface FoundTables {
  readonly schema: boolean;
  readonly states: boolean;
  readonly index: boolean;
  readonly journal: JournalAccess;
}

/** The server cuts longer names short. */
const MAX_NAME_BYTES = 63;
const SEQUENCE = "public.global_states_id_seq";

function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** The name carries the version of the table's layout. */
function journalName(table: string): string {
  const name = `${table}_holdfast_journal_v1`;
  return Buffer.byteLength(name) <= MAX_NAME_BYTES
    ? name
    : `${sha256(table).slice(0, 32)}_holdfast_journal_v1`;
}

export function tableNames({ schema, table }: TableSettings): TableNames {
  return {
    states: `${quoted(schema)}.${quoted(table)}`,
    journal: `${quoted(schema)}.${quoted(journalName(table))}`,
  };
}

export async function findTables(connection: PgConnection, settings: TableSettings): Promise<FoundTables> {
  const [found] = await connection.query<FoundTables>(
    `WITH space AS (SELECT oid FROM pg_namespace WHERE nspname = $1::name),
      related AS (SELECT oid, relname FROM pg_class WHERE relnamespace = (TABLE space))
    SELECT EXISTS (TABLE space) AS schema,
      EXISTS (SELECT FROM related WHERE relname = $2::name) AS states,
      EXISTS (SELECT FROM related WHERE relname = $3::name) AS index,
      coalesce((SELECT CASE
        WHEN NOT has_table_privilege(oid, 'SELECT') THEN 'none'
        WHEN has_table_privilege(oid, 'INSERT') AND has_table_privilege(oid, 'DELETE') THEN 'write'
        ELSE 'read' END FROM related WHERE relname = $4::name), 'missing') AS journal`,
    [settings.schema, settings.table, settings.index, journalName(settings.table)],
  );
  return found!;
}

/** Whoever may read or change the states gets the same right to the journal, and nobody else by default. */
async function journalStatements(
  connection: PgConnection,
  { states, journal }: TableNames,
): Promise<string[]> {
  const grants = await connection.query<{ role: string; writes: boolean }>(
    `SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role,
      bool_or(privilege_type = 'UPDATE') AS writes
    FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
    WHERE oid = $1::text::regclass GROUP BY grantee HAVING bool_or(privilege_type = 'SELECT')`,
    [states],
  );
  return [
    `CREATE TABLE ${journal} (name text, archive text, journal uuid, part integer, bytes bytea NOT NULL,
      PRIMARY KEY (name, archive, journal, part))`,
    ...grants.map(({ role, writes }) =>
      `GRANT SELECT${writes ? ", INSERT, DELETE" : ""} ON ${journal} TO ${role}`
    ),
  ];
}

/**
 * Creates what Terraform would, and the journal's table. It skips what exists, so a restricted role works
 * too.
 */
export async function prepareTables(connection: PgConnection, settings: TableSettings): Promise<FoundTables> {
  const names = tableNames(settings);
  const found = await findTables(connection, settings);
  const needsTable = !found.states && !settings.skipTable;
  const needsIndex = !found.index && !settings.skipIndex;
  const needsJournal = found.journal === "missing" && !settings.skipTable;
  if (found.states && !needsIndex && !needsJournal) return found;
  await createInDatabase(connection, [
    ...found.schema || settings.skipSchema ? [] : [`CREATE SCHEMA IF NOT EXISTS ${quoted(settings.schema)}`],
    ...needsTable
      ? [
        `CREATE SEQUENCE IF NOT EXISTS ${SEQUENCE} AS bigint`,
        `CREATE TABLE IF NOT EXISTS ${names.states} (
          id bigint NOT NULL DEFAULT nextval('${SEQUENCE}') PRIMARY KEY, name text UNIQUE, data text)`,
      ]
      : [],
    ...needsIndex
      ? [`CREATE UNIQUE INDEX IF NOT EXISTS ${quoted(settings.index)} ON ${names.states} (name)`]
      : [],
  ], found.states);
  if (needsJournal) await createInDatabase(connection, await journalStatements(connection, names), true);
  return await findTables(connection, settings);
}
