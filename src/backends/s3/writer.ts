import { diagnosticsOf, fail, warning } from "../../diagnostics/mod.ts";
import type { OpenRequest, StateWriter, Stored } from "../backend.ts";
import { readWithLocalJournal, withLocalJournal } from "../remote/local_journal.ts";
import { briefly, patiently, type Retry } from "../remote/patience.ts";
import { isDenial, unlessDenied } from "./faults.ts";
import { acquireLock, type HeldLock } from "./lock.ts";
import { type Parts, partsOf, type Place } from "./place.ts";
import { RunJournal } from "./run_journal.ts";

function reasonOf(thrown: unknown): string {
  return diagnosticsOf(thrown).map(({ detail, summary }) => detail ?? summary).join(" ");
}

/** The lock, state and journal of one run. */
export class S3Writer implements StateWriter {
  readonly #place: Place;
  readonly #request: OpenRequest;
  readonly #runId: string;
  readonly #parts: Parts;
  readonly #journal: RunJournal;
  readonly #local: StateWriter;
  readonly #lost: AbortController = new AbortController();
  readonly #closing: AbortController = new AbortController();
  readonly #running: Set<Promise<unknown>> = new Set();
  readonly #warned: Set<string> = new Set();
  readonly #patient: Retry;
  /** Brief until the store has answered, so that a wrong address is reported soon. */
  #retry: Retry;
  #lock: HeldLock | undefined;
  /** Where new records go. */
  #journalIn: "bucket" | "disk" = "bucket";
  #foundOnDisk: boolean = false;

