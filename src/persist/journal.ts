import { sleep } from "../abort/mod.ts";
import type { StateWriter } from "../backends/mod.ts";
import type { Entry, SealRecord, StateChange, StateEvent } from "../state/mod.ts";
import { CommitPace } from "./commit_pace.ts";
import { encodeRecord, joinRecords, type JournalHeader, type JournalRecord } from "./journal_format.ts";
import { openingRecords, type WorkingCopy } from "./working_copy.ts";
import { changesOf, fingerprintIn, type SlotFingerprint, slotOf, trackOperations } from "./slots.ts";
import type { Spool, SpoolEntry } from "./spool.ts";

/** An entry that has been through the journal. `sequence` is that of the last record that is durable. */
export interface Journaled {
  readonly entry: Entry;
  readonly sequence: number;
}

export interface JournalOptions {
  readonly writer: StateWriter;
  readonly workingCopy: WorkingCopy;
  readonly commitIntervalMs: number;
  readonly urgent: AbortSignal;
  readonly spool?: Spool;
  onFailure(reason: unknown): void;
  /** Is called when one entry cannot be encoded and is refused. The journal goes on. */
  onUnencodable(entry: Entry, reason: unknown): void;
}

interface Waiting {
  readonly event: StateEvent;
  readonly sequence: number;
  /**
   * Undefined for an intent. An intent that is not acknowledged starts nothing, so the spool need not keep
   * it.
   */
  readonly spoolEntry?: SpoolEntry;
}

/** When a write takes longer than this, the waiting results go to the spool. A healthy store answers sooner. */
const SLOW_WRITE_MS = 250;

/**
 * Makes events durable, then acknowledges them and passes them on. All that arrives during one write goes
 * into the next. The queue needs no bound of its own, since each operation waits for its acknowledgement.
 */
export class Journal {
  readonly stream: TransformStream<StateEvent, Journaled>;
  /** The entries, other than intents, that were passed on although they could not be made durable. */
  readonly unrecorded: Entry[] = [];
  readonly #options: JournalOptions;
  readonly #pace: CommitPace;
  readonly #seal: SealRecord | undefined;
  readonly #lastChanges: Map<string, StateChange> = new Map();
  #output!: TransformStreamDefaultController<Journaled>;
  #lines: string[] = [];
  #waiting: Waiting[] = [];
  #nextSequence: number = 0;
  #durableSequence: number = 0;
  #committing: Promise<void> | undefined;
  #failure: { readonly reason: unknown } | undefined;
  #ended: boolean = false;

