import { messageOf } from "../../diagnostics/mod.ts";
import type { CredentialSettings } from "../credential_settings.ts";
import {
  awsCredentials,
  type Credentials,
  fixedKeys,
  type Issuers,
  type Keys,
  PROFILE_SOURCES,
  reachesProfile,
} from "../credentials.ts";
import type { Profile } from "../shared_files.ts";

/** What a provider's signature tells of its keys. */
export type Signer = Pick<Keys, "accessKeyId" | "sessionToken">;

/** Whom the gateway signs as, for one provider block. */
export interface Principal extends Pick<Credentials, "current" | "renew"> {
  /** The account's id where the settings name it, and otherwise the access key's. */
  readonly account: string;
  /** False if the provider's keys show that it is someone else. */
  couldBe(signer: Signer): boolean;
}

type Section = Profile["values"];

/** Each would prompt a second time, or may give other keys to another caller. */
const UNREPEATABLE = ["credential_process", "mfa_serial", "login_session", "ec2_metadata_service_endpoint"];

/** The SDK reads a `credential_source` with this process's settings, and not with those of the block. */
function isReadAlike(source: string, { env, metadata }: CredentialSettings): boolean {
  if (source === "Ec2InstanceMetadata") return metadata !== undefined && metadata.endpoint === undefined;
  const names = Object.keys({ ...env, ...Deno.env.toObject() }).filter((name) => name.startsWith("AWS_"));
  return names.every((name) => env[name] === Deno.env.get(name));
}

/** The provider's SDK and ours rank the sources within a profile differently, so there must be only one. */
function doubtAbout(name: string, section: Section, settings: CredentialSettings): string | undefined {
  const unrepeatable = UNREPEATABLE.find((key) => section[key]);
  if (unrepeatable) return `uses "${unrepeatable}"`;
  const { role_arn: role, source_profile: parent, credential_source: source } = section;
  const sources = new Set(PROFILE_SOURCES.filter((key) => section[key]).map((key) => key.split("_")[0]));
  const isOwnSource = parent === name && sources.has("aws") && sources.size === 2;
  const bases = [parent, source, section.web_identity_token_file].filter(Boolean);
  if ((sources.size > 1 && !isOwnSource) || bases.length !== (role ? 1 : 0)) {
    return "does not name exactly one source of credentials";
  }
  return source && !isReadAlike(source, settings) ? 'uses "credential_source"' : undefined;
}

function requirePlainProfiles(settings: CredentialSettings, { source, sections }: Profile): void {
  const names = new Set([source.profile]);
  for (const name of names) {
    const section = sections[name] ?? {};
    const doubt = doubtAbout(name, section, settings);
    if (doubt) {
      throw new Error(
        `the profile "${name}" ${doubt}, so holdfast cannot be sure to sign as the provider does.`,
      );
    }
    if (section.source_profile) names.add(section.source_profile);
  }
}

function ofKeys(keys: Keys): Principal {
  const current = (): Promise<Keys> => Promise.resolve(keys);
  return {
    account: keys.accessKeyId,
    current,
    renew: current,
    couldBe: ({ accessKeyId, sessionToken }) =>
      accessKeyId === keys.accessKeyId && sessionToken === keys.sessionToken,
  };
}

/** Obtains keys now, since a provider that has been pointed at the gateway cannot go back. Throws why not. */
export async function principalOf(
  settings: CredentialSettings,
  profile: Profile,
  issuers: () => Promise<Issuers>,
): Promise<Principal> {
  const fixed = settings.roles.length === 0 && fixedKeys(settings);
  if (fixed) return ofKeys(fixed);
  const fromFiles = reachesProfile(settings);
  if (fromFiles) requirePlainProfiles(settings, profile);
  const credentials = awsCredentials(settings, await issuers());
  const first = await credentials.current().catch((thrown) => {
    throw new Error(`holdfast could not get the block's credentials: ${messageOf(thrown)}`);
  });
  if (!first.expiration) return ofKeys(first);
  const { role_arn: profileRole, sso_account_id: ssoAccount } = fromFiles ? profile.values : {} as Section;
  const role = (settings.roles.at(-1) ?? settings.webIdentity)?.arn ??
    (fromFiles ? profileRole : settings.env.AWS_ROLE_ARN);
  return {
    // A machine has one role, whichever block asks for it.
    account: role?.split(":")[4] ?? ssoAccount ?? "machine",
    current: credentials.current,
    renew: credentials.renew,
    // The provider has a session of its own. It can only be seen not to be one, or to be the one that ours came from.
    couldBe: ({ accessKeyId, sessionToken }) =>
      sessionToken !== undefined && accessKeyId !== fixedKeys(settings)?.accessKeyId,
  };
}
