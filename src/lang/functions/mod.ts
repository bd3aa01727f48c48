import type { FunctionEnvironment, LanguageFunction } from "../function.ts";
import { DETERMINISTIC_NAMES, FAMILIES } from "./families.ts";

const CORE_PREFIX = "core::";

/** These functions evaluate text that is not part of the configuration, and which may call any function. */
const EVALUATING_NAMES: readonly string[] = ["templatefile", "templatestring"];

function withoutPrefix(name: string): string {
  return name.startsWith(CORE_PREFIX) ? name.slice(CORE_PREFIX.length) : name;
}

/** The names of all built-in functions, sorted. Each may also be called as `core::NAME`. */
export function functionNames(): string[] {
  return FAMILIES.flatMap((family) => family.names).sort();
}

/** Whether `name` is a built-in function that gives the same result whenever it gets the same arguments. */
export function isDeterministic(name: string): boolean {
  return DETERMINISTIC_NAMES.has(withoutPrefix(name));
}

/** Whether `name` is deterministic and calls no other function, so that its result may be cached. */
export function isPure(name: string): boolean {
  return isDeterministic(name) && !EVALUATING_NAMES.includes(withoutPrefix(name));
}

/** Imports the families that `names` need, and no others. Names that are not built in are ignored. */
export async function loadFunctions(
  names: Iterable<string>,
  environment: FunctionEnvironment,
): Promise<(name: string) => LanguageFunction | undefined> {
  const wanted = new Set(Array.from(names, withoutPrefix));
  const needsAll = EVALUATING_NAMES.some((name) => wanted.has(name));
  const needed = FAMILIES.filter((family) => needsAll || family.names.some((name) => wanted.has(name)));
  const modules = await Promise.all(needed.map((family) => family.load()));
  const table = new Map(modules.flatMap((module) => Object.entries(module.functions(environment))));
  return (name: string): LanguageFunction | undefined => table.get(withoutPrefix(name));
}
