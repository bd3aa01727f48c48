import { fail } from "../../diagnostics/mod.ts";
import { type ListedObject, locationOf, mapConcurrently, type ObjectStore } from "../../storage/mod.ts";
import type { Stored } from "../backend.ts";

// docs/formats.md describes this format. Every later release must read what any release wrote.

const FORMAT_VERSION = 1;
const NUMBER_DIGITS = 10;
const NEWLINE = 0x0a;
const MAX_READ_TRIES = 10;
/**
 * The end of the advice for a damaged journal. A fence that is left after a gap would void the earlier
 * segments.
 */
const MOVE_LATER =
  'all later objects of that folder away, the empty ones too. Then run "holdfast recover", and import what they name.';

export interface SegmentHeader {
  /** If several runs have segments, the one with the highest generation has the current journal. */
  readonly generation: number;
  /** The number of the segment that starts the journal. Null says that there is no journal. */
  readonly first: number | null;
}

/** The segments and fences that are stored under the id of one run. */
export interface RunObjects {
  readonly id: string;
  readonly objects: readonly ListedObject[];
  /** The number of its last segment, or -1. */
  readonly tail: number;
  /** Whether a fence, which is an empty object, follows its last segment. */
  readonly fenced: boolean;
  /** Whether it has valid segments. A gap between the last segment and the last fence voids them all. */
  readonly live: boolean;
  /** Whether it has a fence marker. */
  readonly marked: boolean;
}

export function encodeSegment({ generation, first }: SegmentHeader, records: Uint8Array): Uint8Array {
  const header = JSON.stringify({ holdfast_segment: FORMAT_VERSION, generation, first });
  return Buffer.concat([new TextEncoder().encode(`${header}\n`), records]);
}

function decodeSegment(bytes: Uint8Array, url: string): SegmentHeader & { readonly records: Uint8Array } {
  const end = bytes.indexOf(NEWLINE);
  try {
    const { holdfast_segment: version, generation, first } = JSON.parse(
      new TextDecoder().decode(bytes.subarray(0, end + 1)),
    ) as SegmentHeader & { holdfast_segment: unknown };
    const valid = Number.isSafeInteger(generation) && (first === null || Number.isSafeInteger(first));
    if (version === FORMAT_VERSION && valid) return { generation, first, records: bytes.subarray(end + 1) };
  } catch {
    // Refused below, like a version that is not known.
  }
  return fail(
    "The journal cannot be read",
    `${url} is not a journal segment of version ${FORMAT_VERSION}. Nothing was changed. If a later holdfast ` +
      'wrote it, run "holdfast recover" with that release. If not, move it away.',
  );
}

/** Lists and reads the segments of journals, which are the objects `RUN/NUMBER` under one prefix. */
export class SegmentStore {
  readonly store: ObjectStore;
  readonly prefix: string;

  constructor(store: ObjectStore, prefix: string) {
    this.store = store;
    this.prefix = prefix;
  }

  key(runId: string, number: number): string {
    return `${this.prefix}${runId}/${String(number).padStart(NUMBER_DIGITS, "0")}`;
  }

  /** The empty object that tells a run that it is fenced, in a store where it could overwrite the fence itself. */
  markerKey(runId: string): string {
    return `${this.prefix}${runId}/fenced`;
  }

  async runs(): Promise<RunObjects[]> {
    const listed = await this.store.list(this.prefix);
    const keys = new Set(listed.map(({ key }) => key));
    const parsed = listed.flatMap((object) => {
      const [, id, number] = /^([\w-]+)\/(\d{10})$/.exec(object.key.slice(this.prefix.length)) ?? [];
      return id === undefined ? [] : { ...object, id, number: Number(number) };
    });
    return [...Map.groupBy(parsed, ({ id }) => id)].map(([id, objects]) => {
      objects.sort((a, b) => a.number - b.number);
      const tail = objects.findLast(({ size }) => size > 0)?.number ?? -1;
      const last = objects.at(-1)!.number;
      const marked = keys.has(this.markerKey(id));
      return { id, objects, tail, fenced: last > tail, live: tail >= 0 && last <= tail + 1, marked };
    }).sort((a, b) => a.id < b.id ? -1 : 1);
  }

  async #get(runId: string, number: number): Promise<ReturnType<typeof decodeSegment> | undefined> {
    const key = this.key(runId, number);
    const found = await this.store.get(key);
    return found?.bytes.length ? decodeSegment(found.bytes, locationOf(this.store, key)) : undefined;
  }

  /**
   * The live runs with the header of their last segment, oldest first. A string is the key of a missing
   * segment.
   */
  async byGeneration(runs: readonly RunObjects[]): Promise<(RunObjects & SegmentHeader)[] | string> {
    const found: (RunObjects & SegmentHeader)[] = [];
    for (const run of runs.filter(({ live }) => live)) {
      const last = await this.#get(run.id, run.tail);
      if (!last) return this.key(run.id, run.tail);
      found.push({ ...run, generation: last.generation, first: last.first });
    }
    return found.sort((a, b) => a.generation - b.generation);
  }

  /** A string is the key of a missing segment. */
  async #journalOf(runs: readonly RunObjects[]): Promise<Stored["journal"] | string> {
    const live = await this.byGeneration(runs);
    if (typeof live === "string") return live;
    const newest = live.at(-1);
    if (!newest || newest.first === null) return undefined;
    const { id, first, tail } = newest;
    const numbers = Array.from({ length: tail - first + 1 }, (_, index) => first + index);
    const chunks = await mapConcurrently(numbers, async (number) => (await this.#get(id, number))?.records);
    if (chunks.includes(undefined)) return this.key(id, first + chunks.indexOf(undefined));
    return {
      bytes: Buffer.concat(chunks as Uint8Array[]),
      location: locationOf(this.store, `${this.prefix}${id}/`),
      mending: (goodLines: number): string => {
        let ends = 0;
        const index = chunks.findIndex((chunk) =>
          (ends += chunk!.filter((byte) => byte === NEWLINE).length) > goodLines
        );
        return `The line is in ${
          locationOf(this.store, this.key(id, numbers.at(index)!))
        }. Move that and ${MOVE_LATER}`;
      },
    };
  }

  /**
   * A segment may vanish because its journal has just ended. If the same one is missing twice, it is lost.
   * `listed` is a result of `runs` that stands in for the first listing.
   */
  async read(listed?: RunObjects[]): Promise<{ runs: RunObjects[]; journal: Stored["journal"] }> {
    let missing: string | undefined;
    for (let tried = 0; tried < MAX_READ_TRIES; tried++) {
      const runs = tried === 0 && listed ? listed : await this.runs();
      const journal = await this.#journalOf(runs);
      if (typeof journal !== "string") return { runs, journal };
      if (journal === missing) break;
      missing = journal;
    }
    return fail(
      "The journal is damaged",
      `Its segment ${
        locationOf(this.store, missing!)
      } is missing. Nothing was changed. Restore it from the ` +
        `bucket's earlier versions. Or move ${MOVE_LATER}`,
    );
  }
}
