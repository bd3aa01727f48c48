import { lookup } from "node:dns/promises";
import type { Arguments } from "../../values/mod.ts";
import type { Profile } from "../shared_files.ts";
import { type Api, APIS } from "./apis.ts";

export interface Endpoint {
  readonly url: URL;
  /** The region to sign for. */
  readonly region: string;
}

/** Where the provider would send a call that it signed for `region`. Rejects what is not a region. */
export type Endpoints = (api: Api, region: string) => Promise<Endpoint>;

interface Partition {
  /** Strict, since a region becomes part of a host name. */
  readonly regions: RegExp;
  readonly domain: string;
  readonly globalDomain: string;
  readonly globalRegion: string;
  /** What FIPS adds to a service's name. Undefined where there are no such endpoints. */
  readonly fipsSuffix?: string;
}

const PARTITIONS: readonly Partition[] = [{
  regions: /^(af|ap|ca|eu|il|me|mx|sa|us)-[a-z]+-\d+$/,
  domain: "amazonaws.com",
  globalDomain: "amazonaws.com",
  globalRegion: "us-east-1",
  fipsSuffix: "-fips",
}, {
  regions: /^us-gov-[a-z]+-\d+$/,
  domain: "amazonaws.com",
  globalDomain: "us-gov.amazonaws.com",
  globalRegion: "us-gov-west-1",
  fipsSuffix: "",
}, {
  regions: /^cn-[a-z]+-\d+$/,
  domain: "amazonaws.com.cn",
  globalDomain: "amazonaws.com.cn",
  globalRegion: "cn-northwest-1",
}];

/** The `endpoints` block, then the environment, then the shared config file. Undefined if none names one. */
export function configuredEndpoint(
  given: Arguments,
  profile: Profile,
  name: string,
  id: string,
  oldVariables: readonly string[] = [],
): string | undefined {
  const inBlocks = new Set(given.each("endpoints").flatMap((block) => block.text(`endpoints.${name}`) ?? []));
  if (inBlocks.size > 1) given.refuse(`several "endpoints" blocks name "${name}".`);
  const variables = [`AWS_ENDPOINT_URL_${id.toUpperCase()}`, ...oldVariables, "AWS_ENDPOINT_URL"];
  const inEnvironment = (profile.ignoresEndpoints ? oldVariables : variables).map((key) => given.env[key]);
  const text = [...inBlocks, ...inEnvironment, profile.endpoint(id)].find(Boolean);
  if (text === undefined) return undefined;
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.search) return text;
  return given.refuse(`the endpoint of "${name}" is not a plain http or https URL.`);
}

function hostExists(host: string): Promise<boolean> {
  return lookup(host).then(() => true, (thrown) => thrown.code !== "ENOTFOUND");
}

/** Throws if the endpoints of the block's own region, `home`, are not known. */
export function endpointsOf(
  given: Arguments,
  profile: Profile,
  home: string,
  fips: boolean,
  exists: (host: string) => Promise<boolean> = hostExists,
): Endpoints {
  const configured = new Map(APIS.map((api) => [api, configuredEndpoint(given, profile, api.name, api.id)]));
  const partitionOf = (region: string): Partition => {
    const partition = PARTITIONS.find(({ regions }) => regions.test(region) && regions.test(home));
    if (partition && (!fips || partition.fipsSuffix !== undefined)) return partition;
    return given.refuse(
      `holdfast does not know the ${fips ? "FIPS " : ""}endpoints of the region "${region}".`,
    );
  };
  if ([...configured.values()].includes(undefined)) partitionOf(home);

  return async (api, region) => {
    const url = configured.get(api);
    if (url !== undefined) return { url: new URL(url), region };
    const { domain, globalDomain, globalRegion, fipsSuffix } = partitionOf(region);
    const rest = api.global ? globalDomain : `${region}.${domain}`;
    // Like the provider, it uses the ordinary endpoint in a region that has none for FIPS.
    const suffix = fips && fipsSuffix && await exists(`${api.name}${fipsSuffix}.${rest}`) ? fipsSuffix : "";
    return {
      url: new URL(`https://${api.name}${suffix}.${rest}`),
      region: api.global ? globalRegion : region,
    };
  };
}
