/**
 * Installs one provider: chooses its version, and takes the package from the working folder, the plugin cache or
 * a source.
 */
import { formatProvider, type ProviderAddress, quote } from "../addresses/mod.ts";
import { fail } from "../diagnostics/mod.ts";
import type { CliConfig } from "./cli_config.ts";
import { allows, newest } from "./constraints.ts";
import type { InitEvent } from "./event.ts";
import { localPackage } from "./file_mirror.ts";
import { findLocked, LOCK_FILE, type LockedProvider, type LockFile } from "./lock_file.ts";
import {
  type PackageSource,
  PLATFORM,
  type ProviderPackage,
  type ProviderRelease,
} from "./package_source.ts";
import { inspectPackage, lockPackage, packageDir, storePackage } from "./provider_store.ts";
import type { SourceChoice } from "./source_choice.ts";

export interface RequiredProvider {
  readonly provider: ProviderAddress;
  /** The version constraints, as `normalConstraints` spells them. */
  readonly constraints: string;
}

export interface ProviderInstaller extends Pick<CliConfig, "pluginCacheDir" | "cacheMayBreakLockFile"> {
  /** The folder in which the working folder's providers are installed. */
  readonly store: string;
  readonly lock: LockFile;
  readonly sourcesFor: SourceChoice;
  readonly upgrade: boolean;
  readonly onEvent: (event: InitEvent) => void;
}

export interface InstalledProvider {
  readonly entry: LockedProvider;
  /** The package that was installed. Undefined if the provider was installed already. */
  readonly from?: ProviderPackage;
}

const MAX_VERSIONS_SHOWN = 10;

/**
 * The releases that the sources have of one provider. Each source is asked at most once, and only when it is
 * needed.
 */
interface AvailableReleases {
  newestAllowed(constraints: string): Promise<string>;
  locate(version: string): Promise<ProviderPackage>;
}

function availableReleases(sources: readonly PackageSource[], provider: ProviderAddress): AvailableReleases {
  const summary = `Cannot install ${formatProvider(provider)}`;
  const answers: Promise<readonly ProviderRelease[]>[] = [];
  const ask = (source: PackageSource, index: number): Promise<readonly ProviderRelease[]> =>
    answers[index] ??= source.releases(provider);
  const all = async (): Promise<ProviderRelease[]> => (await Promise.all(sources.map(ask))).flat();

  async function refuse(problem: string, advice: string): Promise<never> {
    if (sources.length === 0) {
      fail(summary, "No method in the CLI configuration's provider_installation block covers it. Add one.");
    }
    const searched = sources.map(({ name }) => name).join(", ");
    const versions = [...new Set((await all()).map(({ version }) => version))]
      .sort(new Intl.Collator("en", { numeric: true }).compare);
    if (versions.length === 0) {
      fail(
        summary,
        `No package of it for ${PLATFORM} is in ${searched}. Check its source address: every module that uses ` +
          `a provider from outside the hashicorp namespace must name it in required_providers.`,
      );
    }
    const shown = `${versions.length > MAX_VERSIONS_SHOWN ? "..., " : ""}${
      versions.slice(-MAX_VERSIONS_SHOWN).join(", ")
    }`;
    return fail(summary, `${problem} Found in ${searched}: ${shown}. ${advice}`);
  }

  return {
    newestAllowed: async (constraints: string): Promise<string> =>
      newest((await all()).filter(({ version }) => allows(constraints, version)))?.version ??
        refuse(`No release matches ${quote(constraints)}.`, "Change the constraints."),
    async locate(version: string): Promise<ProviderPackage> {
      const problems: string[] = [];
      for (const [index, source] of sources.entries()) {
        for (const release of await ask(source, index)) {
          if (!allows(version, release.version)) continue;
          const located = await release.locate();
          if (typeof located !== "string") return located;
          problems.push(located);
        }
      }
      // Falling back to an older version would give each platform of a team another lock file.
      if (problems.length > 0) {
        fail(`${summary} ${version}`, `${problems.join(" ")} Ask for another version.`);
      }
      return refuse(
        `${LOCK_FILE} holds it at ${version}.`,
        "Add that version, or pass -upgrade to choose again.",
      );
    },
  };
}

async function cachedPackage(
  { pluginCacheDir, cacheMayBreakLockFile }: ProviderInstaller,
  wanted: LockedProvider,
): Promise<ProviderPackage | undefined> {
  // The cache cannot give the checksums of other platforms, which a new entry in the lock file needs.
  if (pluginCacheDir === undefined || (wanted.hashes.length === 0 && !cacheMayBreakLockFile)) {
    return undefined;
  }
  const cached = await inspectPackage(pluginCacheDir, wanted);
  return cached.kind === "verified" ? localPackage("folder", cached.dir) : undefined;
}

async function fetchPackage(
  installer: ProviderInstaller,
  wanted: LockedProvider,
  available: AvailableReleases,
): Promise<InstalledProvider> {
  const { store, pluginCacheDir: cache, onEvent } = installer;
  const { provider, version } = wanted;
  const onProgress = (receivedBytes: number, totalBytes: number | undefined): void =>
    onEvent({ kind: "downloading", provider, version, receivedBytes, totalBytes });
  let cached = await cachedPackage(installer, wanted);
  let from = cached ?? await available.locate(version);
  onEvent({ kind: "installing", provider, version });
  let checked = { from, wanted };
  if (cache !== undefined && from.content.kind !== "folder") {
    using _cacheLock = await lockPackage(cache, wanted);
    // Another init may have fetched it while this one waited.
    cached = await cachedPackage(installer, wanted);
    from = cached ?? from;
    const hashes = cached ? wanted.hashes : [await storePackage(cache, wanted, from, onProgress)];
    checked = { from: localPackage("folder", packageDir(cache, wanted)), wanted: { ...wanted, hashes } };
  }
  using _storeLock = await lockPackage(store, wanted);
  const checksum = await storePackage(store, checked.wanted, checked.from, onProgress);
  onEvent({ kind: "installed", provider, version, trust: cached ? { kind: "cached" } : from.authentication });
  return { entry: { ...wanted, hashes: [...wanted.hashes, checksum, ...from.releaseHashes] }, from };
}

/** Installs one provider, unless the locked version is installed already. */
export async function installProvider(
  installer: ProviderInstaller,
  { provider, constraints }: RequiredProvider,
): Promise<InstalledProvider> {
  const { store, lock, sourcesFor, upgrade, onEvent } = installer;
  const locked = findLocked(lock, provider);
  const pinned = upgrade ? undefined : locked?.version;
  if (pinned !== undefined && constraints !== "" && !allows(constraints, pinned)) {
    fail(
      `Cannot install ${formatProvider(provider)}`,
      `${LOCK_FILE} holds it at ${pinned}, but the configuration asks for ${quote(constraints)}. ` +
        "Pass -upgrade to choose again.",
    );
  }
  const available = availableReleases(await sourcesFor(provider), provider);
  const version = pinned ?? await available.newestAllowed(constraints);
  // The two public registries build their packages separately, so the checksums from one do not apply to the
  // other.
  const hashes = locked?.version === version && locked.provider.host === provider.host ? locked.hashes : [];
  const wanted: LockedProvider = { provider, version, constraints, hashes };

  // Without a checksum, an installed package cannot be trusted, so it is fetched again.
  if (hashes.length === 0 || (await inspectPackage(store, wanted)).kind !== "verified") {
    return await fetchPackage(installer, wanted, available);
  }
  onEvent({ kind: "reused", provider, version });
  return { entry: wanted };
}
