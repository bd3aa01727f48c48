import { formatObject, type InstanceAddress, quote } from "../addresses/mod.ts";
import { printableLine } from "./text.ts";

/** An attribute's or output's name, in quotes unless it is plain. */
export function nameOf(key: string): string {
  return /^[A-Za-z_][\w-]*$/.test(key) ? key : quote(key);
}

export function objectName(object: { address: InstanceAddress; deposed?: string }): string {
  return printableLine(formatObject(object));
}

/** How an `import` block identifies an object. */
export type ImportKey = { readonly id: string } | { readonly identity: Readonly<Record<string, string>> };

function importArguments(key: ImportKey = { id: "ID" }): string {
  if ("id" in key) return `  id = ${quote(key.id)}\n`;
  return `  identity = {\n${
    Object.entries(key.identity).map(([name, value]) => `    ${name} = ${quote(value)}\n`).join("")
  }  }\n`;
}

/**
 * Writes an `import` block for each address at which these creates may have made an object. Where no object
 * was found, the block has a placeholder id for the user to fill in.
 */
export function importBlocks(creates: readonly { address: InstanceAddress; found?: ImportKey }[]): string[] {
  const byAddress = Map.groupBy(creates, ({ address }) => objectName({ address }));
  return [...byAddress].map(([address, own]) =>
    `import {\n  to = ${address}\n${importArguments(own.find(({ found }) => found)?.found)}}\n`
  );
}

/**
 * Describes when a create began and what identifies its object, as far as its intent in the journal tells.
 */
export function doubtFacts(
  { startedMs, identifiers = {} }: { startedMs?: number; identifiers?: Readonly<Record<string, string>> },
): string[] {
  const began = startedMs === undefined
    ? []
    : [`began ${new Date(startedMs).toISOString().replace(/\.\d+Z$/, "Z")}`];
  return [
    ...began,
    ...Object.entries(identifiers).map(([name, value]) => printableLine(`${name} = ${quote(value)}`)),
  ];
}
