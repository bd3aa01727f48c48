import {
  BOOL,
  boolValue,
  listType,
  listValue,
  STRING,
  stringValue,
  unknownValue,
  type Value,
} from "../../../values/mod.ts";
import { FunctionError, type LanguageFunction, type ValueFunction } from "../../function.ts";
import {
  integerAt,
  itemsOf,
  numberParameter,
  ofStrings,
  splitText,
  stringOf,
  stringParameter,
  textFunction,
} from "../define.ts";
import { countGraphemes, graphemes, sliceGraphemes } from "./graphemes.ts";
import { toLower, toTitle, toUpper } from "./letter_case.ts";

const MAX_INDENT = 1 << 24;

function join(args: readonly Value[]): Value {
  if (args.length < 2) throw new FunctionError("At least one list must follow the separator.");
  const parts: string[] = [];
  let problem: FunctionError | undefined;
  for (let position = 1; position < args.length; position++) {
    const items = itemsOf(args[position]);
    for (const item of items) {
      if (item.kind === "string") parts.push(item.value);
      else if (item.kind === "unknown") return unknownValue(STRING, { notNull: true });
      else {
        problem ??= new FunctionError(
          `Element ${items.indexOf(item)} is null, and only strings can be joined. compact() drops nulls.`,
          position,
        );
      }
    }
  }
  if (problem) throw problem;
  return stringValue(parts.join(stringOf(args[0])));
}

function indent(args: readonly Value[]): Value {
  const spaces = integerAt(args, 0);
  if (spaces < 0 || spaces > MAX_INDENT) {
    throw new FunctionError(`The number of spaces must be from 0 to ${MAX_INDENT}, not ${spaces}.`, 0);
  }
  return stringValue(stringOf(args[1]).replace(/\n/g, "\n" + " ".repeat(spaces)));
}

function substr(args: readonly Value[]): Value {
  const text = stringOf(args[0]);
  const offset = integerAt(args, 1);
  const length = integerAt(args, 2);
  const start = offset < 0 ? Math.max(0, countGraphemes(text) + offset) : offset;
  // From a negative offset, Terraform and OpenTofu take a length of zero to mean "to the end".
  const toEnd = length < 0 || (length === 0 && offset < 0);
  return stringValue(sliceGraphemes(text, start, toEnd ? undefined : start + length));
}

function trimEnd(text: string, shouldTrim: (unit: string) => boolean): string {
  let end = text.length;
  while (end > 0 && shouldTrim(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

function trimSpace(text: string): string {
  return trimEnd(text.replace(/^\p{White_Space}+/u, ""), (unit) => /\p{White_Space}/u.test(unit));
}

function trim(text: string, cutset: string): string {
  const cut = new Set(cutset);
  let [start, end, at] = [text.length, 0, 0];
  for (const character of text) {
    if (!cut.has(character)) [start, end] = [Math.min(start, at), at + character.length];
    at += character.length;
  }
  return text.slice(start, end);
}

function split(separator: string, text: string): Value {
  return listValue(STRING, splitText(text, separator).map((part) => stringValue(part)));
}

/** The known prefix of an unknown string may be enough to decide the result. */
const STARTSWITH: ValueFunction = {
  parameters: [{ name: "str", type: STRING, allowUnknown: true }, stringParameter("prefix")],
  returns: BOOL,
  call([text, prefixValue]: readonly Value[]): Value {
    const prefix = stringOf(prefixValue);
    if (text?.kind !== "unknown") return boolValue(stringOf(text).startsWith(prefix));
    const known = text.refinement?.prefix ?? "";
    if (known.length >= prefix.length) return boolValue(known.startsWith(prefix));
    return unknownValue(BOOL, { notNull: true });
  },
};

export function functions(): Record<string, LanguageFunction> {
  return {
    chomp: textFunction(["str"], (text) => trimEnd(text, (unit) => unit === "\n" || unit === "\r")),
    endswith: ofStrings(["str", "suffix"], BOOL, (text, suffix) => boolValue(text.endsWith(suffix))),
    indent: {
      parameters: [numberParameter("spaces"), stringParameter("str")],
      returns: STRING,
      call: indent,
    },
    join: {
      parameters: [stringParameter("separator")],
      variadic: { name: "lists", type: listType(STRING) },
      returns: STRING,
      call: join,
    },
    lower: textFunction(["str"], toLower),
    split: ofStrings(["separator", "str"], listType(STRING), split),
    startswith: STARTSWITH,
    // Terraform and OpenTofu make no promise that an unknown result of this one is not null.
    strcontains: {
      ...ofStrings(["str", "substr"], BOOL, (text, part) => boolValue(text.includes(part))),
      mayReturnNull: true,
    },
    strrev: textFunction(["str"], (text) => graphemes(text).reverse().join("")),
    substr: {
      parameters: [stringParameter("str"), numberParameter("offset"), numberParameter("length")],
      returns: STRING,
      call: substr,
    },
    title: textFunction(["str"], toTitle),
    trim: textFunction(["str", "cutset"], trim),
    trimprefix: textFunction(
      ["str", "prefix"],
      (text, prefix) => text.startsWith(prefix) ? text.slice(prefix.length) : text,
    ),
    trimspace: textFunction(["str"], trimSpace),
    trimsuffix: textFunction(
      ["str", "suffix"],
      (text, suffix) => text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
    ),
    upper: textFunction(["str"], toUpper),
  };
}
