/** The providers' part of `init`. It lists the required providers, installs them and writes the lock file. */
import {
  BUILTIN_PROVIDER,
  formatProvider,
  type ProviderAddress,
  providerIdentity,
} from "../addresses/mod.ts";
import { type Config, providerRequirements } from "../config/mod.ts";
import { type Diagnostic, DiagnosticError, fail, throwIfErrors, warning } from "../diagnostics/mod.ts";
import { createLimiter } from "../graph/mod.ts";
import { normalConstraints } from "./constraints.ts";
import { overrideDir, overrideWarnings } from "./dev_overrides.ts";
import type { Network } from "./discovery.ts";
import type { InitEvent } from "./event.ts";
import { type InstalledProvider, installProvider, type RequiredProvider } from "./install_provider.ts";
import {
  findLocked,
  LOCK_FILE,
  type LockedProvider,
  type LockFile,
  selectionDiffers,
  writeLockFile,
} from "./lock_file.ts";
import { PLATFORM } from "./package_source.ts";
import { folderStore } from "./provider_store.ts";
import { findReattached, reattachedProviders } from "./reattach.ts";
import { chooseSources, type SourceOptions } from "./source_choice.ts";

export interface ProviderOptions extends SourceOptions {
  readonly dataDir: string;
  readonly stateProviders?: readonly ProviderAddress[];
  /** Choose the newest allowed versions, whatever the lock file says. */
  readonly upgrade: boolean;
  /** Never write the lock file, and refuse providers that it does not list. */
  readonly readonlyLockFile?: boolean;
  readonly onEvent: (event: InitEvent) => void;
}

const PARALLEL_DOWNLOADS = 4;

/** The state's providers are needed too, to destroy what has left the configuration. */
export function requiredProviders(
  config: Config,
  stored: readonly ProviderAddress[],
  lock: LockFile,
): RequiredProvider[] {
  const requirements = providerRequirements(config);
  const byIdentity = new Map(
    requirements.map(({ provider, versions }) => [providerIdentity(provider), versions]),
  );
  // holdfast uses one package for a provider's names under both public registries. But if Terraform or OpenTofu
  // locked both names, it needs both to stay.
  const onlyStored = stored.filter((provider) =>
    !byIdentity.has(providerIdentity(provider)) || findLocked(lock, provider)?.provider.host === provider.host
  );
  const providers = new Map(
    [...requirements.map(({ provider }) => provider), ...onlyStored].map((one) => [formatProvider(one), one]),
  );
  providers.delete(formatProvider(BUILTIN_PROVIDER));
  return [...providers.keys()].sort().map((name): RequiredProvider => {
    const provider = providers.get(name)!;
    return { provider, constraints: normalConstraints(byIdentity.get(providerIdentity(provider)) ?? []) };
  });
}

/** Works on several items side by side. It tries them all before failing, so that one run names every problem. */
export async function sideBySide<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const limit = createLimiter(PARALLEL_DOWNLOADS);
  const results = await Promise.allSettled(items.map((item) => limit(() => work(item))));
  // A registry that cannot be reached gives all of its providers the same error.
  const failures = new Set(results.flatMap((result) => result.status === "rejected" ? [result.reason] : []));
  throwIfErrors([...failures].flatMap((thrown): readonly Diagnostic[] => {
    if (thrown instanceof DiagnosticError) return thrown.diagnostics;
    throw thrown;
  }));
  return results.flatMap((result) => result.status === "fulfilled" ? [result.value] : []);
}

function namesOf(entries: readonly { readonly provider: ProviderAddress }[]): string {
  return entries.map(({ provider }) => providerIdentity(provider)).join(", ");
}

