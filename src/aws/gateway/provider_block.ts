import type { GatewayOptions } from "../../gateway/mod.ts";
import { proxiesByRules } from "../../platform/network/proxies.ts";
import { isMapping, objectValue, stringValue, type Value } from "../../values/mod.ts";
import { Arguments } from "../../values/mod.ts";
import {
  assumedRole,
  type CredentialSettings,
  credentialSettings,
  profileSettings,
  webIdentityRole,
} from "../credential_settings.ts";
import type { CredentialServices } from "../credential_sources.ts";
import { type Profile, readProfile } from "../shared_files.ts";
import { readAuthorities, requestHandler, type TransportSettings, transportSettings } from "../transport.ts";
import { configuredEndpoint, type Endpoints, endpointsOf, withAliases } from "./endpoints.ts";
import { createForwarder, type Forwarder } from "./forwarder.ts";
import { Identities } from "./identities.ts";
import { type Principal, principalOf } from "./principal.ts";

/** One `provider "aws"` block as the gateway needs it: its endpoints, its way to AWS, and its credentials. */
export interface AwsProviderBlock {
  /** The region of the objects that name none. */
  readonly region: string;
  readonly endpoints: Endpoints;
  readonly forwarder: Forwarder;
  readonly identities: Identities;
  readonly principal: Principal;
  /** The certificates that the block trusts, as PEM. */
  readonly authorities: string;
  /** The block's configuration, changed to use the proxy at `proxyUrl` and to trust the file at `bundlePath`. */
  proxied(proxyUrl: string, bundlePath: string): Value;
}

/** Where a machine or a container gets its own credentials. Those calls do not go through the gateway. */
const METADATA_HOSTS = [
  "169.254.169.254",
  "169.254.170.2",
  "169.254.170.23",
  "[fd00:ec2::254]",
  "[fd00:ec2::23]",
];
/** Keeps `no_proxy` from being empty. The provider would then use NO_PROXY, and some calls would bypass the gateway. */
const NO_HOST = "none.invalid";
const CREDENTIALS_TIMEOUT_MS = 15_000;

function refuse(problem: string): never {
  throw new Error(problem);
}

function requireReadable(config: Value): void {
  // Older providers take their proxies from the environment alone, and do not all read endpoints from there.
  if (!isMapping(config) || !config.entries.has("no_proxy")) {
    refuse("this version of the provider is too old.");
  }
}

function credentialsOf(given: Arguments): CredentialSettings {
  const roles = given.each("assume_role");
  const [webIdentity] = given.each("assume_role_with_web_identity");
  if (webIdentity && given.env.TF_AWS_WEB_IDENTITY_TOKEN) refuse("TF_AWS_WEB_IDENTITY_TOKEN is set.");
  return credentialSettings(given, {
    // The provider skips a lone block without a role, which is how modules make the role optional.
    roles: roles.length === 1 && !roles[0]!.has("assume_role.role_arn") ? [] : roles.map(assumedRole),
    webIdentity: webIdentity && webIdentityRole(webIdentity),
    configFile: given.env.AWS_CONFIG_FILE,
  });
}

function transportOf(given: Arguments, profile: Profile): TransportSettings {
  const settings = transportSettings(given);
  const { ca_bundle: bundle } = profile.values;
  return { ...settings, caBundlePath: settings.caBundlePath ?? (bundle && given.resolve(bundle)) };
}

async function credentialServicesOf(
  given: Arguments,
  profile: Profile,
  region: string,
  settings: TransportSettings,
): Promise<CredentialServices> {
  const isOn = (name: string): boolean =>
    given.flag(name) ||
    (given.env[`AWS_${name.toUpperCase()}`] || profile.values[name])?.toLowerCase() === "true";
  const handler = await requestHandler(settings, CREDENTIALS_TIMEOUT_MS, refuse);
  const endpoint = configuredEndpoint(given, profile, "sts", ["TF_AWS_STS_ENDPOINT", "AWS_STS_ENDPOINT"]);
  return {
    sts: {
      region: given.text("sts_region") ?? region,
      endpoint,
      ignoreConfiguredEndpointUrls: true,
      useFipsEndpoint: isOn("use_fips_endpoint") && !endpoint,
      useDualstackEndpoint: isOn("use_dualstack_endpoint") && !endpoint,
      requestHandler: handler,
    },
    sso: { endpoint: configuredEndpoint(given, profile, "sso"), requestHandler: handler },
  };
}

/** Throws the reason where the gateway cannot be sure to send as the provider would. */
export async function readProviderBlock(
  config: Value,
  { dir, env }: Pick<GatewayOptions, "dir" | "env">,
): Promise<AwsProviderBlock> {
  requireReadable(config);
  const given = new Arguments(config, dir, env, refuse);
  const profile = await readProfile(profileSettings(given, env.AWS_CONFIG_FILE));
  const region = given.text("region", "AWS_REGION", "AWS_DEFAULT_REGION") ?? profile.values.region ??
    "us-east-1";
  const settings = transportOf(given, profile);
  const trusted = await readAuthorities(settings, refuse);
  const identities = new Identities();
  let services: Promise<CredentialServices> | undefined;
  const proxyFor = proxiesByRules(settings);
  const direct = METADATA_HOSTS.filter((hostname) => !proxyFor({ protocol: "http:", hostname, port: "" }));
  return {
    region,
    identities,
    authorities: trusted,
    endpoints: endpointsOf(config, given, profile),
    forwarder: createForwarder(settings, trusted),
    principal: principalOf(
      () => credentialsOf(given),
      profile,
      () => services ??= credentialServicesOf(given, profile, region, settings),
      identities,
    ),
    proxied(proxyUrl: string, bundlePath: string): Value {
      const own = {
        http_proxy: proxyUrl,
        https_proxy: proxyUrl,
        no_proxy: [NO_HOST, ...direct].join(",").replace(/[[\]]/g, ""),
        custom_ca_bundle: bundlePath,
      };
      const aliased = withAliases(config);
      const entries = new Map(isMapping(aliased) ? aliased.entries : []);
      for (const [name, text] of Object.entries(own)) entries.set(name, stringValue(text));
      return objectValue(entries);
    },
  };
}
