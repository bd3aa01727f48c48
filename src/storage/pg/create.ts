import { TransientError } from "../errors.ts";
import { codeOf, NOT_PERMITTED, type PgConnection } from "./connection.ts";

/** What a statement that creates something gets when another session was faster. */
const CREATED_MEANWHILE = ["23505", "42P06", "42P07", "42710"];

/** Runs CREATE statements in one transaction. If they are `optional`, a missing privilege is no error. */
export async function createInDatabase(
  connection: PgConnection,
  statements: readonly string[],
  optional: boolean,
): Promise<void> {
  try {
    if (statements.length > 0) await connection.query(statements.join(";\n"));
  } catch (thrown) {
    if (CREATED_MEANWHILE.includes(codeOf(thrown))) {
      throw new TransientError("another run is creating the tables");
    }
    if (!optional || codeOf(thrown) !== NOT_PERMITTED) throw thrown;
  }
}
