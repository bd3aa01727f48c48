/** The provider network mirror protocol. */
import type { ProviderAddress } from "../addresses/mod.ts";
import { normalHost } from "./cli_config.ts";
import { isProviderVersion } from "./constraints.ts";
import { asFolderUrl, type Network } from "./discovery.ts";
import { equivalentAddresses } from "./hosts.ts";
import { displayUrl, ifFound, providerRetries } from "./http.ts";
import { fieldsOf, stringsOf, urlField } from "./json_answer.ts";
import {
  lacksPlatform,
  type PackageSource,
  PLATFORM,
  type ProviderPackage,
  type ProviderRelease,
  type RemoteSourceOptions,
} from "./package_source.ts";

export interface MirrorOptions extends RemoteSourceOptions {
  /** Whether the mirror's checksums for every platform go into the lock file, although nobody signed them. */
  readonly trustAllHashes?: boolean;
}

function hashesOf(archive: unknown): string[] {
  return stringsOf(fieldsOf(archive).hashes).filter((hash) => /^(h1|zh):/.test(hash));
}

async function locate(
  { http, env }: Network,
  listing: URL,
  token: string | undefined,
  { platform = PLATFORM, trustAllHashes, downloadRetries }: MirrorOptions,
): Promise<ProviderPackage | string> {
  const { url, json } = await http.getJson(listing, { token });
  const archives = fieldsOf(json.archives);
  if (archives[platform] === undefined) return lacksPlatform(listing.host, Object.keys(archives), platform);
  const archive = fieldsOf(archives[platform]);
  const download = urlField(archive, "url", url);
  const published = hashesOf(archive);
  const options = {
    token: download.origin === listing.origin ? token : undefined,
    retries: providerRetries(env, downloadRetries),
  };
  return {
    origin: displayUrl(download),
    authentication: { kind: published.length > 0 ? "mirror-checksum" : "none" },
    published,
    releaseHashes: trustAllHashes ? Object.values(archives).flatMap(hashesOf) : [],
    content: {
      kind: "download",
      save: async (path, onProgress) =>
        (await http.download(download, path, { ...options, onProgress })).sha256,
    },
  };
}

/** If the mirror lacks a provider under the host of one public registry, it is looked up under the other. */
export function networkMirror(
  network: Network,
  location: string,
  options: MirrorOptions = {},
): PackageSource {
  const root = asFolderUrl(new URL(location));
  return {
    name: displayUrl(root),
    async releases(provider: ProviderAddress): Promise<ProviderRelease[]> {
      const token = await network.token(root.host);
      for (const { host, namespace, type } of equivalentAddresses(provider)) {
        const base = new URL(`./${normalHost(host)}/${namespace}/${type}/`, root);
        const index = await ifFound(network.http.getJson(new URL("index.json", base), { token }));
        if (index === undefined) continue;
        return Object.keys(fieldsOf(index.json.versions)).filter(isProviderVersion).map((version) => ({
          version,
          locate: () => locate(network, new URL(`${version}.json`, base), token, options),
        }));
      }
      return [];
    },
  };
}
