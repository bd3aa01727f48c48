import type { Environment } from "../platform/mod.ts";
import type { RequestTiming } from "./retry.ts";

/**
 * Bytes stored by key, with conditional writes. The backend engine and the state server are both built on this.
 * Keys are paths with slashes. A store retries transient errors itself, so a rejection is final.
 */
export interface ObjectStore extends AsyncDisposable {
  /** Where the store is, for messages. It holds no secret. */
  readonly location: string;
  /** Sees every write that was acknowledged before the call, by any client. Undefined if the key is missing. */
  get(key: string): Promise<FetchedObject | undefined>;
  /**
   * Stores `bytes` atomically and durably. The condition `over` is the tag that the object must still have, null
   * if it must not exist, or undefined for no condition.
   *
   * Returns the new tag, or undefined if the condition failed and nothing was written. After a rejection, the
   * outcome is unknown. Equal bytes may get equal tags, so a caller must never write earlier content again.
   */
  put(
    key: string,
    bytes: Uint8Array,
    over?: string | null,
    options?: PutOptions,
  ): Promise<string | undefined>;
  /** The objects whose keys begin with `prefix`, sorted by key. The store may stop once it has `enough`. */
  list(prefix: string, enough?: number): Promise<ListedObject[]>;
  /** Deletes the keys, in any order. A missing key is no error. */
  delete(keys: readonly string[]): Promise<void>;
  /** Deletes one key. If `tag` is given, an object that has another tag stays. */
  deleteOne(key: string, tag?: string): Promise<void>;
  /**
   * Whether the service checks `condition` and writes in one step. If it does not, the store checks first and
   * then writes, so another client's write can get in between. Undefined until a write has shown it: see
   * `PutOptions.mayProbe`. A store without this method enforces both conditions.
   */
  enforces?(condition: WriteCondition): boolean | undefined;
  /** Rejects if the service ignores conditions. `key` must hold `bytes`, and still does afterwards. */
  checkConditions?(key: string, bytes: Uint8Array): Promise<void>;
}

/** The two conditions of a write: that the key is free, or that the object still has a tag. */
export type WriteCondition = "create" | "replace";

export interface FetchedObject {
  readonly bytes: Uint8Array;
  /** The version that conditions compare, such as an ETag. */
  readonly tag: string;
  /** Absent in a store that keeps no metadata. */
  readonly metadata?: Readonly<Record<string, string>>;
}

export interface ListedObject {
  readonly key: string;
  readonly size: number;
  /** By the store's clock, or 0 if the store keeps no times. */
  readonly modifiedMs: number;
}

/** A store ignores the options that do not apply to it. */
export interface PutOptions {
  /**
   * Allows the store to report success whenever it finds these same bytes under the key. Without it, the store
   * must tell its own write from an equal one by another client, and rejects if it cannot.
   */
  readonly idempotent?: boolean;
  /**
   * Allows the store to repeat an idempotent write, to find out which conditions it enforces. Only for an object
   * that is the caller's own, since a store that enforces none overwrites what another client has just written.
   */
  readonly mayProbe?: boolean;
  readonly contentType?: string;
  readonly metadata?: Readonly<Record<string, string>>;
  /** Called if an idempotent write succeeded, but an earlier attempt is unanswered and may still arrive. */
  onStrayAttempt?(): void;
}

/** What is needed to open a store from its address. */
export interface StoreOptions {
  readonly env: Environment;
  /** Where relative paths start. */
  readonly dir: string;
  readonly timing?: Partial<RequestTiming>;
}

/** The address of one object, for messages. */
export function locationOf(store: ObjectStore, key: string): string {
  return `${store.location}/${key}`;
}

export function conditionOf(over: string | null): WriteCondition {
  return over === null ? "create" : "replace";
}

/** See `ObjectStore.enforces`. */
export function enforces(store: ObjectStore, condition: WriteCondition): boolean | undefined {
  return store.enforces ? store.enforces(condition) : true;
}
