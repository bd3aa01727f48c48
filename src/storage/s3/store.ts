import { fail } from "../../diagnostics/mod.ts";
import { RefusedRequest, TransientError, unlessDenied } from "../errors.ts";
import { writeExactly } from "../exact_write.ts";
import {
  type FetchedObject,
  type ListedObject,
  locationOf,
  type ObjectStore,
  type PutOptions,
  type WriteCondition,
} from "../object_store.ts";
import { mapConcurrently } from "../parallel.ts";
import { reportUnreachable, type Retry } from "../retry.ts";
import type { BucketSettings } from "./bucket_settings.ts";
import type { AwsConnection } from "./connection.ts";
import { wasNotExecuted } from "./errors.ts";
import { BucketRequests, type Cursor, type Upload } from "./requests.ts";

export interface S3StoreOptions {
  readonly connection: AwsConnection;
  readonly bucket: BucketSettings;
  readonly retry: Retry;
  /** Goes before every key. It ends with a slash, unless it is empty. */
  readonly prefix?: string;
  /** The S3 object tags that every write sets. */
  readonly objectTags?: Readonly<Record<string, string>>;
}

const MAX_KEYS_PER_DELETE = 1000;
/** The metadata by which a write recognises its own object, since another client may have sent equal bytes. */
const WRITE_ID = "holdfast-write";
const UNMATCHED_ETAG = `"${"0".repeat(32)}"`;
const HEADERS: Readonly<Record<WriteCondition, string>> = { create: "If-None-Match", replace: "If-Match" };

/** A bucket, or a prefix in one, as an `ObjectStore`. An object's tag is its ETag. */
export class S3Store implements ObjectStore {
  readonly location: string;
  readonly #options: S3StoreOptions;
  readonly #prefix: string;
  readonly #retry: Retry;
  readonly #requests: BucketRequests;

  constructor(
    options: S3StoreOptions,
    requests: BucketRequests = new BucketRequests(options.connection, options.bucket),
  ) {
    this.#options = options;
    this.#prefix = options.prefix ?? "";
    this.#retry = reportUnreachable(options.retry);
    this.#requests = requests;
    this.location = `s3://${options.bucket.name}/${this.#prefix}`.slice(0, -1);
  }

  /** The same store, whose writes set other S3 object tags. */
  withObjectTags(objectTags: Readonly<Record<string, string>>): S3Store {
    return new S3Store({ ...this.#options, objectTags }, this.#requests);
  }

  enforces(condition: WriteCondition): boolean | undefined {
    return this.#requests.dialect.enforces(condition);
  }

  get(key: string): Promise<FetchedObject | undefined> {
    return this.#retry(() => this.#requests.get(this.#prefix + key));
  }

  #uploadOf(key: string, bytes: Uint8Array, { contentType, metadata }: PutOptions): Upload {
    const { objectTags = {} } = this.#options;
    return { key: this.#prefix + key, bytes, objectTags, contentType, metadata };
  }

  /** Recognises an attempt whose reply was lost by the object's bytes. */
  #putIdempotent(
    upload: Upload,
    over: string | null | undefined,
    { onStrayAttempt }: PutOptions,
  ): Promise<string | undefined> {
    return this.#retry(async (tried) => {
      const etag = await this.#requests.put(upload, over);
      if (etag !== undefined) {
        if (tried > 0) onStrayAttempt?.();
        return etag;
      }
      // Look even after the first attempt, since a proxy may have repeated it.
      const found = await unlessDenied(this.#requests.get(upload.key));
      if (!found || Buffer.compare(found.bytes, upload.bytes) !== 0) return undefined;
      if (tried > 1) onStrayAttempt?.();
      return found.tag;
    });
  }

