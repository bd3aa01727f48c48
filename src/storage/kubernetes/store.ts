import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { fail } from "../../diagnostics/mod.ts";
import { sha256 } from "../../platform/mod.ts";
import { RefusedRequest, unlessDenied } from "../errors.ts";
import type { FetchedObject, ListedObject, ObjectStore, PutOptions } from "../object_store.ts";
import { mapConcurrently } from "../parallel.ts";
import { type KubeObject, type Namespace, Resources } from "./api.ts";
import { Chunks } from "./chunks.ts";
import {
  CHUNK_BYTES,
  headOf,
  type HeadSecret,
  noteOn,
  ownLabels,
  ownSelector,
  partName,
  requireOwnState,
  type Secret,
  secretName,
  secretWith,
  type StateSecret,
  type WriteNote,
} from "./layout.ts";

interface Quota extends KubeObject {
  readonly spec?: { readonly hard?: Readonly<Record<string, string>> };
}

const MAX_TRIES = 5;
/** A journal takes a Secret for each write. Under a lower quota, an ordinary apply would stop half way. */
const LEAST_QUOTA = 1000;
const PERMISSIONS = "get, list, create, update and delete on every Secret of the namespace";
export const JOURNAL_NEEDS: string = `${PERMISSIONS}, and no quota of fewer than ${LEAST_QUOTA} Secrets`;

/** Whether more chunks may follow. */
function isFull(head: HeadSecret | undefined): boolean {
  return head !== undefined && head.chunk.length >= CHUNK_BYTES;
}

/** Undefined unless the chunks are a whole gzip stream with the right checksum. */
function unpack(chunks: readonly Uint8Array[]): Promise<Uint8Array | undefined> {
  return promisify(gunzip)(Buffer.concat(chunks)).catch(() => undefined);
}

/** Whether `SecretStore.get` has returned a state as it was stored, because it could not be decompressed. */
export function isStillPacked(state: Uint8Array): boolean {
  return state[0] === 0x1f && state[1] === 0x8b;
}

/**
 * One state, in the Secret where Terraform and OpenTofu expect it, and the objects of its journal, in Secrets that
 * they do not see. The state's key is its Secret's name. chunks.ts says how an object takes several Secrets.
 */
export class SecretStore implements ObjectStore {
  readonly location: string;
  readonly #namespace: Namespace;
  readonly #state: StateSecret;
  readonly #secrets: Resources<Secret>;
  readonly #chunks: Chunks;
  #mayKeepJournal: boolean = false;

  constructor(namespace: Namespace, state: StateSecret) {
    this.location = `kubernetes://${namespace.name}`;
    this.#namespace = namespace;
    this.#state = state;
    this.#secrets = new Resources(namespace, "secrets");
    this.#chunks = new Chunks(this.#secrets, state);
  }

  async #head(key: string): Promise<HeadSecret | undefined> {
    const secret = await this.#secrets.get(secretName(key));
    if (secret && key === this.#state.name) requireOwnState(secret, this.#state);
    return secret && headOf(secret);
  }

