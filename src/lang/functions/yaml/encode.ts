/**
 * Writes YAML byte for byte as Terraform and OpenTofu do, because the text often ends up in an argument that
 * forces replacement.
 */
import {
  DYNAMIC,
  formatNum,
  isInfinite,
  isMapping,
  isSequence,
  isWhollyKnown,
  numToJs,
  STRING,
  stringValue,
  unknownValue,
  type Value,
} from "../../../values/mod.ts";
import type { LanguageFunction } from "../../function.ts";
import { encodeUtf8 } from "../encoding/bytes.ts";
import { limitCharacters } from "../define.ts";

const FOLD_AFTER_COLUMN = 80;
const MAX_INLINE_KEY_BYTES = 128;

const UNPRINTABLE = /[^\n\x20-\x7e\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const LINE_BREAK = /[\r\n\x85\u2028\u2029]/;
const NAMED_ESCAPES: Readonly<Record<string, string>> = {
  "\0": "0",
  "\x07": "a",
  "\b": "b",
  "\t": "t",
  "\n": "n",
  "\v": "v",
  "\f": "f",
  "\r": "r",
  "\x1b": "e",
  '"': '"',
  "\\": "\\",
  "\x85": "N",
  "\xa0": "_",
  "\u2028": "L",
  "\u2029": "P",
};

/** Where a node is written. */
interface YamlPosition {
  /** The column of the entry that holds it. */
  readonly indent: number;
  /** How many characters its first line already has. */
  readonly column: number;
}

function escape(character: string): string {
  const named = NAMED_ESCAPES[character];
  if (named) return "\\" + named;
  const code = character.codePointAt(0) ?? 0;
  const [letter, digits] = code <= 0xff ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
  return "\\" + letter + code.toString(16).toUpperCase().padStart(digits, "0");
}

/** Quotes a string. If `position` is given, a long string is folded at its spaces. */
function quoted(text: string, position?: YamlPosition): string {
  limitCharacters(text);
  // Terraform and OpenTofu escape every character of a string that starts with a byte order mark.
  const escapesAll = text.startsWith("\ufeff");
  let result = '"';
  let column = (position?.column ?? 0) + 1;
  let at = 0;
  for (const character of text) {
    const isPlain = !escapesAll && !UNPRINTABLE.test(character) && !/["\\\n\u2028\u2029]/.test(character);
    let written = isPlain ? character : escape(character);
    const mayFold = written === " " && at > 0 && at < text.length - 1 && text[at - 1] !== " ";
    if (position && mayFold && column > FOLD_AFTER_COLUMN) {
      result += "\n";
      column = 0;
      written = " ".repeat(position.indent + 2) + (text[at + 1] === " " ? "\\" : "");
    }
    result += written;
    column += written.length;
    at += character.length;
  }
  return result + '"';
}

function fitsLiteralBlock(text: string): boolean {
  return text.includes("\n") && !UNPRINTABLE.test(text) && !/ (?:$|[\n\u2028\u2029])/.test(text);
}

function literalBlock(text: string, indent: number): string {
  limitCharacters(text);
  const endsInBreak = LINE_BREAK.test(text.slice(-1));
  const keepsBreaks = endsInBreak && (text.length === 1 || LINE_BREAK.test(text.slice(-2, -1)));
  const header = (/^[ \n\u2028\u2029]/.test(text) ? "|2" : "|") +
    (keepsBreaks ? "+" : endsInBreak ? "" : "-");
  const margin = " ".repeat(indent + 2);
  return `${header}\n${text.replace(/[^\n\u2028\u2029]+/g, (line) => margin + line)}${
    endsInBreak ? "" : "\n"
  }`;
}

function plainText(value: Value): string {
  if (value.kind === "bool") return String(value.value);
  if (value.kind !== "number") return "null";
  if (isInfinite(value.value)) return numToJs(value.value) < 0 ? "-Inf" : "+Inf";
  return formatNum(value.value);
}

function stringNode(text: string, position: YamlPosition): string {
  return fitsLiteralBlock(text) ? literalBlock(text, position.indent) : quoted(text, position) + "\n";
}

function entry(key: string, value: Value, indent: number): string {
  const afterIndicator = { indent, column: indent + 2 };
  if (LINE_BREAK.test(key) || encodeUtf8(key).length > MAX_INLINE_KEY_BYTES) {
    return `? ${stringNode(key, afterIndicator)}${" ".repeat(indent)}: ${node(value, afterIndicator)}`;
  }
  const label = quoted(key) + ":";
  const isBlock = isSequence(value) ? value.items.length > 0 : isMapping(value) && value.entries.size > 0;
  if (!isBlock) return `${label} ${node(value, { indent, column: indent + label.length + 1 })}`;
  const column = isSequence(value) ? indent : indent + 2;
  return `${label}\n${" ".repeat(column)}${node(value, { indent, column })}`;
}

/** The text of a value from `place.column` on, up to and with its last line end. */
function node(value: Value, position: YamlPosition): string {
  const { column } = position;
  if (isSequence(value)) {
    const items = value.items.map((item) => "- " + node(item, { indent: column, column: column + 2 }));
    return items.join(" ".repeat(column)) || "[]\n";
  }
  if (isMapping(value)) {
    const entries = Array.from(value.entries, ([key, item]) => entry(key, item, column));
    return entries.join(" ".repeat(column)) || "{}\n";
  }
  return value.kind === "string" ? stringNode(value.value, position) : plainText(value) + "\n";
}

function yamlEncode([value = unknownValue()]: readonly Value[]): Value {
  if (!isWhollyKnown(value)) return unknownValue(STRING);
  const isPlain = value.kind === "null" || value.kind === "bool" || value.kind === "number";
  return stringValue(node(value, { indent: 0, column: 0 }) + (isPlain ? "...\n" : ""));
}

export function functions(): Record<string, LanguageFunction> {
  return {
    yamlencode: {
      parameters: [{ name: "value", type: DYNAMIC, allowNull: true }],
      returns: STRING,
      mayReturnNull: true,
      call: yamlEncode,
    },
  };
}
