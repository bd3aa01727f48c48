import type { GcsBucket, GcsObject, GcsTiming } from "../../storage/gcs/mod.ts";
import { isDenial, type Retry } from "../../storage/mod.ts";
import type { LockContent, LockRecord } from "../engine/mod.ts";
import { decodeLock } from "../remote/lease_wait.ts";

/** The metadata that has the lock's JSON as of its last renewal. */
const RENEWED = "holdfast-lock";

function contentOf({ generation, metageneration }: GcsObject, text: string): LockContent {
  return { text, shownId: generation, tag: metageneration };
}

/**
 * The `.tflock` object of Terraform and OpenTofu, who show its generation as the lock's id and unlock by it.
 * A renewal therefore changes only the metadata. That keeps the id, and adds no version to the bucket.
 */
export class GcsLock implements LockRecord {
  readonly #bucket: GcsBucket;
  readonly #name: string;
  readonly #retry: Retry;
  readonly #writeIntervalMs: number;
  /** False once a change of metadata was denied. Terraform needs neither that permission nor its OAuth scope. */
  #mayPatch: boolean = true;
  /** When the last write that succeeded was begun. */
  #writtenAtMs: number = -Infinity;

  constructor(bucket: GcsBucket, name: string, retry: Retry, { writeIntervalMs }: GcsTiming) {
    this.#bucket = bucket;
    this.#name = name;
    this.#retry = retry;
    this.#writeIntervalMs = writeIntervalMs;
  }

  read(): Promise<LockContent | undefined> {
    return this.#retry(async () => {
      const found = await this.#bucket.describe(this.#name);
      if (!found) return undefined;
      const text = found.metadata?.[RENEWED] ?? new TextDecoder().decode(await this.#bucket.download(found));
      return contentOf(found, text);
    });
  }

  /** A takeover needs both numbers, since a renewal changes only the second. */
  async #upload(text: string, over: LockContent | undefined): Promise<GcsObject | undefined> {
    const condition = { ifGenerationMatch: over?.shownId ?? "0", ifMetagenerationMatch: over?.tag };
    const options = { contentType: "application/json", metadata: { [RENEWED]: text } };
    const written = await this.#bucket.upload(this.#name, new TextEncoder().encode(text), condition, options);
    // An earlier attempt whose reply was lost breaks the condition too.
    const found = written ?? await this.#bucket.describe(this.#name);
    return found?.metadata?.[RENEWED] === text ? found : written;
  }

  /** A takeover makes a new generation, so the generation alone shows that the lock is still this run's. */
  async #renew(text: string, own: LockContent): Promise<GcsObject | undefined> {
    try {
      if (this.#mayPatch) {
        return await this.#bucket.patch(this.#name, { [RENEWED]: text }, { ifGenerationMatch: own.shownId });
      }
    } catch (thrown) {
      if (!isDenial(thrown)) throw thrown;
      this.#mayPatch = false;
    }
    return await this.#upload(text, own);
  }

  write(text: string, over: LockContent | undefined): Promise<LockContent | undefined> {
    const own = over && decodeLock(over.text).holder?.ID === decodeLock(text).holder?.ID ? over : undefined;
    const beganMs = performance.now();
    return this.#retry(async () => {
      // A run checks its lock several times a second. So soon after a renewal, a read does as well as a write.
      if (own && performance.now() - this.#writtenAtMs < this.#writeIntervalMs) {
        return (await this.#bucket.describe(this.#name))?.generation === own.shownId ? own : undefined;
      }
      const written = await (own ? this.#renew(text, own) : this.#upload(text, over));
      if (written) this.#writtenAtMs = beganMs;
      return written && contentOf(written, text);
    });
  }

  remove({ shownId }: LockContent): Promise<void> {
    return this.#retry(() => this.#bucket.remove(this.#name, { ifGenerationMatch: shownId }));
  }
}
