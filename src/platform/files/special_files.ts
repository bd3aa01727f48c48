/** Devices, pipes and open descriptors, which users name where a file is expected. */
import { dirname, resolve } from "node:path";
import { linkTarget } from "./paths.ts";

const DESCRIPTOR = /^\/(?:dev\/(?:std(?:in|out|err)|fd\/\d+)|proc\/[^/]+\/fd\/\d+)$/;
/** How many symbolic links are followed. Linux has the same limit. */
const MAX_LINKS = 40;
/** The most that is read from a pipe or device, since some, such as /dev/zero, never end. */
const MAX_STREAM_BYTES = 512 * 1024 * 1024;

/**
 * Whether `path` names an open descriptor, as /dev/stdin does. The file behind it may have been deleted, and
 * holdfast must not replace it.
 */
function namesDescriptor(path: string): boolean {
  let current = resolve(path);
  for (let links = 0; links < MAX_LINKS; links++) {
    if (DESCRIPTOR.test(current)) return true;
    const target = linkTarget(current);
    if (target === undefined) break;
    current = resolve(dirname(current), target);
  }
  return false;
}

/**
 * What `path` leads to. A `device` or `stream` can be read once or written to, but never locked, synced or
 * replaced. A path that cannot be inspected counts as a `file`, whose use then reports the cause.
 */
export function pathKind(path: string): "file" | "folder" | "device" | "stream" {
  let info: Deno.FileInfo;
  try {
    info = Deno.statSync(path);
  } catch {
    return namesDescriptor(path) ? "stream" : "file";
  }
  if (info.isDirectory) return "folder";
  if (namesDescriptor(path) || info.isFifo || info.isSocket) return "stream";
  return info.isFile ? "file" : "device";
}

export function isSpecialFile(path: string): boolean {
  const kind = pathKind(path);
  return kind === "device" || kind === "stream";
}

/**
 * Reads a stream to its end, or returns undefined once it passes `maxBytes`. A pipe has no size to check
 * beforehand, so the bytes are counted.
 */
export async function readUpTo(
  stream: ReadableStream<Uint8Array<ArrayBuffer>>,
  maxBytes: number,
): Promise<Uint8Array | undefined> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let sizeBytes = 0;
  for await (const chunk of stream) {
    sizeBytes += chunk.length;
    if (sizeBytes > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return await new Blob(chunks).bytes();
}

/** Reads a pipe or device to its end. Throws if it gives more than `MAX_STREAM_BYTES`. */
export async function readStream(stream: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<Uint8Array> {
  const bytes = await readUpTo(stream, MAX_STREAM_BYTES);
  if (bytes) return bytes;
  throw new Error(`it gives more than the limit of ${MAX_STREAM_BYTES >> 20} MiB for a pipe or device`);
}

/** Reads a regular or a special file. */
export async function readAnyFile(path: string): Promise<Uint8Array> {
  return isSpecialFile(path) ? await readStream((await Deno.open(path)).readable) : await Deno.readFile(path);
}

/** Appends, so that a log file behind /dev/stderr keeps what it has. */
export function writeSpecialFile(path: string, bytes: Uint8Array): Promise<void> {
  return Deno.writeFile(path, bytes, { append: true, create: false });
}
