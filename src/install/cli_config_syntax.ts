/**
 * Parses the CLI configuration. It is HCL 1, which differs from the language of modules: names may be quoted,
 * line ends mean nothing, `a "b" {}` is `a = { b = {} }`, and `${...}` is plain text. JSON is read by the same
 * rules.
 */
import { fail } from "../diagnostics/mod.ts";

/** Numbers and booleans are kept as their text. */
export type SettingValue = string | { readonly items: SettingValue[] } | { readonly settings: Setting[] };

export interface Setting {
  readonly name: string;
  readonly value: SettingValue;
  /** Where the setting is, as `FILE, line N`. Errors never show the line itself, since it may hold a token. */
  readonly place: string;
}

interface SettingsToken {
  /** Undefined for a name or a scalar. */
  readonly symbol?: string;
  readonly text: string;
  readonly place: string;
}

const MAX_DEPTH = 32;
const TOKEN =
  /(\s+|(?:#|\/\/).*|\/\*[^]*?\*\/)|([{}[\]=:,])|("(?:[^"\\\n]|\\.)*")|<<-?(\w+)\r?\n([^]*?)^[ \t]*\4\r?$|([\w.+-]+)/my;

export function invalidSetting(place: string, rule: string): never {
  return fail("Invalid CLI configuration", `${place}: ${rule}`);
}

function unquote(quoted: string, place: string): string {
  try {
    return JSON.parse(quoted.replaceAll("\t", "\\t"));
  } catch {
    return invalidSetting(place, 'A string has an invalid escape. In a path, write "/" or "\\\\" for "\\".');
  }
}

function tokenise(text: string, file: string): SettingsToken[] {
  const tokens: SettingsToken[] = [];
  let line = 1;
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < text.length;) {
    const place = `${file}, line ${line}`;
    const [whole, blank, symbol, quoted, , heredoc, word] = TOKEN.exec(text) ??
      invalidSetting(place, "A string or comment is not closed, or a character is out of place.");
    line += whole.split("\n").length - 1;
    if (blank !== undefined) continue;
    tokens.push({ symbol, text: quoted ? unquote(quoted, place) : heredoc ?? word ?? "", place });
  }
  return [...tokens, { symbol: "end", text: "", place: `${file}, line ${line}` }];
}

export function parseSettings(text: string, file: string): Setting[] {
  const tokens = tokenise(text, file);
  let index = 0;
  const peek = (): SettingsToken => tokens[Math.min(index, tokens.length - 1)]!;
  const accept = (symbol: string): boolean => peek().symbol === symbol && ++index > 0;

  function scalar(expected: string): string {
    if (peek().symbol !== undefined) invalidSetting(peek().place, `${expected} is required here.`);
    return tokens[index++]!.text;
  }

  function until<T>(closing: string, read: () => T): T[] {
    const all: T[] = [];
    for (; !accept(closing); accept(",")) all.push(read());
    return all;
  }

  function deeper(depth: number): number {
    return depth < MAX_DEPTH ? depth + 1 : invalidSetting(peek().place, `Nesting passes ${depth} levels.`);
  }

  function value(depth: number): SettingValue {
    if (accept("{")) return { settings: until("}", () => setting(deeper(depth))) };
    if (accept("[")) return { items: until("]", () => value(deeper(depth))) };
    return scalar("A value");
  }

  function setting(depth: number, expected: string = "A name or a closing brace"): Setting {
    const { place } = peek();
    const name = scalar(expected);
    if (accept("=") || accept(":") || peek().symbol === "{") return { name, place, value: value(depth) };
    return { name, place, value: { settings: [setting(deeper(depth), '"=" or "{"')] } };
  }

  if (!accept("{")) return until("end", () => setting(0, "A name"));
  const settings = until("}", () => setting(0));
  return accept("end") ? settings : invalidSetting(peek().place, "Nothing may follow the closing brace.");
}

export function textOf({ name, value, place }: Setting): string {
  return typeof value === "string" ? value : invalidSetting(place, `${name} must be a string.`);
}

export function wholeNumberOf(setting: Setting): number {
  const text = textOf(setting);
  return /^\d+$/.test(text)
    ? Number(text)
    : invalidSetting(setting.place, `${setting.name} must be a whole number.`);
}

export function textsOf({ name, value, place }: Setting): string[] {
  const items = typeof value !== "string" && "items" in value ? value.items : undefined;
  return items?.every((item) => typeof item === "string")
    ? items
    : invalidSetting(place, `${name} must be a list of strings.`);
}

/** JSON writes repeated blocks as a list of objects. */
export function blocksOf(setting: Setting): Setting[][] {
  const { name, value, place } = setting;
  if (typeof value === "string") return invalidSetting(place, `${name} must be a block.`);
  return "settings" in value
    ? [value.settings]
    : value.items.flatMap((item) => blocksOf({ ...setting, value: item }));
}

export function settingsOf(setting: Setting): Setting[] {
  return blocksOf(setting).flat();
}

function plainValue(value: SettingValue): unknown {
  return typeof value === "string"
    ? value
    : "items" in value
    ? value.items.map(plainValue)
    : plainObject(value.settings);
}

/** Settings as JSON would give them, except that numbers and booleans stay text. */
export function plainObject(settings: readonly Setting[]): Record<string, unknown> {
  return Object.fromEntries(settings.map(({ name, value }) => [name, plainValue(value)]));
}
