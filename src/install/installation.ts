import { resolve } from "node:path";
import { type DefaultHost, formatProvider, type ProviderAddress, quote } from "../addresses/mod.ts";
import { type Config, type ModuleRequest, providerRequirements } from "../config/mod.ts";
import { type Diagnostic, error, fail, throwIfErrors } from "../diagnostics/mod.ts";
import type { ReattachedProvider } from "../providers/mod.ts";
import type { Environment } from "../platform/mod.ts";
import { loadCliConfig } from "./cli_config.ts";
import { allows, normalConstraints } from "./constraints.ts";
import { overrideDir, overrideExecutable, overrideWarnings } from "./dev_overrides.ts";
import { defaultHostFor } from "./hosts.ts";
import { findLocked, LOCK_FILE, type LockFile, readLockFile } from "./lock_file.ts";
import { findModule, type ModuleManifest, packageDir, readManifest } from "./modules/manifest.ts";
import { folderStore, inspectPackage } from "./provider_store.ts";
import { findReattached, reattachedProviders } from "./reattach.ts";

export interface InstallationOptions {
  /** The working folder, which holds the lock file. */
  readonly dir: string;
  /** Where holdfast was started, before `-chdir`. */
  readonly cwd: string;
  /** The environment, which says where the CLI configuration is. */
  readonly env: Environment;
  /** Usually `.terraform`. A relative path starts at `dir`. */
  readonly dataDir: string;
  readonly stateProviders?: readonly ProviderAddress[];
}

/**
 * The providers and modules that an `init` of holdfast, Terraform or OpenTofu left in a working folder. Each
 * method's error tells the user to run `init`.
 */
export interface Installation {
  readonly defaultHost: DefaultHost;
  /** Warnings to show in every run that starts providers. */
  readonly warnings: readonly Diagnostic[];
  /** The folder of a module that is not local: relative to the working folder, or absolute. */
  locateModule(request: ModuleRequest): Promise<string>;
  /** The top of the package that the call at `path` downloaded. */
  packageDir(path: readonly string[]): string;
  /** Throws unless every provider of `config` is locked at a version that its constraints allow. */
  checkLocked(config: Config, exempt?: (provider: ProviderAddress) => boolean): void;
  /** Set if the provider already runs. It then needs no package, and no entry in the lock file. */
  reattached(provider: ProviderAddress): ReattachedProvider | undefined;
  /** The program of the locked version, once its package has matched the lock file. */
  executable(provider: ProviderAddress): Promise<string>;
  versions(): { readonly provider: ProviderAddress; readonly version: string }[];
}

function lockProblems(
  lock: LockFile,
  config: Config,
  exempt?: (provider: ProviderAddress) => boolean,
): Diagnostic[] {
  return providerRequirements(config).flatMap(({ provider, versions }): Diagnostic[] => {
    if (exempt?.(provider)) return [];
    const name = formatProvider(provider);
    const locked = findLocked(lock, provider);
    if (locked === undefined) {
      return [
        error("Provider not installed", `${LOCK_FILE} has no version of ${name}. Run "holdfast init".`),
      ];
    }
    const constraints = normalConstraints(versions);
    return constraints === "" || allows(constraints, locked.version) ? [] : [error(
      "Locked provider version not allowed",
      `${LOCK_FILE} holds ${name} at ${locked.version}, but the configuration asks for ` +
        `${quote(constraints)}. Run "holdfast init -upgrade" to choose again.`,
    )];
  });
}

async function verifiedExecutable(
  dataDir: string,
  lock: LockFile,
  provider: ProviderAddress,
): Promise<string> {
  const name = formatProvider(provider);
  const locked = findLocked(lock, provider) ??
    fail("Provider not installed", `${LOCK_FILE} has no version of ${name}. Run "holdfast init".`);
  const stored = await inspectPackage(folderStore(dataDir), locked);
  switch (stored.kind) {
    case "verified":
      return stored.executable;
    case "missing":
      return fail(
        "Provider not installed",
        `${name} ${locked.version} is not in ${dataDir}. Run "holdfast init".`,
      );
    case "mismatched":
      return fail(
        "Provider does not match the lock file",
        `The checksum of ${stored.dir} is ${stored.checksum}, which ${LOCK_FILE} does not list. ` +
          `Run "holdfast init" to install ${name} again.`,
      );
  }
}

/** Reads no provider or module until one is asked for, so that a folder that needs no `init` opens too. */
export async function openInstallation(options: InstallationOptions): Promise<Installation> {
  const dataDir = resolve(options.dir, options.dataDir);
  const lock = await readLockFile(options.dir);
  const cliConfig = await loadCliConfig(options.env, options.cwd);
  const running = reattachedProviders(options.env);
  const isOverridden = (provider: ProviderAddress): boolean =>
    (findReattached(running, provider) ?? overrideDir(cliConfig, provider)) !== undefined;
  let manifest: Promise<ModuleManifest> | undefined;
  return {
    defaultHost: defaultHostFor(lock.providers.map(({ provider }) => provider), options.stateProviders ?? []),
    warnings: overrideWarnings(cliConfig),
    async locateModule(request: ModuleRequest): Promise<string> {
      const found = await findModule(options.dir, await (manifest ??= readManifest(dataDir)), request);
      if ("dir" in found) return found.dir;
      const detail = `The module ${quote(request.path.join("."))} ${found.problem}. Run "holdfast init".`;
      return fail("Module not installed", detail, request.range);
    },
    packageDir: (path: readonly string[]): string => packageDir(dataDir, path),
    checkLocked: (config, exempt): void =>
      throwIfErrors(
        lockProblems(lock, config, (provider) => isOverridden(provider) || exempt?.(provider) === true),
      ),
    reattached: (provider) => findReattached(running, provider),
    executable(provider: ProviderAddress): Promise<string> {
      const dir = overrideDir(cliConfig, provider);
      return dir === undefined
        ? verifiedExecutable(dataDir, lock, provider)
        : overrideExecutable(dir, provider);
    },
    versions: () => lock.providers.map(({ provider, version }) => ({ provider, version })),
  };
}
