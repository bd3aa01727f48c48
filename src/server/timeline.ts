import { formatInstance } from "../addresses/mod.ts";
import { recordsOfWrite } from "../persist/mod.ts";
import { mapConcurrently } from "../storage/mod.ts";
import type { BlobId, Part, Run } from "./documents.ts";
import { bytesOfPart, partsOf } from "./journal.ts";
import type { RunEvent } from "./overview.ts";
import type { View } from "./view.ts";

const MAX_CACHED_CHUNKS = 2048;

/** All that a timeline needs of a record, which leaves out every attribute. */
type Mark = RunEvent | {
  readonly kind: "end";
  readonly id: string;
  readonly atMs: number;
  readonly failed: boolean;
};

function marksOf(part: Part): Mark[] {
  const { atMs } = part;
  return recordsOfWrite(bytesOfPart(part)).flatMap((record): Mark | [] => {
    if (record?.kind === "snapshot") return { kind: "snapshot", atMs, serial: record.serial };
    const entry = record?.entry;
    if (entry?.kind === "intent") return { kind: "operation", atMs, operation: entry.operation };
    if (entry?.kind === "result") return { kind: "end", atMs, id: entry.id, failed: entry.failed };
    return entry?.kind === "retry" ? { ...entry, atMs, address: formatInstance(entry.address) } : [];
  });
}

/** Chunks never change, so following a run reads each of them once. */
export class Timelines {
  readonly #cache: Map<BlobId, readonly Mark[]> = new Map();

  async #marksIn(view: View, chunk: BlobId): Promise<readonly Mark[]> {
    const marks = this.#cache.get(chunk) ?? (await partsOf(view, chunk)).flatMap(marksOf);
    this.#cache.delete(chunk);
    this.#cache.set(chunk, marks);
    if (this.#cache.size > MAX_CACHED_CHUNKS) this.#cache.delete(this.#cache.keys().next().value!);
    return marks;
  }

  async events(view: View, run: Run, tail: readonly Part[]): Promise<RunEvent[]> {
    const chunks = await mapConcurrently(run.chunks, (chunk) => this.#marksIn(view, chunk));
    const marks = [...chunks.flat(), ...tail.flatMap(marksOf)];
    const ends = new Map(marks.filter((mark) => mark.kind === "end").map((end) => [end.id, end]));
    return marks.flatMap((mark): RunEvent | [] => {
      if (mark.kind !== "operation") return mark.kind === "end" ? [] : mark;
      if (run.inherited.includes(mark.operation.id)) return [];
      const end = ends.get(mark.operation.id);
      return end ? { ...mark, ended: { atMs: end.atMs, failed: end.failed } } : mark;
    });
  }
}
