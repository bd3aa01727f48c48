import { basename, join } from "node:path";
import { fail } from "../../diagnostics/mod.ts";
import { type FileSystem, isSpecialFile, pathKind, systemFiles } from "../../platform/mod.ts";
import type { Backend, OpenRequest, Pacing, StateWriter, Stored } from "../backend.ts";
import { statePathsOf } from "./paths.ts";
import { forceUnlock } from "./lock.ts";
import { readStored, readWhole } from "./reader.ts";
import { readSpecialFile, specialFileBackend } from "./special_file.ts";
import type { StateFileOptions, WriterKind } from "./state_file.ts";
import { step } from "./step.ts";
import { LocalWriter, type WriterOptions } from "./writer.ts";

export interface LocalOptions {
  /** The state file. */
  readonly path: string;
  /** By default the file that is written, plus `.backup`. Null keeps no backup. */
  readonly backupPath?: string | null;
  /** Where to write, lock and journal if not at `path`, which is then only read. */
  readonly outPath?: string;
  /** By default `in-place` on Windows and `rename` elsewhere, which falls back where it must. */
  readonly writer?: WriterKind;
  readonly files?: FileSystem;
}

/** Snapshots can be frequent, since a local file has no version history that they would fill. */
const PACING: Pacing = { snapshotDelayMs: 1000, snapshotTimeShare: 1 / 20, commitIntervalMs: 0 };

type FileOptions = LocalOptions & Pick<StateFileOptions, "seed">;

async function resolveOptions(options: FileOptions, request?: OpenRequest): Promise<WriterOptions> {
  const { path, files = systemFiles, writer = Deno.build.os === "windows" ? "in-place" : "rename" } = options;
  if (pathKind(path) === "folder") fail("Invalid state path", `${path} is a folder. Name a file.`);
  const paths = await statePathsOf(files, path, request !== undefined);
  const usual = `${
    paths.fallbackFolder === undefined ? path : join(paths.fallbackFolder, basename(path))
  }.backup`;
  const backupPath = options.backupPath === null ? undefined : options.backupPath ?? usual;
  if (options.backupPath && await files.resolve(options.backupPath) === paths.state) {
    fail("Invalid backup path", `The backup would replace the state ${path}. Choose another file.`);
  }
  if (request && backupPath !== undefined && pathKind(backupPath) === "folder") {
    fail("Invalid backup path", `${backupPath} is a folder. Name a file, or keep no backup with -backup=-.`);
  }
  const locking = request?.lock !== undefined;
  return { files, paths, writer, locking, backupPath, location: path, seed: options.seed };
}

function fileBackend(options: FileOptions): Backend {
  const { path } = options;
  if (isSpecialFile(path)) return specialFileBackend(path, PACING, () => readSpecialFile(path));
  return {
    location: path,
    identity: path,
    pacing: PACING,
    read: (): Promise<Stored> =>
      step(`reading ${path}`, async () => {
        const { files, paths, backupPath } = await resolveOptions(options);
        return await readStored(files, paths, backupPath, () => readWhole(files, paths));
      }),
    open: (request: OpenRequest): Promise<StateWriter> =>
      step(`opening ${path}`, async () => LocalWriter.open(await resolveOptions(options, request), request)),
    forceUnlock: (id: string): Promise<void> =>
      step(`unlocking ${path}`, async () => {
        const { files, paths } = await resolveOptions(options);
        await forceUnlock(files, paths, id);
      }),
  };
}

async function readSource(source: Backend): Promise<Stored> {
  const stored = await source.read();
  if (!stored.journal) return stored;
  return fail(
    "The state has a journal",
    `${stored.journal.location} holds work that ${source.location} may lack. Recover that state before ` +
      "writing it to another file.",
  );
}

/**
 * Implements `-state-out`. The state is read from `source`, while the lock, the journal and all writes are
 * those of `target`.
 */
function redirected(source: Backend, target: Backend, isOneFile: () => Promise<boolean>): Backend {
  const combine = async (own: Stored): Promise<Stored> => {
    if (await isOneFile()) return own;
    const { state, backupLocation } = await readSource(source);
    return { state, backupLocation, journal: own.journal };
  };
  return {
    ...target,
    read: async (): Promise<Stored> => combine(await target.read()),
    async open(request: OpenRequest): Promise<StateWriter> {
      const writer = await target.open(request);
      return {
        locked: writer.locked,
        lost: writer.lost,
        read: async (): Promise<Stored> => combine(await writer.read()),
        writeState: writer.writeState.bind(writer),
        startJournal: writer.startJournal.bind(writer),
        appendJournal: writer.appendJournal.bind(writer),
        removeJournal: writer.removeJournal.bind(writer),
        archiveJournal: writer.archiveJournal.bind(writer),
        [Symbol.asyncDispose]: writer[Symbol.asyncDispose].bind(writer),
      };
    },
  };
}

/** A state in a file, which Terraform and OpenTofu can share. */
export function localBackend(options: LocalOptions): Backend {
  const { path, outPath, files = systemFiles } = options;
  if (outPath === undefined) return fileBackend(options);
  const source = fileBackend({ path, files });
  if (isSpecialFile(outPath)) return specialFileBackend(outPath, PACING, source.read);
  const isOneFile = async (): Promise<boolean> =>
    !isSpecialFile(path) &&
    await step(`reading ${path}`, async () => await files.resolve(path) === await files.resolve(outPath));
  const seed = async (): Promise<Uint8Array | undefined> =>
    await isOneFile() ? undefined : (await readSource(source)).state;
  return redirected(source, fileBackend({ ...options, path: outPath, seed }), isOneFile);
}
