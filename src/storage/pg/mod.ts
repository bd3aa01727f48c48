/** A table in PostgreSQL as an `ObjectStore`, and the connection that the pg backend shares with it. */
export { codeOf, NOT_PERMITTED, PgConnection, pgStep } from "./connection.ts";
export { createInDatabase } from "./create.ts";
export { describeServer, type PgServer } from "./server.ts";
export { openPgStore } from "./store.ts";
