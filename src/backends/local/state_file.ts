import { dirname } from "node:path";
import { fail } from "../../diagnostics/mod.ts";
import {
  createSynced,
  type FileStat,
  type FileSystem,
  forbidsRename,
  type OpenFile,
  overwrite,
  removeQuietly,
  sameBytes,
  temporaryPathOf,
} from "../../platform/mod.ts";
import { readCompanion, removeElsewhere, type StatePaths } from "./paths.ts";
import { createWhole, isPlaceholder, placeholder } from "./placeholder.ts";
import { ReplacedFiles } from "./replaced_files.ts";
import { decodeSidecar, encodeSidecar, isTorn } from "./sidecar.ts";

export type WriterKind = "rename" | "in-place";

export interface StateFileOptions {
  readonly files: FileSystem;
  readonly paths: StatePaths;
  readonly writer: WriterKind;
  /** False for `-lock=false`. */
  readonly locking: boolean;
  /**
   * For `-state-out`: the state that the run starts from. A file that has no state yet gets this one and not a
   * placeholder, so that a kill leaves nothing that could be taken for a result without resources.
   */
  readonly seed?: () => Promise<Uint8Array | undefined>;
}

/** A retry is needed only if another run replaced or removed the file while it was being opened. */
const MAX_OPEN_TRIES = 20;

async function firstContent({ seed }: StateFileOptions): Promise<Uint8Array> {
  const state = await seed?.();
  return state?.length ? state : placeholder();
}

/** The open, locked state file, and the two ways to give it new content. */
export class StateFile implements AsyncDisposable {
  readonly #options: StateFileOptions;
  readonly #replaced: ReplacedFiles = new ReplacedFiles();
  readonly #lost: AbortController = new AbortController();
  /** The files that the path may name: the open one, and during a rename its successor. */
  #identities: readonly string[];
  #file: OpenFile;
  #stat: FileStat;
  #content: Uint8Array = new Uint8Array();
  #inPlace: boolean;
  /**
   * False while the content may be only in the page cache, where a killed run, Terraform or OpenTofu left it.
   */
  #durable: boolean = false;
  /** An overwrite in place failed, and the sidecar is needed to make the file whole. */
  #torn: boolean = false;
  /**
   * The content that this run created the file with, only to have something to lock. Undefined once the run
   * has written a state or a journal.
   */
  #provisional: Uint8Array | undefined;

  private constructor(options: StateFileOptions, file: OpenFile, stat: FileStat, created?: Uint8Array) {
    this.#provisional = created;
    this.#options = options;
    this.#file = file;
    this.#stat = stat;
    this.#identities = [stat.identity];
    this.#inPlace = options.writer === "in-place" || options.paths.fallbackFolder !== undefined;
  }

  /** Undefined if another run holds the lock. Call `load` next. */
  static async open(options: StateFileOptions): Promise<StateFile | undefined> {
    const { files, paths, locking } = options;
    let created: Uint8Array | undefined;
    for (let tries = 0; tries < MAX_OPEN_TRIES; tries++) {
      using stack = new DisposableStack();
      const file = stack.use(await files.open(paths.state));
      if (!file) {
        created = await firstContent(options);
        await createWhole(files, paths.state, created);
        continue;
      }
      const taken = !locking || await file.tryLock();
      const stat = await file.stat();
      if (stat.identity !== (await files.stat(paths.state))?.identity) continue;
      if (!taken) return undefined;
      stack.move();
      return new StateFile(options, file, stat, created);
    }
    throw new Error("the file keeps being replaced or removed");
  }

  get content(): Uint8Array {
    return this.#content;
  }

