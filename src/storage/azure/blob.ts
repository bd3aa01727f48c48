import { buffer } from "node:stream/consumers";
import type { BlobRequestConditions, BlockBlobClient } from "@azure/storage-blob";
import type { BlobContainer } from "./container.ts";
import { BlobRefusal } from "./errors.ts";

type Metadata = Readonly<Record<string, string>>;

export interface BlobProperties {
  readonly etag: string;
  readonly size: number;
  readonly metadata: Metadata;
  /** Whether a write needs the id of a lease. */
  readonly leased: boolean;
}

export interface BlobCondition {
  /** The ETag that the blob must have, or null if it must not exist. */
  readonly etag?: string | null;
  /** The lease that the blob must have. Without one, a write requires that it has none. */
  readonly leaseId?: string;
}

/** The codes that say that a blob is missing, or not as a `BlobCondition` asks. A bare 404 may be a proxy's. */
const UNMET = /^(BlobNotFound|BlobAlreadyExists|ConditionNotMet|Lease\w+)$/;

function conditionsOf({ etag, leaseId }: BlobCondition): BlobRequestConditions {
  return { leaseId, ifMatch: etag ?? undefined, ifNoneMatch: etag === null ? "*" : undefined };
}

/**
 * The requests on one blob. Each is sent once, and throws a `TransientError` if a retry may cure it. Undefined
 * means that the blob is missing or that the condition failed.
 */
export class AzureBlob {
  readonly #container: BlobContainer;
  readonly #name: string;
  readonly #client: BlockBlobClient;

  constructor(container: BlobContainer, name: string) {
    this.#container = container;
    this.#name = name;
    this.#client = container.client.getBlockBlobClient(name);
  }

  async #send<T>(doing: string, request: () => Promise<T>): Promise<T | undefined> {
    try {
      return await this.#container.send(doing, this.#name, request);
    } catch (thrown) {
      const code = thrown instanceof BlobRefusal ? thrown.code : "";
      if (UNMET.test(code) || (code === "ResourceNotFound" && await this.#isUnlisted())) return undefined;
      throw thrown;
    }
  }

  /** `ResourceNotFound` is the answer for a soft-deleted blob, but also to a caller who is taken for anonymous. */
  #isUnlisted(): Promise<boolean> {
    return this.#container.send("listing", this.#name, async () => {
      for await (const { name } of this.#container.client.listBlobsFlat({ prefix: this.#name })) {
        if (name === this.#name) return false;
      }
      return true;
    });
  }

  #options(
    condition: BlobCondition = {},
  ): BlobContainer["encryption"] & { conditions: BlobRequestConditions } {
    return { ...this.#container.encryption, conditions: conditionsOf(condition) };
  }

  download(): Promise<{ bytes: Uint8Array; etag: string; metadata: Metadata } | undefined> {
    return this.#send("reading", async () => {
      const found = await this.#client.download(0, undefined, { ...this.#options(), maxRetryRequests: 0 });
      const bytes = new Uint8Array(await buffer(found.readableStreamBody!));
      return { bytes, etag: found.etag!, metadata: found.metadata ?? {} };
    });
  }

  properties(leaseId?: string): Promise<BlobProperties | undefined> {
    return this.#send("reading", async () => {
      const found = await this.#client.getProperties(this.#options({ leaseId }));
      const { etag, contentLength, metadata = {}, leaseStatus } = found;
      return { etag: etag!, size: contentLength!, metadata, leased: leaseStatus === "locked" };
    });
  }

  /** Replaces the content and the metadata in one step, and returns the new ETag. */
  async upload(
    bytes: Uint8Array,
    condition: BlobCondition,
    metadata?: Metadata,
    blobContentType?: string,
  ): Promise<string | undefined> {
    const options = { ...this.#options(condition), metadata, blobHTTPHeaders: { blobContentType } };
    return (await this.#send("writing", () => this.#client.upload(bytes, bytes.length, options)))?.etag;
  }

  /** Replaces all metadata, and returns the new ETag. */
  async setMetadata(metadata: Metadata, condition: BlobCondition): Promise<string | undefined> {
    return (await this.#send("writing", () => this.#client.setMetadata(metadata, this.#options(condition))))
      ?.etag;
  }

  async snapshot(condition: BlobCondition): Promise<boolean> {
    return !!await this.#send(
      "making a snapshot of",
      () => this.#client.createSnapshot(this.#options(condition)),
    );
  }

  async remove(condition: BlobCondition): Promise<boolean> {
    return !!await this.#send("removing", () => this.#client.delete({ conditions: conditionsOf(condition) }));
  }

  /** Takes a lease that never expires. Like `changeLease`, it succeeds if the blob already has that lease. */
  async acquireLease(id: string, ifMatch: string): Promise<boolean> {
    const lease = this.#client.getBlobLeaseClient(id);
    return !!await this.#send("leasing", () => lease.acquireLease(-1, { conditions: { ifMatch } }));
  }

  async changeLease(from: string, to: string, ifMatch: string): Promise<boolean> {
    const lease = this.#client.getBlobLeaseClient(from);
    return !!await this.#send("leasing", () => lease.changeLease(to, { conditions: { ifMatch } }));
  }

  async releaseLease(id: string): Promise<void> {
    await this.#send("releasing", () => this.#client.getBlobLeaseClient(id).releaseLease());
  }

  /** Ends a lease whose id is not known. */
  async breakLease(ifMatch: string): Promise<void> {
    const lease = this.#client.getBlobLeaseClient();
    await this.#send("releasing", () => lease.breakLease(0, { conditions: { ifMatch } }));
  }
}
