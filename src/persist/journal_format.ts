import type { StoredJournal } from "../backends/mod.ts";
import { fail, messageOf } from "../diagnostics/mod.ts";
import { sha256 } from "../platform/mod.ts";
import { decodeEntry, type Entry, entryMembers, joinObject } from "../state/mod.ts";
import { limitLine } from "../values/mod.ts";
import type { SlotFingerprint } from "./slots.ts";

// docs/formats.md describes this format. Every later release must read what any release wrote.

/** Version 2 adds the records of API calls, and sets apart the part of each record that may hold secrets. */
export type JournalVersion = 1 | 2;

const FORMAT_VERSION: JournalVersion = 2;
const CHECKSUM_LENGTH = 16;
const NEWLINE = 0x0a;

export interface JournalHeader {
  readonly kind: "header";
  /** By default the newest. */
  readonly version?: JournalVersion;
  readonly lineage: string;
  /** The serial of the state that the run began with, or null if there was none. */
  readonly baseSerial: number | null;
  readonly runId: string;
}

export type JournalRecord =
  /** `before` has what each slot held, for the slots that no earlier record changes. */
  | {
    readonly kind: "entry";
    readonly entry: Entry;
    readonly before: Readonly<Record<string, SlotFingerprint>>;
  }
  /** A snapshot with this serial has been stored, and holds every record up to number `through`. */
  | { readonly kind: "snapshot"; readonly serial: number; readonly through: number };

export interface ParsedJournal {
  readonly header: JournalHeader;
  /** The record at index `i` has the sequence number `i + 1`. */
  readonly records: readonly JournalRecord[];
}

function jsonOf(record: JournalHeader | JournalRecord, version: JournalVersion): string {
  switch (record.kind) {
    case "header": {
      const { lineage, baseSerial, runId } = record;
      return JSON.stringify({
        holdfast_journal: version,
        lineage,
        base_serial: baseSerial,
        run_id: runId,
      });
    }
    case "entry": {
      const { envelope, payload } = entryMembers(record.entry);
      if (Object.keys(record.before).length > 0) payload.push(["before", JSON.stringify(record.before)]);
      return joinObject(
        version === 1 ? [...envelope, ...payload] : [...envelope, ["payload", joinObject(payload)]],
      );
    }
    case "snapshot":
      return JSON.stringify(record);
  }
}

/** `commit` is the sequence number of the first record that goes to the store in the same write. */
export function encodeRecord(
  record: JournalHeader | JournalRecord,
  sequence: number,
  commit: number,
  version: JournalVersion = FORMAT_VERSION,
): string {
  const body = `${sequence} ${commit} ${jsonOf(record, version)}`;
  limitLine(body);
  return `${sha256(body).slice(0, CHECKSUM_LENGTH)} ${body}\n`;
}

/** A whole journal, stored in one write. */
export function encodeJournal(records: readonly (JournalHeader | JournalRecord)[]): Uint8Array {
  const version = records[0]?.kind === "header" ? records[0].version : undefined;
  return joinRecords(records.map((record, sequence) => encodeRecord(record, sequence, 0, version)));
}

/** Joins the lines of one write as bytes, since together they may be longer than a string can be. */
export function joinRecords(lines: readonly string[]): Uint8Array {
  const bytes = new Uint8Array(lines.reduce((sum, line) => sum + Buffer.byteLength(line), 0));
  const encoder = new TextEncoder();
  lines.reduce((at, line) => at + encoder.encodeInto(line, bytes.subarray(at)).written, 0);
  return bytes;
}

interface CheckedLine {
  readonly sequence: number;
  readonly commit: number;
  readonly json: string;
}

function checkedLine(text: string): CheckedLine | undefined {
  const [start, checksum, sequence, commit] = /^([0-9a-f]{16}) (\d+) (\d+) /.exec(text) ?? [];
  const body = text.slice(CHECKSUM_LENGTH + 1);
  if (start === undefined || sha256(body).slice(0, CHECKSUM_LENGTH) !== checksum) return undefined;
  return { sequence: Number(sequence), commit: Number(commit), json: text.slice(start.length) };
}

