import { dirname } from "node:path";
import { type Diagnostic, warning } from "../../diagnostics/mod.ts";
import { makeFolders, systemFiles, writeAtomically } from "../../platform/mod.ts";
import type { StateWriter, Stored } from "../backend.ts";
import { JournalFile } from "../local/journal_file.ts";
import { step } from "../local/step.ts";
import { archivePath } from "../local_files.ts";

/** The part of a `StateWriter` that is left for a store which cannot keep a journal. */
export interface SnapshotWriter
  extends Pick<StateWriter, "locked" | "lost" | "read" | "writeState">, AsyncDisposable {
  /** Rejects if the lock was lost. While the store is down it waits, so that no operation starts. */
  requireLock(): Promise<void>;
}

export interface LocalJournalOptions {
  /** From `localJournalPath`. */
  readonly path: string;
  /** Why the store does not hold the journal: a whole sentence. */
  readonly reason: string;
  onWarning(diagnostic: Diagnostic): void;
}

export function removeLocalJournal(path: string): Promise<void> {
  return step(`removing ${path}`, () => systemFiles.remove(path));
}

export async function readLocalJournal(path: string): Promise<Stored["journal"]> {
  const bytes = await step(`reading ${path}`, () => systemFiles.readFile(path));
  return bytes && { bytes, location: path };
}

/** The result of `read`. If there is a local journal at `path`, it takes the place of the stored one. */
export async function readWithLocalJournal(path: string, read: () => Promise<Stored>): Promise<Stored> {
  const journal = await readLocalJournal(path);
  const stored = await read();
  return journal ? { ...stored, journal } : stored;
}

/** Gives `writer` a journal on the local disk, and warns once, when that is first written. */
export function withLocalJournal(writer: SnapshotWriter, options: LocalJournalOptions): StateWriter {
  const { path, reason, onWarning } = options;
  const file = new JournalFile(systemFiles, { path, otherPath: path });
  const makeFolder = (): Promise<void> =>
    step(`creating ${dirname(path)}`, () => makeFolders(systemFiles, dirname(path)));
  let warned = false;
  let closed = false;
  const requireOpen = (): void => {
    if (closed) throw new Error("The state is no longer open.");
  };
  return {
    locked: writer.locked,
    lost: writer.lost,
    read: (): Promise<Stored> => readWithLocalJournal(path, () => writer.read()),
    writeState: (bytes: Uint8Array): Promise<void> => writer.writeState(bytes),
    async startJournal(bytes: Uint8Array): Promise<void> {
      requireOpen();
      await writer.requireLock();
      if (!warned) {
        onWarning(warning(
          "The journal stays on this machine",
          `${reason} A resource that is reported as complete survives a kill or a power loss, but until the ` +
            "next snapshot it does not survive the loss of this disk. After a crash, run holdfast again " +
            `in this folder, which keeps the journal as ${path}.`,
        ));
      }
      warned = true;
      await makeFolder();
      await file.start(bytes);
    },
    async appendJournal(bytes: Uint8Array): Promise<void> {
      requireOpen();
      // The lock is checked afterwards, so that a result is on record even if the store is down or the lock
      // is lost.
      await file.append(bytes);
      await writer.requireLock();
    },
    async removeJournal(): Promise<void> {
      requireOpen();
      await writer.requireLock();
      if (await step(`reading ${path}`, () => systemFiles.stat(path))) await file.remove();
    },
    async archiveJournal(runId: string, bytes: Uint8Array): Promise<string> {
      const archive = archivePath(path, runId);
      await makeFolder();
      await step(`writing ${archive}`, () => writeAtomically(systemFiles, archive, bytes));
      return archive;
    },
    async [Symbol.asyncDispose](): Promise<void> {
      closed = true;
      file[Symbol.dispose]();
      await writer[Symbol.asyncDispose]();
    },
  };
}
