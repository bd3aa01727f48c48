import { Buffer } from "node:buffer";
import { crc32, gunzipSync } from "node:zlib";
import { messageOf } from "../../../diagnostics/mod.ts";
import { FunctionError, type LanguageFunction } from "../../function.ts";
import { decodeBase64, encodeBase64, encodeUtf8 } from "../encoding/bytes.ts";
import { textFunction } from "../define.ts";
import { deflate } from "./deflate.ts";

const MAX_INFLATED_BYTES = 256 * 1024 * 1024;

/** The gzip header of RFC 1952, for DEFLATE with no name, no time and no operating system. */
const HEADER: readonly number[] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

function gzip(text: string): string {
  const data = encodeUtf8(text);
  const trailer = Buffer.alloc(8);
  trailer.writeUInt32LE(crc32(data), 0);
  trailer.writeUInt32LE(data.length, 4);
  return encodeBase64(Buffer.concat([Uint8Array.from(HEADER), deflate(data), trailer]));
}

function gunzip(text: string): string {
  const bytes = decodeBase64(text, 0);
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_INFLATED_BYTES }).toString("utf8");
  } catch (thrown) {
    throw new FunctionError(`The decoded bytes must be gzip of at most 256 MiB: ${messageOf(thrown)}.`, 0);
  }
}

export function functions(): Record<string, LanguageFunction> {
  return { base64gunzip: textFunction(["str"], gunzip), base64gzip: textFunction(["str"], gzip) };
}
