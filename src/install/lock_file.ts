/** Reads and writes the dependency lock file, `.terraform.lock.hcl`. */
import { join } from "node:path";
import {
  formatProvider,
  parseProvider,
  type ProviderAddress,
  providerIdentity,
  quote,
} from "../addresses/mod.ts";
import { fail, type SourceRange } from "../diagnostics/mod.ts";
import { asList, type Block, type Expression, parseFile } from "../hcl/mod.ts";
import { constantScope, evaluate } from "../lang/mod.ts";
import { isProviderVersion } from "./constraints.ts";
import { readTextIfPresent, replaceText } from "./files.ts";

export const LOCK_FILE: string = ".terraform.lock.hcl";

export interface LockedProvider {
  readonly provider: ProviderAddress;
  readonly version: string;
  /**
   * The version constraints, which are recorded only for people to read. Terraform and OpenTofu insist on their
   * normal form. Empty if there are none.
   */
  readonly constraints: string;
  /** The checksums for all platforms. A package must match one of them, unless there are none. */
  readonly hashes: readonly string[];
}

export interface LockFile {
  /** The comment at the top. It is kept, so that a change of tool makes no noise in version control. */
  readonly header: string;
  readonly providers: readonly LockedProvider[];
}

const HEADER = '# "holdfast init" records the chosen providers here. Keep this file in version control.\n';

function invalid(rule: string, range: SourceRange): never {
  return fail(
    "Invalid lock file",
    `${rule} Restore ${LOCK_FILE} from version control, or delete it and run "holdfast init".`,
    range,
  );
}

function stringOf(expression: Expression): string {
  const value = evaluate(expression, constantScope());
  return value.kind === "string" ? value.value : invalid("A string is required here.", expression.range);
}

function hashesOf(expression: Expression): string[] {
  const items = asList(expression) ?? invalid("The hashes must be a list of strings.", expression.range);
  return items.map((item) => {
    const hash = stringOf(item);
    return /^\w+:/.test(hash) ? hash : invalid(`${quote(hash)} lacks a scheme such as "h1:".`, item.range);
  });
}

function decodeProvider({ labels: [label = ""], body, range }: Block): LockedProvider {
  const provider = parseProvider(label, () => "");
  if (!provider?.host) invalid(`${quote(label)} is not of the form HOST/NAMESPACE/TYPE.`, range);
  const { attributes } = body.content({
    attributes: ["version", "constraints", "hashes"],
    required: ["version"],
  });
  const versionExpression = attributes.get("version")!.expression;
  const version = stringOf(versionExpression);
  if (!isProviderVersion(version)) {
    invalid(`${quote(version)} is not a version like "1.2.0".`, versionExpression.range);
  }
  const constraints = attributes.get("constraints");
  const hashes = attributes.get("hashes");
  return {
    provider,
    version,
    constraints: constraints ? stringOf(constraints.expression) : "",
    hashes: hashes ? hashesOf(hashes.expression) : [],
  };
}

/** Reads the lock file. If there is none, no provider is locked. */
export async function readLockFile(dir: string): Promise<LockFile> {
  const text = await readTextIfPresent(join(dir, LOCK_FILE)) ?? "";
  if (text === "") return { header: HEADER, providers: [] };
  const { blocks } = parseFile({ name: LOCK_FILE, text }).content({ blocks: { provider: ["source"] } });
  const providers = new Map<string, LockedProvider>();
  for (const block of blocks) {
    const locked = decodeProvider(block);
    const name = formatProvider(locked.provider);
    if (providers.has(name)) invalid(`${name} is locked twice.`, block.range);
    providers.set(name, locked);
  }
  const header = /^(?:#.*\n)+/.exec(text.replaceAll("\r\n", "\n"))?.[0] ?? HEADER;
  return { header, providers: [...providers.values()] };
}

function formatEntry({ provider, version, constraints, hashes }: LockedProvider): string {
  const lines = constraints === ""
    ? [`version = ${quote(version)}`]
    : [`version     = ${quote(version)}`, `constraints = ${quote(constraints)}`];
  if (hashes.length > 0) {
    lines.push("hashes = [", ...[...new Set(hashes)].sort().map((hash) => `  ${quote(hash)},`), "]");
  }
  return `\nprovider ${quote(formatProvider(provider))} {\n${lines.map((line) => `  ${line}\n`).join("")}}\n`;
}

function formatEntries(providers: readonly LockedProvider[]): string {
  return providers.map(formatEntry).sort().join("");
}

/** Whether the lock file has to be written. If nothing differs, it is left alone or not created. */
export function lockDiffers(lock: LockFile, providers: readonly LockedProvider[]): boolean {
  return formatEntries(providers) !== formatEntries(lock.providers);
}

/** As `lockDiffers`, but a difference in the constraints alone does not count. */
export function selectionDiffers(lock: LockFile, providers: readonly LockedProvider[]): boolean {
  const selection = (entries: readonly LockedProvider[]): string =>
    formatEntries(entries.map((entry) => ({ ...entry, constraints: "" })));
  return selection(providers) !== selection(lock.providers);
}

export function writeLockFile(dir: string, { header, providers }: LockFile): Promise<void> {
  return replaceText(join(dir, LOCK_FILE), header + formatEntries(providers));
}

/** The entry for exactly this address, else for the same provider under the other public registry. */
export function findLocked(lock: LockFile, provider: ProviderAddress): LockedProvider | undefined {
  const same = lock.providers.filter((entry) =>
    providerIdentity(entry.provider) === providerIdentity(provider)
  );
  return same.find((entry) => entry.provider.host === provider.host) ?? same[0];
}
