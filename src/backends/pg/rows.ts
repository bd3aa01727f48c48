/** The statements that read and write one workspace's rows. Each write can be repeated without harm. */
import { sha256 } from "../../platform/mod.ts";
import type { PgConnection } from "../../storage/pg/mod.ts";
import type { Stored } from "../backend.ts";
import type { PgLocation } from "./location.ts";

/** Short strings that change with each write, for conditions. A string is empty if its rows do not exist. */
export interface RowVersions {
  readonly state: string;
  readonly journal: string;
}

/** One write to a journal. */
export interface JournalRow {
  readonly journal: string;
  readonly part: number;
  readonly bytes: Uint8Array;
}

const CHUNK_LENGTH = 1 << 19;
/** A read gets a long timeout, since the size of its result is not known beforehand. */
const READ_TIMEOUT_FACTOR = 40;
/** The statement that stores a state sends only its last piece, but joins and writes all of it. */
const STORED_BYTES_PER_TIMEOUT = 1 << 20;
const STATE_VERSION = "encode(sha256(convert_to(coalesce(data, ''), 'UTF8')), 'hex')";

function liveJournal({ journal }: PgLocation): string {
  return `FROM ${journal} WHERE name = $1 AND archive = ''`;
}

/**
 * A guard for writes. A pooler in transaction mode would run the statement in a session that does not hold
 * the lock.
 */
function inSession({ pid }: PgConnection): string {
  return `pg_backend_pid() = ${pid}`;
}

export function journalVersion({ journal, part }: Omit<JournalRow, "bytes">): string {
  return `${journal} ${part}`;
}

function journalVersionQuery(target: PgLocation): string {
  return `SELECT journal::text || ' ' || part ${
    liveJournal(target)
  } ORDER BY journal DESC, part DESC LIMIT 1`;
}

export async function readVersions(
  connection: PgConnection,
  target: PgLocation,
  withJournal: boolean,
): Promise<RowVersions> {
  const [versions] = await connection.query<RowVersions>(
    `SELECT coalesce((SELECT ${STATE_VERSION} FROM ${target.states} WHERE name = $1), '') AS state,
      coalesce((${withJournal ? journalVersionQuery(target) : "NULL"}), '') AS journal`,
    [target.workspace],
  );
  return versions!;
}

function mending(goodLines: number): string {
  return "Keep a copy of the rows whose archive is ''. Of those, delete the one whose bytes hold line " +
    `${goodLines + 1}, counted in order of part, and all with a higher part. Then run "holdfast recover", ` +
    "and import what the deleted rows name.";
}

/** Uses one statement, so that the state and the journal come from the same snapshot. */
export async function readRows(
  connection: PgConnection,
  target: PgLocation,
  withJournal: boolean,
): Promise<{ stored: Stored; versions: RowVersions }> {
  const journalColumns = withJournal
    ? `(SELECT string_agg(bytes, '' ORDER BY journal, part) ${liveJournal(target)}) AS bytes,
      (${journalVersionQuery(target)}) AS version`
    : "NULL AS bytes, NULL AS version";
  const [row] = await connection.query<
    { data: string | null; bytes: Uint8Array | null; version: string | null }
  >(
    `SELECT (SELECT coalesce(data, '') FROM ${target.states} WHERE name = $1) AS data, ${journalColumns}`,
    [target.workspace],
    READ_TIMEOUT_FACTOR,
  );
  const { data, bytes, version } = row!;
  const state = data === null ? undefined : new TextEncoder().encode(data);
  const location = `the rows of "${target.workspace}" in ${target.journal}`;
  return {
    stored: { state, journal: bytes ? { bytes, location, mending } : undefined },
    versions: { state: state ? sha256(state) : "", journal: version ?? "" },
  };
}

function chunksOf(text: string): string[] {
  const chunks: string[] = [];
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = start + CHUNK_LENGTH;
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    chunks.push(text.slice(start, end));
  }
  return chunks;
}

/**
 * Returns false if the stored state has none of the `expected` versions. All but the last piece of a large
 * state are parked in variables of the session, so that journal writes and renewals pass between them.
 */