function splitLines(bytes: Uint8Array): string[] {
  const decoder = new TextDecoder();
  const lines: string[] = [];
  for (let at = 0; at < bytes.length;) {
    const found = bytes.indexOf(NEWLINE, at);
    const end = found === -1 ? bytes.length : found;
    lines.push(decoder.decode(bytes.subarray(at, end)).replace(/\r$/, ""));
    at = end + 1;
  }
  return lines;
}

/** Finds the last record in a line. A line has several if damage has removed a line end. */
function recordWithin(text: string): CheckedLine | undefined {
  const start = [...text.matchAll(/[0-9a-f]{16} \d{1,15} \d{1,15} \{"/g)].at(-1);
  return start && checkedLine(text.slice(start.index));
}

/**
 * Whether `rest`, which begins with the bad record number `sequence`, is a write that never finished. No
 * good record follows in one, except that a power loss may keep a later block and leave zeros before it.
 */
function isTornTail(rest: readonly string[], sequence: number): boolean {
  const later = rest.flatMap((text) => checkedLine(text) ?? recordWithin(text) ?? []);
  return later.length === 0 || (rest[0]!.includes("\0") && later.every(({ commit }) => commit <= sequence));
}

function decodeHeader(json: string, location: string): JournalHeader {
  const fields = JSON.parse(json) as Record<string, unknown>;
  const { holdfast_journal: version, lineage, base_serial: baseSerial, run_id: runId } = fields;
  const valid = typeof lineage === "string" && typeof runId === "string" &&
    (baseSerial === null || typeof baseSerial === "number");
  if ((version === 1 || version === 2) && valid) {
    return { kind: "header", version, lineage, baseSerial, runId };
  }
  fail(
    "Unsupported journal version",
    `${location} has format version ${version}, and this holdfast reads versions up to ${FORMAT_VERSION}. ` +
      'Run "holdfast recover" with the release that wrote it.',
  );
}

function decodeRecord(json: string): JournalRecord {
  const envelope = JSON.parse(json) as Record<string, unknown>;
  const { kind, serial, through, payload = envelope } = envelope;
  if (kind === "snapshot") return { kind, serial: Number(serial), through: Number(through) };
  const { before = {} } = payload as { before?: Record<string, SlotFingerprint> };
  return { kind: "entry", entry: decodeEntry(json), before };
}

function mendingOfFile(goodLines: number): string {
  return goodLines === 0
    ? "Read in it what the run did, and move it away to go on without it."
    : `Keep a copy, cut it down to its first ${goodLines} lines, and run "holdfast recover". ` +
      "Then import what the other lines of the copy name.";
}

function damaged(
  { location, mending = mendingOfFile }: StoredJournal,
  sequence: number,
  problem: string,
): never {
  fail(
    "The journal is damaged",
    `Record ${sequence} (line ${sequence + 1}) of ${location} ${problem}. Nothing was changed. ` +
      mending(sequence),
  );
}

/** Parses a journal. It drops a last write that never finished, and throws for any other damage. */
export function parseJournal(journal: StoredJournal): ParsedJournal {
  const lines = splitLines(journal.bytes);
  const first = checkedLine(lines[0] ?? "");
  if (first?.sequence !== 0) damaged(journal, 0, "is not a valid header");
  const header = decodeHeader(first.json, journal.location);
  const records: JournalRecord[] = [];
  for (let sequence = 1; sequence < lines.length; sequence++) {
    const line = checkedLine(lines[sequence]!);
    if (!line && isTornTail(lines.slice(sequence), sequence)) break;
    if (!line) damaged(journal, sequence, "fails its checksum");
    if (line.sequence !== sequence) damaged(journal, sequence, `has the number ${line.sequence}`);
    try {
      records.push(decodeRecord(line.json));
    } catch (thrown) {
      damaged(journal, sequence, `cannot be read: ${messageOf(thrown)}`);
    }
  }
  return { header, records };
}

/**
 * Decodes the records of one write, for a reader that follows a live run. A line that cannot be read gives
 * undefined, since only `parseJournal` can tell a torn end from damage.
 */
export function recordsOfWrite(bytes: Uint8Array): (JournalRecord | undefined)[] {
  return splitLines(bytes).map(checkedLine).filter((line) => line?.sequence !== 0).map((line) => {
    try {
      return line && decodeRecord(line.json);
    } catch {
      return undefined;
    }
  });
}
