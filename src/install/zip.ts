import { createWriteStream } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { crc32 } from "node:zlib";
// @ts-types="@types/yauzl"
import yauzl from "yauzl";

const FILE_TYPE_MASK = 0o170000;
const SYMBOLIC_LINK = 0o120000;

export interface ZipEntry {
  /** The name of a folder ends in a slash. */
  readonly name: string;
  readonly isLink: boolean;
  /** Zero in an archive made on Windows. */
  readonly unixMode: number;
  readonly sizeBytes: number;
  /** The caller must read these before it asks for the next entry. */
  readonly chunks: AsyncIterable<Uint8Array>;
}

async function* checkedChunks(zip: yauzl.ZipFile, entry: yauzl.Entry): AsyncGenerator<Uint8Array> {
  let crc = 0;
  for await (const chunk of await zip.openReadStreamPromise(entry)) {
    crc = crc32(chunk, crc);
    yield chunk;
  }
  if (crc !== entry.crc32) throw new Error(`${entry.fileName} fails its CRC`);
}

/** yauzl refuses absolute names, `..`, and entries larger than they claim. */
export async function* zipEntries(archive: string): AsyncGenerator<ZipEntry> {
  const zip = await yauzl.openPromise(archive);
  for await (const entry of zip.eachEntry()) {
    const unixMode = entry.externalFileAttributes >>> 16;
    yield {
      name: entry.fileName,
      isLink: (unixMode & FILE_TYPE_MASK) === SYMBOLIC_LINK,
      unixMode,
      sizeBytes: entry.uncompressedSize,
      chunks: checkedChunks(zip, entry),
    };
  }
}

/** Unpacks a provider's package into a new folder. */
export async function extractZip(archive: string, dir: string): Promise<void> {
  await Deno.mkdir(dir);
  for await (const { name, isLink, unixMode, chunks } of zipEntries(archive)) {
    if (name.endsWith("/")) continue;
    // Without links, a name that stays inside the folder cannot lead out of it.
    if (isLink) throw new Error(`${name} is a symbolic link`);
    // An archive made on Windows does not say which files are programs.
    const mode = unixMode === 0 || unixMode & 0o111 ? 0o755 : 0o644;
    const path = join(dir, name);
    await Deno.mkdir(dirname(path), { recursive: true });
    await pipeline(chunks, createWriteStream(path, { flags: "wx", mode }));
  }
}
