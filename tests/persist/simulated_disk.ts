/**
 * The fault model:
 * - A killed process loses its locks. What it wrote stays in the page cache, synced or not.
 * - A power loss keeps what was synced. Each unsynced write is kept, dropped or torn by blocks, with zeros
 *   where a block is missing. Each unsynced name goes back to any file that it named since its folder's sync.
 * - A call may fail. A write that fails has written half of its bytes.
 */
import { basename, dirname } from "node:path";
import type { FileStat, FileSystem, OpenFile } from "../../src/platform/files/file_system.ts";

const BLOCK_BYTES = 64;

type Edit = { bytes: Uint8Array; position: number } | { size: number };

interface Inode {
  readonly number: number;
  cached: Uint8Array;
  durable: Uint8Array;
  unsynced: Edit[];
  lockedBy?: object;
}

/** Decides whether one unsynced thing survives a power loss. */
export type Luck = () => boolean;

export function seededLuck(seed: number): Luck {
  return () => (seed = (Math.imul(seed ^ (seed >>> 15), 0x2c1b3c6d) + 0x9e3779b9) | 0) < 0;
}

function edited(content: Uint8Array, edit: Edit): Uint8Array {
  const size = "size" in edit ? edit.size : Math.max(content.length, edit.position + edit.bytes.length);
  const next = new Uint8Array(size);
  next.set(content.subarray(0, size));
  if ("bytes" in edit) next.set(edit.bytes, edit.position);
  return next;
}

function blocksOf(edit: Edit): Edit[] {
  if ("size" in edit) return [edit];
  return Array.from({ length: Math.ceil(edit.bytes.length / BLOCK_BYTES) }, (_, index) => ({
    bytes: edit.bytes.subarray(index * BLOCK_BYTES, (index + 1) * BLOCK_BYTES),
    position: edit.position + index * BLOCK_BYTES,
  }));
}

export function systemError(code: string, message = code): Error {
  return Object.assign(new Error(message), { code });
}

/** Sees each call before it takes effect. It throws to fail the call, or returns "skip" to drop a sync. */
export type Interceptor = (call: string, path: string) => "skip" | void;

export class SimulatedDisk {
  /** What each path has named since its folder was synced; the last is what it names now. */
  #names = new Map<string, (Inode | undefined)[]>();
  #inodeCount = 0;

  constructor(contents: Record<string, Uint8Array> = {}) {
    for (const [path, bytes] of Object.entries(contents)) this.#names.set(path, [this.#newInode(bytes)]);
  }

  #newInode(bytes: Uint8Array): Inode {
    return { number: ++this.#inodeCount, cached: bytes, durable: bytes, unsynced: [] };
  }

