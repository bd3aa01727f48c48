/** Writes with a target's method, and reads with that method or else with its fallbacks, in order. */
import { DiagnosticError, error, fail } from "../diagnostics/mod.ts";
import {
  type Cipher,
  type Decrypted,
  DecryptionError,
  plainCodec,
  type SealRecord,
  type State,
  type UnsealRecord,
} from "../state/mod.ts";
import type { LinkedMethod } from "./blocks.ts";
import { decodeDocument, encodeDocument, MAX_PLAIN_BYTES } from "./document.ts";
import { reasonOf, withoutSnippets } from "./errors.ts";
import { encryptedKeyIn, isKeyDocument, newKeyDocument, sealer, unsealer } from "./journal_records.ts";
import type { Keyring } from "./keyring.ts";

function beginsAsJsonObject(plain: Uint8Array): boolean {
  return /^\s*\{\s*"/.test(new TextDecoder().decode(plain.subarray(0, 256)));
}

export class TargetCipher implements Cipher {
  readonly #block: string;
  readonly #methods: readonly (LinkedMethod | undefined)[];
  readonly #keyring: Keyring;
  #sealer: Promise<() => SealRecord> | undefined;

  /** `block` names the target in messages. In `methods`, undefined stands for `unencrypted`. */
  constructor(block: string, methods: readonly (LinkedMethod | undefined)[], keyring: Keyring) {
    this.#block = block;
    this.#methods = methods;
    this.#keyring = keyring;
  }

  async encrypt(plain: Uint8Array, state?: Pick<State, "serial" | "lineage">): Promise<Uint8Array> {
    const [method] = this.#methods;
    if (!method) return plain;
    if (plain.length > MAX_PLAIN_BYTES) {
      fail("Too large to encrypt", `An encrypted state or plan can hold ${MAX_PLAIN_BYTES / 2 ** 20} MiB.`);
    }
    try {
      const { block, meta } = await this.#keyring.forEncryption(method);
      return encodeDocument({ meta, data: await method.implementation.encrypt(plain, block) }, state);
    } catch (thrown) {
      if (thrown instanceof DiagnosticError) throw withoutSnippets(thrown);
      return fail("Cannot encrypt", `${method.address} failed: ${reasonOf(thrown)}`);
    }
  }

  async decrypt(
    bytes: Uint8Array,
    name: string,
    fits: (plain: Uint8Array) => boolean = beginsAsJsonObject,
  ): Promise<Decrypted | undefined> {
    const document = decodeDocument(bytes, name);
    if (!document) return undefined;
    const reasons: string[] = [];
    for (const [index, method] of this.#methods.entries()) {
      if (!method) continue;
      try {
        const block = await this.#keyring.forDecryption(method, document.meta);
        const plain = await method.implementation.decrypt(document.data, block);
        if (fits(plain)) return { bytes: plain, outdated: index > 0 };
        reasons.push(`\n  ${method.address}: Its result is not what was encrypted, so its key may be wrong.`);
      } catch (thrown) {
        reasons.push(`\n  ${method.address}: ${reasonOf(thrown)}`);
      }
    }
    throw new DecryptionError([error(
      "Decryption failed",
      `No method of the ${this.#block} block can decrypt ${name}. Nothing was changed.\n${
        reasons.join("")
      }\n\n` +
        "Correct the settings or, if it was written with an earlier key or method, add that as a fallback.",
    )]);
  }

  admitPlain(name: string): Pick<Decrypted, "outdated"> {
    const index = this.#methods.indexOf(undefined);
    if (index !== -1) return { outdated: index > 0 };
    throw new DecryptionError([error(
      "Unencrypted data is not accepted",
      `${name} is not encrypted, so anyone could have written it. Nothing was changed. To accept it, declare ` +
        `method "unencrypted" "migrate" {} and give the ${this.#block} block a fallback with that method.`,
    )]);
  }

  async reencrypt(stored: Uint8Array): Promise<Uint8Array> {
    let found: Decrypted, state: State;
    try {
      found = await this.decrypt(stored, "the state") ??
        { bytes: stored, outdated: this.#methods[0] !== undefined };
      if (!found.outdated) return stored;
      state = plainCodec.decode(found.bytes, "the state");
    } catch {
      return stored;
    }
    return await this.encrypt(found.bytes, state);
  }

  async journalSealer(): Promise<(() => SealRecord) | undefined> {
    if (!this.#methods[0]) return undefined;
    const document = newKeyDocument();
    return await (this.#sealer ??= this.encrypt(document).then((encrypted) => () =>
      sealer(document, encrypted)
    ));
  }

  async openJournal(header: string, name: string): Promise<{ unseal: UnsealRecord; outdated: boolean }> {
    const { bytes, outdated } = await this.decrypt(encryptedKeyIn(header), name, isKeyDocument) ??
      fail("The journal is damaged", `The header of ${name} has no key. Nothing was changed.`);
    return { unseal: unsealer(bytes, header), outdated };
  }
}
