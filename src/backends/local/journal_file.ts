import { dirname } from "node:path";
import { type FileStat, type FileSystem, type OpenFile, writeAtomically } from "../../platform/mod.ts";
import { type Companion, removeElsewhere } from "./layout.ts";
import { step } from "./step.ts";

/** A journal as one file on a local disk. */
export class JournalFile implements Disposable {
  readonly #files: FileSystem;
  readonly #place: Companion;
  #file: OpenFile | undefined;
  #size: number = 0;

  constructor(files: FileSystem, place: Companion) {
    this.#files = files;
    this.#place = place;
  }

  /** The file gets the mode and owner of `model`. Without one only its owner can read it. */
  start(bytes: Uint8Array, model?: FileStat): Promise<void> {
    return step(`starting the journal ${this.#place.path}`, async () => {
      this[Symbol.dispose]();
      await writeAtomically(this.#files, this.#place.path, bytes, model);
      await removeElsewhere(this.#files, this.#place);
      this.#file = await this.#files.open(this.#place.path);
      this.#size = bytes.length;
    });
  }

  append(bytes: Uint8Array): Promise<void> {
    return step(`writing the journal ${this.#place.path}`, async () => {
      const file = this.#file;
      if (!file) throw new Error("it is not open");
      await file.write(bytes, this.#size);
      await file.sync();
      if ((await file.stat()).links === 0) throw new Error("another program removed or replaced it");
      this.#size += bytes.length;
    });
  }

  remove(): Promise<void> {
    return step(`removing the journal ${this.#place.path}`, async () => {
      this[Symbol.dispose]();
      await removeElsewhere(this.#files, this.#place);
      await this.#files.remove(this.#place.path);
      await this.#files.syncFolder(dirname(this.#place.path));
    });
  }

  [Symbol.dispose](): void {
    this.#file?.[Symbol.dispose]();
    this.#file = undefined;
  }
}
