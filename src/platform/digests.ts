import { createHash } from "node:crypto";

/** In lower-case hexadecimal. */
export function sha256(...parts: readonly (string | Uint8Array)[]): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part);
  return hash.digest("hex");
}

/** By default as a `Content-MD5` header has it. */
export function md5(content: string | Uint8Array, encoding: "base64" | "hex" = "base64"): string {
  return createHash("md5").update(content).digest(encoding);
}
