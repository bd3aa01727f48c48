import { type Matcher, RE2JS } from "re2js";
import { messageOf } from "../../../diagnostics/mod.ts";
import {
  DYNAMIC,
  limitElements,
  listType,
  listValue,
  nullValue,
  objectType,
  objectValue,
  STRING,
  stringValue,
  tupleType,
  tupleValue,
  type Type,
  type Value,
} from "../../../values/mod.ts";
import { FunctionError, type LanguageFunction } from "../../function.ts";
import { ofStrings, splitText, textFunction } from "../define.ts";
import { translatePattern } from "./regex_syntax.ts";

const MAX_CACHED_PATTERNS = 256;

interface Pattern {
  readonly program: RE2JS;
  /** For each group from the first on, its name if it has one. */
  readonly names: readonly (string | undefined)[];
}

const patterns = new Map<string, Pattern>();

function compile(source: string, argument: number): Pattern {
  const cached = patterns.get(source);
  if (cached) return cached;
  const { translated, groupNames } = translatePattern(source);
  let program: RE2JS;
  try {
    program = RE2JS.compile(translated);
  } catch (thrown) {
    throw new FunctionError(`The pattern is not in RE2 syntax (${messageOf(thrown)}).`, argument);
  }
  const names = new Array<string | undefined>(program.groupCount()).fill(undefined);
  for (const [alias, group] of Object.entries(program.namedGroups())) {
    names[group - 1] = groupNames[Number(alias.slice(1))];
  }
  if (patterns.size >= MAX_CACHED_PATTERNS) patterns.clear();
  patterns.set(source, { program, names });
  return { program, names };
}

/** Each match in turn. An empty match right after another match does not count. */
function* matches(pattern: Pattern, text: string): Generator<Matcher> {
  const matcher = pattern.program.matcher(text);
  let previousEnd = -1;
  for (let from = 0, count = 0; from <= text.length && matcher.find(from);) {
    limitElements(count += pattern.names.length + 1);
    const end = matcher.end();
    if (end !== previousEnd) yield matcher;
    from = end > matcher.start() ? end : end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
    previousEnd = end;
  }
}

function matchType({ names }: Pattern): Type {
  if (names.length === 0) return STRING;
  const named = names.filter((name) => name !== undefined);
  if (named.length === 0) return tupleType(names.map(() => STRING));
  if (named.length < names.length) {
    throw new FunctionError("Either all groups have a name or none has. Write the others as (?:...).", 0);
  }
  return objectType(new Map(named.map((name) => [name, STRING])));
}

function matchValue({ names }: Pattern, matcher: Matcher): Value {
  const group = (index: number): Value => {
    const text = matcher.group(index);
    return text === null ? nullValue(STRING) : stringValue(text);
  };
  if (names.length === 0) return group(0);
  if (names[0] === undefined) return tupleValue(names.map((_, index) => group(index + 1)));
  return objectValue(new Map(names.map((name, index) => [name ?? "", group(index + 1)])));
}

function typeForPattern([source]: readonly Value[]): Type {
  return source?.kind === "string" ? matchType(compile(source.value, 0)) : DYNAMIC;
}

function regex(source: string, text: string): Value {
  const pattern = compile(source, 0);
  matchType(pattern);
  for (const matcher of matches(pattern, text)) return matchValue(pattern, matcher);
  throw new FunctionError("The pattern matches no part of the string. regexall() allows for that.");
}

function regexAll(source: string, text: string): Value {
  const pattern = compile(source, 0);
  const found = Array.from(matches(pattern, text), (matcher) => matchValue(pattern, matcher));
  return listValue(matchType(pattern), found);
}

function groupText({ names }: Pattern, matcher: Matcher, reference: string): string {
  if (/^(0|[1-9]\d{0,8})$/.test(reference)) {
    return Number(reference) <= names.length ? matcher.group(Number(reference)) ?? "" : "";
  }
  const group = names.findIndex((name, index) => name === reference && matcher.group(index + 1) !== null);
  return group === -1 ? "" : matcher.group(group + 1) ?? "";
}

/** `$$`, `$name` or `${name}`. A name is as long as it can be: `$1x` is the group "1x". */
const REFERENCE = /\$(?:\$|([\p{L}\p{Nd}_]+)|\{([\p{L}\p{Nd}_]+)\})/gu;

function replaceMatches(text: string, pattern: Pattern, replacement: string): string {
  let result = "";
  let end = 0;
  for (const matcher of matches(pattern, text)) {
    result += text.slice(end, matcher.start());
    result += replacement.replace(REFERENCE, (_, bare?: string, braced?: string) => {
      const reference = bare ?? braced;
      return reference === undefined ? "$" : groupText(pattern, matcher, reference);
    });
    end = matcher.end();
  }
  return result + text.slice(end);
}

function replace(text: string, search: string, replacement: string): string {
  if (search.length > 1 && search.startsWith("/") && search.endsWith("/")) {
    return replaceMatches(text, compile(search.slice(1, -1), 1), replacement);
  }
  const parts = splitText(text, search);
  return (search === "" ? ["", ...parts, ""] : parts).join(replacement);
}

export function functions(): Record<string, LanguageFunction> {
  return {
    regex: { ...ofStrings(["pattern", "string"], DYNAMIC, regex), returns: typeForPattern },
    regexall: {
      ...ofStrings(["pattern", "string"], DYNAMIC, regexAll),
      returns: (args) => listType(typeForPattern(args)),
    },
    replace: textFunction(["str", "substr", "replace"], replace),
  };
}
