/** The provider registry protocol. */
import { formatProvider, OPENTOFU_REGISTRY, type ProviderAddress } from "../addresses/mod.ts";
import { type Diagnostic, fail, warning } from "../diagnostics/mod.ts";
import { isProviderVersion, newest } from "./constraints.ts";
import type { Network } from "./discovery.ts";
import { displayUrl, type Http, ifFound, providerRetries } from "./http.ts";
import { fieldsOf, invalidAnswer, itemsOf, stringsOf, urlField } from "./json_answer.ts";
import {
  type Authentication,
  lacksPlatform,
  type PackageSource,
  PLATFORM,
  type ProviderPackage,
  type ProviderRelease,
  type RemoteSourceOptions,
} from "./package_source.ts";

type JsonResponse = Awaited<ReturnType<Http["getJson"]>>;

interface ListedVersion {
  readonly version: string;
  readonly protocols: readonly string[];
  readonly platforms: readonly string[];
}

function listedVersions({ json }: JsonResponse): ListedVersion[] {
  return itemsOf(json.versions).map(fieldsOf).map(({ version, protocols, platforms }) => ({
    version: String(version).replace(/^v/, ""),
    protocols: stringsOf(protocols),
    platforms: itemsOf(platforms).map(fieldsOf).map(({ os, arch }) => `${os}_${arch}`),
  })).filter(({ version }) => isProviderVersion(version));
}

/** A registry need not list the protocols. The plugin's handshake then shows whether holdfast supports one. */
function hasSupportedProtocol(protocols: readonly string[]): boolean {
  return protocols.length === 0 || protocols.some((protocol) => /^[56](\.|$)/.test(protocol));
}

async function authenticate(
  { env, http }: Network,
  provider: ProviderAddress,
  { url, json }: JsonResponse,
  sums: Uint8Array,
  refuse: (rule: string) => never,
): Promise<Authentication> {
  const keys = stringsOf(
    itemsOf(fieldsOf(json.signing_keys).gpg_public_keys).map((key) => fieldsOf(key).ascii_armor),
  );
  if (keys.length === 0) {
    const problem = `${provider.host} has no signing key for it`;
    if (provider.host !== OPENTOFU_REGISTRY) refuse(`${problem}. Ask its publisher to add one.`);
    if (env.OPENTOFU_ENFORCE_GPG_VALIDATION === "true") {
      refuse(`${problem}, and OPENTOFU_ENFORCE_GPG_VALIDATION demands one.`);
    }
    return { kind: "unsigned" };
  }
  const signature = await http.get(urlField(json, "shasums_signature_url", url));
  const found = await (await import("./signature.ts")).verifySignature(sums, signature.body, keys) ?? refuse(
    `Its checksums are not signed by any valid key that ${provider.host} lists for it, so the release may ` +
      "have been altered. Tell its publisher.",
  );
  if (found.kind === "signed" && found.expired && env.OPENTOFU_ENFORCE_GPG_EXPIRATION === "true") {
    refuse(`Its signing key ${found.keyId} has expired, which OPENTOFU_ENFORCE_GPG_EXPIRATION rules out.`);
  }
  return found;
}

/** Pairs of a file's name and its `zh:` checksum. */
function parseSums(sums: Uint8Array): [string, string][] {
  const lines = new TextDecoder().decode(sums).matchAll(/^([\da-f]{64})[ \t]+\*?(\S+)/gim);
  return [...lines].map(([, digest, name]) => [name!, `zh:${digest!.toLowerCase()}`]);
}

/** The `h1:` checksums in a registry's `packages`, for each platform whose archive the release's own list has. */
function reportedHashes(packages: unknown, releaseHashes: readonly string[]): string[] {
  return Object.values(fieldsOf(packages)).map((entry) => stringsOf(fieldsOf(entry).hashes))
    .filter((hashes) => hashes.some((hash) => releaseHashes.includes(hash)))
    .flat().filter((hash) => /^h1:[A-Za-z\d+/]{43}=$/.test(hash));
}

