import type { ReservedSql, Sql } from "postgres";
import { DiagnosticError, error, messageOf } from "../../diagnostics/mod.ts";
import { isTlsRefusal } from "../../platform/network/faults.ts";
import { sendingLimitMs, waitForDistantHosts } from "../../platform/network/slow_links.ts";
import { TransientError } from "../errors.ts";
import type { RequestTiming } from "../retry.ts";
import type { PgServer } from "./server.ts";

export type SqlParameter = string | number | boolean | Uint8Array | null;

/**
 * SQLSTATEs of lost connections, conflicting transactions, too many clients, and a server that stops or
 * starts.
 */
const TRANSIENT_STATES = /^(08(?!P01)|40|53300|55P03|57P0[1235]|25006)/;
const TRANSIENT_NETWORK_CODES =
  /^(E(CONN|PIPE|TIMEDOUT|HOST|NET|AI_AGAIN|NOTFOUND|NOENT|OF)|CONNECT|TLS_HANDSHAKE)/;
const ENDED_BY_COMMAND = "57P01";
export const NOT_PERMITTED: string = "42501";

/** The SQLSTATE of a server's error, or the code of a network's. */
export function codeOf(thrown: unknown): string {
  return thrown instanceof Error && "code" in thrown ? String(thrown.code) : "";
}

/** How many bytes a parameter takes on the wire. The client sends binary data in hexadecimal. */
function wireSize(parameter: SqlParameter): number {
  return parameter instanceof Uint8Array ? 2 * parameter.length : Buffer.byteLength(String(parameter));
}

function classified(thrown: unknown): unknown {
  const code = codeOf(thrown);
  const message = messageOf(thrown);
  const transient = TRANSIENT_STATES.test(code) ||
    (TRANSIENT_NETWORK_CODES.test(code) && !isTlsRefusal({ code, message }));
  return transient ? new TransientError(message, { cause: thrown }) : thrown;
}

/** Turns a failure into an error that names the step and the server's reason. */
export async function pgStep<T>(doing: string, action: () => Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (thrown) {
    if (thrown instanceof DiagnosticError) throw thrown;
    const hint = codeOf(thrown) === "SSL_NOT_SUPPORTED" ? " To go without TLS, set sslmode=disable." : "";
    const detail = `Failed while ${doing}: ${messageOf(thrown).replace(/\.$/, "")}.${hint}`;
    throw new DiagnosticError([error("Cannot use the state in PostgreSQL", detail)], { cause: thrown });
  }
}

/**
 * One session on the server. Advisory locks belong to it, so it never reconnects: after a `TransientError` it
 * is closed for good. Statements run one after the other, and each is a durable transaction of its own.
 */
export class PgConnection implements AsyncDisposable {
  /** The id of the server process that serves this session. */
  pid: number = 0;
  /** When the server started. It differs after a restart or a failover. */
  serverStart: string = "";
  /** Whether `pg_terminate_backend` or a shutdown ended the session. */
  terminated: boolean = false;
  readonly #timeoutMs: number;
  readonly #closed: AbortController = new AbortController();
  #pool: Sql | undefined;
  #session: ReservedSql | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  private constructor(timeoutMs: number) {
    this.#timeoutMs = timeoutMs;
  }

  static async open(server: PgServer, timing: RequestTiming): Promise<PgConnection> {
    const connection = new PgConnection(timing.requestTimeoutMs);
    try {
      await connection.#connect(server);
      return connection;
    } catch (thrown) {
      await connection[Symbol.asyncDispose]();
      throw classified(thrown);
    }
  }

  async #connect(server: PgServer): Promise<void> {
    const { default: postgres } = await import("postgres");
    waitForDistantHosts();
    const connectSeconds = Number(server.options.connect_timeout ?? this.#timeoutMs / 1000);
    this.#pool = postgres({
      ...server.options,
      connect_timeout: connectSeconds,
      max: 1,
      max_lifetime: null,
      idle_timeout: 0,
      prepare: false,
      fetch_types: false,
      onnotice(): void {},
      // The client would silently try again after these two failures. Any other is reported before the timer.
      backoff: (): number => {
        setTimeout(() => this.#close("the server closed the connection, or has too many clients"));
        return connectSeconds;
      },
      onclose: (_id: number, reason: Error): void => {
        if (this.#session) this.#close(reason.cause instanceof Error ? reason.cause : reason);
      },
    });
    const hosts = server.options.host?.length ?? 1;
    this.#session = await this.#within(connectSeconds * 1000 * (hosts + 1), this.#pool.reserve());
    const [session] = await this.query<{ pid: number; start: string }>(
      `SELECT pg_backend_pid() AS pid, extract(epoch FROM pg_postmaster_start_time())::text AS start,
        CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', false) END`,
    );
    [this.pid, this.serverStart] = [session!.pid, session!.start];
  }

  get isOpen(): boolean {
    return !this.#closed.signal.aborted;
  }

  #close(reason: unknown): void {
    this.terminated ||= codeOf(reason) === ENDED_BY_COMMAND;
    if (!this.isOpen) return;
    this.#closed.abort(new TransientError(messageOf(reason), { cause: reason }));
    void this.#pool?.end({ timeout: 0 }).catch(() => {});
  }

  async #within<T>(timeoutMs: number, work: PromiseLike<T>): Promise<T> {
    const { promise, reject } = Promise.withResolvers<never>();
    const { signal } = this.#closed;
    const giveUp = (): void => reject(signal.reason);
    const timer = setTimeout(() => this.#close(`no answer for ${timeoutMs / 1000} s`), timeoutMs);
    signal.addEventListener("abort", giveUp);
    try {
      return await Promise.race([work, promise]);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
    }
  }

  /** Large parameters get more time. `timeoutFactor` multiplies it, for a statement that reads or stores much more. */
  query<Row>(
    text: string,
    parameters: readonly SqlParameter[] = [],
    timeoutFactor: number = 1,
  ): Promise<Row[]> {
    const sizeBytes = parameters.reduce((sum: number, parameter) => sum + wireSize(parameter), 0);
    const result = this.#queue.then(async () => {
      this.#closed.signal.throwIfAborted();
      try {
        const rows = await this.#within(
          sendingLimitMs(this.#timeoutMs, sizeBytes) * timeoutFactor,
          this.#session!.unsafe(text, [...parameters]),
        );
        return [...rows] as Row[];
      } catch (thrown) {
        const fault = classified(thrown);
        if (fault instanceof TransientError) this.#close(thrown);
        throw fault;
      }
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (!this.isOpen) return;
    this.#closed.abort(new TransientError("the connection was closed"));
    this.#session?.release();
    await this.#pool?.end({ timeout: 1 });
  }
}
