/** The calls of Cloud Storage's JSON API. Each sends one request, so that its caller decides about retries. */
import { sleep } from "../../abort/mod.ts";
import { type GoogleConnection, GoogleError, jsonOf, jsonRequest } from "../../google/mod.ts";
import type { HttpRequest } from "../../platform/network/http.ts";
import { md5, sha256 } from "../../platform/mod.ts";
import { TransientError } from "../errors.ts";
import type { PutOptions } from "../object_store.ts";
import { REQUEST_TIMING, type RequestTiming } from "../retry.ts";
import { failsCondition, isMissing, isThrottled, storeError } from "./errors.ts";
import type { GcsSettings } from "./settings.ts";

export interface GcsTiming extends RequestTiming {
  /** The least time between two writes of one object, which is a limit of Cloud Storage. */
  readonly writeIntervalMs: number;
}

export const GCS_TIMING: GcsTiming = { ...REQUEST_TIMING, writeIntervalMs: 1000 };
/** How often a request is retried where nothing is at stake. The backend has no setting for it. */
export const GCS_RETRIES: number = 5;

/** What the API tells about an object. It sends 64-bit numbers as text. */
export interface GcsObject {
  readonly name: string;
  /** Changes with each upload. */
  readonly generation: string;
  /** Changes with each change of the metadata. */
  readonly metageneration: string;
  readonly size: string;
  readonly updated: string;
  readonly md5Hash?: string;
  readonly contentEncoding?: string;
  readonly metadata?: Readonly<Record<string, string>>;
}

/** The generation "0" stands for an object that does not exist. */
export type GenerationCondition = {
  readonly ifGenerationMatch?: string;
  readonly ifMetagenerationMatch?: string;
};
type Query = Readonly<Record<string, string | undefined>>;

export interface ObjectPage {
  readonly items?: readonly GcsObject[];
  readonly nextPageToken?: string;
}

function holds(condition: GenerationCondition, found: GcsObject | undefined): boolean {
  const { generation = "0", metageneration } = { ...found };
  const { ifGenerationMatch = generation, ifMetagenerationMatch = metageneration } = condition;
  return ifGenerationMatch === generation && ifMetagenerationMatch === metageneration;
}

/** Without a generation, the next write would have no condition. */
function objectOf(body: Uint8Array): GcsObject {
  const found = jsonOf<GcsObject | null>(body);
  if (found?.generation) return found;
  throw new GoogleError("the answer does not describe an object", { isTransient: true, mayHaveRun: true });
}

function keyHeaders(key: Uint8Array | undefined): Record<string, string> {
  if (!key) return {};
  return {
    "x-goog-encryption-algorithm": "AES256",
    "x-goog-encryption-key": key.toBase64(),
    "x-goog-encryption-key-sha256": Uint8Array.fromHex(sha256(key)).toBase64(),
  };
}

export class GcsBucket {
  readonly location: string;
  readonly #connection: GoogleConnection;
  readonly #settings: GcsSettings;
  readonly #writeIntervalMs: number;
  /** When each object that was written a moment ago may be written again. */
  readonly #writableAtMs: Map<string, number> = new Map();

  constructor(connection: GoogleConnection, settings: GcsSettings, { writeIntervalMs }: GcsTiming) {
    this.location = `gs://${settings.bucket}`;
    this.#connection = connection;
    this.#settings = settings;
    this.#writeIntervalMs = writeIntervalMs;
  }

