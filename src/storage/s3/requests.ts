import {
  type _Object,
  DeleteObjectsCommand,
  type ListObjectsV2Output,
  type PutObjectCommandInput,
  S3,
} from "@aws-sdk/client-s3";
import { sleep } from "../../abort/mod.ts";
import { md5 } from "../../platform/mod.ts";
import { isDenial, RefusedRequest, TransientError, unlessDenied } from "../errors.ts";
import type { FetchedObject, PutOptions } from "../object_store.ts";
import type { BucketSettings } from "./bucket_settings.ts";
import type { AwsConnection } from "./connection.ts";
import { type ConditionHeaders, Dialect, standardETag } from "./dialect.ts";
import { forbidsDeleting, isMissing, statusOf } from "./errors.ts";

/** One PUT. `key` includes the store's prefix, as all keys in this file do. */
export interface Upload extends Pick<PutOptions, "contentType" | "metadata"> {
  readonly key: string;
  readonly bytes: Uint8Array;
  readonly objectTags: Readonly<Record<string, string>>;
}

/** Where a listing goes on: at a token of ListObjectsV2, or after a key with the older ListObjects. */
export type Cursor = { readonly token: string } | { readonly marker: string };

/** R2 and Google Cloud Storage take one write a second to one key, and answer 429 to more. */
const SAME_KEY_PAUSE_MS = 1000;

/** The requests to a bucket, in the forms that its store understands. None is retried after a transient error. */
export class BucketRequests implements Disposable {
  readonly dialect: Dialect;
  readonly #connection: AwsConnection;
  readonly #bucket: BucketSettings;
  readonly #client: S3;