  #lookUp(path: string): Inode | undefined {
    return this.#names.get(path)?.at(-1);
  }

  #bind(path: string, inode: Inode | undefined) {
    this.#names.set(path, [...this.#names.get(path) ?? [undefined], inode]);
  }

  #copy(names: (history: (Inode | undefined)[]) => (Inode | undefined)[], content: (inode: Inode) => Inode) {
    const disk = new SimulatedDisk();
    const copies = new Map<Inode, Inode>();
    disk.#inodeCount = this.#inodeCount;
    for (const [path, history] of this.#names) {
      disk.#names.set(
        path,
        names(history).map((inode) => inode && copies.getOrInsertComputed(inode, content)),
      );
    }
    return disk;
  }

  afterKill(): SimulatedDisk {
    return this.#copy((history) => history, (inode) => ({ ...inode, lockedBy: undefined }));
  }

  afterPowerLoss(luck: Luck): SimulatedDisk {
    return this.#copy((history) => [history.findLast((_, index) => index === 0 || luck())], (inode) => {
      const bytes = inode.unsynced.flatMap(blocksOf).filter(luck).reduce(edited, inode.durable);
      return { number: inode.number, cached: bytes, durable: bytes, unsynced: [] };
    });
  }

  read(path: string): Uint8Array | undefined {
    return this.#lookUp(path)?.cached;
  }

  paths(): string[] {
    return [...this.#names.keys()].filter((path) => this.#lookUp(path)).sort();
  }

  /** Equal for two disks that differ only in random ids. */
  shape(): string {
    const shapes = [...this.#names.values()].map((history) =>
      history.map((inode) => inode && [inode.cached.length, inode.unsynced.length])
    );
    return JSON.stringify(shapes);
  }

  #stat(inode: Inode): FileStat {
    const links = [...this.#names.values()].filter((history) => history.at(-1) === inode).length;
    return { identity: String(inode.number), size: inode.cached.length, modifiedMs: 0, links };
  }

  /** The disk as one process sees it. Every folder exists. */
  mount(intercept: Interceptor = () => {}): FileSystem {
    const call = <T>(name: string, path: string, action: () => T) =>
      Promise.try(() => intercept(name, path) === "skip" ? undefined as T : action());
    const existing = (path: string) => {
      const inode = this.#lookUp(path);
      if (!inode) throw systemError("ENOENT");
      return inode;
    };
    const bindNew = (path: string, inode: Inode) => {
      if (this.#lookUp(path)) throw systemError("EEXIST");
      this.#bind(path, inode);
      return inode;
    };
    const handle = (inode: Inode, openedAs: string): OpenFile => {
      const path = () => this.paths().find((path) => this.#lookUp(path) === inode) ?? openedAs;
      const change = (edit: Edit) => {
        inode.cached = edited(inode.cached, edit);
        inode.unsynced = [...inode.unsynced, edit];
      };
      const file: OpenFile = {
        read: (size) => call("read", openedAs, () => inode.cached.slice(0, size)),
        write: (bytes, position) =>
          call("write", openedAs, () => change({ bytes, position })).catch((thrown) => {
            if (thrown.code) change({ bytes: bytes.subarray(0, bytes.length >> 1), position });
            throw thrown;
          }),
        truncate: (size) => call("truncate", openedAs, () => change({ size })),
        sync: () =>
          call("sync", path(), () => void Object.assign(inode, { durable: inode.cached, unsynced: [] })),
        stat: () => call("stat", openedAs, () => this.#stat(inode)),
        tryLock: () => call("lock", openedAs, () => (inode.lockedBy ??= file) === file),
        mayHaveOtherWriters: () => false,
        [Symbol.dispose]() {
          if (inode.lockedBy === file) inode.lockedBy = undefined;
        },
      };
      return file;
    };
    return {
      open: (path) => call("open", path, () => this.#lookUp(path) && handle(existing(path), path)),
      create: (path) =>
        call("create", path, () => handle(bindNew(path, this.#newInode(new Uint8Array())), path)),
      readFile: (path) => call("read", path, () => this.read(path)),
      stat: (path) =>
        call("stat", path, () => {
          if (path === "/work") return { identity: path, size: 0, modifiedMs: 0, links: 1 };
          return this.#lookUp(path) && this.#stat(existing(path));
        }),
      chmod: (path) => call("chmod", path, () => {}),
      chown: (path) => call("chown", path, () => {}),
      rename: (from, to) =>
        call("rename", to, () => {
          this.#bind(to, existing(from));
          this.#bind(from, undefined);
        }),
      link: (from, to) => call("link", to, () => void bindNew(to, existing(from))),
      remove: (path) => call("remove", path, () => this.#lookUp(path) && this.#bind(path, undefined)),
      list: (folder) => call("list", folder, () => this.paths().map((path) => basename(path))),
      makeFolder: (folder) => call("makeFolder", folder, () => {}),
      syncFolder: (folder) =>
        call("syncFolder", folder, () => {
          for (const [path, history] of this.#names) {
            if (dirname(path) === folder) this.#names.set(path, history.slice(-1));
          }
        }),
      resolve: (path) => Promise.resolve(path),
    };
  }
}
