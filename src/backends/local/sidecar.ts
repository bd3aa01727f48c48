import { fail } from "../../diagnostics/mod.ts";
import { sameBytes, sha256 } from "../../platform/mod.ts";

/** What the state file held before an overwrite in place, and what it is to hold. */
export interface Sidecar {
  readonly before: Uint8Array;
  readonly after: Uint8Array;
}

const FORMAT_VERSION = 1;
const MAX_HEADER_BYTES = 200;

export function encodeSidecar({ before, after }: Sidecar): Uint8Array {
  const header = `holdfast-sidecar ${FORMAT_VERSION} ${before.length} ${after.length} ${
    sha256(before, after)
  }\n`;
  return Buffer.concat([Buffer.from(header), before, after]);
}

/**
 * Returns undefined if the sidecar itself is incomplete. The overwrite then never began, since it waits until
 * the sidecar is synced.
 */
export function decodeSidecar(bytes: Uint8Array, location: string): Sidecar | undefined {
  const start = new TextDecoder().decode(bytes.subarray(0, MAX_HEADER_BYTES));
  const [header, version, rest = ""] = /^holdfast-sidecar (\d+) ([ -~]*)\n/.exec(start) ?? [];
  if (header === undefined) return undefined;
  if (Number(version) > FORMAT_VERSION) {
    fail(
      "Unsupported sidecar version",
      `${location} has format version ${version}. Run "holdfast recover" with the release that wrote it.`,
    );
  }
  const [beforeSize, afterSize, checksum] = rest.split(" ");
  const before = bytes.subarray(header.length, header.length + Number(beforeSize));
  const after = bytes.subarray(header.length + before.length);
  return after.length === Number(afterSize) && sha256(before, after) === checksum
    ? { before, after }
    : undefined;
}

function isJson(bytes: Uint8Array): boolean {
  try {
    JSON.parse(new TextDecoder().decode(bytes));
    return true;
  } catch {
    return false;
  }
}

/**
 * Whether the overwrite stopped half way. A mixture of two states can be valid JSON, so it is recognised by
 * comparing bytes. Any other valid JSON was written later, by Terraform or OpenTofu, and must stay.
 */
export function isTorn(content: Uint8Array, { before, after }: Sidecar): boolean {
  if (sameBytes(content, before) || sameBytes(content, after)) return false;
  return content.every((byte, at) => byte === before[at] || byte === after[at]) || !isJson(content);
}
