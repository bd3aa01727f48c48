/**
 * A holder describes itself and its lease in its session's `application_name`. Every role can read that, it
 * needs no table and no right to write, and it goes when the lock goes. It holds 63 bytes.
 */
import type { LockInfo } from "../lock_info.ts";
import type { SeenLease } from "../remote/lease_wait.ts";

/** From `pg_stat_activity`, which hides the host and the time from other roles. */
export interface SessionRow {
  readonly pid: number;
  readonly name: string;
  readonly role: string | null;
  readonly host: string | null;
  readonly since: string | null;
}

const NAME = /^holdfast1 ([\w-]{22}) ([0-9a-z]+) ([0-9a-z]+) (.*)$/;
const RENEWAL_CYCLE = 36 ** 3;
const MAX_NAME_BYTES = 63;

export function sessionName(lock: LockInfo, leaseMs: number, renewal: number): string {
  const id = Buffer.from(lock.ID.replaceAll("-", ""), "hex").toString("base64url");
  const numbers = [Math.ceil(leaseMs), renewal % RENEWAL_CYCLE].map((number) => number.toString(36));
  return ["holdfast1", id, ...numbers, lock.Operation].join(" ").slice(0, MAX_NAME_BYTES);
}

/** A lock of Terraform or OpenTofu has no lease, and its id is made from the session's process id. */
export function describeSession(
  session: SessionRow,
  location: string,
): { holder: LockInfo; lease?: SeenLease } {
  const [, id, duration = "", , operation = ""] = NAME.exec(session.name) ?? [];
  const hex = id && Buffer.from(id, "base64url").toString("hex");
  const holder = {
    ID: hex?.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-") ?? `session-${session.pid}`,
    Operation: operation,
    Info: `PostgreSQL session ${session.pid}`,
    Who: [session.role, session.host].filter(Boolean).join("@"),
    Version: id ? "holdfast" : "",
    Created: session.since ?? "",
    Path: location,
  };
  const beat = `${session.pid} ${session.name}`;
  return id ? { holder, lease: { durationMs: parseInt(duration, 36), beat } } : { holder };
}
