import { fail } from "../../diagnostics/mod.ts";
import type { Environment } from "../../platform/mod.ts";
import { Arguments, type BlockSchema, type Type, type Value } from "../../values/mod.ts";

/** Each argument's type, and the environment variable that stands in for it. */
export type ArgumentTable<Name extends string> = Readonly<Record<Name, readonly [Type, string?]>>;

/** The arguments of a backend block without nested blocks. An empty text counts as none. */
export interface TableArguments<Name extends string> {
  text(name: Name): string | undefined;
  flag(name: Name): boolean;
  count(name: Name, fallback: number): number;
  texts(name: Name): Record<string, string>;
  /** `problem` continues a sentence that begins with the argument's name. */
  refuse(name: Name, problem: string): never;
}

/** The attributes are sorted by name, which is the order in which Terraform and OpenTofu hash them. */
export function schemaOf(table: ArgumentTable<string>): BlockSchema {
  const names = Object.keys(table).sort();
  return {
    attributes: new Map(names.map((name) => [name, { type: table[name]![0], optional: true }])),
    blocks: new Map(),
  };
}

/**
 * Reads a backend block. An argument that is not set, also a flag or a count, comes from its variable in
 * `table`.
 */
export function readArguments<Name extends string>(
  backend: string,
  table: ArgumentTable<Name>,
  config: Value,
  env: Environment,
): TableArguments<Name> {
  const invalid = (problem: string): never => fail(`Invalid ${backend} backend setting`, problem);
  const block = new Arguments(config, ".", env, invalid);
  const text = (name: Name): string | undefined => block.text(name, table[name][1] ?? "");
  const refuse = (name: Name, problem: string): never => {
    const variable = table[name][1];
    return invalid(`"${name}"${variable ? ` (or ${variable})` : ""} ${problem}.`);
  };
  return {
    text,
    refuse,
    flag(name: Name): boolean {
      if (block.has(name)) return block.flag(name);
      const value = text(name) ?? "false";
      if (/^(1|t|true)$/i.test(value)) return true;
      return /^(0|f|false)$/i.test(value) ? false : refuse(name, `must be true or false, not "${value}"`);
    },
    count(name: Name, fallback: number): number {
      const value = String(block.count(name) ?? text(name) ?? fallback);
      return /^\d{1,6}$/.test(value)
        ? Number(value)
        : refuse(name, `must be a whole number from 0 to 999999, not "${value}"`);
    },
    texts: (name: Name): Record<string, string> => block.tags(name),
  };
}
