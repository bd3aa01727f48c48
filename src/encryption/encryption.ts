/** Turns a folder's encryption configuration into a cipher for each kind of data. No key is fetched until one is used. */
import { fail } from "../diagnostics/mod.ts";
import type { Cipher, Encryption } from "../state/mod.ts";
import { type LinkedMethod, Linker } from "./blocks.ts";
import { TargetCipher } from "./cipher.ts";
import { withoutSnippets } from "./errors.ts";
import type { EncryptionFolder } from "./evaluation.ts";
import { Keyring } from "./keyring.ts";
import {
  type EncryptionSettings,
  type EncryptionTarget,
  readEncryptionSettings,
  remoteTargetName,
} from "./settings.ts";

/** The method of a target, and then those of its fallbacks. */
async function methodsOf(
  name: string,
  target: EncryptionTarget,
  linker: Linker,
): Promise<(LinkedMethod | undefined)[]> {
  const methods: (LinkedMethod | undefined)[] = [];
  for (let each: EncryptionTarget | undefined = target; each; each = each.fallback) {
    const { address, range } = each.method ?? fail(
      "Missing encryption method",
      `The ${each === target ? name : "fallback"} block has no method. Set one there, or in TF_ENCRYPTION.`,
      each.range,
    );
    methods.push(await linker.method(address, range));
    if (target.enforced && !methods.at(-1)) {
      fail(
        "Encryption is enforced",
        `The ${name} block has enforced = true, so it cannot use ${address}.`,
        range,
      );
    }
  }
  return methods;
}

/** `module.a.data.terraform_remote_state.b[0]` is called `a.b[0]` in the configuration. */
function remoteSourceName(address: string): string {
  return address.replace("data.terraform_remote_state.", "").replace(/^module\./, "");
}

/** Reads and merges the settings. It does not ask that they are complete, since TF_ENCRYPTION may add to them. */
export function folderSettings({ root, env }: Pick<EncryptionFolder, "root" | "env">): EncryptionSettings {
  try {
    return readEncryptionSettings(root.module.encryption, env.TF_ENCRYPTION);
  } catch (thrown) {
    throw withoutSnippets(thrown);
  }
}

export async function configureEncryption(folder: EncryptionFolder): Promise<Encryption> {
  const { blocks, targets } = folderSettings(folder);
  const [linker, keyring] = [new Linker(blocks), new Keyring(folder)];
  const ciphers = new Map<string, Cipher>();
  try {
    for (const [name, target] of targets) {
      ciphers.set(name, new TargetCipher(name, await methodsOf(name, target, linker), keyring));
    }
  } catch (thrown) {
    throw withoutSnippets(thrown);
  }
  return {
    state: ciphers.get("state"),
    plan: ciphers.get("plan"),
    remoteState: (address) =>
      ciphers.get(remoteTargetName(remoteSourceName(address))) ?? ciphers.get("default"),
  };
}
