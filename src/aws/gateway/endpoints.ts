import type { ProviderEnvironment } from "../../gateway/mod.ts";
import { isMapping, isSequence, stringValue, transform, type Value } from "../../values/mod.ts";
import type { Arguments } from "../../values/mod.ts";
import type { Profile } from "../shared_files.ts";
import type { Origin } from "./http.ts";
import { aliased, aliasedVariables, aliasOf, endpointVariables } from "./loopback.ts";

/** The endpoints of one provider block. */
export interface Endpoints {
  /** The variables that give the provider aliases for the endpoints on this machine. */
  readonly environment: ProviderEnvironment;
  /** Whether the provider makes API calls to this host: it is one of AWS, or a configured endpoint. */
  isApiHost(hostname: string): boolean;
  /** Where to connect for an origin that the provider asked for, which may be an alias. */
  realOrigin(origin: Origin): Origin;
}

/** The domains of the API endpoints of all partitions, dual-stack ones too. */
const AWS_DOMAINS = [
  "amazonaws.com",
  "amazonaws.com.cn",
  "amazonaws.eu",
  "api.aws",
  "api.amazonwebservices.com.cn",
  "api.amazonwebservices.eu",
  "c2s.ic.gov",
  "cloud.adc-e.uk",
  "csp.hci.ic.gov",
  "sc2s.sgov.gov",
];

function isWithin(hostname: string, domain: string): boolean {
  return hostname === domain || hostname.endsWith(`.${domain}`);
}

/** The `endpoints` block, then the environment, then the shared config file. Undefined if none names one. */
export function configuredEndpoint(
  given: Arguments,
  profile: Profile,
  service: string,
  oldVariables: readonly string[] = [],
): string | undefined {
  const inBlocks = given.each("endpoints").map((block) => block.text(`endpoints.${service}`));
  const variables = [`AWS_ENDPOINT_URL_${service.toUpperCase()}`, ...oldVariables, "AWS_ENDPOINT_URL"];
  const inEnvironment = (profile.ignoresEndpoints ? oldVariables : variables).map((key) => given.env[key]);
  return [...inBlocks, ...inEnvironment, profile.endpoint(service)].find(Boolean);
}

function blockEndpoints(config: Value): string[] {
  const blocks = isMapping(config) ? config.entries.get("endpoints") : undefined;
  return (blocks && isSequence(blocks) ? blocks.items : []).filter(isMapping)
    .flatMap(({ entries }) => [...entries.values()])
    .flatMap((value) => value.kind === "string" ? [value.value] : []);
}

/** The endpoints of the shared config file, as the variables that would have the same effect. */
function profileVariables({ env }: Arguments, profile: Profile): Record<string, string> {
  if (profile.ignoresEndpoints || env.AWS_ENDPOINT_URL) return {};
  const { services, endpoint_url: general } = profile.values;
  const own = Object.entries(profile.sections.get(`services ${services}`) ?? {}).flatMap(
    ([key, endpoint]) => {
      const name = `AWS_ENDPOINT_URL_${key.replace(/\.endpoint_url$/, "").toUpperCase()}`;
      return key.endsWith(".endpoint_url") && endpoint && !env[name] ? [[name, endpoint]] : [];
    },
  );
  return { ...general && { AWS_ENDPOINT_URL: general }, ...Object.fromEntries(own) };
}

/** `config`, with aliases for the entries of its `endpoints` blocks that name this machine. */
export function withAliases(config: Value): Value {
  return transform(config, (value, [first]) => {
    const isEndpoint = value.kind === "string" && first?.kind === "attribute" && first.name === "endpoints";
    const alias = isEndpoint ? aliased(value.value) : undefined;
    return alias === undefined ? value : stringValue(alias);
  });
}

export function endpointsOf(config: Value, given: Arguments, profile: Profile): Endpoints {
  const fromProfile = profileVariables(given, profile);
  const profileAliases = aliasedVariables(fromProfile);
  const urls = [
    ...blockEndpoints(config),
    ...endpointVariables(given.env).map(([, endpoint]) => endpoint),
    ...Object.values(fromProfile),
  ].flatMap((endpoint) => URL.parse(endpoint) ?? []);
  const domains = [...AWS_DOMAINS, ...urls.map(({ hostname }) => aliasOf(hostname) ?? hostname)];
  return {
    environment: {
      // A variable outranks the whole file, so the file's other endpoints have to become variables too.
      ...Object.keys(profileAliases).length > 0 && { ...fromProfile, ...profileAliases },
      ...aliasedVariables(given.env),
    },
    isApiHost: (hostname: string): boolean => domains.some((domain) => isWithin(hostname, domain)),
    realOrigin(origin: Origin): Origin {
      for (const { hostname, port } of urls) {
        const alias = aliasOf(hostname);
        if (alias === undefined || port !== origin.port || !isWithin(origin.hostname, alias)) continue;
        // Some services put a bucket or an account before the endpoint's host.
        return { ...origin, hostname: origin.hostname.slice(0, -alias.length) + hostname };
      }
      return origin;
    },
  };
}
