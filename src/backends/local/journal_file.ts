import { dirname } from "node:path";
import { type FileStat, type FileSystem, type OpenFile, writeAtomically } from "../../platform/mod.ts";
import { type CompanionFile, removeElsewhere } from "./paths.ts";
import { step } from "./step.ts";

/** A journal as one file on a local disk. */
export class JournalFile implements Disposable {
  readonly #files: FileSystem;
  readonly #companion: CompanionFile;
  #file: OpenFile | undefined;
  #size: number = 0;

  constructor(files: FileSystem, companion: CompanionFile) {
    this.#files = files;
    this.#companion = companion;
  }

  /** The file gets the mode and owner of `model`. Without one only its owner can read it. */
  start(bytes: Uint8Array, model?: FileStat): Promise<void> {
    return step(`starting the journal ${this.#companion.path}`, async () => {
      this[Symbol.dispose]();
      await writeAtomically(this.#files, this.#companion.path, bytes, model);
      await removeElsewhere(this.#files, this.#companion);
      this.#file = await this.#files.open(this.#companion.path);
      this.#size = bytes.length;
    });
  }

  append(bytes: Uint8Array): Promise<void> {
    return step(`writing the journal ${this.#companion.path}`, async () => {
      const file = this.#file;
      if (!file) throw new Error("it is not open");
      await file.write(bytes, this.#size);
      await file.sync();
      if ((await file.stat()).links === 0) throw new Error("another program removed or replaced it");
      this.#size += bytes.length;
    });
  }

  remove(): Promise<void> {
    return step(`removing the journal ${this.#companion.path}`, async () => {
      this[Symbol.dispose]();
      await removeElsewhere(this.#files, this.#companion);
      await this.#files.remove(this.#companion.path);
      await this.#files.syncFolder(dirname(this.#companion.path));
    });
  }

  [Symbol.dispose](): void {
    this.#file?.[Symbol.dispose]();
    this.#file = undefined;
  }
}
