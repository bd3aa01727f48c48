/**
 * Decides where a profile's credentials come from, as the AWS provider and Terraform's s3 backend do. A profile
 * may name several sources, and the first of these counts:
 *
 * 1. `source_profile`, except in a profile that has keys and is itself another's source
 * 2. keys
 * 3. `credential_source`
 * 4. `web_identity_token_file`
 * 5. SSO, then `login_session`
 * 6. `credential_process`
 * 7. the container or the instance
 *
 * The profile's `role_arn` is then assumed with those credentials.
 */
import type { AssumedRole, WebIdentityRole } from "./credential_settings.ts";
import type { Keys } from "./credential_sources.ts";
import type { Section } from "./ini.ts";
import type { Profile } from "./shared_files.ts";

export type CredentialSource =
  | { readonly kind: "keys"; readonly keys: Keys }
  | { readonly kind: "web identity"; readonly role: WebIdentityRole }
  /** A token that `aws sso login` or `aws login` has cached. `sections` has the settings that name it. */
  | { readonly kind: "sign-in"; readonly sections: Readonly<Record<string, Section>> }
  | { readonly kind: "process"; readonly command: string }
  /** `machine` is the container if there is one, and otherwise the instance. */
  | { readonly kind: "environment" | "container" | "instance" | "machine" };

export interface ProfileChain {
  readonly source: CredentialSource;
  /** Each is assumed with the keys of the one before. */
  readonly roles: readonly AssumedRole[];
}

const NEED_A_ROLE = ["source_profile", "credential_source", "web_identity_token_file"];
const EXCLUSIVE = [...NEED_A_ROLE, "credential_process"];
const SSO_SETTINGS = ["sso_session", "sso_start_url", "sso_region", "sso_account_id", "sso_role_name"];
const NAMED_SOURCES: ReadonlyMap<string, CredentialSource> = new Map([
  ["Environment", { kind: "environment" }],
  ["EcsContainer", { kind: "container" }],
  ["Ec2InstanceMetadata", { kind: "instance" }],
]);

function refuse(name: string, problem: string): never {
  throw new Error(`the profile "${name}" ${problem}`);
}

function validate(name: string, values: Section): void {
  const [first, second] = EXCLUSIVE.filter((setting) => values[setting]);
  if (second) refuse(name, `has "${first}" and "${second}", which exclude each other`);
  if (first && NEED_A_ROLE.includes(first) && !values.role_arn) {
    refuse(name, `has "${first}", which needs "role_arn"`);
  }
  if (!values.aws_access_key_id !== !values.aws_secret_access_key) {
    refuse(name, 'has only one of "aws_access_key_id" and "aws_secret_access_key"');
  }
  if (values.role_arn && values.mfa_serial) {
    refuse(name, 'has "mfa_serial", and holdfast cannot ask for a code');
  }
}

function roleIn(values: Section): AssumedRole | undefined {
  return !values.role_arn ? undefined : {
    arn: values.role_arn,
    sessionName: values.role_session_name,
    externalId: values.external_id || undefined,
    durationSeconds: Number(values.duration_seconds) || undefined,
    policyArns: [],
    tags: {},
    transitiveTagKeys: [],
  };
}

function signInSource(values: Section, settings: readonly string[], { sections }: Profile): CredentialSource {
  const session = `sso-session ${values.sso_session}`;
  const own = Object.fromEntries(settings.map((setting) => [setting, values[setting]]));
  return {
    kind: "sign-in",
    sections: { default: own, ...sections.has(session) && { [session]: sections.get(session)! } },
  };
}

/** The source that the profile has by itself, without `source_profile`. */
function ownSource(name: string, values: Section, profile: Profile): CredentialSource | undefined {
  const { aws_access_key_id: accessKeyId, aws_secret_access_key: secretAccessKey } = values;
  if (accessKeyId && secretAccessKey) {
    return {
      kind: "keys",
      keys: { accessKeyId, secretAccessKey, sessionToken: values.aws_session_token || undefined },
    };
  }
  if (values.credential_source) {
    return NAMED_SOURCES.get(values.credential_source) ??
      refuse(name, `has a "credential_source" that is none of ${[...NAMED_SOURCES.keys()].join(", ")}`);
  }
  const path = values.web_identity_token_file;
  if (path) return { kind: "web identity", role: { ...roleIn(values)!, token: { path } } };
  if (SSO_SETTINGS.some((setting) => values[setting])) return signInSource(values, SSO_SETTINGS, profile);
  if (values.login_session) return signInSource(values, ["login_session", "region"], profile);
  return values.credential_process ? { kind: "process", command: values.credential_process } : undefined;
}

/** `visited` names the profiles that led here by `source_profile`. */
function chainFrom(name: string, profile: Profile, visited: readonly string[]): ProfileChain {
  const values = profile.sections.get(`profile ${name}`) ?? {};
  validate(name, values);
  // A profile that is reached a second time, as one that is its own source is, lends only its own credentials.
  const isRepeated = visited.includes(name);
  const role = isRepeated ? undefined : roleIn(values);
  const isSource = visited.length > 0;
  if (role && values.source_profile && !(isSource && values.aws_access_key_id)) {
    const { source, roles } = chainFrom(values.source_profile, profile, [...visited, name]);
    return { source, roles: [...roles, role] };
  }
  const source = ownSource(name, values, profile) ??
    (isSource
      ? refuse(name, `is the "source_profile" of "${visited.at(-1)}", but has no credentials`)
      : { kind: "machine" });
  return { source, roles: role && source.kind !== "web identity" ? [role] : [] };
}

/** Throws the reason if the profile's settings contradict each other. */
export function profileChain(profile: Profile): ProfileChain {
  return chainFrom(profile.name, profile, []);
}