  constructor(connection: AwsConnection, bucket: BucketSettings) {
    const config = connection.clientConfig("s3");
    this.#connection = connection;
    this.#bucket = bucket;
    // S3 on Outposts has no If-Match. Its buckets are named by an ARN or an alias.
    const isAws = config.endpoint === undefined && !/:s3-outposts:|--op-s3$/.test(bucket.name);
    this.dialect = new Dialect({ checksums: bucket.checksums, isAws });
    this.#client = new S3({
      ...config,
      forcePathStyle: bucket.pathStyle,
      // Each request asks for its checksum itself.
      requestChecksumCalculation: "WHEN_REQUIRED",
      responseChecksumValidation: "WHEN_REQUIRED",
      expectContinueHeader: false,
    });
  }

  #send<T>(doing: string, key: string, request: () => Promise<T>): Promise<T> {
    return this.#connection.send(`${doing} s3://${this.#bucket.name}/${key}`, request);
  }

  #address(
    key: string,
  ): Pick<PutObjectCommandInput, "Bucket" | "Key" | "SSECustomerAlgorithm" | "SSECustomerKey"> {
    const { name, encryption } = this.#bucket;
    const customer = encryption?.kind === "customer" &&
      { SSECustomerAlgorithm: "AES256", SSECustomerKey: encryption.key };
    return { Bucket: name, Key: key, ...customer };
  }

  async #download(key: string, checksums: boolean): Promise<FetchedObject> {
    const input = { ...this.#address(key), ...checksums && { ChecksumMode: "ENABLED" as const } };
    const { Body, ETag, Metadata = {}, ContentLength } = await this.#client.getObject(input);
    const bytes = await Body!.transformToByteArray();
    if (bytes.length < (ContentLength ?? 0)) throw new Error("the answer broke off");
    return { bytes, tag: standardETag(ETag), metadata: Metadata };
  }

  async get(key: string): Promise<FetchedObject | undefined> {
    try {
      return await this.dialect.withChecksums((checksums) =>
        this.#send("reading", key, () => this.#download(key, checksums))
      );
    } catch (thrown) {
      if (isMissing(thrown)) return undefined;
      if (!isDenial(thrown)) throw thrown;
      // S3 answers 403 for a missing key if the caller may list only some prefixes. A listing tells which it is.
      const input = { Bucket: this.#bucket.name, Prefix: key, MaxKeys: 1 };
      const page = await unlessDenied(this.#send("listing", key, () => this.#client.listObjectsV2(input)));
      if (page && page.Contents?.[0]?.Key !== key) return undefined;
      throw thrown;
    }
  }

  /** Whether the object has the ETag `over`, or is missing if that is null. Undefined if the store does not tell. */
  async #holds(key: string, over: string | null): Promise<boolean | undefined> {
    try {
      const { ETag } = await this.#send("reading", key, () => this.#client.headObject(this.#address(key)));
      return standardETag(ETag) === over;
    } catch (thrown) {
      if (thrown instanceof TransientError) throw thrown;
      // A refused HEAD has no error body. Let the real request go ahead and report the reason.
      return isMissing(thrown) ? over === null : undefined;
    }
  }

  #putInput({ key, bytes, objectTags, contentType, metadata }: Upload): PutObjectCommandInput {
    const { acl, encryption } = this.#bucket;
    const tags = Object.entries(objectTags).map((pair) => pair.map(encodeURIComponent).join("="));
    return {
      ...this.#address(key),
      Body: bytes,
      ContentType: contentType,
      Metadata: metadata,
      Tagging: tags.join("&") || undefined,
      ACL: acl,
      ...encryption?.kind === "s3" && { ServerSideEncryption: "AES256" },
      ...encryption?.kind === "kms" && { ServerSideEncryption: "aws:kms", SSEKMSKeyId: encryption.keyId },
    };
  }

  async #upload(upload: Upload, headers: ConditionHeaders): Promise<string> {
    const input = { ...this.#putInput(upload), ...headers };
    try {
      const { ETag } = await this.dialect.withChecksums((checksums) =>
        this.#send(
          "writing",
          upload.key,
          () => this.#client.putObject({ ...input, ChecksumAlgorithm: checksums ? "SHA256" : undefined }),
        )
      );
      return standardETag(ETag);
    } catch (thrown) {
      if (thrown instanceof TransientError && statusOf(thrown.cause) === 429) await sleep(SAME_KEY_PAUSE_MS);
      throw thrown;
    }
  }

  /**
   * Returns the new ETag, or undefined if the condition fails. A HEAD checks the condition first unless the
   * store is known to enforce it. `onError` sees each error of the PUT itself.
   */
  async put(
    upload: Upload,
    over: string | null | undefined,
    onError?: (thrown: Error) => void,
  ): Promise<string | undefined> {
    const send = (headers: ConditionHeaders): Promise<string> =>
      this.#upload(upload, headers).catch((thrown) => {
        onError?.(thrown);
        throw thrown;
      });
    if (over === undefined) return await send({});
    const holds = (): Promise<boolean | undefined> => this.#holds(upload.key, over);
    const isEnforced = over === null ? this.dialect.enforces("create") : this.dialect.trustsIfMatch;
    if (!isEnforced && await holds() === false) return undefined;
    return await this.dialect.put({ over, send, holds });
  }

  /** Finds out whether the store stops a PUT on the false condition `over`. The key must hold these bytes. */
  testCondition(upload: Upload, over: string | null): Promise<void> {
    return this.dialect.test(over, (headers) => this.#upload(upload, headers));
  }

  /** Many stores ignore `If-Match` on DELETE, so there a HEAD checks it first. */
  async delete(key: string, etag: string | undefined): Promise<void> {
    const input = { Bucket: this.#bucket.name, Key: key };
    const send = (headers: ConditionHeaders): Promise<unknown> =>
      this.#send("removing", key, () => this.#client.deleteObject({ ...input, ...headers }))
        .catch((thrown) => isMissing(thrown) || Promise.reject(thrown));
    try {
      if (etag === undefined) return void await send({});
      const holds = (): Promise<boolean | undefined> => this.#holds(key, etag);
      if (!this.dialect.trustsIfMatch && await holds() === false) return;
      await this.dialect.delete({ over: etag, send, holds });
    } catch (thrown) {
      throw forbidsDeleting(thrown) ? new RefusedRequest(thrown.diagnostics[0]!.detail!, true) : thrown;
    }
  }

  async deleteBatch(keys: readonly string[]): Promise<void> {
    const Delete = { Objects: keys.map((Key) => ({ Key })), Quiet: true };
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
    const { Key = "", Code = "", Message } = failed;
    const problem = `removing s3://${this.#bucket.name}/${Key}: ${Code}: ${Message}`;
    if (/^(InternalError|SlowDown|ServiceUnavailable)$/.test(Code)) throw new TransientError(problem);
    throw new RefusedRequest(problem, Code === "AccessDenied");
  }

  /** One page of a listing, and where the next one starts if there is one. */
  async listPage(prefix: string, at: Cursor | undefined): Promise<{ objects: _Object[]; next?: Cursor }> {
    const input = { Bucket: this.#bucket.name, Prefix: prefix };
    const page = await this.#send(
      "listing",
      prefix,
      (): Promise<ListObjectsV2Output> =>
        at && "marker" in at
          ? this.#client.listObjects({ ...input, Marker: at.marker })
          : this.#client.listObjectsV2({ ...input, ContinuationToken: at?.token }),
    );
    const { Contents: objects = [], IsTruncated, NextContinuationToken: token } = page;
    if (!IsTruncated) return { objects };
    if (token) return { objects, next: { token } };
    // A store that has only the older call answers ListObjectsV2 with that one's first page, and no token.
    const marker = objects.at(-1)?.Key;
    if (marker && !(at && "marker" in at && at.marker === marker)) return { objects, next: { marker } };
    throw new RefusedRequest(`listing s3://${this.#bucket.name}/${prefix}: the store gives no next page.`);
  }

  /** Closes the sockets, which all clients of the same `AwsConnection` share. */
  [Symbol.dispose](): void {
    this.#client.destroy();
  }
}
