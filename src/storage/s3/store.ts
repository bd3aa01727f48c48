import { DeleteObjectsCommand, type PutObjectCommandInput, S3 } from "@aws-sdk/client-s3";
import { fail } from "../../diagnostics/mod.ts";
import { md5 } from "../../platform/mod.ts";
import { isDenial, RefusedRequest, TransientError, unlessDenied } from "../errors.ts";
import { writeExactly } from "../exact_write.ts";
import {
  type ListedObject,
  locationOf,
  type ObjectStore,
  type PutOptions,
  type StoredObject,
} from "../object_store.ts";
import { mapConcurrently } from "../parallel.ts";
import { reportUnreachable, type Retry } from "../retry.ts";
import type { BucketSettings } from "./bucket_settings.ts";
import type { AwsConnection } from "./connection.ts";
import { AwsRefusal, wasNotExecuted } from "./errors.ts";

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

function isMissing(thrown: unknown): boolean {
  return thrown instanceof AwsRefusal && thrown.status === 404 && thrown.code !== "NoSuchBucket";
}

/** S3 answers 404 to `If-Match` on a key that is gone. */
function failsCondition(thrown: unknown): boolean {
  return isMissing(thrown) || (thrown instanceof AwsRefusal && thrown.status === 412);
}

function newClient({ connection, bucket }: S3StoreOptions): S3 {
  const checksums = bucket.checksums ? "WHEN_SUPPORTED" : "WHEN_REQUIRED";
  return new S3({
    ...connection.clientConfig("s3"),
    forcePathStyle: bucket.pathStyle,
    requestChecksumCalculation: checksums,
    responseChecksumValidation: checksums,
    expectContinueHeader: false,
  });
}

/** A bucket, or a prefix in one, as an `ObjectStore`. An object's tag is its ETag. */
export class S3Store implements ObjectStore {
  readonly location: string;
  readonly #options: S3StoreOptions;
  readonly #bucket: BucketSettings;
  readonly #prefix: string;
  readonly #retry: Retry;
  readonly #client: S3;

  constructor(options: S3StoreOptions, client: S3 = newClient(options)) {
    this.#options = options;
    this.#bucket = options.bucket;
    this.#prefix = options.prefix ?? "";
    this.#retry = reportUnreachable(options.retry);
    this.#client = client;
    this.location = `s3://${this.#bucket.name}/${this.#prefix}`.slice(0, -1);
  }

