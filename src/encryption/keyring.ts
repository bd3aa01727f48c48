/** Gets the keys that methods need, each once in a run, however often and for whatever it is used. */
import { DiagnosticError, fail } from "../diagnostics/mod.ts";
import type { LinkedKeyProvider, LinkedMethod } from "./blocks.ts";
import { reasonOf } from "./errors.ts";
import { type EncryptionFolder, evaluateBlock } from "./evaluation.ts";
import { parseFields } from "./external_program.ts";
import type { EncryptionKey, KeyProviderBlock, KeySource } from "./key_providers/key_provider.ts";

/** The metadata of key providers as it is stored: JSON in Base64, under each one's alias or address. */
export type StoredMetadata = Readonly<Record<string, string>>;

/** Long enough for a person to answer a prompt for a one-time code. */
const KEY_TIMEOUT_MS = 120_000;

function storedName({ alias, address }: LinkedKeyProvider): string {
  return alias ?? address;
}

/** The providers that a block needs, directly or through others. */
function providersBelow(
  { providers }: LinkedMethod | LinkedKeyProvider,
  found: Set<LinkedKeyProvider> = new Set(),
): Set<LinkedKeyProvider> {
  for (const provider of providers) if (!found.has(provider)) providersBelow(provider, found.add(provider));
  return found;
}

/** Remembers a failure too, so that a service which refuses is not asked again for each write. */
function once<K, V>(cache: Map<K, Promise<V>>, key: K, make: () => Promise<V>): Promise<V> {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key)!;
}

export class Keyring {
  readonly #folder: EncryptionFolder;
  readonly #sources: Map<LinkedKeyProvider, Promise<KeySource>> = new Map();
  readonly #encryptionKeys: Map<LinkedKeyProvider, Promise<EncryptionKey>> = new Map();
  readonly #decryptionKeys: Map<string, Promise<Uint8Array>> = new Map();
  readonly #encrypting: Map<LinkedMethod, Promise<{ block: KeyProviderBlock; meta: StoredMetadata }>> =
    new Map();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(folder: EncryptionFolder) {
    this.#folder = folder;
  }

  async #evaluate(
    block: LinkedMethod | LinkedKeyProvider,
    keyOf: (provider: LinkedKeyProvider) => Promise<Uint8Array>,
  ): Promise<KeyProviderBlock> {
    const keys = new Map<string, Uint8Array>();
    for (const provider of block.providers) keys.set(provider.address, await keyOf(provider));
    return await evaluateBlock(block, keys, this.#folder);
  }

  /** Calls come one at a time, since a provider may prompt the user. */
  async #call<T>(
    provider: LinkedKeyProvider,
    keyOf: (provider: LinkedKeyProvider) => Promise<Uint8Array>,
    call: (source: KeySource, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const open = async (): Promise<KeySource> =>
      provider.implementation.open(await this.#evaluate(provider, keyOf));
    try {
      // The settings of a chained provider hold a key, which differs from one call to the next.
      const source = await (provider.providers.length > 0 ? open() : once(this.#sources, provider, open));
      const result = this.#queue.then(() => call(source, AbortSignal.timeout(KEY_TIMEOUT_MS)));
      this.#queue = result.catch(() => {});
      return await result;
    } catch (thrown) {
      if (thrown instanceof DiagnosticError) throw thrown;
      return fail("Cannot get a key", `${provider.address} failed: ${reasonOf(thrown)}`);
    }
  }

  #encryptionKey(provider: LinkedKeyProvider): Promise<EncryptionKey> {
    const keyOf = async (other: LinkedKeyProvider): Promise<Uint8Array> =>
      (await this.#encryptionKey(other)).key;
    return once(
      this.#encryptionKeys,
      provider,
      () => this.#call(provider, keyOf, (source, signal) => source.encryptionKey(signal)),
    );
  }

  #decryptionKey(provider: LinkedKeyProvider, meta: StoredMetadata): Promise<Uint8Array> {
    const stored = [provider, ...providersBelow(provider)].map((each) => meta[storedName(each)]);
    const metadata = parseFields(Buffer.from(String(stored[0] ?? ""), "base64").toString()) ?? {};
    return once(this.#decryptionKeys, JSON.stringify([provider.address, stored]), () =>
      this.#call(
        provider,
        (other) => this.#decryptionKey(other, meta),
        (source, signal) => source.decryptionKey(metadata, signal),
      ).catch((thrown) => {
        if (stored[0] !== undefined) throw thrown;
        const names = Object.keys(meta).join(" and ") || "no key provider";
        return fail(
          "Cannot get a key",
          `It was encrypted with ${names}, not with ${
            storedName(provider)
          }. If that is the same provider under a ` +
            "new name, set its encrypted_metadata_alias to the old one.",
        );
      }));
  }

  /** A method's block with this run's keys, and the metadata to store with what it encrypts. */
  forEncryption(method: LinkedMethod): Promise<{ block: KeyProviderBlock; meta: StoredMetadata }> {
    return once(this.#encrypting, method, async () => {
      const meta = new Map<string, string>();
      for (const provider of providersBelow(method)) {
        const name = storedName(provider);
        if (meta.has(name)) {
          fail(
            "Duplicate metadata key",
            `Two key providers of ${method.address} have the alias "${name}". Change one.`,
          );
        }
        meta.set(
          name,
          Buffer.from(JSON.stringify((await this.#encryptionKey(provider)).metadata)).toString("base64"),
        );
      }
      const block = await this.#evaluate(
        method,
        async (provider) => (await this.#encryptionKey(provider)).key,
      );
      return { block, meta: Object.fromEntries(meta) };
    });
  }

  /** A method's block with the keys of what was stored with `meta`. */
  forDecryption(method: LinkedMethod, meta: StoredMetadata): Promise<KeyProviderBlock> {
    return this.#evaluate(method, (provider) => this.#decryptionKey(provider, meta));
  }
}