function installWarnings(before: LockFile, installed: readonly InstalledProvider[]): Diagnostic[] {
  const known = new Set(before.providers.flatMap(({ hashes }) => hashes));
  const about = (
    concerns: (one: InstalledProvider) => boolean,
    summary: string,
    detail: (names: string) => string,
  ): Diagnostic[] => {
    const names = namesOf(installed.filter(concerns).map(({ entry }) => entry));
    return names === "" ? [] : [warning(summary, detail(names))];
  };
  return [
    ...about(
      ({ from }) => from?.authentication.kind === "unsigned",
      "Providers installed without a signature",
      (names) =>
        `The registry has no signing key for ${names}, so only its checksums were checked. To refuse such ` +
        "providers, set OPENTOFU_ENFORCE_GPG_VALIDATION=true.",
    ),
    ...about(
      ({ from }) => from?.authentication.kind === "signed" && from.authentication.expired,
      "Providers signed with an expired key",
      (names) =>
        `The signature of ${names} is correct, but its key has expired. To refuse such providers, set ` +
        "OPENTOFU_ENFORCE_GPG_EXPIRATION=true.",
    ),
    ...about(
      ({ entry, from }) => from?.releaseHashes.length === 0 && !entry.hashes.some((hash) => known.has(hash)),
      `The lock file covers only ${PLATFORM}`,
      (names) =>
        `The checksums of ${names} were computed from this platform's packages. For another platform, ` +
        'run "holdfast providers lock -platform=OS_ARCH".',
    ),
  ];
}

function requireSameProviders(lock: LockFile, needs: readonly RequiredProvider[]): void {
  const without = (all: readonly RequiredProvider[], others: readonly RequiredProvider[]): string => {
    const names = new Set(others.map(({ provider }) => formatProvider(provider)));
    return namesOf(all.filter(({ provider }) => !names.has(formatProvider(provider))));
  };
  const [missing, unused] = [without(needs, lock.providers), without(lock.providers, needs)];
  if (missing === "" && unused === "") return;
  const problems = [missing && `lacks ${missing}`, unused && `lists ${unused}, which nothing needs`];
  fail(
    "The lock file is out of date",
    `${LOCK_FILE} ${problems.filter(Boolean).join(", and ")}. Run "holdfast init" without ` +
      "-lockfile=readonly, and commit the result.",
  );
}

/**
 * Installs the providers and returns the warnings. The lock file changes only if every provider could be
 * installed.
 */
export async function installProviders(
  options: ProviderOptions,
  network: Network,
  config: Config,
  lock: LockFile,
): Promise<Diagnostic[]> {
  const { dir, upgrade, readonlyLockFile, onEvent, stateProviders = [] } = options;
  const warnings = overrideWarnings(network.config);
  const sourcesFor = await chooseSources(options, network, (diagnostic) => warnings.push(diagnostic));
  const running = reattachedProviders(network.env);
  // A provider in development may have no release at all. Its entry in the lock file is kept for the rest of the
  // user's team.
  const isOverridden = ({ provider }: RequiredProvider): boolean =>
    (findReattached(running, provider) ?? overrideDir(network.config, provider)) !== undefined;
  const needs = requiredProviders(config, stateProviders, lock).filter((need) => !isOverridden(need));
  const kept: LockedProvider[] = lock.providers.filter(isOverridden);
  if (readonlyLockFile) requireSameProviders(lock, [...needs, ...kept]);

  const { pluginCacheDir, cacheMayBreakLockFile } = network.config;
  const store = folderStore(options.dataDir);
  const installer = { store, lock, sourcesFor, upgrade, pluginCacheDir, cacheMayBreakLockFile, onEvent };
  const installed = await sideBySide(needs, (need) => installProvider(installer, need));
  const entries = [...kept, ...installed.map(({ entry }) => entry)];
  warnings.push(...installWarnings(lock, installed));
  // Terraform and OpenTofu leave outdated constraints too, so many committed lock files have them.
  if (!selectionDiffers(lock, entries)) return warnings;
  if (readonlyLockFile) {
    const detail = `init has checksums to record in ${LOCK_FILE}. Other commands run a provider ` +
      `only if its h1: checksum for ${PLATFORM} is there. Run "holdfast init" without -lockfile=readonly.`;
    return [...warnings, warning("The lock file was not updated", detail)];
  }
  await writeLockFile(dir, { header: lock.header, providers: entries });
  onEvent({ kind: "lock-file-written" });
  return warnings;
}
