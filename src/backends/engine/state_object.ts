import { sleep } from "../../abort/mod.ts";
import type { ObjectStore } from "../../storage/mod.ts";

/**
 * A checksum of the state that is kept outside the store, to detect a stale read. In each method, an undefined
 * `state` is one that does not exist.
 */
export interface StateDigest {
  /** The pause before a state that does not match is read again, and how long that is tried. */
  readonly pauseMs: number;
  readonly timeoutMs: number;
  /** Reads the checksum. If it allows `state`, that becomes the current state. */
  matches(state: Uint8Array | undefined): Promise<boolean>;
  /** Throws the error for a state that still does not match at the timeout. */
  refuse(state: Uint8Array | undefined): never;
  /** Takes `state` as the current state without a check. */
  assume(state: Uint8Array | undefined): void;
  /** Before an upload, allows both the current state and `next`. False if it had changed and was read again. */
  announce(next: Uint8Array): Promise<boolean>;
  /** After the upload, allows only the announced state. */
  commit(): Promise<void>;
  /** Commits an announcement that a killed run left, if its upload turned out to be the current state. */
  settle(): Promise<void>;
  remove(): Promise<void>;
}

export interface StateWrite {
  readonly runId: string;
  /** Runs that lost the lock to this one. An upload of theirs that arrives late is overwritten. */
  readonly fenced: ReadonlySet<string>;
  /** Rejects unless the lock is held. */
  verifyLock(): Promise<void>;
}

/** The metadata that names the run which wrote the state. */
const RUN_METADATA = "holdfast-run";
const MAX_TRIES = 5;

/** The object that holds the state. It is replaced only if it is still what this run last read or wrote. */
export class StateObject {
  readonly #store: ObjectStore;
  readonly #key: string;
  readonly #digest: StateDigest | undefined;
  /** The object's tag as last read or written, or null if it was missing. Undefined before the first read. */
  #tag: string | null | undefined;

  constructor(store: ObjectStore, key: string, digest: StateDigest | undefined) {
    this.#store = store;
    this.#key = key;
    this.#digest = digest;
  }

  /**
   * Reads until the state matches its digest. Each try first calls `before`, whose last result is returned
   * too.
   */
  async read<T>(before: () => Promise<T>, stop?: AbortSignal): Promise<[T, Uint8Array | undefined]> {
    const digest = this.#digest;
    const beganMs = performance.now();
    while (true) {
      const first = await before();
      const found = await this.#store.get(this.#key);
      if (!digest || await digest.matches(found?.bytes)) {
        this.#tag = found?.tag ?? null;
        return [first, found?.bytes];
      }
      if (performance.now() - beganMs >= digest.timeoutMs || stop?.aborted) digest.refuse(found?.bytes);
      await sleep(digest.pauseMs, stop);
    }
  }

  /** Reads a state that is about to be replaced, without checking its digest. */
  async salvage(): Promise<Uint8Array | undefined> {
    const found = await this.#store.get(this.#key);
    this.#tag = found?.tag ?? null;
    this.#digest?.assume(found?.bytes);
    return found?.bytes;
  }

  /** See `StateDigest.settle`. It needs the lock. */
  async settleDigest(): Promise<void> {
    await this.#digest?.settle();
  }

  async #announce(bytes: Uint8Array, write: StateWrite): Promise<boolean> {
    for (let tried = 0; tried < MAX_TRIES; tried++) {
      // The lock is checked between reading the digest and replacing it, so a successor's is never replaced.
      await write.verifyLock();
      if (!this.#digest || await this.#digest.announce(bytes)) return true;
    }
    return false;
  }

  /** Returns false if another writer has changed the state since it was read. */
  async write(bytes: Uint8Array, write: StateWrite): Promise<boolean> {
    if (this.#tag === undefined) await this.read(() => Promise.resolve());
    const metadata = { [RUN_METADATA]: write.runId };
    const options = { idempotent: true, contentType: "application/json", metadata };
    let over = this.#tag ?? null;
    for (let tried = 0; tried < MAX_TRIES && await this.#announce(bytes, write); tried++) {
      const tag = await this.#store.put(this.#key, bytes, over, options);
      if (tag !== undefined) {
        this.#tag = tag;
        await this.#digest?.commit();
        return true;
      }
      const found = await this.#store.get(this.#key);
      const author = found?.metadata?.[RUN_METADATA] ?? "";
      if (!found || !(author === write.runId || write.fenced.has(author))) break;
      over = found.tag;
    }
    return false;
  }

  /** The digest goes first. A state without a digest is readable, but a digest without its state is an error. */
  async remove(): Promise<void> {
    await this.#digest?.remove();
    await this.#store.deleteOne(this.#key);
  }
}
