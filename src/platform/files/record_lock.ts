/** Locks a state file on Linux with `fcntl`, which Deno does not offer, through the C library. */
import { closeSync, fstatSync, openSync } from "node:fs";

// These constants of Linux are the same on x86-64 and AArch64.
const F_SETSIG = 10;
const F_OFD_SETLK = 37;
const F_SETLEASE = 1024;
const F_RDLCK = 0;
const F_WRLCK = 1;
const F_UNLCK = 2;
const FLOCK_BYTES = 32;
const SIGURG = 23;
const EAGAIN = 11;
const EACCES = 13;

/** Returns 0, or the error number. */
type Fcntl = (fd: number, command: number, argument: number | Int16Array<ArrayBuffer>) => number;

let loaded: Fcntl | undefined;

function loadFcntl(): Fcntl {
  // fcntl is variadic. Linux passes such arguments as it does fixed ones, which Apple silicon does not.
  const { symbols } = Deno.dlopen("libc.so.6", {
    withNumber: { name: "fcntl", parameters: ["i32", "i32", "i32"], result: "i32" },
    withBuffer: { name: "fcntl", parameters: ["i32", "i32", "buffer"], result: "i32" },
    errno: { name: "__errno_location", parameters: [], result: "pointer" },
  });
  const errno = new Int32Array(Deno.UnsafePointerView.getArrayBuffer(symbols.errno()!, 4));
  return (fd, command, argument) => {
    const result = typeof argument === "number"
      ? symbols.withNumber(fd, command, argument)
      : symbols.withBuffer(fd, command, argument);
    return result === -1 ? errno[0] || -1 : 0;
  };
}

function fcntl(...args: Parameters<Fcntl>): number {
  return (loaded ??= loadFcntl())(...args);
}

/**
 * Returns false if someone else holds the lock. A `struct flock` in which only the type is set covers the whole
 * file.
 */
function setLock(fd: number, type: number): boolean {
  const flock = new Int16Array(FLOCK_BYTES / 2);
  flock[0] = type;
  const errno = fcntl(fd, F_OFD_SETLK, flock);
  if (errno === 0 || errno === EAGAIN || errno === EACCES) return errno === 0;
  throw new Error(`the file system refused a record lock (error ${errno}); -lock=false runs without one`);
}

/**
 * A record lock, which is what excludes Terraform and OpenTofu on Linux, where they ignore `flock`. This one
 * belongs to its own descriptor, so unlike a classic record lock it is kept when the process closes another
 * descriptor of the file.
 */
export class RecordLock {
  #fd: number;

  private constructor(fd: number) {
    this.#fd = fd;
  }

  /**
   * Returns undefined if someone else holds the lock, or if `path` no longer names the file with this inode
   * number.
   */
  static take(path: string, inode: number | null): RecordLock | undefined {
    let fd: number;
    try {
      fd = openSync(path, "r+");
    } catch (thrown) {
      if ((thrown as { code?: string }).code === "ENOENT") return undefined;
      throw thrown;
    }
    let taken = false;
    try {
      taken = fstatSync(fd).ino === inode && setLock(fd, F_WRLCK);
      return taken ? new RecordLock(fd) : undefined;
    } finally {
      if (!taken) closeSync(fd);
    }
  }

  /** A path that opens the locked file, even after the file has been deleted. */
  get path(): string {
    return `/proc/self/fd/${this.#fd}`;
  }

  /**
   * Moves the lock, without a gap, to a descriptor that cannot write. It becomes a read lock, which still
   * excludes everyone, because everyone asks for a write lock. Returns false if the lock cannot be moved.
   */
  stopWriting(): boolean {
    let readOnly: number;
    try {
      closeSync(openSync(this.path, "r+"));
      readOnly = openSync(this.path, "r");
    } catch {
      return false;
    }
    const moved = setLock(this.#fd, F_RDLCK) && setLock(readOnly, F_RDLCK);
    closeSync(moved ? this.#fd : readOnly);
    if (moved) this.#fd = readOnly;
    return moved;
  }

  /**
   * Whether nobody, not even this process, has the file open for writing. Only then does the kernel grant a read
   * lease.
   */
  hasNoWriters(): boolean {
    // Someone who opens the file during the lease raises a signal, and the default one would end the process.
    if (fcntl(this.#fd, F_SETSIG, SIGURG) !== 0 || fcntl(this.#fd, F_SETLEASE, F_RDLCK) !== 0) return false;
    fcntl(this.#fd, F_SETLEASE, F_UNLCK);
    return true;
  }

  release(): void {
    // A child between fork and exec shares the descriptor, so closing alone might release the lock late.
    try {
      setLock(this.#fd, F_UNLCK);
    } finally {
      closeSync(this.#fd);
    }
  }
}
