/** A shorter secret could be part of an id or a tag's name, so it is blanked only where it is a whole value. */
const MIN_EMBEDDED_LENGTH = 6;
const XML_ESCAPES: Readonly<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&apos;",
};

/** The ways in which an answer may echo a text. */
function spellings(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const url = encodeURIComponent(secret.toWellFormed());
  const xml = (characters: RegExp): string =>
    secret.replace(characters, (character) => XML_ESCAPES[character]!);
  const texts = [
    secret,
    json,
    JSON.stringify(json).slice(1, -1),
    json.replaceAll("/", "\\/"),
    json.replace(/[^ -~]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`),
    xml(/[&<>]/g),
    xml(/[&<>"]/g),
    xml(/[&<>"']/g),
    xml(/[&<>"]/g).replaceAll("'", "&#39;"),
    xml(/[&<>]/g).replaceAll("'", "&#39;").replaceAll('"', "&#34;"),
    url,
    url.replaceAll("%20", "+"),
    Buffer.from(secret).toString("base64"),
  ];
  // An answer is searched as Latin-1, which keeps the bytes of a binary one.
  return [...texts, ...texts.map((text) => Buffer.from(text).toString("latin1"))];
}

/** Gives a function that overwrites each of `secrets` in a text. It keeps the length, which CBOR depends on. */
export function createBlanker(secrets: readonly string[]): (text: string) => string {
  const all = [...new Set(secrets.filter(Boolean).flatMap(spellings))].sort((a, b) => b.length - a.length);
  return (text) =>
    all.reduce((rest, secret) => {
      const stars = "*".repeat(secret.length);
      if (secret.length >= MIN_EMBEDDED_LENGTH) return rest.replaceAll(secret, stars);
      return rest === secret
        ? stars
        : rest.replaceAll(`"${secret}"`, `"${stars}"`).replaceAll(`>${secret}<`, `>${stars}<`);
    }, text);
}
