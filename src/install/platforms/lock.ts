/** Records providers' checksums for any platform in the lock file. */
import { join } from "node:path";
import { formatProvider, parseProvider, providerIdentity, quote } from "../../addresses/mod.ts";
import { type Diagnostic, fail } from "../../diagnostics/mod.ts";
import { openNetwork } from "../discovery.ts";
import { fileMirror } from "../file_mirror.ts";
import { attempt, isFolder, removeIfPresent, stagingPath } from "../files.ts";
import { folderHost } from "../hosts.ts";
import type { RequiredProvider } from "../install_provider.ts";
import { requiredProviders, sideBySide } from "../install_providers.ts";
import { lockDiffers, readLockFile, writeLockFile } from "../lock_file.ts";
import { networkMirror } from "../network_mirror.ts";
import { hashesToLock, type PackageSource } from "../package_source.ts";
import { registry } from "../registry.ts";
import { fetchAndCheck, locatePackages, type PlatformOptions } from "./packages.ts";

export interface LockRequest {
  /** The source addresses of the providers to lock. Empty means all that the configuration needs. */
  readonly only: readonly string[];
  /** An absolute path. Without a mirror, each provider comes from its registry, whatever the CLI configuration says. */
  readonly fileMirror?: string;
  readonly networkMirror?: string;
}

function selected(needs: readonly RequiredProvider[], only: readonly string[]): readonly RequiredProvider[] {
  if (only.length === 0) return needs;
  const named = only.map((source): RequiredProvider => {
    const provider = parseProvider(source, () => folderHost([], [])) ??
      fail("Invalid provider argument", `${quote(source)} is not of the form [HOST/]NAMESPACE/TYPE.`);
    return needs.find((need) => providerIdentity(need.provider) === providerIdentity(provider)) ??
      fail("Invalid provider argument", `The configuration does not need ${providerIdentity(provider)}.`);
  });
  return [...new Set(named)];
}

/** The lock file only gains entries and checksums, and changes only if every package could be checked. */
export async function lockProviders(
  options: PlatformOptions,
  request: LockRequest,
): Promise<{ readonly changed: boolean; readonly warnings: readonly Diagnostic[] }> {
  if (request.fileMirror !== undefined && !(await isFolder(request.fileMirror))) {
    fail("Invalid -fs-mirror", `${request.fileMirror} is not a folder. Check the path.`);
  }
  using network = await openNetwork(options);
  const warnings = [...network.config.warnings];
  const sourceOf = (host: string, platform: string): PackageSource =>
    request.fileMirror !== undefined
      ? fileMirror(request.fileMirror, platform)
      : request.networkMirror !== undefined
      ? networkMirror(network, request.networkMirror, { platform })
      : registry(network, host, (notice) => warnings.push(notice), { platform });
  const lock = await readLockFile(options.dir);
  const needs = selected(requiredProviders(options.config, [], lock), request.only);
  const packages = await locatePackages(needs, options.platforms, lock, sourceOf);

  await using cleanup = new AsyncDisposableStack();
  const scratch = cleanup.adopt(
    await attempt("make a temporary folder", () => Deno.makeTempDir()),
    removeIfPresent,
  );
  const checked = await sideBySide(packages, async (one) => {
    await using download = stagingPath(join(scratch, one.platform));
    return {
      ...one,
      hashes: hashesToLock(await fetchAndCheck(one, download.path, options.onEvent), one.from),
    };
  });

  const entries = new Map(lock.providers.map((entry) => [formatProvider(entry.provider), entry]));
  for (const { provider, version, constraints, hashes } of checked) {
    const known = entries.get(formatProvider(provider))?.hashes ?? [];
    entries.set(formatProvider(provider), { provider, version, constraints, hashes: [...known, ...hashes] });
  }
  const providers = [...entries.values()];
  const changed = lockDiffers(lock, providers);
  if (changed) await writeLockFile(options.dir, { header: lock.header, providers });
  return { changed, warnings };
}