  /** Parts without a head are a damaged state, which must not be taken for no state. */
  async #requireNoParts(): Promise<void> {
    const part = partName(this.#state, 1);
    if (!await unlessDenied(this.#secrets.get(part)) || (await this.#head(this.#state.name))?.tag) return;
    fail(
      "The state is incomplete",
      `The Secret ${this.#state.name} is missing or empty, but ${part} exists. Restore it. To start again from ` +
        "nothing, delete the parts too.",
    );
  }

  /** A state that cannot be decompressed is returned as it is stored, so that a repair can keep a copy. */
  async get(key: string): Promise<FetchedObject | undefined> {
    let head = await this.#head(key);
    while (head?.tag) {
      const { chunk, note, tag } = head;
      const alone = note && note.chunks > 1 ? undefined : await unpack([chunk]);
      if (alone) return { bytes: alone, tag, metadata: note?.metadata };
      const chunks = [chunk, ...await (note ? this.#chunks.read(note) : this.#chunks.readParts())];
      const bytes = await unpack(chunks);
      if (bytes) return { bytes, tag, metadata: note?.metadata };
      // A write may have come between two requests.
      head = await this.#head(key);
      if (head?.tag === tag) {
        return key === this.#state.name ? { bytes: Buffer.concat(chunks), tag } : undefined;
      }
    }
    if (key === this.#state.name) await this.#requireNoParts();
    return undefined;
  }

  /**
   * A role can limit every verb but `create` to certain names, and Terraform seldom needs `delete`. Such a role
   * could create Secrets that it can never read or remove, so this is asked before the first of them.
   */
  async #mayManageSecrets(): Promise<boolean> {
    // The API server checks the permission before it finds that there is no such Secret.
    const metadata = { name: secretName(`${this.#state.name}.holdfast/probe`), resourceVersion: "1" };
    const secrets = this.#secrets;
    const probes = [secrets.get(metadata.name), secrets.write({ metadata }), secrets.remove(metadata)];
    return await unlessDenied(Promise.all(probes)) !== undefined;
  }

  #refuseLargeState(): never {
    return fail(
      "The state is too large for this role",
      `${this.#state.name} takes more than one Secret. To write it whole, holdfast needs ${PERMISSIONS}.`,
    );
  }

  /** Throws a denial, on which the engine keeps the journal on the local disk. */
  async #requireRoomForJournal(): Promise<void> {
    if (this.#mayKeepJournal) return;
    const listing = unlessDenied(new Resources<Quota>(this.#namespace, "resourcequotas").list());
    const [quotas = [], isAllowed] = await Promise.all([listing, this.#mayManageSecrets()]);
    // An apply starts its journal before it changes anything, so this stops one that could not store its state.
    if (!isAllowed && isFull(await this.#head(this.#state.name))) this.#refuseLargeState();
    const limits = quotas.flatMap(({ spec }) => [spec?.hard?.secrets, spec?.hard?.["count/secrets"]]);
    this.#mayKeepJournal = isAllowed && !limits.some((limit) => Number(limit) < LEAST_QUOTA);
    if (!this.#mayKeepJournal) throw new RefusedRequest(`holdfast needs ${JOURNAL_NEEDS}.`, true);
  }

  /** Writes the head on the condition `note.over`. `found` is the head as it was last read. */
  async #commit(
    note: WriteNote,
    chunk: Uint8Array,
    found: HeadSecret | undefined,
    onRetry?: () => void,
  ): Promise<boolean> {
    const labels = note.key === this.#state.name ? this.#state.labels : ownLabels(this.#state, "object");
    for (let tried = 0; tried < MAX_TRIES && (found?.tag ?? null) === note.over; tried++) {
      const old = found?.secret ?? { metadata: { name: secretName(note.key) } };
      if (await this.#secrets.write(secretWith(old, labels, note, chunk), onRetry)) return true;
      found = await this.#head(note.key);
    }
    return found?.tag === note.id;
  }

  async put(
    key: string,
    bytes: Uint8Array,
    over?: string | null,
    options: PutOptions = {},
  ): Promise<string | undefined> {
    const isState = key === this.#state.name;
    if (!isState) await this.#requireRoomForJournal();
    const packed = await promisify(gzip)(bytes);
    const [first, ...rest] = Array.from(
      { length: Math.ceil(packed.length / CHUNK_BYTES) },
      (_, index) => packed.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES),
    );
    const found = over === null ? undefined : await this.#head(key);
    const note: WriteNote = {
      key,
      id: crypto.getRandomValues(new Uint8Array(8)).toHex(),
      size: bytes.length,
      chunks: 1 + rest.length,
      digest: sha256(first!),
      over: over === undefined ? found?.tag ?? null : over,
      metadata: options.metadata,
    };
    const hasChunks = rest.length > 0 || isFull(found);
    if (isState && hasChunks && !await this.#mayManageSecrets()) this.#refuseLargeState();
    await this.#chunks.stage(note, rest);
    const isWritten = await this.#commit(note, first!, found, options.onStrayAttempt);
    if (isState && hasChunks && isWritten) await this.#chunks.publish();
    if (hasChunks) await this.#chunks.sweep();
    else if (isState && this.#chunks.hasLeftovers) await unlessDenied(this.#chunks.sweep());
    if (isWritten) return note.id;
    return over === undefined ? await this.put(key, bytes, over, options) : undefined;
  }

  /** Completes or clears away a write of several Secrets that was cut off. */
  async finishWrites(): Promise<void> {
    await this.#chunks.publish();
    await this.#chunks.sweep();
  }

  async list(prefix: string): Promise<ListedObject[]> {
    const listed = (await this.#secrets.list(ownSelector(this.#state, "object"))).flatMap((secret) => {
      const note = noteOn(secret);
      const modifiedMs = Date.parse(secret.metadata.creationTimestamp ?? "") || 0;
      return note?.key.startsWith(prefix) ? { key: note.key, size: note.size, modifiedMs } : [];
    });
    return listed.sort((a, b) => a.key < b.key ? -1 : 1);
  }

  async delete(keys: readonly string[]): Promise<void> {
    if (keys.length === 0) return;
    // Chunks whose head is gone would look like those of a write that is still under way, and would stay.
    await this.#chunks.sweep(new Set(keys));
    await mapConcurrently(keys, (key) => this.#secrets.remove({ name: secretName(key) }));
  }

  async deleteOne(key: string, tag?: string): Promise<void> {
    const head = await this.#head(key);
    if (!head || (tag !== undefined && tag !== head.tag)) return;
    const { name, resourceVersion } = head.secret.metadata;
    if (!isFull(head)) return await this.#secrets.remove(tag ? { name, resourceVersion } : { name });
    // Several Secrets cannot be deleted in one step, so the object first becomes an empty one.
    const emptied = await this.put(key, new Uint8Array(), head.tag);
    if (emptied) await this.deleteOne(key, emptied);
  }

  async [Symbol.asyncDispose](): Promise<void> {}
}
