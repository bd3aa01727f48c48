import { fail } from "../../diagnostics/mod.ts";
import { sha256 } from "../../platform/mod.ts";
import type { HttpReply } from "../../platform/network/http.ts";
import type { Retry } from "../../storage/mod.ts";
import type { OpenRequest, RunReport, StateWriter, Stored } from "../backend.ts";
import { describeLock, parseLockInfo, whoRuns } from "../lock_info.ts";
import type { Lease } from "../remote/lease.ts";
import { readLocalJournal } from "../remote/local_journal.ts";
import { retryThroughOutage } from "../remote/outage.ts";
import { displayUrl, type HttpClient, httpStep } from "./client.ts";
import {
  call,
  CONDITION_FAILED,
  getStored,
  LOCK_GONE,
  LOCKED,
  NO_JOURNAL,
  type RouteRequest,
  routeUrl,
  versionIn,
} from "./routes.ts";
import { RunReporter } from "./run_reporter.ts";
import { ServedLock } from "./served_lock.ts";
import { refuseChangedState } from "./state.ts";

/**
 * One run's lock, journal and snapshots on `holdfast serve`. Each request carries all its conditions and is
 * safe to repeat, so any server of the same store can answer it.
 */
export class ServedWriter implements StateWriter {
  readonly #client: HttpClient;
  readonly #retry: Retry;
  /** Where the journal was while the server was a plain one. */
  readonly #localPath: string;
  readonly #neverLost: AbortSignal = new AbortController().signal;
  #lock: ServedLock | undefined;
  #lease: Lease | undefined;
  /** Both are undefined until this run has read or written them. */
  #version: number | undefined;
  #journalId: string | undefined;
  #journalBytes: number = 0;
  /** The last journal that this writer started, as opposed to one that it found. */
  #ownJournalId: string = NO_JOURNAL;
  #total: number | undefined;
  readonly #reporter: RunReporter;
  /** Writes that failed may have happened all the same, and must not be taken for another run's. */
  #unconfirmedStates: Uint8Array[] = [];
  #unconfirmedJournalIds: string[] = [];
  #closed: boolean = false;

  private constructor(client: HttpClient, request: OpenRequest, localPath: string) {
    this.#client = client;
    this.#localPath = localPath;
    this.#reporter = new RunReporter(client, request.lock !== undefined);
    this.#retry = retryThroughOutage(client.location, request, client.timing);
  }

  static async open(client: HttpClient, request: OpenRequest, localPath: string): Promise<ServedWriter> {
    await using stack = new AsyncDisposableStack();
    const writer = stack.use(new ServedWriter(client, request, localPath));
    writer.#lock = request.lock && new ServedLock(client, request.lock, request, localPath);
    writer.#lease = await writer.#lock?.acquire();
    stack.move();
    return writer;
  }

  get locked(): boolean {
    return this.#lease !== undefined;
  }

  get lost(): AbortSignal {
    return this.#lease?.lost ?? this.#neverLost;
  }

