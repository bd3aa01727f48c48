/**
 * Terraform and OpenTofu lock a workspace with an advisory lock on the id of its row. If it has no row yet, they
 * hold a creation lock for the whole run instead, and each of them uses a different key for that. holdfast holds
 * both creation keys in shared mode, which keeps those tools out. It also holds a key of its own, which keeps
 * other holdfast runs out of this workspace only.
 */
import { sleep } from "../../abort/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import { sha256 } from "../../platform/mod.ts";
import { codeOf, NOT_PERMITTED, type PgConnection } from "../../storage/pg/mod.ts";
import { describeLock, type LockInfo } from "../lock_info.ts";
import type { LeaseAttempt } from "../remote/lease_wait.ts";
import type { PgLocation } from "./location.ts";
import { describeSession, type SessionRow } from "./session_name.ts";

const TERRAFORM_CREATION_KEY = "-1";
const END_POLL_MS = 20;
const MAX_END_POLLS = 250;

/** Minus the 32-bit FNV-1 hash of the schema and the table. */
function tofuCreationKey({ settings }: PgLocation): string {
  let hash = 0x811c9dc5;
  for (const byte of Buffer.from(`${settings.schema}\0${settings.table}`)) {
    hash = Math.imul(hash, 0x01000193) ^ byte;
  }
  return String(-(hash >>> 0));
}

/** This is lower than every key that Terraform and OpenTofu use. */
function ownKey({ states, workspace }: PgLocation): string {
  return String(-(1n << 62n) - BigInt(`0x${sha256(states, "\0", workspace).slice(0, 15)}`));
}

/** Finds the session that blocks this one. If there are several, it prefers the one with the row's lock. */
async function findHolder(connection: PgConnection, target: PgLocation): Promise<SessionRow | undefined> {
  const [holder] = await connection.query<SessionRow>(
    `SELECT pid, application_name AS name, usename AS role, host(client_addr) AS host,
      to_json(backend_start) #>> '{}' AS since
    FROM (SELECT pid, (classid::bigint << 32) | objid::bigint AS key FROM pg_locks
      WHERE locktype = 'advisory' AND objsubid = 1 AND granted AND mode = 'ExclusiveLock'
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())) AS locks
    JOIN pg_stat_activity USING (pid)
    WHERE pid <> pg_backend_pid()
      AND (key IN ($1::bigint, $2::bigint, $3::bigint) OR key IN (SELECT id FROM ${target.states} WHERE name = $4))
    ORDER BY key DESC LIMIT 1`,
    [ownKey(target), TERRAFORM_CREATION_KEY, tofuCreationKey(target), target.workspace],
  );
  return holder;
}

/** The row is looked for last, in a statement of its own: a tool that has just made it still holds its key. */
async function takeKeys(connection: PgConnection, target: PgLocation): Promise<boolean> {
  const creationKeys = [TERRAFORM_CREATION_KEY, tofuCreationKey(target)];
  const [first] = await connection.query<{ taken: boolean }>(
    `SELECT CASE WHEN pg_try_advisory_lock($3::bigint)
      THEN pg_try_advisory_lock_shared($1::bigint) AND pg_try_advisory_lock_shared($2::bigint) END AS taken`,
    [...creationKeys, ownKey(target)],
  );
  if (!first!.taken) return false;
  const [row] = await connection.query<{ taken: boolean }>(
    `SELECT CASE WHEN pg_try_advisory_lock(id)
      THEN pg_advisory_unlock_shared($1::bigint) AND pg_advisory_unlock_shared($2::bigint) END AS taken
    FROM ${target.states} WHERE name = $3`,
    [...creationKeys, target.workspace],
  );
  return row === undefined || row.taken;
}

/** Closing the session would release the locks too, but only some time after the client has moved on. */
export async function releaseLocks(connection: PgConnection): Promise<void> {
  await connection.query("SELECT pg_advisory_unlock_all()");
}

/**
 * Ends the session if it still has this name, and waits for that. Returns false if that is denied or times
 * out.
 */
async function endSession(connection: PgConnection, { pid, name }: SessionRow): Promise<boolean> {
  const named = "FROM pg_stat_activity WHERE pid = $1 AND application_name = $2";
  try {
    await connection.query(`SELECT pg_terminate_backend(pid) ${named}`, [pid, name]);
  } catch (thrown) {
    if (codeOf(thrown) === NOT_PERMITTED) return false;
    throw thrown;
  }
  for (let polls = 0; polls < MAX_END_POLLS; polls++) {
    if ((await connection.query(`SELECT pid ${named}`, [pid, name])).length === 0) return true;
    await sleep(END_POLL_MS);
  }
  return false;
}

/**
 * Tries once. It ends the holder's session if its heartbeat is `expiredBeat`, or if it is an earlier one of
 * `own`.
 */
export async function tryLock(
  connection: PgConnection,
  target: PgLocation,
  own: LockInfo,
  expiredBeat?: string,
): Promise<LeaseAttempt<PgConnection>> {
  if (await takeKeys(connection, target)) return { kind: "taken", lock: connection };
  await releaseLocks(connection);
  const session = await findHolder(connection, target);
  if (!session) return { kind: "changed" };
  const { holder, lease } = describeSession(session, target.location);
  if (!lease || (holder.ID !== own.ID && lease.beat !== expiredBeat)) return { kind: "held", holder, lease };
  return await endSession(connection, session) ? { kind: "changed" } : { kind: "held", holder };
}

/** The lock belongs to a session, so this ends that session. */
export async function forceUnlock(connection: PgConnection, target: PgLocation, id: string): Promise<void> {
  const refuse = (detail: string): never => fail("Cannot unlock the state", detail);
  const session = await findHolder(connection, target) ??
    refuse(`${target.location} is not locked. PostgreSQL releases a lock when its holder's connection ends.`);
  const { holder } = describeSession(session, target.location);
  if (holder.ID !== id) {
    refuse(`The lock of ${target.location} does not have the id "${id}".\n\n${describeLock(holder)}`);
  }
  if (!await endSession(connection, session)) {
    refuse(
      `The session ${session.pid} did not end. Ending it takes the role ${session.role}, or pg_signal_backend.`,
    );
  }
}
