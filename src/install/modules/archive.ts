/** Reads each archive format as a series of entries. */
import { createReadStream } from "node:fs";
import process from "node:process";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { quote } from "../../addresses/mod.ts";
import { type ArchiveEntry, MAX_UNPACKED_BYTES, tooLarge } from "./unpack.ts";

type Chunks = AsyncIterable<Uint8Array>;
type ArchiveReader = (path: string) => AsyncIterable<ArchiveEntry>;

const BLOCK_BYTES = 65_536;
const MAX_LINK_BYTES = 4096;

async function* gunzip(path: string): Chunks {
  // An error in any stream destroys the last one, so its reader sees the error and the callback has nothing to
  // do.
  yield* pipeline(createReadStream(path), createGunzip(), (): void => {});
}

async function* unxz(path: string): Chunks {
  const { default: { XzReadableStream } } = await import("xz-decompress");
  yield* new XzReadableStream((await Deno.open(path)).readable);
}

async function* bunzip(path: string): Chunks {
  // The library calls `new Buffer`, of which the runtime would warn the user in a bundled build.
  process.noDeprecation = true;
  const { default: bzip } = await import("seek-bzip");
  const blocks: Uint8Array[] = [];
  let size = 0;
  const writeByte = (byte: number): void => {
    if (size === MAX_UNPACKED_BYTES) throw tooLarge();
    if (size % BLOCK_BYTES === 0) blocks.push(new Uint8Array(BLOCK_BYTES));
    blocks[blocks.length - 1]![size++ % BLOCK_BYTES] = byte;
  };
  bzip.decode(await Deno.readFile(path), { writeByte }, true);
  for (const [index, block] of blocks.entries()) yield block.subarray(0, size - index * BLOCK_BYTES);
}

function tarReader(open: (path: string) => Chunks): ArchiveReader {
  return async function* (path: string): AsyncIterable<ArchiveEntry> {
    const tar = (await import("tar-stream")).extract();
    const input = Readable.from(open(path)).on("error", (cause) => tar.destroy(cause));
    input.pipe(tar as unknown as NodeJS.WritableStream);
    try {
      for await (const chunks of tar) {
        const { name, type, mode = 0, linkname } = chunks.header;
        if (type === "file" || type === "contiguous-file") {
          yield { kind: "file", name, executable: (mode & 0o111) !== 0, chunks: chunks as Chunks };
          continue;
        }
        if (type === "directory") yield { kind: "folder", name };
        else if (type === "symlink") yield { kind: "symbolic-link", name, target: linkname ?? "" };
        else if (type === "link") yield { kind: "hard-link", name, target: linkname ?? "" };
        else throw new Error(`The entry ${quote(name)} is not a file, a folder or a link.`);
        chunks.resume();
      }
    } finally {
      input.destroy();
    }
  };
}

async function* readZip(path: string): AsyncIterable<ArchiveEntry> {
  const { zipEntries } = await import("../zip.ts");
  for await (const { name, isLink, unixMode, sizeBytes, chunks } of zipEntries(path)) {
    if (name.endsWith("/")) yield { kind: "folder", name };
    else if (!isLink) yield { kind: "file", name, executable: (unixMode & 0o111) !== 0, chunks };
    else if (sizeBytes > MAX_LINK_BYTES) throw new Error(`The link ${quote(name)} is too long.`);
    else {
      const target = await new Response(ReadableStream.from(chunks)).text();
      yield { kind: "symbolic-link", name, target };
    }
  }
}

/** The readers by file extension, which is also the value of `archive=`. */
export const ARCHIVE_READERS: ReadonlyMap<string, ArchiveReader> = new Map([
  ["zip", readZip],
  ["tar", tarReader(createReadStream)],
  ["tar.gz", tarReader(gunzip)],
  ["tgz", tarReader(gunzip)],
  ["tar.bz2", tarReader(bunzip)],
  ["tar.tbz2", tarReader(bunzip)],
  ["tbz2", tarReader(bunzip)],
  ["tar.xz", tarReader(unxz)],
  ["txz", tarReader(unxz)],
]);
