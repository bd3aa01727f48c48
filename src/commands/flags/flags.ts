import { quote } from "../../addresses/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import { parseDurationMs } from "../../retry/mod.ts";
import type { DiagnosticSettings } from "../../ui/mod.ts";

/** One row of a command's table of flags. The table also gives the help text. */
export interface Flag<T> {
  readonly help: string;
  /** What the help shows after `=`. */
  readonly placeholder?: string;
  /** A switch stands alone, or takes its value only after `=`. */
  readonly isSwitch?: boolean;
  readonly initial: T;
  /** Parses the flag's value. Returns undefined if `text` is not acceptable. */
  read(text: string, previous: T): T | undefined;
  /** What `read` accepts, to finish the sentence "It takes ...". */
  readonly expects: string;
}

export type FlagTable = Readonly<Record<string, Flag<unknown>>>;

export type FlagValues<Table extends FlagTable> = { readonly [Name in keyof Table]: Table[Name]["initial"] };

export interface ParsedArguments<Table extends FlagTable> {
  readonly flags: FlagValues<Table>;
  /** Every flag as it was written, in order. The order matters for `-var` and `-var-file`. */
  readonly given: readonly { readonly name: string; readonly text: string }[];
  readonly operands: readonly string[];
}

export function parseBool(text: string): boolean | undefined {
  return /^(1|t|true)$/i.test(text) ? true : /^(0|f|false)$/i.test(text) ? false : undefined;
}

/** `help` describes the form that changes the default: `-name`, or `-name=false`. */
export function switchFlag(help: string, initial: boolean = false): Flag<boolean> {
  const placeholder = initial ? "false" : undefined;
  return { help, placeholder, isSwitch: true, initial, read: parseBool, expects: "true or false" };
}

/** `-json` for a command whose output is a stream of events, and not one document. */
export const EVENTS_FLAG: Flag<boolean> = switchFlag("Print events as JSON, one a line, and never ask.");

export type DiagnosticFlags = {
  readonly "compact-warnings": Flag<boolean>;
  readonly "consolidate-warnings": Flag<boolean>;
  readonly "consolidate-errors": Flag<boolean>;
  readonly "deprecation": Flag<DiagnosticSettings["deprecations"]>;
};

/** How warnings and errors are shown as text. `dispatch` passes these to the terminal, for any command that has them. */
export const DIAGNOSTIC_FLAGS: DiagnosticFlags = {
  "compact-warnings": switchFlag("Show each warning on one line."),
  "consolidate-warnings": switchFlag("Show a warning for each place, even if they have one summary.", true),
  "consolidate-errors": switchFlag("Show only the first of the errors that have one summary."),
  "deprecation": {
    help:
      "In which modules to warn about deprecated variables and outputs: all, local or none. Default: all.",
    placeholder: "module:WHICH",
    initial: "all",
    read: (text) => (["all", "local", "none"] as const).find((which) => text === `module:${which}`),
    expects: "module:all, module:local or module:none",
  },
};

export function pathFlag(help: string): Flag<string | undefined> {
  return {
    help,
    placeholder: "PATH",
    initial: undefined,
    read: (text) => text || undefined,
    expects: "a path",
  };
}

/** `-json-into` for a command that has events. */
export const EVENTS_FILE_FLAG: Flag<string | undefined> = pathFlag(
  "Print text as usual, and write the events to this file as JSON, one a line.",
);

export type EventFlags = { readonly "json": Flag<boolean>; readonly "json-into": Flag<string | undefined> };

export const EVENT_FLAGS: EventFlags = { "json": EVENTS_FLAG, "json-into": EVENTS_FILE_FLAG };

/** `-json-into` for a command whose `-json` prints one document. */
export const DOCUMENT_FILE_FLAG: Flag<string | undefined> = pathFlag(
  "Print text as usual, and write what -json would print to this file.",
);

/** A flag that takes a duration. Its value is in milliseconds. */
export function durationFlag(help: string): Flag<number> {
  const expects = 'a duration with a unit, such as "90s" or "1h30m"';
  return { help, placeholder: "DURATION", initial: 0, read: parseDurationMs, expects };
}

export function countFlag(help: string, initial: number): Flag<number> {
  const read = (text: string): number | undefined => /^0*[1-9]\d{0,8}$/.test(text) ? Number(text) : undefined;
  return { help, placeholder: "N", initial, read, expects: "a whole number of at least 1" };
}

/** A flag that may be repeated. */
export function listFlag<T>(
  placeholder: string,
  help: string,
  expects: string,
  parse: (text: string) => T | undefined,
): Flag<readonly T[]> {
  const read = (text: string, previous: readonly T[]): readonly T[] | undefined => {
    const item = parse(text);
    return item === undefined ? undefined : [...previous, item];
  };
  return { help, placeholder, initial: [], read, expects };
}

export function pathsFlag(help: string): Flag<readonly string[]> {
  return listFlag("PATH", help, "a path", (text) => text || undefined);
}

/** Reads flags with one dash or two, before or after the operands. The last of a repeated flag wins. */
export function parseArguments<Table extends FlagTable>(
  command: string,
  table: Table,
  words: readonly string[],
): ParsedArguments<Table> {
  const flags = Object.fromEntries(Object.entries(table).map(([name, flag]) => [name, flag.initial]));
  const given: { name: string; text: string }[] = [];
  const operands: string[] = [];
  for (let at = 0; at < words.length; at++) {
    const word = words[at]!;
    if (word === "--") {
      operands.push(...words.slice(at + 1));
      break;
    }
    const [, name, attached] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (name === undefined) {
      operands.push(word);
      continue;
    }
    const flag = Object.hasOwn(table, name) ? table[name]! : fail(
      `Unsupported flag -${name}`,
      name === "chdir"
        ? `-chdir goes before the command: "holdfast -chdir=DIR ${command}".`
        : `"holdfast ${command}" has no flag -${name}. Run "holdfast ${command} -help" to see those it has.`,
    );
    const text = attached ?? (flag.isSwitch ? "true" : words[++at]) ??
      fail(`Missing value for -${name}`, `-${name} takes ${flag.expects}.`);
    flags[name] = flag.read(text, flags[name]) ??
      fail(`Invalid value for -${name}`, `-${name} takes ${flag.expects}, not ${quote(text)}.`);
    given.push({ name, text });
  }
  return { flags: flags as FlagValues<Table>, given, operands };
}
