/** Removes sensitive and ephemeral values from the text of providers' messages. */
import {
  type BlockSchema,
  formatNum,
  isMapping,
  isSequence,
  type Value,
  valueAtPath,
  writeOnlyPaths,
} from "../../values/mod.ts";

const BLANK = "(sensitive value)";
/**
 * A secret shorter than this could be part of an ordinary word, so it is blanked only where it stands alone.
 */
const MIN_EMBEDDED_LENGTH = 6;
/** A secret shorter than this could be an ordinary word, so it is blanked only between quotes. */
const MIN_UNQUOTED_LENGTH = 3;

function* secretsIn(value: Value, covered: boolean): Iterable<string> {
  const secret = covered || value.marks !== 0;
  if (secret && value.kind === "string") yield value.value;
  if (secret && value.kind === "number") yield formatNum(value.value);
  if (secret && value.kind === "map") yield* value.entries.keys();
  const inner = isSequence(value) ? value.items : isMapping(value) ? value.entries.values() : [];
  for (const item of inner) yield* secretsIn(item, secret);
}

/**
 * The forms in which a provider may print a secret: unchanged, line by line, URL-encoded, and quoted as Go's
 * `%q`, JSON and time packages quote it.
 */
function spellings(secret: string): string[] {
  const hex = (code: number, digits: number): string => code.toString(16).padStart(digits, "0");
  const bytewise = (text: string): string =>
    Array.from(new TextEncoder().encode(text), (byte) => `\\x${hex(byte, 2)}`).join("");
  const quoted = JSON.stringify(secret).slice(1, -1);
  const inUrl = encodeURIComponent(secret.toWellFormed());
  return [
    secret,
    ...secret.split("\n").map((line) => line.trim()).filter((line) => line.length >= MIN_EMBEDDED_LENGTH),
    quoted,
    quoted.replace(/[<>&]/g, (character) => `\\u${hex(character.charCodeAt(0), 4)}`),
    secret.replace(/["\\]/g, "\\$&").replace(/[^ -~]+/g, bytewise),
    inUrl,
    inUrl.replaceAll("%20", "+"),
  ];
}

function blankOne(text: string, secret: string): string {
  if (secret.length >= MIN_EMBEDDED_LENGTH) return text.replaceAll(secret, BLANK);
  const edge = secret.length >= MIN_UNQUOTED_LENGTH ? "[^\\p{L}\\p{N}_]|^|$" : `["']`;
  return text.replace(new RegExp(`(?<=${edge})${RegExp.escape(secret)}(?=${edge})`, "gu"), BLANK);
}

/** Gives a function that takes the sensitive and ephemeral parts of `value` out of a provider's message. */
export function secretBlanker(value: Value): (text: string) => string {
  // The longest secrets go first. Otherwise a secret that is part of another would leave the rest of that one
  // readable.
  const secrets = [...new Set([...secretsIn(value, false)].flatMap(spellings))]
    .filter(Boolean).sort((a, b) => b.length - a.length);
  return (text) => secrets.filter((secret) => text.includes(secret)).reduce(blankOne, text);
}

/**
 * The texts of a configuration's write-only arguments. These cover its ephemeral values, which no other
 * argument accepts.
 */
export function writeOnlyTexts(block: BlockSchema, config: Value): string[] {
  return writeOnlyPaths(block, config).flatMap((path) => {
    const value = valueAtPath(config, path);
    return value ? [...secretsIn(value, true)] : [];
  });
}
