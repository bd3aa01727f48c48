import type { RequestTiming } from "../retry.ts";
import { PgConnection } from "./connection.ts";
import type { PgServer } from "./server.ts";

/** Up to `size` sessions, opened when needed. One that has dropped is replaced. First come, first served. */
export class SessionPool implements AsyncDisposable {
  readonly #server: PgServer;
  readonly #timing: RequestTiming;
  readonly #idle: PgConnection[] = [];
  readonly #waiting: (() => void)[] = [];
  #free: number;
  #closed: boolean = false;

  constructor(server: PgServer, timing: RequestTiming, size: number) {
    this.#server = server;
    this.#timing = timing;
    this.#free = size;
  }

  async #take(): Promise<PgConnection> {
    if (this.#closed) throw new Error("the connections have been closed");
    while (this.#idle.length > 0) {
      const connection = this.#idle.pop()!;
      if (connection.isOpen) return connection;
    }
    return await PgConnection.open(this.#server, this.#timing);
  }

  async use<T>(action: (connection: PgConnection) => Promise<T>): Promise<T> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    let connection: PgConnection | undefined;
    try {
      connection = await this.#take();
      return await action(connection);
    } finally {
      // What ended one session has most likely ended the idle ones, and finding that out would cost a retry
      // for each.
      if (connection?.isOpen === false) void this.#closeIdle();
      else if (connection) this.#idle.push(connection);
      const next = this.#waiting.shift();
      if (next) next();
      else this.#free++;
      if (this.#closed) await this.#closeIdle();
    }
  }

  async #closeIdle(): Promise<void> {
    await Promise.allSettled(this.#idle.splice(0).map((connection) => connection[Symbol.asyncDispose]()));
  }

  /** A session that is in use closes when its statement has ended. */
  [Symbol.asyncDispose](): Promise<void> {
    this.#closed = true;
    return this.#closeIdle();
  }
}
