import type { PgServer } from "../../storage/pg/mod.ts";
import type { Timing } from "../remote/timing.ts";
import type { TableNames, TableSettings } from "./tables.ts";

/** Where one workspace's state is. */
export interface PgLocation extends TableNames {
  readonly server: PgServer;
  readonly settings: TableSettings;
  readonly timing: Timing;
  readonly workspace: string;
  readonly location: string;
  /** Where the journal is if the database cannot hold it. */
  readonly localJournal: string;
}
