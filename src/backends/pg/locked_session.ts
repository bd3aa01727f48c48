import { fail } from "../../diagnostics/mod.ts";
import { type Retry, retryBriefly, TransientError } from "../../storage/mod.ts";
import { PgConnection } from "../../storage/pg/mod.ts";
import type { OpenRequest } from "../backend.ts";
import type { LockInfo } from "../lock_info.ts";
import { Lease, now } from "../remote/lease.ts";
import { waitForLease } from "../remote/lease_wait.ts";
import { retryThroughOutage } from "../remote/outage.ts";
import { releaseLocks, tryLock } from "./advisory_lock.ts";
import type { PgLocation } from "./location.ts";
import { sessionName } from "./session_name.ts";
import { type FoundTables, prepareTables } from "./tables.ts";

export const BRIEF_RETRIES: number = 3;

/**
 * One run's session on the server, with the lock if it asked for one. The lock belongs to the session, so
 * what is sent through it cannot outlive the lock. A session that drops is replaced, and locked again.
 */
export class LockedSession implements AsyncDisposable {
  readonly #target: PgLocation;
  readonly #request: OpenRequest;
  readonly #isUnchanged: (connection: PgConnection) => Promise<boolean>;
  readonly #retry: Retry;
  readonly #lost: AbortController = new AbortController();
  #connection: PgConnection | undefined;
  #resuming: Promise<PgConnection> | undefined;
  #lease: Lease | undefined;
  #renewal: number = 0;
  #closed: boolean = false;

  /** `isUnchanged` says whether the rows are as this run left them. */
  constructor(
    target: PgLocation,
    request: OpenRequest,
    isUnchanged: (connection: PgConnection) => Promise<boolean>,
  ) {
    this.#target = target;
    this.#request = request;
    this.#isUnchanged = isUnchanged;
    this.#retry = retryThroughOutage(target.location, request, target.timing);
  }

  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /**
   * Renews the lease. From version 14 the server ends a session that stays silent for a whole lease, which
   * frees the lock for Terraform and OpenTofu too. Returns false if the statement ran in another session.
   */
  async #renew(connection: PgConnection, lock: LockInfo): Promise<boolean> {
    const { leaseMs } = this.#target.timing;
    const renewed = await connection.query(
      `SELECT set_config('application_name', $1, false),
        CASE WHEN current_setting('idle_session_timeout', true) IS NOT NULL
          THEN set_config('idle_session_timeout', $2, false) END
      WHERE pg_backend_pid() = $3`,
      [sessionName(lock, leaseMs, this.#renewal++), String(Math.ceil(leaseMs)), connection.pid],
    );
    return renewed.length > 0;
  }

  async #requireRenewal(connection: PgConnection, lock: LockInfo): Promise<void> {
    if (await this.#renew(connection, lock)) return;
    fail(
      "The connection to PostgreSQL is shared",
      "Statements ran in different sessions, so no advisory lock would hold. Connect to the server itself, " +
        "or to a pooler in session mode.",
    );
  }

  /** Creates the tables and takes the lock. */
  async acquire(): Promise<FoundTables> {
    const { server, settings, location, timing } = this.#target;
    const { lock, graceful } = this.#request;
    const connected = <T>(action: (connection: PgConnection) => Promise<T>): Promise<T> =>
      retryBriefly(BRIEF_RETRIES, timing, graceful)(async () => {
        if (!this.#connection?.isOpen) this.#connection = await PgConnection.open(server, timing);
        return await action(this.#connection);
      });
    const tables = await connected((connection) => prepareTables(connection, settings));
    if (!lock) return tables;
    let since = now();
    await waitForLease(location, this.#request, timing, (expiredBeat) =>
      connected(async (connection) => {
        since = now();
        await this.#requireRenewal(connection, lock);
        return await tryLock(connection, this.#target, lock, expiredBeat);
      }));
    const renew = async (): Promise<boolean> => await this.#renew(await this.#session(), lock);
    this.#lease = new Lease({ location, leaseMs: timing.leaseMs, since, renew });
    this.#lease.lost.addEventListener("abort", () => this.#lose("its session was replaced by another"));
    return tables;
  }

  #lose(reason: string): void {
    this.#lost.abort(`the state lock was lost: ${reason}`);
    this.#lease?.lose();
  }

  #requireHeld(): void {
    const { location } = this.#target;
    if (this.lost.aborted) {
      fail(
        "The state lock was lost",
        `This run writes nothing more to ${location}, since ${this.lost.reason}. Run a new plan when the ` +
          "other run has ended.",
      );
    }
    if (this.#closed) fail("The state is closed", `The lock of ${location} has been released.`);
  }

  /** Takes the lock again in the session `next`. Returns the reason if the run must not continue there. */
  async #reasonToStop(previous: PgConnection, next: PgConnection): Promise<string | undefined> {
    const { lock } = this.#request;
    if (!lock) return undefined;
    if (previous.terminated && previous.serverStart === next.serverStart) {
      return "it was taken over or removed";
    }
    await this.#requireRenewal(next, lock);
    let attempt = await tryLock(next, this.#target, lock);
    if (attempt.kind === "changed") attempt = await tryLock(next, this.#target, lock);
    if (attempt.kind === "changed") throw new TransientError("the lock keeps changing hands");
    if (attempt.kind === "held") return "another run took it while the connection was down";
    return await this.#isUnchanged(next) ? undefined : "another run wrote while the connection was down";
  }

  async #resume(previous: PgConnection): Promise<PgConnection> {
    await using stack = new AsyncDisposableStack();
    const next = stack.use(await PgConnection.open(this.#target.server, this.#target.timing));
    const reasonToStop = await this.#reasonToStop(previous, next);
    if (reasonToStop) this.#lose(reasonToStop);
    this.#requireHeld();
    stack.move();
    return this.#connection = next;
  }

  async #session(): Promise<PgConnection> {
    this.#requireHeld();
    const connection = this.#connection!;
    if (connection.isOpen) return connection;
    return await (this.#resuming ??= this.#resume(connection).finally(() => this.#resuming = undefined));
  }

  /** Runs `action` in a session that holds the lock, and again in a new one if that drops. */
  run<T>(action: (connection: PgConnection) => Promise<T>): Promise<T> {
    return this.#retry(async () => await action(await this.#session()));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closed = true;
    await this.#lease?.[Symbol.asyncDispose]();
    await using connection = this.#connection;
    // If this fails the session has ended, and its locks with it.
    if (connection && this.#lease) await releaseLocks(connection).catch(() => {});
  }
}