/** Authenticates a release. The signature covers the list of checksums, and that list covers the archive. */
async function verifiedPackage(
  network: Network,
  provider: ProviderAddress,
  version: string,
  platform: string,
  answer: JsonResponse,
  retries: number | undefined,
): Promise<ProviderPackage> {
  const { url, json } = answer;
  const refuse = (rule: string): never => fail(`Cannot install ${formatProvider(provider)} ${version}`, rule);
  if (`${json.os}_${json.arch}` !== platform) invalidAnswer(url, `It describes no package for ${platform}.`);
  const download = urlField(json, "download_url", url);
  const sumsUrl = urlField(json, "shasums_url", url);
  const { body } = await network.http.get(sumsUrl);
  const authentication = await authenticate(network, provider, answer, body, refuse);
  const sums = parseSums(body);
  const checksum = `zh:${String(json.shasum).toLowerCase()}`;
  if (!sums.some(([name, listed]) => name === json.filename && listed === checksum)) {
    refuse(
      `${provider.host} gives the checksum ${checksum} for ${json.filename}, but ${
        displayUrl(sumsUrl)
      } does ` +
        "not, so the release may have been altered. Tell its publisher.",
    );
  }
  const releaseHashes = sums.map(([, listed]) => listed);
  return {
    origin: displayUrl(download),
    authentication,
    published: [checksum],
    releaseHashes,
    reportedHashes: reportedHashes(json.packages, releaseHashes),
    content: {
      kind: "download",
      // The registry's token is not sent to the servers that hold its files.
      save: async (path, onProgress) =>
        (await network.http.download(download, path, { onProgress, retries })).sha256,
    },
  };
}

async function releasesOf(
  network: Network,
  provider: ProviderAddress,
  warn: (diagnostic: Diagnostic) => void,
  { platform = PLATFORM, downloadRetries }: RemoteSourceOptions,
): Promise<ProviderRelease[]> {
  const retries = providerRetries(network.env, downloadRetries);
  const { url, token } = await network.service(provider.host, "providers.v1");
  const get = (path: string): Promise<JsonResponse | undefined> =>
    ifFound(network.http.getJson(new URL(`${provider.namespace}/${provider.type}/${path}`, url), { token }));
  const listing = await get("versions");
  if (listing === undefined) return [];
  for (const text of stringsOf(listing.json.warnings)) {
    warn(warning(`${provider.host} has a notice about ${provider.namespace}/${provider.type}`, text));
  }
  const listed = listedVersions(listing);

  async function locate({ version, platforms }: ListedVersion): Promise<ProviderPackage | string> {
    const answer = await get(`${version}/download/${platform.replace("_", "/")}`);
    const protocols = stringsOf(answer?.json.protocols);
    if (answer && hasSupportedProtocol(protocols)) {
      return await verifiedPackage(network, provider, version, platform, answer, retries);
    }
    const problem = answer
      ? `It speaks plugin protocol ${protocols.join(", ")}, and holdfast speaks 5 and 6.`
      : lacksPlatform(provider.host, platforms.filter((other) => other !== platform), platform);
    const usable = newest(
      listed.filter((other) =>
        other.version !== version && hasSupportedProtocol(other.protocols) &&
        other.platforms.includes(platform)
      ),
    );
    const where = platform === PLATFORM ? "here" : "there";
    return usable ? `${problem} The newest version that runs ${where} is ${usable.version}.` : problem;
  }
  return listed.map((entry) => ({ version: entry.version, locate: () => locate(entry) }));
}

/** The provider registry at `host`. */
export function registry(
  network: Network,
  host: string,
  warn: (diagnostic: Diagnostic) => void,
  options: RemoteSourceOptions = {},
): PackageSource {
  return {
    name: host,
    releases: (provider: ProviderAddress) => releasesOf(network, provider, warn, options),
  };
}
