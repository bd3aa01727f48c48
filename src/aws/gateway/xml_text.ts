const ENTITIES: Readonly<Record<string, string>> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

/** The text that the content of an XML element without children stands for. */
export function decodeText(markup: string): string {
  return markup.replace(
    /<!\[CDATA\[(.*?)\]\]>|&#(x[\da-fA-F]{1,5}|\d{1,6});|&(lt|gt|amp|quot|apos);/gs,
    (_: string, literal?: string, code?: string, name?: string): string =>
      literal ?? (code ? String.fromCodePoint(Number(`0${code}`)) : ENTITIES[name!]!),
  );
}
