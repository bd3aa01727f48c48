import { fail } from "../../diagnostics/mod.ts";
import {
  enforces,
  isDenial,
  locationOf,
  mapConcurrently,
  type PutOptions,
  unlessDenied,
} from "../../storage/mod.ts";
import type { Stored } from "../backend.ts";
import { encodeSegment, type RunObjects, type SegmentStore } from "./segments.ts";

export interface SegmentJournalOptions {
  readonly segments: SegmentStore;
  readonly runId: string;
  /** Rejects unless the lock is held. */
  verifyLock(): Promise<void>;
  /** Called when another run has fenced this one, or has written since this one read. */
  failTakenOver(): never;
  /** Called when obsolete objects could not be removed. The journal itself is intact. */
  onCleanupError(reason: unknown): void;
  /** Called when obsolete objects are emptied, because the caller may not delete them. */
  onDeleteDenied?(): void;
}

/** How many taken-over runs keep their fence objects. A limit by age would have to trust a clock. */
const MAX_FENCED_RUNS = 50;
const MAX_FENCE_TRIES = 1000;
const RUN_ID = /^[\w-]+$/;
const EMPTY: Uint8Array = new Uint8Array();

/** A summary of the live journals, which changes whenever one of them is written. */
function tailsOf(runs: readonly RunObjects[]): string {
  return runs.filter(({ live }) => live).map(({ id, tail }) => `${id}/${tail}`).join();
}

/**
 * Writes the journal of one run. The run stores numbered segments under its own id, without gaps, each on the
 * condition that the key is free. To fence the run, another one puts an empty object at its next number and
 * leaves that there. The fenced run then fails at its next write, however long it was paused. This needs only
 * a write that fails if the key exists, and no run ever deletes a key that a later run uses.
 *
 * In a store without that condition, a late segment can overwrite the fence. There the other run first puts a
 * marker, and only then looks for the next number, while the writer looks for the marker after each segment. So
 * either the writer sees the marker and fails, or the other run sees the segment.
 */
export class SegmentJournal {
  /** The runs that were fenced when this one took the lock. */
  readonly fenced: Set<string> = new Set();
  readonly #options: SegmentJournalOptions;
  /** `tailsOf` the other runs, as of the last read. */
  #seenTails: string | undefined;
  /** The listing of `fenceOthers`, if that found nobody to fence. The next read uses it in place of its own. */
  #listed: RunObjects[] | undefined;
  /**
   * This run's generation, and the runs whose objects it must clean up, oldest first. Set by the first write.
   */
  #succession: { readonly generation: number; superseded: readonly RunObjects[] } | undefined;
  /** The number of the segment that starts the current journal, or null if there is none. */
  #first: number | null = null;
  #next: number = 0;
  #removedBelow: number = 0;
  /** Whether an unanswered attempt to write a segment may still reach the store. */
  #hasStrayAttempt: boolean = false;
  #isCleanedUp: boolean = false;
  #mayDelete: boolean = true;

  constructor(options: SegmentJournalOptions) {
    this.#options = options;
  }

  #others(runs: readonly RunObjects[]): RunObjects[] {
    return runs.filter(({ id }) => id !== this.#options.runId);
  }

  async read(): Promise<Stored["journal"]> {
    const listed = this.#listed;
    this.#listed = undefined;
    const { runs, journal } = await this.#options.segments.read(listed);
    this.#seenTails = tailsOf(this.#others(runs));
    return journal;
  }