  private constructor(place: Place, request: OpenRequest) {
    this.#place = place;
    this.#request = request;
    // With the lock's id, whoever takes the lock over knows which run to fence.
    this.#runId = request.lock?.ID ?? crypto.randomUUID();
    this.#retry = briefly(place.maxRetries, place.timing, request.graceful);
    const urgent = AbortSignal.any([request.urgent, this.#closing.signal]);
    this.#patient = patiently(place.location, { ...request, urgent }, place.timing);
    this.#parts = partsOf(place, (attempt) => this.#retry(attempt));
    this.#journal = new RunJournal({
      segments: this.#parts.segments,
      runId: this.#runId,
      tags: place.settings.stateTags,
      verify: () => this.#verify(),
      overtaken: () => this.#overtaken(),
      onLitter: (reason) => this.#warnOfLitter(reason),
    });
    this.#local = withLocalJournal({
      lost: this.lost,
      read: () => this.read(),
      writeState: (bytes) => this.writeState(bytes),
      requireLock: () => this.#confirm(),
      [Symbol.asyncDispose]: () => Promise.resolve(),
    }, {
      path: place.localJournalPath,
      reason: `It cannot be kept in ${this.#journalUrl}, which needs s3:ListBucket, s3:GetObject, ` +
        "s3:PutObject and s3:DeleteObject.",
      onWarning: request.onWarning,
    });
  }

  static async open(place: Place, request: OpenRequest): Promise<S3Writer> {
    await using stack = new AsyncDisposableStack();
    const writer = stack.use(new S3Writer(place, request));
    await writer.#takeLock();
    stack.move();
    return writer;
  }

  get locked(): boolean {
    return this.#lock !== undefined;
  }

  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  get #journalUrl(): string {
    return this.#parts.objects.url(this.#parts.segments.prefix);
  }

  async #takeLock(): Promise<void> {
    const { settings, key, location, timing } = this.#place;
    const info = this.#request.lock;
    if (info) {
      const described = { ...info, Path: `${settings.bucket.name}/${key}` };
      const taking = acquireLock(this.#parts.slots, described, location, this.#request, timing);
      this.#lock = await (this.#parts.privateLock ? unlessDenied(taking) : taking);
    }
    const lock = this.#lock;
    if (!lock) return;
    this.#retry = this.#patient;
    lock.lease.lost.addEventListener("abort", () => this.#lost.abort(lock.lease.lost.reason));
    await this.#inBucket(() => this.#journal.fenceOthers(lock.predecessors));
  }

  #warn(summary: string, detail: string): void {
    if (!this.#warned.has(summary)) this.#request.onWarning(warning(summary, detail));
    this.#warned.add(summary);
  }

  #warnOfLitter(reason: unknown): void {
    this.#warn(
      "Old journal objects were not removed",
      `${reasonOf(reason)} They no longer count, and the next run that writes tries again.`,
    );
  }

  #overtaken(): never {
    this.#lock?.lease.lose();
    this.#lost.abort("another run has taken over the state");
    fail(
      "Another run has taken over the state",
      `It has locked or written ${this.#place.location} since this run read it, so this run writes nothing ` +
        "more to it. Run a new plan when the other run has ended.",
    );
  }

  async #confirm(): Promise<void> {
    await this.#lock?.lease.confirm();
  }

  async #verify(): Promise<void> {
    await this.#lock?.lease.verify();
  }

  /** Turns to the local disk if the policy does not allow `action`. */
  async #inBucket(action: () => Promise<void>): Promise<void> {
    try {
      if (this.#journalIn === "bucket") await action();
    } catch (thrown) {
      if (!isDenial(thrown)) throw thrown;
      this.#journalIn = "disk";
    }
  }

  /** The lock is not released while `action` runs. Its end counts only if the lock is still held. */
  async #whileHeld<T>(action: () => Promise<T>): Promise<T> {
    if (this.#closing.signal.aborted) {
      fail("The state is closed", `${this.#place.location} is no longer open.`);
    }
    const running = action().then(async (result) => (await this.#confirm(), result));
    this.#running.add(running);
    try {
      return await running;
    } finally {
      this.#running.delete(running);
    }
  }

  async #readBucketJournal(): Promise<Stored["journal"]> {
    try {
      return await this.#journal.read();
    } catch (thrown) {
      if (!isDenial(thrown)) throw thrown;
      this.#journalIn = "disk";
      const runs = await unlessDenied(this.#parts.segments.runs());
      if (runs?.some(({ live }) => live)) this.#leaveBucketJournal("This caller may not read it.");
      return undefined;
    }
  }

  #leaveBucketJournal(reason: string): void {
    this.#journalIn = "disk";
    this.#warn(
      "A journal is left in the bucket",
      `${this.#journalUrl} may hold work that the state lacks. ${reason} Run "holdfast recover" with ` +
        "credentials that may read and write it.",
    );
  }

  async #withJournalOnDisk(journal: Stored["journal"], state: Uint8Array | undefined): Promise<Stored> {
    const path = this.#place.localJournalPath;
    const stored = await readWithLocalJournal(path, () => Promise.resolve({ state, journal }));
    this.#foundOnDisk = stored.journal !== journal;
    if (journal && this.#foundOnDisk) this.#leaveBucketJournal("This run recovers the one on this machine.");
    if (journal && this.#journalIn === "disk") this.#leaveBucketJournal("This caller may not remove it.");
    return stored;
  }

  async read(): Promise<Stored> {
    const { state } = this.#parts;
    const [journal, bytes] = await state.read(() => this.#readBucketJournal(), this.#request.graceful);
    this.#retry = this.#patient;
    if (this.#lock) await state.settleDigest();
    return await this.#withJournalOnDisk(journal, bytes);
  }

  async salvage(): Promise<Stored> {
    return await this.#withJournalOnDisk(await this.#readBucketJournal(), await this.#parts.state.salvage());
  }

  writeState(bytes: Uint8Array): Promise<void> {
    const verify = async (): Promise<void> => {
      await this.#verify();
      // On MinIO a late renewal brings back a lock that a successor has released. The fence still tells.
      if (this.#lost.signal.aborted || await this.#journal.isFenced()) this.#overtaken();
    };
    return this.#whileHeld(async () => {
      const write = { runId: this.#runId, fenced: this.#journal.fenced, verify };
      const written = await this.#parts.state.write(bytes, write);
      // An upload that arrived after the fence is one that the successor overwrites.
      if (!written || await this.#journal.isFenced()) this.#overtaken();
    });
  }

  #replaceJournal(bytes: Uint8Array | undefined): Promise<void> {
    return this.#whileHeld(async () => {
      await this.#inBucket(() => this.#journal.replace(bytes));
      if (bytes && this.#journalIn === "disk") await this.#local.startJournal(bytes);
      else if (this.#foundOnDisk || this.#journalIn === "disk") await this.#local.removeJournal();
    });
  }

  startJournal(bytes: Uint8Array): Promise<void> {
    return this.#replaceJournal(bytes);
  }

  appendJournal(bytes: Uint8Array): Promise<void> {
    return this.#whileHeld(() =>
      this.#journalIn === "disk" ? this.#local.appendJournal(bytes) : this.#journal.append(bytes)
    );
  }

  removeJournal(): Promise<void> {
    return this.#replaceJournal(undefined);
  }

  archiveJournal(runId: string, bytes: Uint8Array): Promise<string> {
    const { objects, archivePrefix } = this.#parts;
    const key = `${archivePrefix}${runId.replace(/[^\w-]/g, "_")}`;
    return this.#whileHeld(async () =>
      await unlessDenied(objects.put(key, bytes, { tags: this.#place.settings.stateTags }))
        ? objects.url(key)
        : await this.#local.archiveJournal(runId, bytes)
    );
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#closing.signal.aborted) return;
    const { location, maxRetries, timing } = this.#place;
    this.#closing.abort();
    await Promise.allSettled(this.#running);
    // A lease runs out by itself, so its release is not worth a long wait.
    this.#retry = briefly(maxRetries, timing, this.#request.urgent);
    await this.#local[Symbol.asyncDispose]();
    await this.#journal.close().catch((reason) => this.#warnOfLitter(reason));
    await this.#lock?.release().catch((reason) =>
      this.#warn(
        "The state lock was not released",
        `${reasonOf(reason)} holdfast takes the lock of ${location} over by itself. For Terraform or ` +
          `OpenTofu, run "force-unlock ${this.#runId}" first.`,
      )
    );
  }
}