  /** The same store, whose writes set other S3 object tags. */
  withObjectTags(objectTags: Readonly<Record<string, string>>): S3Store {
    return new S3Store({ ...this.#options, objectTags }, this.#client);
  }

  #send<T>(doing: string, key: string, request: () => Promise<T>): Promise<T> {
    return this.#options.connection.send(`${doing} ${locationOf(this, key)}`, request);
  }

  #address(
    key: string,
  ): Pick<PutObjectCommandInput, "Bucket" | "Key" | "SSECustomerAlgorithm" | "SSECustomerKey"> {
    const { name, encryption } = this.#bucket;
    const customer = encryption?.kind === "customer" &&
      { SSECustomerAlgorithm: "AES256", SSECustomerKey: encryption.key };
    return { Bucket: name, Key: this.#prefix + key, ...customer };
  }

  async #getOnce(key: string): Promise<StoredObject | undefined> {
    try {
      return await this.#send("reading", key, async () => {
        const { Body, ETag = "", Metadata = {}, ContentLength } = await this.#client.getObject(
          this.#address(key),
        );
        const bytes = await Body!.transformToByteArray();
        if (bytes.length < (ContentLength ?? 0)) throw new Error("the answer broke off");
        return { bytes, tag: ETag, metadata: Metadata };
      });
    } catch (thrown) {
      if (isMissing(thrown)) return undefined;
      if (!isDenial(thrown)) throw thrown;
      // S3 answers 403 for a missing key if the caller may list only some prefixes. A listing tells which it is.
      const page = await unlessDenied(
        this.#send(
          "listing",
          key,
          () =>
            this.#client.listObjectsV2({ Bucket: this.#bucket.name, Prefix: this.#prefix + key, MaxKeys: 1 }),
        ),
      );
      if (page && page.Contents?.[0]?.Key !== this.#prefix + key) return undefined;
      throw thrown;
    }
  }

  get(key: string): Promise<StoredObject | undefined> {
    return this.#retry(() => this.#getOnce(key));
  }

  /**
   * MinIO accepts `If-Match` on a missing key and ignores it on DELETE, so such requests check the ETag
   * first.
   */
  async #hasChanged(key: string, etag: string): Promise<boolean> {
    try {
      return (await this.#send("reading", key, () => this.#client.headObject(this.#address(key)))).ETag !==
        etag;
    } catch (thrown) {
      if (thrown instanceof TransientError) throw thrown;
      // A refused HEAD has no error body. Let the real request go ahead and report the reason.
      return isMissing(thrown);
    }
  }

  #putInput(
    key: string,
    bytes: Uint8Array,
    over: string | null | undefined,
    options: PutOptions,
  ): PutObjectCommandInput {
    const { acl, checksums, encryption } = this.#bucket;
    const tags = Object.entries(this.#options.objectTags ?? {}).map((pair) =>
      pair.map(encodeURIComponent).join("=")
    );
    return {
      ...this.#address(key),
      Body: bytes,
      ContentType: options.contentType,
      Metadata: options.metadata,
      Tagging: tags.join("&") || undefined,
      ACL: acl,
      IfMatch: over ?? undefined,
      IfNoneMatch: over === null ? "*" : undefined,
      ChecksumAlgorithm: checksums ? "SHA256" : undefined,
      ...encryption?.kind === "s3" && { ServerSideEncryption: "AES256" },
      ...encryption?.kind === "kms" && { ServerSideEncryption: "aws:kms", SSEKMSKeyId: encryption.keyId },
    };
  }

  /** Sends one request, without retries. Returns the new ETag, or undefined if the condition fails. */
  async #putOnce(
    key: string,
    bytes: Uint8Array,
    over?: string | null,
    options: PutOptions = {},
  ): Promise<string | undefined> {
    const input = this.#putInput(key, bytes, over, options);
    try {
      return (await this.#send("writing", key, () => this.#client.putObject(input))).ETag ?? "";
    } catch (thrown) {
      if (over === undefined || !failsCondition(thrown)) throw thrown;
      return undefined;
    }
  }

  /** Recognises an attempt whose reply was lost by the object's bytes. */
  #putIdempotent(
    key: string,
    bytes: Uint8Array,
    over: string | null | undefined,
    options: PutOptions,
  ): Promise<string | undefined> {
    return this.#retry(async (tried) => {
      if (typeof over !== "string" || !await this.#hasChanged(key, over)) {
        const etag = await this.#putOnce(key, bytes, over, options);
        if (etag !== undefined) {
          if (tried > 0) options.onStrayAttempt?.();
          return etag;
        }
      }
      // Look even after the first attempt, since a proxy may have repeated it.
      const found = await unlessDenied(this.#getOnce(key));
      if (!found || Buffer.compare(found.bytes, bytes) !== 0) return undefined;
      if (tried > 1) options.onStrayAttempt?.();
      return found.tag;
    });
  }

  /** Recognises an attempt whose reply was lost by a random id in the object's metadata. */
  #putExactly(
    key: string,
    bytes: Uint8Array,
    over: string | null | undefined,
    options: PutOptions,
  ): Promise<string | undefined> {
    const id = crypto.randomUUID();
    const marked = { ...options, metadata: { ...options.metadata, [WRITE_ID]: id } };
    return writeExactly(locationOf(this, key), this.#retry, {
      attempt: async (onDoubt: () => void): Promise<string | undefined> => {
        if (typeof over === "string" && await this.#hasChanged(key, over)) return undefined;
        return await this.#putOnce(key, bytes, over, marked).catch((thrown: Error) => {
          if (!wasNotExecuted(thrown.cause)) onDoubt();
          throw thrown;
        });
      },
      ownTag: async (): Promise<string | undefined> => {
        const found = await this.get(key);
        return found?.metadata?.[WRITE_ID] === id ? found.tag : undefined;
      },
    });
  }

  put(
    key: string,
    bytes: Uint8Array,
    over?: string | null,
    options: PutOptions = {},
  ): Promise<string | undefined> {
    return options.idempotent
      ? this.#putIdempotent(key, bytes, over, options)
      : this.#putExactly(key, bytes, over, options);
  }

  deleteOne(key: string, etag?: string): Promise<void> {
    const input = { Bucket: this.#bucket.name, Key: this.#prefix + key };
    const send = (IfMatch?: string): Promise<unknown> =>
      this.#send("removing", key, () => this.#client.deleteObject({ ...input, IfMatch }));
    return this.#retry(async () => {
      try {
        if (etag === undefined || !await this.#hasChanged(key, etag)) await send(etag);
      } catch (thrown) {
        // Some stores have conditional writes and no conditional deletes.
        if (etag !== undefined && thrown instanceof AwsRefusal && thrown.status === 501) await send();
        else if (!failsCondition(thrown)) throw thrown;
      }
    });
  }

  async #deleteBatch(keys: readonly string[]): Promise<void> {
    const Delete = { Objects: keys.map((key) => ({ Key: this.#prefix + key })), Quiet: true };
    const command = new DeleteObjectsCommand({ Bucket: this.#bucket.name, Delete });
    // Some S3-compatible stores accept only Content-MD5 as the checksum of this request.
    command.middlewareStack.add((next) => (call) => {
      const request = call.request as { headers: Record<string, string>; body: string };
      request.headers["content-md5"] = md5(request.body);
      return next(call);
    }, { step: "build" });
    const { Errors = [] } = await this.#send("removing", keys[0]!, () => this.#client.send(command));
    // The call succeeds even if keys fail.
    const failed = Errors.find(({ Code }) => Code !== "NoSuchKey");
    if (!failed) return;
    const problem = `removing s3://${this.#bucket.name}/${
      failed.Key ?? ""
    }: ${failed.Code}: ${failed.Message}`;
    if (/^(InternalError|SlowDown|ServiceUnavailable)$/.test(failed.Code ?? "")) {
      throw new TransientError(problem);
    }
    throw new RefusedRequest(problem);
  }

  async delete(keys: readonly string[]): Promise<void> {
    // DeleteObjects cannot be sent without a checksum.
    if (!this.#bucket.checksums) return void await mapConcurrently(keys, (key) => this.deleteOne(key));
    for (let from = 0; from < keys.length; from += MAX_KEYS_PER_DELETE) {
      await this.#retry(() => this.#deleteBatch(keys.slice(from, from + MAX_KEYS_PER_DELETE)));
    }
  }

  async list(prefix: string, enough: number = Infinity): Promise<ListedObject[]> {
    const found: ListedObject[] = [];
    let token: string | undefined;
    do {
      const input = { Bucket: this.#bucket.name, Prefix: this.#prefix + prefix, ContinuationToken: token };
      const page = await this.#retry(() =>
        this.#send("listing", prefix, () => this.#client.listObjectsV2(input))
      );
      for (const { Key = "", Size = 0, LastModified } of page.Contents ?? []) {
        // The AWS console creates an empty object that is named like the folder.
        if (Key === this.#prefix) continue;
        found.push({
          key: Key.slice(this.#prefix.length),
          size: Size,
          modifiedMs: LastModified?.getTime() ?? 0,
        });
      }
      token = page.IsTruncated ? page.NextContinuationToken : undefined;
    } while (token && found.length < enough);
    // Directory buckets list in no order.
    return found.sort((a, b) => a.key < b.key ? -1 : 1);
  }

  async checkConditions(key: string, bytes: Uint8Array): Promise<void> {
    for (const [header, over] of [["If-None-Match", null], ["If-Match", UNMATCHED_ETAG]] as const) {
      if (await this.#retry(() => this.#putOnce(key, bytes, over)) === undefined) continue;
      fail(
        "The bucket has no conditional writes",
        `${this.location} ignores ${header}, so two clients could hold one lock. Use another store.`,
      );
    }
  }

  /** Closes the sockets, which all clients of the same `AwsConnection` share. */
  [Symbol.asyncDispose](): Promise<void> {
    return Promise.try(() => this.#client.destroy());
  }
}
