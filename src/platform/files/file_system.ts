/** The interface through which holdfast stores data on a disk. `system_files.ts` implements it. */

export interface FileStat {
  /** Equal for two names or descriptors of one file. */
  readonly identity: string;
  readonly size: number;
  readonly modifiedMs: number;
  readonly links: number;
  /** The permission bits. On Windows this and `owner` are undefined. */
  readonly mode?: number;
  readonly owner?: { readonly uid: number; readonly gid: number };
}

/**
 * A file that is open for reading and writing. The caller makes one call at a time. Disposing closes and unlocks
 * the file.
 */
export interface OpenFile extends Disposable {
  /** The first `size` bytes, or all if there are fewer. */
  read(size: number): Promise<Uint8Array>;
  write(bytes: Uint8Array, position: number): Promise<void>;
  truncate(size: number): Promise<void>;
  sync(): Promise<void>;
  stat(): Promise<FileStat>;
  /** Takes the lock that Terraform and OpenTofu take. False if someone else has it. */
  tryLock(): Promise<boolean>;
  /**
   * Call this only on a locked file. It returns false only if it is certain that nobody else has the file open
   * for writing.
   */
  mayHaveOtherWriters(): boolean;
}

/** Every call that durability depends on, so that a simulation can fail any of them. Errors have a `code`. */
export interface FileSystem {
  /** Returns undefined if there is no such file. So do `readFile` and `stat`. */
  open(path: string): Promise<OpenFile | undefined>;
  /** Makes a file that only its owner can read. Fails with `EEXIST` if the name is taken. */
  create(path: string): Promise<OpenFile>;
  readFile(path: string): Promise<Uint8Array | undefined>;
  stat(path: string): Promise<FileStat | undefined>;
  chmod(path: string, mode: number): Promise<void>;
  chown(path: string, uid: number, gid: number): Promise<void>;
  rename(from: string, to: string): Promise<void>;
  link(from: string, to: string): Promise<void>;
  /** Succeeds if there is no such file. */
  remove(path: string): Promise<void>;
  list(folder: string): Promise<string[]>;
  /** Makes one folder. Succeeds if it exists. */
  makeFolder(folder: string): Promise<void>;
  syncFolder(folder: string): Promise<void>;
  /** The absolute path with symbolic links followed, also where the last parts do not exist yet. */
  resolve(path: string): Promise<string>;
}

export function hasCode(thrown: unknown, ...codes: readonly string[]): boolean {
  return thrown instanceof Error && "code" in thrown && codes.includes(String(thrown.code));
}
