import { isAbsolute, join } from "node:path";
import type { Environment } from "../platform/mod.ts";
import { objectValue } from "./construct.ts";
import { numToJs } from "./number.ts";
import { isMapping, isSequence, type Value } from "./value.ts";

/** Throws an error for `problem`, and says in it which block has the wrong setting. */
export type Refuse = (problem: string) => never;

/**
 * Reads the settings in a decoded block, or their environment variables. A name such as `endpoints.main`
 * reaches into a nested object.
 */
export class Arguments {
  readonly #config: Value;
  readonly #dir: string;
  readonly env: Environment;
  readonly refuse: Refuse;

  constructor(config: Value, dir: string, env: Environment, refuse: Refuse) {
    this.#config = config;
    this.#dir = dir;
    this.env = env;
    this.refuse = refuse;
  }

  #value(name: string): Value | undefined {
    let value: Value | undefined = this.#config;
    for (const part of name.split(".")) {
      value = value && isMapping(value) ? value.entries.get(part) : undefined;
    }
    return value?.kind === "null" ? undefined : value;
  }

  /**
   * Returns a reader for each of the repeated blocks called `name`. In each reader, `name` refers to that one
   * block.
   */
  each(name: string): Arguments[] {
    const value = this.#value(name);
    return (value && isSequence(value) ? value.items : []).map((item) =>
      new Arguments(objectValue([[name, item]]), this.#dir, this.env, this.refuse)
    );
  }

  has(name: string): boolean {
    const value = this.#value(name);
    return value !== undefined && !(value.kind === "string" && value.value === "");
  }

  /** The one of `names` that is set, or the first if none is. */
  oneOf(...names: [string, ...string[]]): string {
    const given = names.filter((name) => this.has(name));
    if (given.length > 1) this.refuse(`"${given[0]}" and "${given[1]}" exclude each other. Keep one.`);
    return given[0] ?? names[0];
  }

  /** The argument exactly as it was given, even if it is empty. */
  literal(name: string): string | undefined {
    const value = this.#value(name);
    return value?.kind === "string" ? value.value : undefined;
  }

  /** The argument, or else the first of the environment `variables` that is not empty. */
  text(name: string, ...variables: string[]): string | undefined {
    return [this.literal(name), ...variables.map((variable) => this.env[variable])].find(Boolean) ||
      undefined;
  }

  choice<T extends string>(name: string, choices: readonly T[], ...variables: string[]): T | undefined {
    const text = this.text(name, ...variables);
    if (text === undefined) return undefined;
    return choices.find((choice) => choice.toLowerCase() === text.toLowerCase()) ??
      this.refuse(`"${name}" is "${text}". It must be one of ${choices.join(", ")}.`);
  }

  flag(name: string, variable?: string): boolean {
    const value = this.#value(name);
    if (value?.kind === "bool") return value.value;
    // A provider declares a flag as a string if it has to tell an unset flag from false.
    return (this.literal(name) || (variable && this.env[variable]))?.toLowerCase() === "true";
  }

  count(name: string): number | undefined {
    const value = this.#value(name);
    if (value?.kind !== "number") return undefined;
    const number = numToJs(value.value);
    if (Number.isSafeInteger(number) && number >= 0) return number;
    return this.refuse(`"${name}" is ${number}. It must be a whole number, 0 or more.`);
  }

  /** The strings of a list, even the empty ones. */
  literals(name: string): string[] {
    const value = this.#value(name);
    const items = value && isSequence(value) ? value.items : value ? [value] : [];
    return items.flatMap((item) => item.kind === "string" ? item.value : []);
  }

  texts(name: string): string[] {
    return this.literals(name).filter(Boolean);
  }

  tags(name: string): Record<string, string> {
    const value = this.#value(name);
    const entries = value && isMapping(value) ? [...value.entries] : [];
    return Object.fromEntries(entries.map(([key, item]) => [key, item.kind === "string" ? item.value : ""]));
  }

  /** Expands a leading `~`. A relative path starts at the working folder. */
  resolve(path: string): string {
    if (/^~([\\/]|$)/.test(path)) return join(this.env.HOME ?? this.env.USERPROFILE ?? "~", path.slice(1));
    return isAbsolute(path) ? path : join(this.#dir, path);
  }

  path(name: string, ...variables: string[]): string | undefined {
    const path = this.text(name, ...variables);
    return path && this.resolve(path);
  }

  /** A bare host name means HTTPS, unless `scheme` says otherwise. */
  url(name: string, variables: readonly string[], scheme: string = "https"): string | undefined {
    const text = this.text(name, ...variables);
    if (text === undefined) return undefined;
    const url = text.includes("://") ? text : `${scheme}://${text}`;
    if (/^https?:$/.test(URL.parse(url)?.protocol ?? "")) return url;
    // The value is not shown, since an address may hold a password.
    return this.refuse(`${[`"${name}"`, ...variables].join(" or ")} must be an http or https URL.`);
  }
}
