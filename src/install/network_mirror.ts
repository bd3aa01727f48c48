/** The provider network mirror protocol. */
import type { ProviderAddress } from "../addresses/mod.ts";
import { normalHost } from "./cli_config.ts";
import { isProviderVersion } from "./constraints.ts";
import { asFolderUrl, type Network } from "./discovery.ts";
import { equivalentAddresses } from "./hosts.ts";
import { displayUrl, ifFound } from "./http.ts";
import { fieldsOf, stringsOf, urlField } from "./json_answer.ts";
import {
  lacksPlatform,
  type PackageSource,
  PLATFORM,
  type ProviderPackage,
  type ProviderRelease,
} from "./package_source.ts";

async function locate(
  { http }: Network,
  listing: URL,
  token: string | undefined,
): Promise<ProviderPackage | string> {
  const { url, json } = await http.getJson(listing, { token });
  const archives = fieldsOf(json.archives);
  if (archives[PLATFORM] === undefined) return lacksPlatform(listing.host, Object.keys(archives));
  const archive = fieldsOf(archives[PLATFORM]);
  const download = urlField(archive, "url", url);
  const published = stringsOf(archive.hashes).filter((hash) => /^(h1|zh):/.test(hash));
  const options = { token: download.origin === listing.origin ? token : undefined };
  return {
    origin: displayUrl(download),
    authentication: { kind: published.length > 0 ? "mirror-checksum" : "none" },
    published,
    // A mirror's checksums for other platforms are not signed, so they do not go into the lock file.
    releaseHashes: [],
    content: {
      kind: "download",
      save: async (path, onProgress) =>
        (await http.download(download, path, { ...options, onProgress })).sha256,
    },
  };
}

/** If the mirror lacks a provider under the host of one public registry, it is looked up under the other. */
export function networkMirror(network: Network, location: string): PackageSource {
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
          locate: () => locate(network, new URL(`${version}.json`, base), token),
        }));
      }
      return [];
    },
  };
}
