/** Has the transit engine of OpenBao make a data key, which is stored as the engine has wrapped it. */
import { InvalidValueError } from "../../diagnostics/mod.ts";
import { blockOf, NUMBER, optionalAttributes, STRING } from "../../values/mod.ts";
import { type KeyProvider, type KeyProviderBlock, type KeySource, storedBytes } from "./key_provider.ts";
import { openBaoCaller, type ReplyData } from "./openbao_client.ts";

const KEY_LENGTHS = [16, 32, 64];
const BASE64 = /^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;

function answered(data: ReplyData, name: "plaintext" | "ciphertext"): string {
  const text = data[name];
  if (typeof text === "string" && text !== "") return text;
  throw new InvalidValueError(`the server's answer has no "${name}"`);
}

function open({ settings }: KeyProviderBlock): KeySource {
  const { refuse } = settings;
  const name = settings.text("key_name") ?? refuse('"key_name" must not be empty.');
  const engine = (settings.text("transit_engine_path") ?? "transit").split("/").filter(Boolean);
  const length = settings.count("key_length") || 32;
  if (!KEY_LENGTHS.includes(length)) refuse('"key_length" must be 16, 32 or 64.');
  const associated = { associated_data: settings.text("associated_data") };
  if (!BASE64.test(associated.associated_data ?? "")) refuse('"associated_data" must be Base64.');
  const call = openBaoCaller(settings);
  const unwrap = async (ciphertext: string, signal: AbortSignal): Promise<Uint8Array> => {
    const data = await call([...engine, "decrypt", name], { ciphertext, ...associated }, signal);
    return Buffer.from(answered(data, "plaintext"), "base64");
  };
  return {
    async encryptionKey(signal) {
      const request = { bits: 8 * length, ...associated };
      const data = await call([...engine, "datakey", "plaintext", name], request, signal);
      const ciphertext = answered(data, "ciphertext");
      // Some servers ignore associated data when they make a key, and then cannot unwrap it with that data.
      const key = associated.associated_data
        ? await unwrap(ciphertext, signal)
        : Buffer.from(answered(data, "plaintext"), "base64");
      return { key, metadata: { ciphertext: Buffer.from(ciphertext).toString("base64") } };
    },
    decryptionKey: async (metadata, signal) =>
      await unwrap(new TextDecoder().decode(storedBytes(metadata, "ciphertext")), signal),
  };
}

export const keyProvider: KeyProvider = {
  schema: blockOf(
    [["key_name", { type: STRING, required: true }]],
    optionalAttributes(STRING, "address token transit_engine_path associated_data"),
    optionalAttributes(NUMBER, "key_length"),
  ),
  open,
};