export async function writeState(
  connection: PgConnection,
  target: PgLocation,
  bytes: Uint8Array,
  expected: readonly string[],
): Promise<boolean> {
  const chunks = chunksOf(new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes));
  const last = chunks.pop() ?? "";
  for (const [at, chunk] of chunks.entries()) {
    await connection.query("SELECT set_config($1, $2, false) IS NULL", [`holdfast.piece${at}`, chunk]);
  }
  const data = `coalesce((SELECT string_agg(current_setting('holdfast.piece' || at), '' ORDER BY at)
    FROM generate_series(0, ${chunks.length - 1}) AS at), '') || $2::text`;
  const written = await connection.query(
    `WITH updated AS (
      UPDATE ${target.states} SET data = ${data}
      WHERE name = $1 AND ${
      inSession(connection)
    } AND ${STATE_VERSION} = ANY (string_to_array($3, ' ')) RETURNING id
    ), inserted AS (
      INSERT INTO ${target.states} (name, data) SELECT $1, ${data}
      WHERE $4::boolean AND ${
      inSession(connection)
    } AND NOT EXISTS (SELECT FROM ${target.states} WHERE name = $1)
      RETURNING id
    ) TABLE updated UNION ALL TABLE inserted`,
    [target.workspace, last, expected.join(" "), expected.includes("")],
    1 + Math.floor(bytes.length / STORED_BYTES_PER_TIMEOUT),
  );
  return written.length > 0;
}

/** Replaces the journal by `next`, or removes it. Returns false if it has none of the `expected` versions. */
export async function replaceJournal(
  connection: PgConnection,
  target: PgLocation,
  next: JournalRow | undefined,
  expected: readonly string[],
): Promise<boolean> {
  const [check] = await connection.query<{ passed: boolean }>(
    `WITH guard AS (
      SELECT ${inSession(connection)} AND coalesce((${journalVersionQuery(target)}), '') IN (
        SELECT json_array_elements_text($4::text::json)) AS passed
    ), removed AS (
      DELETE ${liveJournal(target)} AND journal IS DISTINCT FROM $2::uuid AND (TABLE guard)
    ), added AS (
      INSERT INTO ${target.journal} SELECT $1, '', $2::uuid, 0, $3::bytea
      WHERE $2::uuid IS NOT NULL AND (TABLE guard) ON CONFLICT DO NOTHING
    ) TABLE guard`,
    [target.workspace, next?.journal ?? null, next?.bytes ?? null, JSON.stringify(expected)],
  );
  return check!.passed;
}

/** Returns false if the part before this one is gone. */
export async function appendJournal(
  connection: PgConnection,
  target: PgLocation,
  next: JournalRow,
): Promise<boolean> {
  const [check] = await connection.query<{ passed: boolean }>(
    `WITH guard AS (
      SELECT ${inSession(connection)}
        AND EXISTS (SELECT ${liveJournal(target)} AND journal = $2::uuid AND part = $3::integer - 1) AS passed
    ), added AS (
      INSERT INTO ${target.journal} SELECT $1, '', $2::uuid, $3::integer, $4::bytea
      WHERE (TABLE guard) ON CONFLICT DO NOTHING
    ) TABLE guard`,
    [target.workspace, next.journal, next.part, next.bytes],
  );
  return check!.passed;
}

export async function archiveJournal(
  connection: PgConnection,
  target: PgLocation,
  runId: string,
  bytes: Uint8Array,
): Promise<void> {
  await connection.query(
    `INSERT INTO ${target.journal} VALUES ($1, $2, $3, 0, $4) ON CONFLICT DO NOTHING`,
    [target.workspace, runId, sha256(bytes).slice(0, 32), bytes],
  );
}

export async function deleteRows(
  connection: PgConnection,
  target: PgLocation,
  withJournal: boolean,
): Promise<void> {
  const journal = withJournal ? `WITH journal AS (DELETE FROM ${target.journal} WHERE name = $1) ` : "";
  await connection.query(`${journal}DELETE FROM ${target.states} WHERE name = $1`, [target.workspace]);
}
