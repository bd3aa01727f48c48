import { writeExactly } from "../exact_write.ts";
import type { FetchedObject, ListedObject, ObjectStore, StoreOptions } from "../object_store.ts";
import { REQUEST_TIMING, type Retry, retryBriefly } from "../retry.ts";
import { codeOf, type PgConnection, pgStep, type SqlParameter } from "./connection.ts";
import { createInDatabase } from "./create.ts";
import { SessionPool } from "./pool.ts";
import { describeServer } from "./server.ts";

/** Unqualified, so that `search_path` chooses the schema. */
const TABLE = "holdfast_store";
const INSERT = `INSERT INTO ${TABLE} VALUES ($1, $2, $3::bytea) ON CONFLICT (key)`;
const POOL_SIZE = 8;
const RETRIES = 4;
/** Long enough to read a large state, and short enough that a hung session soon leaves the pool. */
const READ_TIMEOUT_FACTOR = 4;
/** Under a stricter isolation than the default, the loser of a race gets these codes, and is rolled back. */
const ROLLED_BACK = /^40(001|P01)$/;

async function prepareTable(connection: PgConnection): Promise<void> {
  const [found] = await connection.query<{ name: string | null }>(`SELECT to_regclass('${TABLE}') AS name`);
  if (found!.name !== null) return;
  const columns = `key text COLLATE "C" PRIMARY KEY, tag text NOT NULL, bytes bytea NOT NULL`;
  await createInDatabase(connection, [`CREATE TABLE ${TABLE} (${columns})`], false);
}

/**
 * Keeps each object as a row. Every write gets a random tag, by which a retry also recognises its own result.
 */
class PgStore implements ObjectStore {
  readonly location: string;
  readonly #pool: SessionPool;
  readonly #retry: Retry;

  constructor(location: string, pool: SessionPool, retry: Retry) {
    this.location = location;
    this.#pool = pool;
    this.#retry = retry;
  }

  #query<Row>(doing: string, text: string, parameters: readonly SqlParameter[]): Promise<Row[]> {
    const run = (connection: PgConnection): Promise<Row[]> =>
      connection.query(text, parameters, READ_TIMEOUT_FACTOR);
    return pgStep(`${doing} ${this.location}`, () => this.#retry(() => this.#pool.use(run)));
  }

  async get(key: string): Promise<FetchedObject | undefined> {
    const text = `SELECT tag, bytes FROM ${TABLE} WHERE key = $1`;
    const [row] = await this.#query<{ tag: string; bytes: Uint8Array }>(`reading ${key} in`, text, [key]);
    return row && { tag: row.tag, bytes: new Uint8Array(row.bytes) };
  }

  put(key: string, bytes: Uint8Array, over?: string | null): Promise<string | undefined> {
    const tag = crypto.randomUUID();
    const where = `${key} in ${this.location}`;
    const tagOf = async (rows: Promise<unknown[]>): Promise<string | undefined> =>
      (await rows).length > 0 ? tag : undefined;
    const send = (connection: PgConnection): Promise<unknown[]> =>
      connection.query(
        over === null
          ? `${INSERT} DO NOTHING RETURNING tag`
          : over === undefined
          ? `${INSERT} DO UPDATE SET tag = $2, bytes = $3::bytea RETURNING tag`
          : `UPDATE ${TABLE} SET tag = $2, bytes = $3::bytea WHERE key = $1 AND tag = $4 RETURNING tag`,
        [key, tag, bytes, ...typeof over === "string" ? [over] : []],
      );
    const find = (connection: PgConnection): Promise<unknown[]> =>
      connection.query(`SELECT tag FROM ${TABLE} WHERE key = $1 AND tag = $2`, [key, tag]);
    return pgStep(`writing ${where}`, () =>
      writeExactly(where, this.#retry, {
        attempt: (onDoubt: () => void): Promise<string | undefined> =>
          tagOf(this.#pool.use((connection) =>
            send(connection).catch((thrown: Error) => {
              if (!ROLLED_BACK.test(codeOf(thrown.cause))) onDoubt();
              throw thrown;
            })
          )),
        ownTag: (): Promise<string | undefined> => tagOf(this.#pool.use(find)),
      }));
  }

  async list(prefix: string): Promise<ListedObject[]> {
    // Keys are ASCII, so they all sort below DEL.
    const text =
      `SELECT key, octet_length(bytes) AS size FROM ${TABLE} WHERE key >= $1 AND key < $2 ORDER BY key`;
    const rows = await this.#query<{ key: string; size: number }>("listing", text, [prefix, `${prefix}\x7f`]);
    return rows.map(({ key, size }) => ({ key, size, modifiedMs: 0 }));
  }

  async delete(keys: readonly string[]): Promise<void> {
    const text = `DELETE FROM ${TABLE} WHERE key = ANY (string_to_array($1, ' '))`;
    await this.#query("removing from", text, [keys.join(" ")]);
  }

  async deleteOne(key: string, tag?: string): Promise<void> {
    const text = `DELETE FROM ${TABLE} WHERE key = $1 AND tag = coalesce($2, tag)`;
    await this.#query("removing from", text, [key, tag ?? null]);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#pool[Symbol.asyncDispose]();
  }
}

export async function openPgStore(url: string, options: StoreOptions): Promise<ObjectStore> {
  const timing = { ...REQUEST_TIMING, ...options.timing };
  const server = await describeServer(url, options.env, options.dir);
  const retry = retryBriefly(RETRIES, timing);
  await using stack = new AsyncDisposableStack();
  const pool = stack.use(new SessionPool(server, timing, POOL_SIZE));
  await pgStep(`opening the table ${TABLE} in ${server.location}`, () => retry(() => pool.use(prepareTable)));
  stack.move();
  return new PgStore(server.location, pool, retry);
}
