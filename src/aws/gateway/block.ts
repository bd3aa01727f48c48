import type { NodeHttpHandler } from "@smithy/node-http-handler";
import type { GatewayOptions } from "../../gateway/mod.ts";
import {
  Arguments,
  isMapping,
  isSequence,
  isWhollyKnown,
  listValue,
  nullValue,
  objectValue,
  setValue,
  stringValue,
  type Value,
  withMarks,
} from "../../values/mod.ts";
import {
  assumedRole,
  type CredentialSettings,
  credentialSettings,
  webIdentityRole,
} from "../credential_settings.ts";
import { type Profile, readProfile } from "../shared_files.ts";
import { requestHandler, type TransportSettings, transportSettings } from "../transport.ts";
import { APIS } from "./apis.ts";
import { configuredEndpoint, type Endpoints, endpointsOf } from "./endpoints.ts";
import { type Principal, principalOf } from "./principal.ts";

/** What one provider block would do by itself: where it sends, how, and as whom. */
export interface Block {
  /** That of the objects that name none. */
  readonly region: string;
  readonly endpoints: Endpoints;
  readonly principal: Principal;
  transport(): Promise<NodeHttpHandler>;
  /** Ends its connections. */
  close(): void;
}

/** The provider waits for ever. This only ends a connection that has died without a word. */
const CALL_TIMEOUT_MS = 300_000;
const CREDENTIALS_TIMEOUT_MS = 15_000;
/** The arguments that have no say in where a call goes or in who makes it. */
const IRRELEVANT = /^(default_tags|ignore_tags|tag_policy_compliance|(allowed|forbidden)_account_ids|s3_.*)$/;

function refuse(problem: string): never {
  throw new Error(problem);
}

function requireReadable(config: Value): void {
  // Older ones send loopback calls to `http_proxy`, and do not all read endpoints from the environment.
  if (!isMapping(config) || !config.entries.has("no_proxy")) {
    refuse("this version of the provider is too old.");
  }
  for (const [name, value] of config.entries) {
    if (!isWhollyKnown(value) && !IRRELEVANT.test(name)) refuse(`"${name}" is not known until the apply.`);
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

/** Unlike the s3 backend, the provider lets `http_proxy` serve for HTTPS, and an empty proxy means none. */
function transportOf(given: Arguments, profile: Profile): TransportSettings {
  const settings = transportSettings(given);
  const httpProxy = given.literal("http_proxy") === "" ? undefined : settings.httpProxy;
  const httpsProxy = settings.httpsProxy ?? (given.has("http_proxy") ? httpProxy : undefined);
  const { ca_bundle: bundle } = profile.values;
  return {
    ...settings,
    httpProxy,
    httpsProxy: given.literal("https_proxy") === "" ? undefined : httpsProxy,
    caBundlePath: settings.caBundlePath ?? (bundle && given.resolve(bundle)),
  };
}

/** Throws the reason where the gateway cannot be sure to do as the provider would. */
export async function readBlock(
  config: Value,
  { dir, env }: Pick<GatewayOptions, "dir" | "env">,
): Promise<Block> {
  requireReadable(config);
  const given = new Arguments(config, dir, env, refuse);
  const credentials = credentialsOf(given);
  const profile = await readProfile(credentials);
  const region = given.text("region", "AWS_REGION", "AWS_DEFAULT_REGION") ?? profile.values.region ??
    refuse("no region is set in the block, the environment or the profile.");
  const isOn = (name: string): boolean =>
    given.flag(name) || (env[`AWS_${name.toUpperCase()}`] || profile.values[name])?.toLowerCase() === "true";
  if (isOn("use_dualstack_endpoint")) {
    refuse('with "use_dualstack_endpoint" the provider accepts no endpoint but its own.');
  }
  const fips = isOn("use_fips_endpoint");
  const endpoints = endpointsOf(given, profile, region, fips);

  const settings = transportOf(given, profile);
  let handler: Promise<NodeHttpHandler> | undefined;
  const transport = (): Promise<NodeHttpHandler> =>
    handler ??= requestHandler(settings, CALL_TIMEOUT_MS, refuse);
  if (settings.caBundlePath) await transport();

  const principal = await principalOf(credentials, profile, async () => {
    const issuing = await requestHandler(settings, CREDENTIALS_TIMEOUT_MS, refuse);
    const endpoint = configuredEndpoint(given, profile, "sts", "sts", [
      "TF_AWS_STS_ENDPOINT",
      "AWS_STS_ENDPOINT",
    ]);
    return {
      sts: {
        region: given.text("sts_region") ?? region,
        endpoint,
        ignoreConfiguredEndpointUrls: true,
        useFipsEndpoint: fips && !endpoint,
        useDualstackEndpoint: false,
        requestHandler: issuing,
      },
      sso: { endpoint: configuredEndpoint(given, profile, "sso", "sso"), requestHandler: issuing },
    };
  });
  return {
    region,
    endpoints,
    principal,
    transport,
    close: () => void handler?.then((open) => open.destroy()),
  };
}

/** `config`, with the endpoint of each batched service below `url`. */
export function withEndpoints(config: Value, url: string): Value {
  const blocks = isMapping(config) ? config.entries.get("endpoints") : undefined;
  const type = blocks?.type;
  const isBlocks = type?.kind === "set" || type?.kind === "list";
  if (!isMapping(config) || !blocks || !isBlocks || type.element.kind !== "object") {
    refuse('this version of the provider has no "endpoints" block.');
  }
  const unset = [...type.element.attributes].map(([name, type]) => [name, nullValue(type)] as const);
  const ours = APIS.map(({ name }) => [name, stringValue(`${url}/${name}`)] as const);
  const given = isSequence(blocks) ? blocks.items.filter(isMapping).map(({ entries }) => entries) : [];
  const items = (given.length > 0 ? given : [unset]).map((entries) =>
    objectValue(new Map([...entries, ...ours]))
  );
  const routed = (type.kind === "set" ? setValue : listValue)(type.element, items);
  return withMarks(objectValue(new Map([...config.entries, ["endpoints", routed]])), config.marks);
}