  get stat(): FileStat {
    return this.#stat;
  }

  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** Reads the file, and repairs it if an overwrite in place was cut short. */
  async load(): Promise<void> {
    const { files, paths } = this.#options;
    this.#content = await this.#file.read(this.#stat.size);
    const found = await readCompanion(files, paths.sidecar);
    if (!found) return;
    const sidecar = decodeSidecar(found.bytes, found.location);
    if (sidecar && isTorn(this.#content, sidecar)) {
      await overwrite(this.#file, sidecar.after);
      this.#content = sidecar.after;
      this.#stat = await this.#file.stat();
    } else await this.#file.sync();
    await files.remove(paths.sidecar.path);
    await removeElsewhere(files, paths.sidecar);
  }

  #lose(what: string): never {
    this.#lost.abort("the state lock was lost");
    fail(
      "The state lock was lost",
      `${this.#options.paths.state} was ${what} by another program during this run, so holdfast leaves ` +
        "it alone.",
    );
  }

  /**
   * Throws if the path no longer names the locked file. The lock is on the file, so it then excludes nobody.
   */
  async requireName(): Promise<void> {
    if (this.lost.aborted) this.#lose("changed");
    const identitiesBefore = this.#identities;
    const stat = await this.#options.files.stat(this.#options.paths.state);
    if (!stat) this.#lose("removed");
    if (![...identitiesBefore, ...this.#identities].includes(stat.identity)) this.#lose("replaced");
  }

  /**
   * Throws if another program has changed the content. The lock is advisory, so an editor or a run with
   * `-lock=false` can write despite it.
   */
  async #requireContent(): Promise<void> {
    const [known, stat] = [this.#stat, await this.#file.stat()];
    const touched = !this.#torn && (stat.size !== known.size || stat.modifiedMs !== known.modifiedMs);
    if (touched && !sameBytes(await this.#file.read(stat.size), this.#content)) this.#lose("changed");
    this.#stat = stat;
  }

  async makeDurable(): Promise<void> {
    if (this.#durable) return;
    await this.#file.sync();
    await this.#options.files.syncFolder(dirname(this.#options.paths.state));
    this.#durable = true;
  }

  /**
   * Makes sure that the file is durable and not empty before a journal is started. An empty file beside a
   * journal must always mean that a state was lost.
   */
  async prepareForJournal(): Promise<void> {
    this.#provisional = undefined;
    const lacksSeed = this.#options.seed !== undefined && isPlaceholder(this.#content);
    if (this.#content.length === 0 || lacksSeed) await this.write(await firstContent(this.#options));
    await this.makeDurable();
  }

  async write(bytes: Uint8Array): Promise<void> {
    this.#provisional = undefined;
    await this.requireName();
    await this.#requireContent();
    if (this.#inPlace || this.#torn || !await this.#writeByRename(bytes)) await this.#writeInPlace(bytes);
  }

  /**
   * Replaces the file by a rename. Returns false, with nothing changed, if the file has to be overwritten
   * instead.
   */
  async #writeByRename(bytes: Uint8Array): Promise<boolean> {
    const { files, paths, locking } = this.#options;
    const sibling = temporaryPathOf(paths.state);
    await using temporary = new AsyncDisposableStack();
    const { file, sameOwner } = await createSynced(files, sibling, bytes, this.#stat);
    temporary.defer(() => removeQuietly(files, sibling));
    temporary.use(file);
    if (locking && !await file.tryLock()) throw new Error(`another program has locked ${sibling}`);
    const stat = await file.stat();
    await this.requireName();
    await this.#requireContent();
    // A file with another hard link cannot be poisoned (see `ReplacedFiles`). If Terraform or OpenTofu may be
    // waiting on it, it must remain the state file.
    const hasOtherName = this.#stat.links > 1;
    if (!sameOwner || (hasOtherName && this.#file.mayHaveOtherWriters())) return false;
    this.#identities = [this.#stat.identity, stat.identity];
    try {
      await files.rename(sibling, paths.state);
    } catch (thrown) {
      if (!forbidsRename(thrown)) throw thrown;
      this.#inPlace = true;
      return false;
    }
    temporary.move();
    const replaced = this.#file;
    [this.#file, this.#stat, this.#content, this.#durable] = [file, stat, bytes, false];
    try {
      await files.syncFolder(dirname(paths.state));
      this.#durable = true;
    } finally {
      // Until the rename is durable, a power loss could bring the replaced file back as the state.
      await this.#replaced.retire(replaced, hasOtherName || !this.#durable);
    }
    return true;
  }

  async #writeInPlace(bytes: Uint8Array): Promise<void> {
    const { files, paths } = this.#options;
    // The sidecar of a failed overwrite may go only when the file is whole again.
    if (this.#torn) await overwrite(this.#file, this.#content);
    else await this.makeDurable();
    this.#torn = false;
    this.#stat = await this.#file.stat();
    const sidecar = encodeSidecar({ before: this.#content, after: bytes });
    (await createSynced(files, paths.sidecar.path, sidecar, this.#stat)).file[Symbol.dispose]();
    await files.syncFolder(dirname(paths.sidecar.path));
    this.#torn = true;
    try {
      await overwrite(this.#file, bytes);
    } catch (thrown) {
      // The old content needs no new space. Putting it back spares readers that know of no sidecar.
      await overwrite(this.#file, this.#content).catch(() => {});
      throw thrown;
    }
    this.#stat = await this.#file.stat();
    [this.#content, this.#torn] = [bytes, false];
    await files.remove(paths.sidecar.path);
  }

  /** Unlocks. A run that stored nothing leaves no state behind. */
  async [Symbol.asyncDispose](): Promise<void> {
    const { files, paths } = this.#options;
    using _replaced = this.#replaced;
    using file = this.#file;
    const isUnused = isPlaceholder(this.#content) || sameBytes(this.#content, this.#provisional);
    if (this.#torn || !isUnused) return;
    try {
      // Beside a journal, another run's placeholder may be in use, since a run with `-lock=false` holds no lock.
      if (this.#provisional === undefined && await files.stat(paths.journal.path)) return;
      await this.requireName();
      await this.#requireContent();
      await files.remove(paths.state);
      await files.syncFolder(dirname(paths.state));
      await this.#replaced.retire(file, this.#stat.links > 1);
    } catch {
      // Windows refuses while Terraform or OpenTofu waits on the file. A placeholder that stays still reads
      // as no state.
    }
  }
}
