import { fail } from "../../diagnostics/mod.ts";
import { md5 } from "../../platform/mod.ts";
import type { StateDigest } from "../engine/mod.ts";
import type { LockTable, TableItem } from "./table.ts";

export interface DigestTiming {
  /** The pause between two reads of a state that fails its digest. */
  readonly digestPauseMs: number;
  readonly digestTimeoutMs: number;
}

/** Stands for the digest of a state that does not exist. */
const NO_STATE = "none";

function digestOf(bytes: Uint8Array | undefined): string {
  return bytes ? md5(bytes, "hex") : NO_STATE;
}

/**
 * The item in the DynamoDB table that holds the MD5 digest of the state. During an upload it lists the old
 * and the new digest in place of `Digest`. A crash then leaves an item that allows either state, and that
 * Terraform and OpenTofu ignore.
 */
export class DigestItem implements StateDigest {
  readonly pauseMs: number;
  readonly timeoutMs: number;
  readonly #table: LockTable;
  readonly #id: string;
  readonly #stateLocation: string;
  /** The item as last read or written. */
  #item: TableItem | undefined;
  /** The digest of the state as last read or written. */
  #current: string | undefined;

  constructor(table: LockTable, id: string, stateLocation: string, timing: DigestTiming) {
    this.pauseMs = timing.digestPauseMs;
    this.timeoutMs = timing.digestTimeoutMs;
    this.#table = table;
    this.#id = id;
    this.#stateLocation = stateLocation;
  }

  /** The digests that the item allows, oldest first. If there are none, every state is allowed. */
  get #allowed(): string[] {
    const item = this.#item;
    return item?.Digest ? [item.Digest.toLowerCase()] : item?.HoldfastDigestsV1?.split(" ") ?? [];
  }

  async matches(state: Uint8Array | undefined): Promise<boolean> {
    this.#item = await this.#table.get(this.#id);
    const digest = digestOf(state);
    if (this.#allowed.length > 0 && !this.#allowed.includes(digest)) return false;
    this.#current = digest;
    return true;
  }

  refuse(state: Uint8Array | undefined): never {
    const expected = this.#allowed.filter((digest) => digest !== NO_STATE).join(" or ");
    const item = `the item "${this.#id}" in the DynamoDB table ${this.#table.name}`;
    if (!state) {
      fail(
        "The state is missing",
        `${this.#stateLocation} does not exist, but ${item} records a state with the digest ${expected}. Going on ` +
          "would create everything a second time. Restore the object from the bucket's earlier versions. If " +
          "it was deleted on purpose, delete that item too.",
      );
    }
    const actual = digestOf(state);
    fail(
      "The state does not match its digest",
      `${this.#stateLocation} has the MD5 digest ${actual}, but ${item} records ${expected}. The store may be ` +
        "giving an old copy: try again in a minute. If the object was replaced on purpose, check that it is " +
        `the right state, and set "Digest" in that item to ${actual}.`,
    );
  }

  assume(state: Uint8Array | undefined): void {
    this.#current = digestOf(state);
  }

  async #replace(item: TableItem): Promise<boolean> {
    const { Digest, HoldfastDigestsV1 } = this.#item ?? {};
    const replaced = await this.#table.put(this.#id, item, { Digest, HoldfastDigestsV1 });
    if (replaced) this.#item = item;
    return replaced;
  }

  async announce(next: Uint8Array): Promise<boolean> {
    const digest = digestOf(next);
    const earlier = (this.#allowed.length > 0 ? this.#allowed : [this.#current!]).filter((other) =>
      other !== digest
    );
    if (await this.#replace({ HoldfastDigestsV1: [...earlier, digest].join(" ") })) return true;
    this.#item = await this.#table.get(this.#id);
    return false;
  }

  commit(): Promise<void> {
    this.#current = this.#allowed.at(-1);
    return this.settle();
  }

  /**
   * Writes `Digest` only if the last announced upload has arrived, since otherwise it still may. If the item has
   * changed meanwhile, it belongs to a later writer and is left alone.
   */
  async settle(): Promise<void> {
    const digest = this.#current;
    if (!this.#item?.Digest && digest && this.#allowed.at(-1) === digest) {
      await this.#replace({ Digest: digest });
    }
  }

  remove(): Promise<void> {
    return this.#table.remove(this.#id);
  }
}
