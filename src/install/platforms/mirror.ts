/** Fills a folder that serves as a file system mirror, and from a web server as a network mirror. */
import { join } from "node:path";
import type { ProviderAddress } from "../../addresses/mod.ts";
import type { Diagnostic } from "../../diagnostics/mod.ts";
import { renamePath } from "../../platform/mod.ts";
import { normalHost } from "../cli_config.ts";
import { isProviderVersion } from "../constraints.ts";
import { openNetwork } from "../discovery.ts";
import { attempt, namesIn, replaceText, stagingPath } from "../files.ts";
import { requiredProviders, sideBySide } from "../install_providers.ts";
import { readLockFile } from "../lock_file.ts";
import { registry } from "../registry.ts";
import { archiveChecksum, fetchAndCheck, locatePackages, type PlatformOptions } from "./packages.ts";

export interface MirrorRequest {
  /** An absolute path. */
  readonly target: string;
  /** Whether a locked provider keeps its version. Otherwise the newest allowed one is taken. */
  readonly useLockFile: boolean;
}

function providerDir(target: string, { host, namespace, type }: ProviderAddress): string {
  return join(target, normalHost(host), namespace, type);
}

/**
 * Writes the network mirror protocol's documents for every archive of a provider, also those of earlier runs.
 * `known` has the checksums that this run computed, by path.
 */
async function writeIndexes(dir: string, type: string, known: ReadonlyMap<string, string>): Promise<void> {
  const write = (name: string, json: unknown): Promise<void> =>
    replaceText(join(dir, name), JSON.stringify(json, null, 2));
  const prefix = `terraform-provider-${type}_`;
  const versions = new Map<string, Record<string, unknown>>();
  for (const name of (await namesIn(dir)).filter((name) => name.startsWith(prefix))) {
    const [, version = "", platform = ""] = /^([^_]+)_([^_]+_[^_.]+)\.zip$/.exec(name.slice(prefix.length)) ??
      [];
    if (!isProviderVersion(version)) continue;
    const checksum = known.get(join(dir, name)) ?? await archiveChecksum(join(dir, name));
    versions.getOrInsert(version, {})[platform] = { hashes: [checksum], url: name };
  }
  for (const [version, archives] of versions) await write(`${version}.json`, { archives });
  // The list comes last, so that a mirror in use never names a version that it cannot serve.
  await write("index.json", {
    versions: Object.fromEntries(versions.keys().map((version) => [version, {}])),
  });
}

/** Providers come from their registries, whatever the CLI configuration says. Returns the warnings. */
export async function mirrorProviders(
  options: PlatformOptions,
  request: MirrorRequest,
): Promise<Diagnostic[]> {
  using network = await openNetwork(options);
  const warnings = [...network.config.warnings];
  const lock = request.useLockFile ? await readLockFile(options.dir) : { header: "", providers: [] };
  const needs = requiredProviders(options.config, [], lock);
  const packages = await locatePackages(
    needs,
    options.platforms,
    lock,
    (host, platform) => registry(network, host, (notice) => warnings.push(notice), { platform }),
  );
  const checksums = await sideBySide(packages, (one) => {
    const dir = providerDir(request.target, one.provider);
    const path = join(dir, `terraform-provider-${one.provider.type}_${one.version}_${one.platform}.zip`);
    return attempt(`write ${path}`, async (): Promise<[string, string]> => {
      await Deno.mkdir(dir, { recursive: true });
      await using download = stagingPath(path);
      const checksum = await fetchAndCheck(one, download.path, options.onEvent);
      await renamePath(download.path, path);
      return [path, checksum];
    });
  });
  for (const { provider } of needs) {
    await writeIndexes(providerDir(request.target, provider), provider.type, new Map(checksums));
  }
  return warnings;
}