  /** Recognises an attempt whose reply was lost by a random id in the object's metadata. */
  #putExactly(key: string, upload: Upload, over: string | null | undefined): Promise<string | undefined> {
    const id = crypto.randomUUID();
    const marked = { ...upload, metadata: { ...upload.metadata, [WRITE_ID]: id } };
    return writeExactly(locationOf(this, key), this.#retry, {
      attempt: (onDoubt: () => void): Promise<string | undefined> =>
        this.#requests.put(marked, over, (thrown) => {
          if (thrown instanceof TransientError && !wasNotExecuted(thrown.cause)) onDoubt();
        }),
      ownTag: async (): Promise<string | undefined> => {
        const found = await this.get(key);
        return found?.metadata?.[WRITE_ID] === id ? found.tag : undefined;
      },
    });
  }

  /**
   * Finds out which conditions the store enforces, by sending an object's own bytes again: on a true condition,
   * which shows how the store wants it written, and then on two false ones. Returns the object's tag.
   */
  async #probe(upload: Upload, tag: string, onStrayAttempt?: () => void): Promise<string> {
    const retry: Retry = (attempt) =>
      this.#retry((tried) => (tried > 0 && onStrayAttempt?.(), attempt(tried)));
    const rewritten = await retry(() => this.#requests.put(upload, tag));
    // Another client has changed the object, and a store that ignores conditions would overwrite its bytes.
    if (rewritten === undefined) return tag;
    for (const over of [null, UNMATCHED_ETAG]) await retry(() => this.#requests.testCondition(upload, over));
    return rewritten;
  }

  async put(
    key: string,
    bytes: Uint8Array,
    over?: string | null,
    options: PutOptions = {},
  ): Promise<string | undefined> {
    const upload = this.#uploadOf(key, bytes, options);
    if (!options.idempotent) return await this.#putExactly(key, upload, over);
    const tag = await this.#putIdempotent(upload, over, options);
    const isKnown = this.enforces("create") !== undefined && this.enforces("replace") !== undefined;
    if (tag === undefined || !options.mayProbe || isKnown) return tag;
    return await unlessDenied(this.#probe(upload, tag, options.onStrayAttempt)) ?? tag;
  }

  deleteOne(key: string, etag?: string): Promise<void> {
    return this.#retry(() => this.#requests.delete(this.#prefix + key, etag));
  }

  async delete(keys: readonly string[]): Promise<void> {
    const { dialect } = this.#requests;
    for (let from = 0; from < keys.length; from += MAX_KEYS_PER_DELETE) {
      const batch = keys.slice(from, from + MAX_KEYS_PER_DELETE);
      // DeleteObjects cannot be sent without a checksum.
      if (dialect.batchDelete && dialect.checksums) {
        try {
          await this.#retry(() => this.#requests.deleteBatch(batch.map((key) => this.#prefix + key)));
          continue;
        } catch (thrown) {
          // Stores that lack the call refuse it in many ways. If there is another cause, DELETE reports it.
          if (!(thrown instanceof RefusedRequest)) throw thrown;
          dialect.batchDelete = false;
        }
      }
      // One goes first, so that a caller who may not delete is refused once.
      await this.deleteOne(batch[0]!);
      await mapConcurrently(batch.slice(1), (key) => this.deleteOne(key));
    }
  }

  async list(prefix: string, enough: number = Infinity): Promise<ListedObject[]> {
    const found: ListedObject[] = [];
    let cursor: Cursor | undefined;
    do {
      const { objects, next } = await this.#retry(() =>
        this.#requests.listPage(this.#prefix + prefix, cursor)
      );
      for (const { Key = "", Size = 0, LastModified } of objects) {
        // The AWS console creates an empty object that is named like the folder.
        if (Key === this.#prefix) continue;
        found.push({
          key: Key.slice(this.#prefix.length),
          size: Size,
          modifiedMs: LastModified?.getTime() ?? 0,
        });
      }
      cursor = next;
    } while (cursor && found.length < enough);
    // Directory buckets list in no order.
    return found.sort((a, b) => a.key < b.key ? -1 : 1);
  }

  async checkConditions(key: string, bytes: Uint8Array): Promise<void> {
    const upload = this.#uploadOf(key, bytes, {});
    const found = await this.get(key);
    // Another server that starts may rewrite the object too. It has the same bytes, so the tests are still safe.
    if (found) await this.#retry(() => this.#requests.put(upload, found.tag));
    for (const [condition, over] of [["create", null], ["replace", UNMATCHED_ETAG]] as const) {
      await this.#retry(() => this.#requests.testCondition(upload, over));
      if (this.enforces(condition)) continue;
      fail(
        "The bucket has no conditional writes",
        `${this.location} refuses or ignores ${HEADERS[condition]}, so two clients could hold one lock. ` +
          "Use another store.",
      );
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return Promise.try(() => this.#requests[Symbol.dispose]());
  }
}
