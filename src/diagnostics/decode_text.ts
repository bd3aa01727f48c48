import { fail } from "./diagnostic.ts";

/**
 * Detects a file's encoding. PowerShell writes UTF-16 with a byte order mark, and some editors leave the mark
 * out.
 */
function encodingOf(bytes: Uint8Array): string {
  const [first, second] = bytes;
  if (first === 0xff && second === 0xfe) return "utf-16le";
  if (first === 0xfe && second === 0xff) return "utf-16be";
  if (first && second === 0) return "utf-16le";
  if (first === 0 && second) return "utf-16be";
  return "utf-8";
}

/** The text of a file in UTF-8 or UTF-16, without its byte order mark. Line ends stay as they are. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return fail("Invalid text encoding", `${name} is not valid ${encoding.toUpperCase()}. Save it as UTF-8.`);
  }
}