  #step<T>(doing: string, attempt: () => Promise<T>): Promise<T> {
    return httpStep(`${doing} ${this.#client.location}`, () =>
      this.#retry(async () => {
        if (this.#closed) throw new Error("its lock has been released");
        return await attempt();
      }));
  }

  /** Undefined if the write's condition failed. */
  async #write(write: RouteRequest): Promise<HttpReply | undefined> {
    const query = { ...write.query, ID: this.#lock?.info.ID, who: this.#lock ? undefined : whoRuns() };
    const reply = await call(this.#client, { ...write, query }, [CONDITION_FAILED, LOCK_GONE, LOCKED]);
    if (reply.status === CONDITION_FAILED) return undefined;
    if (reply.status !== 200) this.#lease?.lose();
    // An answer that comes after a long pause must not start an operation.
    await this.#lease?.confirm();
    if (reply.status === 200) return reply;
    const holder = parseLockInfo(reply.body);
    fail(
      "The state is locked",
      `The server takes no write to ${this.#client.location} from a run with -lock=false while another run ` +
        `holds the lock.${holder ? `\n\n${describeLock(holder)}` : ""}`,
    );
  }

  #refuseChangedJournal(): never {
    return refuseChangedState(`The journal of ${this.#client.location}`);
  }

  async read(): Promise<Stored> {
    const formerJournal = await readLocalJournal(this.#localPath);
    const { stored, version, journalId } = await this.#step("reading", () => getStored(this.#client));
    this.#version = version;
    this.#journalId = journalId;
    return { ...stored, formerJournal };
  }

  async writeState(bytes: Uint8Array): Promise<void> {
    const put = (version: number | undefined): Promise<HttpReply | undefined> =>
      this.#write({
        method: "PUT",
        route: "state",
        query: { version, journal: this.#ownJournalId },
        body: bytes,
      });
    const putOverOwn = async (): Promise<HttpReply | undefined> => {
      const { stored: { state }, version } = await getStored(this.#client);
      const own = state &&
        this.#unconfirmedStates.some((unconfirmed) => Buffer.compare(unconfirmed, state) === 0);
      return own ? await put(version) : undefined;
    };
    this.#unconfirmedStates.push(bytes);
    this.#version = await this.#step(
      "writing",
      async () =>
        versionIn(
          await put(this.#version) ?? await putOverOwn() ?? refuseChangedState(this.#client.location),
        ),
    );
    this.#unconfirmedStates = [];
  }

  expectOperations(total: number): void {
    this.#total = total;
  }

  report(report: RunReport): void {
    this.#reporter.note(report);
  }

  async #replaceJournal(id: string, write: Omit<RouteRequest, "route">): Promise<void> {
    const candidates = [this.#journalId, ...this.#unconfirmedJournalIds];
    this.#unconfirmedJournalIds.push(id);
    await this.#step("writing the journal of", async () => {
      // The outcome goes first, so that the page never shows the run as ended without it.
      await this.#reporter.flush();
      for (const over of candidates) {
        if (await this.#write({ ...write, route: "journal", query: { ...write.query, over } })) return;
      }
      this.#refuseChangedJournal();
    });
    this.#unconfirmedJournalIds = [];
    this.#journalId = id;
    this.#journalBytes = write.body?.length ?? 0;
  }

  async startJournal(bytes: Uint8Array): Promise<void> {
    const opening = this.#reporter.opening();
    const query = { journal: crypto.randomUUID(), total: this.#total, ...opening };
    this.#total = undefined;
    await this.#replaceJournal(query.journal, { method: "PUT", query, body: bytes });
    this.#ownJournalId = query.journal;
    if (opening) void this.#reporter.follow(query.journal);
  }

  async appendJournal(bytes: Uint8Array): Promise<void> {
    const query = { journal: this.#journalId, offset: this.#journalBytes };
    const append = { method: "POST", route: "journal", query, body: bytes };
    await this.#step(
      "writing the journal of",
      async () => await this.#write(append) ?? this.#refuseChangedJournal(),
    );
    this.#journalBytes += bytes.length;
  }

  removeJournal(): Promise<void> {
    return this.#replaceJournal(NO_JOURNAL, { method: "DELETE" });
  }

  async archiveJournal(runId: string, bytes: Uint8Array): Promise<string> {
    const route = `archive/${/^[a-z\d-]{1,64}$/.test(runId) ? runId : sha256(runId)}`;
    const put = { method: "PUT", route, body: bytes };
    await this.#step(
      "archiving a journal of",
      async () => await this.#write(put) ?? this.#refuseChangedJournal(),
    );
    return displayUrl(routeUrl(this.#client, route));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    // Side by side, so that a slow report cannot use up the short time that an urgent abort leaves for the lock.
    await Promise.all([this.#reporter.end(), this.#lock?.[Symbol.asyncDispose]()]);
  }
}
