import { Buffer } from "node:buffer";
import { constants, createPrivateKey, type KeyObject, privateDecrypt } from "node:crypto";
import { FunctionError, type LanguageFunction } from "../../function.ts";
import { decodeBase64 } from "../encoding/bytes.ts";
import { textFunction } from "../define.ts";

const PEM_BLOCK = /-----BEGIN ([A-Z ]+)-----([^-]*)-----END \1-----/;
const OPENSSH_MAGIC = "openssh-key-v1\0";

/** Reads the length-prefixed fields of the SSH wire format, one per call. */
function fieldReader(bytes: Buffer, start: number): (skipBytes?: number) => Buffer {
  let end = start;
  return (skipBytes = 0): Buffer => {
    const from = end + skipBytes + 4;
    end = from + bytes.readUInt32BE(from - 4);
    return bytes.subarray(from, end);
  };
}

function toBase64Url(integer: bigint): string {
  const digits = integer.toString(16);
  return Buffer.from(digits.length % 2 ? "0" + digits : digits, "hex").toString("base64url");
}

/**
 * Reads a key in the format that `ssh-keygen` writes (PROTOCOL.key in OpenSSH), which `node:crypto` does not
 * support.
 */
function openSshKey(bytes: Buffer): KeyObject | undefined {
  const outer = fieldReader(bytes, OPENSSH_MAGIC.length);
  const [cipher, _derivation, _options, _publicKey, secret] = [outer(), outer(), outer(), outer(4), outer()];
  if (cipher.toString() !== "none") return undefined;
  const inner = fieldReader(secret, 8);
  if (inner().toString() !== "ssh-rsa") return undefined;
  const integer = (): bigint => BigInt("0x" + inner().toString("hex"));
  const [n, e, d, qi, p, q] = [integer(), integer(), integer(), integer(), integer(), integer()];
  const parts = Object.entries({ n, e, d, p, q, qi, dp: d % (p - 1n), dq: d % (q - 1n) });
  const key = Object.fromEntries(parts.map(([name, value]) => [name, toBase64Url(value)]));
  return createPrivateKey({ format: "jwk", key: { kty: "RSA", ...key } });
}

function parseKey(pem: string): KeyObject | undefined {
  const [, label, body = ""] = PEM_BLOCK.exec(pem) ?? [];
  const key = Buffer.from(body, "base64");
  try {
    if (label === "OPENSSH PRIVATE KEY") return openSshKey(key);
    return createPrivateKey({ key, format: "der", type: label === "RSA PRIVATE KEY" ? "pkcs1" : "pkcs8" });
  } catch {
    return undefined;
  }
}

function rsaDecrypt(ciphertext: string, pem: string): string {
  const bytes = decodeBase64(ciphertext, 0);
  const key = parseKey(pem);
  if (key?.asymmetricKeyType !== "rsa") {
    throw new FunctionError(
      "The key must be a private RSA key in PEM or OpenSSH form, with no passphrase.",
      1,
    );
  }
  try {
    return privateDecrypt({ key, padding: constants.RSA_PKCS1_PADDING }, bytes).toString("utf8");
  } catch {
    throw new FunctionError("The ciphertext was not made for this key with PKCS #1 v1.5 padding.");
  }
}

export function functions(): Record<string, LanguageFunction> {
  return { rsadecrypt: textFunction(["ciphertext", "privatekey"], rsaDecrypt) };
}
