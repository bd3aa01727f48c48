/** The `checksum=` parameter of an archive: `ALGORITHM:HEX`, bare hex, or `file:URL` of a list. */
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { posix } from "node:path";
import { unescape } from "node:querystring";
import { fileURLToPath } from "node:url";
import { fail } from "../../diagnostics/mod.ts";
import type { Network } from "../discovery.ts";
import { displayUrl } from "../http.ts";
import { withNetrc } from "./netrc.ts";

const ALGORITHM_BY_DIGITS: Readonly<Record<number, string>> = {
  32: "md5",
  40: "sha1",
  64: "sha256",
  128: "sha512",
};

export interface Checksum {
  readonly algorithm: string;
  readonly hex: string;
}

function invalid(archive: URL, rule: string): never {
  return fail(`Invalid checksum for ${displayUrl(archive)}`, rule);
}

/**
 * Finds the archive's digest in a checksum file. That file is as `sha256sum` writes it, with or without `--tag`,
 * or holds only the digest.
 */
async function listedDigest(location: string, archive: URL, { http, env }: Network): Promise<string> {
  const url = URL.parse(location) ?? invalid(archive, 'What follows "file:" must be a whole URL.');
  const bytes = url.protocol === "file:"
    ? await Deno.readFile(fileURLToPath(url))
    : (await http.get(await withNetrc(url, env))).body;
  const wanted = unescape(posix.basename(archive.pathname));
  for (const line of new TextDecoder().decode(bytes).split("\n")) {
    const { hex, name = wanted } = (/^(?<hex>[\da-f]+)(?:\s+\*?(?<name>.+))?$/is.exec(line.trim()) ??
      /^\w+ \((?<name>.+)\) = (?<hex>[\da-f]+)$/i.exec(line.trim()))?.groups ?? {};
    if (hex !== undefined && posix.basename(name) === wanted) return hex;
  }
  return invalid(archive, `${displayUrl(url)} has no line for ${wanted}.`);
}

export async function expectedChecksum(text: string, archive: URL, network: Network): Promise<Checksum> {
  const written = text.startsWith("file:") ? await listedDigest(text.slice(5), archive, network) : text;
  const [, named, hex = ""] = /^(?:(\w+):)?([\da-f]+)$/.exec(written.toLowerCase()) ?? [];
  const algorithm = ALGORITHM_BY_DIGITS[hex.length];
  if (algorithm !== undefined && (named ?? algorithm) === algorithm) return { algorithm, hex };
  return invalid(archive, 'Write "md5:", "sha1:", "sha256:" or "sha512:", and then the whole digest in hex.');
}

export async function verifyChecksum(
  path: string,
  { algorithm, hex }: Checksum,
  archive: URL,
): Promise<void> {
  const hash = createHash(algorithm);
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  const found = hash.digest("hex");
  if (found === hex) return;
  fail(
    `${displayUrl(archive)} does not match its checksum`,
    `The source asks for ${algorithm}:${hex}, but the archive has ${algorithm}:${found}. ` +
      "Find out why it changed before you update the source.",
  );
}
