/** Implements `FileSystem` on the real disk. */
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { IS_WINDOWS } from "../os.ts";
import { renamePath, whenNotBusy } from "./busy_files.ts";
import { takeByteLock } from "./byte_lock.ts";
import { type FileStat, type FileSystem, hasCode, type OpenFile } from "./file_system.ts";
import { RecordLock } from "./record_lock.ts";

const READ_WRITE: Deno.OpenOptions = { read: true, write: true };
/**
 * Writes up to this size are synchronous. Like a stat, they only touch the page cache, which is faster than
 * handing the work to a thread.
 */
const MAX_DIRECT_WRITE_BYTES = 64 * 1024;

async function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (thrown) {
    if (thrown instanceof Deno.errors.NotFound) return undefined;
    throw thrown;
  }
}

function statOf(info: Deno.FileInfo): FileStat {
  const { mode, uid, gid } = info;
  const posix = !IS_WINDOWS && mode !== null && uid !== null && gid !== null;
  return {
    identity: `${info.dev}:${info.ino}`,
    size: info.size,
    modifiedMs: info.mtime?.getTime() ?? 0,
    links: info.nlink ?? 1,
    ...posix && { mode: mode & 0o777, owner: { uid, gid } },
  };
}

class SystemFile implements OpenFile {
  readonly #path: string;
  #file: Deno.FsFile;
  #lock: RecordLock | undefined;
  #byteLock: Disposable | undefined;

  constructor(path: string, file: Deno.FsFile) {
    this.#path = path;
    this.#file = file;
  }

  async read(size: number): Promise<Uint8Array> {
    const bytes = new Uint8Array(size);
    this.#file.seekSync(0, Deno.SeekMode.Start);
    let done = 0;
    while (done < size) {
      const count = await this.#file.read(bytes.subarray(done));
      if (count === null) break;
      done += count;
    }
    return bytes.subarray(0, done);
  }

  async write(bytes: Uint8Array, position: number): Promise<void> {
    this.#file.seekSync(position, Deno.SeekMode.Start);
    for (let done = 0; done < bytes.length;) {
      const rest = bytes.subarray(done);
      done += rest.length <= MAX_DIRECT_WRITE_BYTES
        ? this.#file.writeSync(rest)
        : await this.#file.write(rest);
    }
  }

  truncate(size: number): Promise<void> {
    return this.#file.truncate(size);
  }

  sync(): Promise<void> {
    return this.#file.sync();
  }

  stat(): Promise<FileStat> {
    return Promise.try(() => statOf(this.#file.statSync()));
  }

  async tryLock(): Promise<boolean> {
    if (IS_WINDOWS) return (this.#byteLock = takeByteLock(this.#path)) !== undefined;
    // On macOS this calls flock. There it shares one lock table with the record locks of Terraform and OpenTofu,
    // and it avoids a call of the variadic fcntl.
    if (Deno.build.os !== "linux") return await this.#file.tryLock(true);
    this.#lock = RecordLock.take(this.#path, (await this.#file.stat()).ino);
    return this.#lock !== undefined;
  }

  mayHaveOtherWriters(): boolean {
    if (!this.#lock?.stopWriting()) return true;
    this.#file.close();
    const alone = this.#lock.hasNoWriters();
    this.#file = Deno.openSync(this.#lock.path, READ_WRITE);
    return !alone;
  }

  [Symbol.dispose](): void {
    this.#file[Symbol.dispose]();
    this.#byteLock?.[Symbol.dispose]();
    this.#lock?.release();
    this.#lock = undefined;
  }
}

async function resolveLinks(path: string): Promise<string> {
  const real = await unlessMissing(Deno.realPath(path));
  if (real !== undefined || dirname(path) === path) return real ?? path;
  const folder = await resolveLinks(dirname(path));
  const name = join(folder, basename(path));
  if (!(await unlessMissing(Deno.lstat(name)))?.isSymlink) return name;
  const target = await Deno.readLink(name);
  return resolveLinks(isAbsolute(target) ? target : folder + sep + target);
}

async function syncFolder(folder: string): Promise<void> {
  // Windows cannot sync a folder. NTFS logs changes of names in order, and syncing a file flushes that log.
  if (IS_WINDOWS) return;
  using handle = await Deno.open(folder);
  try {
    await handle.sync();
  } catch (thrown) {
    // Some network and FUSE file systems have no such call.
    if (!hasCode(thrown, "EINVAL", "ENOTSUP", "EOPNOTSUPP", "ENOSYS")) throw thrown;
  }
}

export const systemFiles: FileSystem = {
  async open(path: string): Promise<OpenFile | undefined> {
    const file = await unlessMissing(whenNotBusy(() => Deno.open(path, READ_WRITE)));
    return file && new SystemFile(path, file);
  },
  async create(path: string): Promise<OpenFile> {
    return new SystemFile(path, await Deno.open(path, { ...READ_WRITE, createNew: true, mode: 0o600 }));
  },
  readFile(path: string): Promise<Uint8Array | undefined> {
    return unlessMissing(whenNotBusy(() => Deno.readFile(path)));
  },
  stat(path: string): Promise<FileStat | undefined> {
    return unlessMissing(Promise.try(() => statOf(Deno.statSync(path))));
  },
  chmod: Deno.chmod,
  chown: Deno.chown,
  rename: renamePath,
  link: Deno.link,
  remove(path: string): Promise<void> {
    return unlessMissing(whenNotBusy(() => Deno.remove(path)));
  },
  list(folder: string): Promise<string[]> {
    return Array.fromAsync(Deno.readDir(folder), (entry) => entry.name);
  },
  async makeFolder(folder: string): Promise<void> {
    await Deno.mkdir(folder, { recursive: true });
  },
  syncFolder,
  resolve: resolveLinks,
};
