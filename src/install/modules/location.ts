/** Reads the location of a module package from a server's response. */
import type { GetResponse } from "../http.ts";
import { type ModulePackageSource, parsePackageSource } from "./source.ts";

const ENTITIES: Readonly<Record<string, string>> = { amp: "&", quot: '"', apos: "'", lt: "<", gt: ">" };

function attribute(tag: string, name: string): string | undefined {
  const [, ...spellings] =
    new RegExp(`\\s${name}\\s*=\\s*(?:"([^"]*)"|'([^']*)'|([^\\s>]+))`, "i").exec(tag) ??
      [];
  return spellings.find((text) => text !== undefined)?.replace(
    /&(?:#(\d{1,5})|(amp|quot|apos|lt|gt));/g,
    (_, code, entity) => code ? String.fromCodePoint(Number(code)) : ENTITIES[entity]!,
  );
}

/** The content of `<meta name="terraform-get">`. */
export function metaLocation(html: string): string | undefined {
  const tag = html.match(/<meta\s[^<>]*>/gi)?.find((tag) => attribute(tag, "name") === "terraform-get");
  return tag && attribute(tag, "content");
}

/**
 * A location that starts with `/`, `./` or `../` is a URL relative to that of the response, and never a local
 * path.
 */
export function parseLocation(location: string, { url }: GetResponse): ModulePackageSource {
  return parsePackageSource(/^\.{0,2}\//.test(location) ? new URL(location, url).href : location);
}