  #url(name: string | undefined, query: Query, root: string = ""): URL {
    const { bucket, endpoint } = this.#settings;
    const url = new URL(`${root}b/${bucket}/o${name ? `/${encodeURIComponent(name)}` : ""}`, endpoint);
    url.search = Object.entries(query)
      .flatMap(([key, value]) => value === undefined ? [] : `${key}=${encodeURIComponent(value)}`).join("&");
    return url;
  }

  /** Gives undefined for a failure that `isExpected` accepts. */
  async #send<T>(
    doing: string,
    name: string,
    request: HttpRequest,
    read: (body: Uint8Array) => T,
    isExpected?: (failure: GoogleError) => boolean,
  ): Promise<T | undefined> {
    try {
      return read(await this.#connection(request));
    } catch (thrown) {
      if (!(thrown instanceof GoogleError)) throw thrown;
      if (isExpected?.(thrown)) return undefined;
      throw storeError(`${doing} ${this.location}/${name}`, thrown);
    }
  }

  #waitMs(name: string): number {
    return (this.#writableAtMs.get(name) ?? 0) - performance.now();
  }

  /** Sends a write in its turn. Only one that failed its condition is sure not to count against the limit. */
  async #write(name: string, request: HttpRequest): Promise<GcsObject | undefined> {
    while (this.#waitMs(name) > 0) await sleep(this.#waitMs(name));
    for (const other of this.#writableAtMs.keys()) {
      if (this.#waitMs(other) <= 0) this.#writableAtMs.delete(other);
    }
    let counts = true;
    try {
      // An upload needs no object, so its 404 is about the bucket or the endpoint.
      const isExpected = (failure: GoogleError): boolean =>
        failsCondition(failure) || (request.method === "PATCH" && isMissing(failure));
      const written = await this.#send("writing", name, request, objectOf, isExpected);
      counts = written !== undefined;
      return written;
    } finally {
      if (counts) this.#writableAtMs.set(name, performance.now() + this.#writeIntervalMs);
    }
  }

  /** Undefined if the object is missing. Without `generation` it describes the current one. */
  describe(name: string, generation?: string): Promise<GcsObject | undefined> {
    const request = {
      method: "GET",
      url: this.#url(name, { generation }),
      headers: keyHeaders(this.#settings.customerKey),
    };
    return this.#send("reading", name, request, objectOf, isMissing);
  }

  /** The bytes of that very generation, checked against its size and hash. */
  async download({ name, generation, size, md5Hash, contentEncoding }: GcsObject): Promise<Uint8Array> {
    if (size === "0") return new Uint8Array();
    const url = this.#url(name, { alt: "media", generation });
    const request = { method: "GET", url, headers: keyHeaders(this.#settings.customerKey) };
    const bytes = await this.#send(
      "reading",
      name,
      request,
      (body) => new Uint8Array(body),
      ({ status }) => status === 404,
    );
    const again = (problem: string): Error =>
      new TransientError(`reading ${this.location}/${name}: ${problem}`);
    if (!bytes) throw again("it was replaced meanwhile");
    // An object that was stored compressed arrives unpacked. A composed one has no MD5.
    if (contentEncoding === "gzip") return bytes;
    if (bytes.length === Number(size) && (!md5Hash || md5Hash === md5(bytes))) return bytes;
    throw again("the bytes do not match their checksum");
  }

  /** Undefined if the condition fails. */
  upload(
    name: string,
    bytes: Uint8Array,
    condition: GenerationCondition,
    { contentType = "application/octet-stream", metadata }: PutOptions,
  ): Promise<GcsObject | undefined> {
    const { customerKey, kmsKey } = this.#settings;
    const boundary = crypto.randomUUID();
    const part = (type: string): string => `--${boundary}\r\nContent-Type: ${type}\r\n\r\n`;
    const description = JSON.stringify({ name, contentType, metadata, md5Hash: md5(bytes) });
    const request = {
      method: "POST",
      url: this.#url(
        undefined,
        { uploadType: "multipart", kmsKeyName: kmsKey, ...condition },
        "/upload/storage/v1/",
      ),
      headers: { "content-type": `multipart/related; boundary=${boundary}`, ...keyHeaders(customerKey) },
      body: Buffer.concat([
        Buffer.from(`${part("application/json; charset=UTF-8")}${description}\r\n${part(contentType)}`),
        bytes,
        Buffer.from(`\r\n--${boundary}--\r\n`),
      ]),
    };
    return this.#write(name, request).catch(async (thrown) => {
      // The write that used up the object's turn has usually broken the condition, and then no retry can succeed.
      if (!isThrottled(thrown) || holds(condition, await this.describe(name))) throw thrown;
      return undefined;
    });
  }

  /** Changes the metadata, and keeps the generation. Undefined if the condition fails. */
  patch(
    name: string,
    metadata: GcsObject["metadata"],
    condition: GenerationCondition,
  ): Promise<GcsObject | undefined> {
    return this.#write(name, jsonRequest("PATCH", this.#url(name, condition), { metadata }));
  }

  /** It does not wait for its turn, which would make every plan hold its lock for a second. A 429 is retried. */
  async remove(name: string, condition: GenerationCondition): Promise<void> {
    const request = { method: "DELETE", url: this.#url(name, condition) };
    await this.#send(
      "removing",
      name,
      request,
      () => {},
      (failure) => failsCondition(failure) || isMissing(failure),
    );
  }

  /** With a `delimiter`, it leaves out the names that have one after the prefix. */
  async page(query: { prefix: string; delimiter?: string; pageToken?: string }): Promise<ObjectPage> {
    const url = this.#url(undefined, { ...query, fields: "items(name,size,updated),nextPageToken" });
    return (await this.#send("listing", query.prefix, { method: "GET", url }, jsonOf<ObjectPage>))!;
  }
}
