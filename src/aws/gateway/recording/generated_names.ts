/**
 * Where the configuration gives no name, or only a prefix, the provider makes one up from the clock. Run again,
 * it would make up another, and then look for an object of that name. So it is given the recorded one.
 */
import { type BlockSchema, isMapping, objectValue, stringValue, type Value } from "../../../values/mod.ts";
import type { RequestParameter } from "./log.ts";

/** The part that the provider makes up: the time to a tenth of a millisecond, and a counter. */
export const GENERATED: RegExp = /20\d{16}[\da-f]{8}/g;

/** `LogGroupName` and `log_group_name` both give `log`, `group` and `name`. */
function wordsOf(name: string): string[] {
  return name.replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, "$1$3_$2$4").toLowerCase().split(/[_.]/);
}

/** How well `parameter` fits as the value of an attribute; 0 for not at all. */
function fit(attribute: string, prefix: Value | undefined, [name, value]: RequestParameter): number {
  if (prefix?.kind === "string" && prefix.value) {
    return value.toLowerCase().startsWith(prefix.value.toLowerCase()) ? 100 : 0;
  }
  const [own, theirs] = [wordsOf(attribute), wordsOf(name)];
  const shared = own.at(-1) === theirs.at(-1)
    ? own.filter((word) => theirs.includes(word)).length / own.length
    : 0;
  // An attribute that has a `_prefix` beside it is the one that the provider generates.
  return shared * 10 + (prefix === undefined ? 0 : 20);
}

/** `planned`, with each generated name in the unknown argument that it fits best. */
export function withGeneratedNames(
  block: BlockSchema,
  planned: Value,
  generated: readonly RequestParameter[],
): Value {
  if (generated.length === 0 || !isMapping(planned)) return planned;
  const entries = new Map(planned.entries);
  const candidates = [...block.attributes].flatMap(([attribute, { optional, type }]) => {
    const isOpen = optional && type.kind === "string" && entries.get(attribute)?.kind === "unknown";
    if (!isOpen || attribute === "id" || attribute.endsWith("_prefix")) return [];
    const prefix = entries.get(`${attribute}_prefix`);
    return generated.map((parameter) => ({
      attribute,
      name: parameter[1],
      fit: fit(attribute, prefix, parameter),
    }));
  });
  const used = new Set<string>();
  for (const { attribute, name } of candidates.filter(({ fit }) => fit > 0).sort((a, b) => b.fit - a.fit)) {
    if (used.has(name) || entries.get(attribute)?.kind !== "unknown") continue;
    used.add(name);
    entries.set(attribute, stringValue(name));
  }
  return objectValue(entries);
}