  /** Returns whether the condition held. */
  async #put(key: string, bytes: Uint8Array, over?: null, options?: PutOptions): Promise<boolean> {
    const { store } = this.#options.segments;
    return await store.put(key, bytes, over, { idempotent: true, ...options }) !== undefined;
  }

  /** Whether the store is known to refuse a segment whose key has a fence. */
  get #fencesHold(): boolean {
    return enforces(this.#options.segments.store, "create") === true;
  }

  /** Whether this run's fence marker exists. */
  async #isMarked(): Promise<boolean> {
    const { segments, runId } = this.#options;
    return !this.#fencesHold && await unlessDenied(this.#isFence(segments.markerKey(runId))) === true;
  }

  /** Voids a run for good: the gap before this fence remains even if a late segment overwrites the one at `fence`. */
  async #voidBeyond(runId: string, fence: number): Promise<void> {
    await this.#put(this.#options.segments.key(runId, fence + 2), EMPTY);
  }

  async #isFence(key: string): Promise<boolean> {
    return (await this.#options.segments.store.get(key))?.bytes.length === 0;
  }

  /**
   * Puts a fence at the first free number. If the run is still writing, this tries the next number, and so
   * on.
   */
  async #fence(runId: string, from: number): Promise<void> {
    const { segments } = this.#options;
    if (!this.#fencesHold) await this.#put(segments.markerKey(runId), EMPTY);
    for (let number = from; number < from + MAX_FENCE_TRIES; number++) {
      const key = segments.key(runId, number);
      if (!await this.#put(key, EMPTY, null) && !await this.#isFence(key)) continue;
      if (number === 0 && !this.#fencesHold) await this.#voidBeyond(runId, number);
      return;
    }
    fail(
      "Another run is writing",
      `${locationOf(segments.store, segments.prefix)} keeps growing. Stop that run first.`,
    );
  }

  async #fenceAll(runs: readonly RunObjects[]): Promise<void> {
    for (const { id, tail, fenced } of runs) if (!fenced) await this.#fence(id, tail + 1);
  }

  /** Fences every run that has segments, and those of `runIds`, which may not have written any yet. */
  async fenceOthers(runIds: readonly string[]): Promise<void> {
    for (const id of runIds) this.fenced.add(id);
    const listed = await this.#options.segments.runs();
    const runs = this.#others(listed);
    // Another run may have taken the lock from this one meanwhile, and must not be fenced by it.
    if (runs.some(({ fenced }) => !fenced)) await this.#options.verifyLock();
    else if (runIds.length === 0) this.#listed = listed;
    await this.#fenceAll(runs);
    for (const { id } of runs) this.fenced.add(id);
    for (const id of new Set(runIds)) {
      if (RUN_ID.test(id) && !runs.some((run) => run.id === id)) await this.#fence(id, 0);
    }
  }

  async fence(runId: string): Promise<void> {
    const run = (await this.#options.segments.runs()).find(({ id }) => id === runId);
    if (!run?.fenced && RUN_ID.test(runId)) await this.#fence(runId, (run?.tail ?? -1) + 1);
  }

  async isFenced(): Promise<boolean> {
    const { segments, runId } = this.#options;
    return await unlessDenied(this.#isFence(segments.key(runId, this.#next))) === true ||
      await this.#isMarked();
  }

  /** Fences all other runs, and fails unless their journals are still as this run has read them. */
  async #succeedOthers(): Promise<{ generation: number; superseded: RunObjects[] }> {
    const { segments, verifyLock, failTakenOver } = this.#options;
    let runs = this.#others(await segments.runs());
    await verifyLock();
    const tails = this.#seenTails ?? tailsOf(runs);
    if (tailsOf(runs) === tails && runs.some(({ fenced }) => !fenced)) {
      await this.#fenceAll(runs);
      runs = this.#others(await segments.runs());
    }
    const ranked = await segments.byGeneration(runs);
    if (tailsOf(runs) !== tails || typeof ranked === "string") return failTakenOver();
    const superseded = [...runs.filter(({ live }) => !live), ...ranked];
    return { generation: (ranked.at(-1)?.generation ?? 0) + 1, superseded };
  }

  async #write(first: number | null, records: Uint8Array): Promise<void> {
    const { segments, runId, failTakenOver } = this.#options;
    const bytes = encodeSegment({ generation: this.#succession!.generation, first }, records);
    this.#isCleanedUp = false;
    const onStrayAttempt = (): void => void (this.#hasStrayAttempt = true);
    const options = { onStrayAttempt, mayProbe: this.#next === 0 };
    if (!await this.#put(segments.key(runId, this.#next), bytes, null, options) || await this.#isMarked()) {
      return failTakenOver();
    }
    this.#first = first;
    this.#next++;
  }

  /** Runs `deletion`, unless the caller turns out to lack the permission. Returns whether it did. */
  async #tryDelete(deletion: () => Promise<void>): Promise<boolean> {
    try {
      if (this.#mayDelete) await deletion();
    } catch (thrown) {
      if (!isDenial(thrown)) throw thrown;
      this.#mayDelete = false;
      this.#options.onDeleteDenied?.();
    }
    return this.#mayDelete;
  }

  /**
   * Removes the segments that the newest write made obsolete. Emptying the last segment of an earlier run voids
   * all of its segments in one step. It also keeps that key taken, so that the earlier run cannot succeed by
   * retrying a write whose reply it never saw. Segments that may not be deleted are emptied, as they hold secrets.
   */
  async #cleanUp(): Promise<void> {
    const { segments, runId } = this.#options;
    const { superseded } = this.#succession!;
    const newestMs = (run: RunObjects): number => run.objects.at(-1)!.modifiedMs;
    const expired = new Set(
      superseded.filter(({ live }) => !live).sort((a, b) => newestMs(b) - newestMs(a)).slice(MAX_FENCED_RUNS),
    );
    const { store } = segments;
    const [obsolete, oldFences]: [string[], string[]] = [[], []];
    for (const run of superseded) {
      const last = run.live ? segments.key(run.id, run.tail) : undefined;
      if (last && !(this.#fencesHold && enforces(store, "replace"))) {
        await this.#voidBeyond(run.id, run.tail + 1);
      }
      if (last) await this.#put(last, EMPTY);
      if (run.marked && expired.has(run)) oldFences.push(segments.markerKey(run.id));
      for (const { key, size } of run.objects) {
        if (size > 0 && key !== last) obsolete.push(key);
        else if (expired.has(run)) oldFences.push(key);
      }
    }
    const kept = this.#next - 1;
    for (let number = this.#removedBelow; number < kept; number++) obsolete.push(segments.key(runId, number));
    if (!await this.#tryDelete(() => store.delete(obsolete))) {
      await mapConcurrently(obsolete, (key) => this.#put(key, EMPTY));
    }
    await this.#tryDelete(() => store.delete(oldFences));
    this.#succession!.superseded = [];
    this.#removedBelow = kept;
    this.#isCleanedUp = true;
  }

  /**
   * Makes `records` the whole journal, or ends the journal if they are undefined. One write does that
   * atomically.
   */
  async replace(records: Uint8Array | undefined): Promise<void> {
    this.#listed = undefined;
    const succession = this.#succession ?? await this.#succeedOthers();
    if (!records && this.#next === 0 && !succession.superseded.some(({ live }) => live)) return;
    this.#succession = succession;
    await this.#write(records ? this.#next : null, records ?? EMPTY);
    // If Terraform's force-unlock removed the lock, nobody has fenced a run without segments. So check it once.
    if (this.#next === 1) await this.#options.verifyLock();
    await this.#cleanUp().catch(this.#options.onCleanupError);
  }

  append(records: Uint8Array): Promise<void> {
    if (this.#first === null) throw new Error("The journal has not been started.");
    return this.#write(this.#first, records);
  }

  /** Removes the segment that ended the journal. Until now, it showed a successor where to put the fence. */
  async close(): Promise<void> {
    const { segments, runId } = this.#options;
    if (this.#first !== null || !this.#isCleanedUp) return;
    // This fence leaves a gap, which voids any segment that a delayed request creates again.
    if (this.#hasStrayAttempt) await this.#put(segments.key(runId, this.#next + 1), EMPTY);
    const key = segments.key(runId, this.#next - 1);
    if (!await this.#tryDelete(() => segments.store.deleteOne(key))) await this.#put(key, EMPTY);
  }
}