  constructor(options: JournalOptions) {
    this.#options = options;
    this.#seal = options.workingCopy.newSealer?.();
    this.#pace = new CommitPace(options.commitIntervalMs);
    const transformer: Transformer<StateEvent, Journaled> = {
      start: (controller): void => void (this.#output = controller),
      transform: (event): void => this.#accept(event),
      flush: async (): Promise<void> => {
        this.#ended = true;
        await this.#committing;
      },
    };
    this.stream = new TransformStream(transformer, undefined, { highWaterMark: Infinity });
  }

  /** Whether the store may hold a journal of this run. */
  get started(): boolean {
    return this.#nextSequence > 0;
  }

  /**
   * Records that a snapshot holds all records up to `through`. Recovery then knows that if a later state
   * differs from those records, another writer has changed it.
   */
  noteSnapshot(serial: number, through: number): void {
    if (!this.started || this.#ended || this.#failure) return;
    this.#queue({ kind: "snapshot", serial, through });
    this.#committing ??= this.#commitAll();
  }

  #queue(record: JournalHeader | JournalRecord): void {
    const sequence = this.#nextSequence;
    this.#lines.push(encodeRecord(record, sequence, sequence - this.#lines.length, { seal: this.#seal }));
    this.#nextSequence++;
  }

  /**
   * Adds to an entry what each of its slots held before. If no earlier record changes a slot, the state still
   * has what it had when the journal began.
   */
  #withHistory(entry: Entry): SpoolEntry {
    const before: Record<string, SlotFingerprint> = {};
    const earlier = new Map<string, StateChange>();
    const changes = changesOf(entry).map((change) => [slotOf(change), change] as const);
    for (const [slot, change] of changes) {
      const previous = this.#lastChanges.get(slot);
      const fingerprint = previous ? null : fingerprintIn(this.#options.workingCopy.state, change);
      if (previous) earlier.set(slot, previous);
      if (fingerprint) before[slot] = fingerprint;
    }
    return { entry, earlier, before };
  }

  #accept(event: StateEvent): void {
    const { entry } = event;
    let spoolEntry: SpoolEntry | undefined;
    try {
      if (!this.started) openingRecords(this.#options.workingCopy).forEach((record) => this.#queue(record));
    } catch (reason) {
      this.#fail(reason);
    }
    try {
      if (entry.kind !== "intent") spoolEntry = this.#withHistory(entry);
      const record: JournalRecord = { kind: "entry", entry, before: spoolEntry?.before ?? {} };
      // After a failure the entry goes only to the last snapshot. It is still encoded here, to check that it
      // will not break that snapshot.
      if (this.#failure) encodeRecord(record, 0, 0);
      else this.#queue(record);
    } catch (reason) {
      // The entry is not passed on, since in the state it would make every snapshot fail. If it is a result,
      // its operation stays in doubt.
      this.#options.onUnencodable(entry, reason);
      event.refuse(reason);
      this.#committing ??= this.#lines.length > 0 ? this.#commitAll() : undefined;
      return;
    }
    for (const change of changesOf(entry)) this.#lastChanges.set(slotOf(change), change);
    if (spoolEntry) this.#options.spool?.add(spoolEntry);
    this.#waiting.push({ event, sequence: this.#nextSequence - 1, spoolEntry });
    this.#committing ??= this.#commitAll();
  }

  #fail(reason: unknown): void {
    if (this.#failure) return;
    this.#failure = { reason };
    this.#options.spool?.keep();
    this.#options.onFailure(reason);
  }

  async #commitAll(): Promise<void> {
    for (let idle = true; this.#lines.length > 0 || this.#waiting.length > 0; idle = false) {
      const pauseMs = this.#pace.pauseMs(idle);
      if (pauseMs > 0 && !this.#failure) await sleep(Math.ceil(pauseMs), this.#options.urgent);
      // A result frees a slot, and the next operation's intent follows in the same turn of the event loop. Waiting
      // for the end of that turn lets the two share one write.
      else if (idle) await new Promise(setImmediate);
      await this.#commit();
    }
    this.#committing = undefined;
  }

  async #commit(): Promise<void> {
    const { writer, spool } = this.#options;
    const [lines, waiting] = [this.#lines.splice(0), this.#waiting.splice(0)];
    const first = lines.length === this.#nextSequence;
    this.#pace.noteWrite();
    let refusal = this.#failure;
    // After a failed write the end of the journal may be torn, and nothing may follow a torn record.
    if (!refusal) {
      const slow = spool && setTimeout(() => spool.keep(), SLOW_WRITE_MS);
      try {
        const bytes = joinRecords(lines);
        await (first ? writer.startJournal(bytes) : writer.appendJournal(bytes));
      } catch (reason) {
        refusal = { reason };
        this.#fail(reason);
      }
      clearTimeout(slow);
    }
    if (spool) {
      await (refusal ? spool.written : spool.release(waiting.flatMap(({ spoolEntry }) => spoolEntry ?? [])));
    }
    for (const { event, sequence } of waiting) {
      if (refusal) this.#refuse(event, refusal.reason);
      else {
        this.#durableSequence = sequence;
        this.#pass(event.entry);
        event.acknowledge();
      }
    }
  }

  /** A refused intent starts nothing. A refused result has happened, and the last snapshot must have it. */
  #refuse(event: StateEvent, reason: unknown): void {
    if (event.entry.kind !== "intent") {
      this.unrecorded.push(event.entry);
      this.#pass(event.entry);
    }
    event.refuse(reason);
  }

  #pass(entry: Entry): void {
    const { savedPlan, inDoubt } = this.#options.workingCopy;
    savedPlan.track(entry, inDoubt);
    trackOperations(inDoubt, entry);
    this.#output.enqueue({ entry, sequence: this.#durableSequence });
  }
}
