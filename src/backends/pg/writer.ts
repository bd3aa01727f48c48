import { fail } from "../../diagnostics/mod.ts";
import { sha256, systemFiles } from "../../platform/mod.ts";
import { type PgConnection, pgStep } from "../../storage/pg/mod.ts";
import type { OpenRequest, StateWriter, Stored } from "../backend.ts";
import { step } from "../local/step.ts";
import { withLocalJournal } from "../remote/local_journal.ts";
import type { PgLocation } from "./location.ts";
import { LockedSession } from "./locked_session.ts";
import type { JournalAccess } from "./tables.ts";
import * as rows from "./rows.ts";

export function isReadable(access: JournalAccess): boolean {
  return access === "read" || access === "write";
}

class PgWriter implements StateWriter {
  readonly locked: boolean;
  readonly #target: PgLocation;
  readonly #session: LockedSession;
  /** The versions that the rows may have. A write that got no answer may or may not have happened. */
  #expected: Record<keyof rows.RowVersions, string[]> | undefined;
  #last: Omit<rows.JournalRow, "bytes"> | undefined;
  #access: JournalAccess = "missing";

  constructor(target: PgLocation, request: OpenRequest) {
    this.locked = request.lock !== undefined;
    this.#target = target;
    this.#session = new LockedSession(target, request, (connection) => this.#isUnchanged(connection));
  }

  get lost(): AbortSignal {
    return this.#session.lost;
  }

  async acquire(): Promise<JournalAccess> {
    this.#access = (await this.#session.acquire()).journal;
    this.#expect(await this.#session.run((connection) => this.#versions(connection)));
    return this.#access;
  }

  #versions(connection: PgConnection): Promise<rows.RowVersions> {
    return rows.readVersions(connection, this.#target, isReadable(this.#access));
  }

  #expect({ state, journal }: rows.RowVersions): void {
    this.#expected = { state: [state], journal: [journal] };
  }

  async #isUnchanged(connection: PgConnection): Promise<boolean> {
    const { state, journal } = await this.#versions(connection);
    return !this.#expected ||
      (this.#expected.state.includes(state) && this.#expected.journal.includes(journal));
  }

  #run<T>(doing: string, action: (connection: PgConnection) => Promise<T>): Promise<T> {
    return pgStep(`${doing} ${this.#target.location}`, () => this.#session.run(action));
  }

  async #write(
    what: keyof rows.RowVersions,
    version: string,
    write: (connection: PgConnection, expected: readonly string[]) => Promise<boolean>,
  ): Promise<void> {
    const expected = this.#expected!;
    expected[what].push(version);
    if (!await this.#run(`writing the ${what} of`, (connection) => write(connection, expected[what]))) {
      fail(
        "Another run changed the state",
        `The ${what} of ${this.#target.location} is no longer what this run read or wrote, so it was not ` +
          "overwritten. Was a run started with -lock=false? Run a new plan when it has ended.",
      );
    }
    expected[what] = [version];
  }

  async read(): Promise<Stored> {
    const { stored, versions } = await this.#run(
      "reading",
      (connection) => rows.readRows(connection, this.#target, isReadable(this.#access)),
    );
    this.#expect(versions);
    return stored;
  }

  async requireLock(): Promise<void> {
    await this.#run("checking the lock of", (connection) => connection.query("SELECT 1"));
  }

  writeState(bytes: Uint8Array): Promise<void> {
    return this.#write(
      "state",
      sha256(bytes),
      (connection, expected) => rows.writeState(connection, this.#target, bytes, expected),
    );
  }

  async #replaceJournal(next: rows.JournalRow | undefined): Promise<void> {
    await this.#write(
      "journal",
      next ? rows.journalVersion(next) : "",
      (connection, expected) => rows.replaceJournal(connection, this.#target, next, expected),
    );
    this.#last = next;
  }

  startJournal(bytes: Uint8Array): Promise<void> {
    return this.#replaceJournal({ journal: crypto.randomUUID(), part: 0, bytes });
  }

  async appendJournal(bytes: Uint8Array): Promise<void> {
    if (!this.#last) throw new Error("The journal has not been started.");
    const next = { journal: this.#last.journal, part: this.#last.part + 1, bytes };
    await this.#write(
      "journal",
      rows.journalVersion(next),
      (connection) => rows.appendJournal(connection, this.#target, next),
    );
    this.#last = next;
  }

  removeJournal(): Promise<void> {
    return this.#replaceJournal(undefined);
  }

  async archiveJournal(runId: string, bytes: Uint8Array): Promise<string> {
    await this.#run(
      "archiving a journal of",
      (connection) => rows.archiveJournal(connection, this.#target, runId, bytes),
    );
    return `the row of ${this.#target.journal} whose archive is '${runId}'`;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#session[Symbol.asyncDispose]();
  }
}

/**
 * Undefined if the journal can use its table. A journal that is already on the disk stays there until
 * recovered.
 */
async function reasonForLocalJournal(target: PgLocation, access: JournalAccess): Promise<string | undefined> {
  const { journal, localJournal, settings } = target;
  if (access === "missing") {
    const cause = settings.skipTable ? "skip_table_creation is set" : "this role may not create it";
    return `The table ${journal} does not exist, and ${cause}.`;
  }
  if (access !== "write") return `This role lacks SELECT, INSERT or DELETE on ${journal}.`;
  const left = await step(`reading ${localJournal}`, () => systemFiles.stat(localJournal));
  return left && `An earlier run could not use ${journal}, and left its journal on this disk.`;
}

export async function openWriter(target: PgLocation, request: OpenRequest): Promise<StateWriter> {
  await using stack = new AsyncDisposableStack();
  const writer = stack.use(new PgWriter(target, request));
  const reason = await reasonForLocalJournal(target, await writer.acquire());
  const stranded = reason && (await writer.read()).journal;
  if (stranded) {
    fail(
      "The journal in PostgreSQL cannot be recovered from here",
      `${reason} But another run left work in ${stranded.location}. Run "holdfast recover" with a role ` +
        "that may change that table, in a folder without a journal of its own.",
    );
  }
  stack.move();
  return reason
    ? withLocalJournal(writer, { path: target.localJournal, reason, onWarning: request.onWarning })
    : writer;
}
