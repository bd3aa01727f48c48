/** Reads the arguments about credentials that the AWS provider and the s3 backend have in common. */
import type { Environment } from "../platform/mod.ts";
import type { Arguments } from "../values/mod.ts";

export interface RoleSettings {
  readonly arn: string;
  readonly sessionName?: string;
  readonly durationSeconds?: number;
  readonly policy?: string;
  readonly policyArns: readonly string[];
}

export interface AssumedRole extends RoleSettings {
  readonly externalId?: string;
  readonly sourceIdentity?: string;
  readonly tags: Readonly<Record<string, string>>;
  readonly transitiveTagKeys: readonly string[];
}

export interface WebIdentityRole extends RoleSettings {
  readonly token: { readonly text: string } | { readonly path: string };
}

/** What selects a profile of the shared files. */
export interface ProfileSettings {
  readonly keys?: {
    readonly accessKeyId: string;
    readonly secretAccessKey: string;
    readonly sessionToken?: string;
  };
  /** The profile that the block names. Unlike AWS_PROFILE, it outranks keys in the environment. */
  readonly profile?: string;
  readonly configFiles: readonly string[];
  readonly credentialsFiles: readonly string[];
  readonly env: Environment;
}

/** All that decides which credentials a provider block or a backend block uses. */
export interface CredentialSettings extends ProfileSettings {
  /** The working folder, where relative paths start. */
  readonly dir: string;
  readonly webIdentity?: WebIdentityRole;
  /** Each is assumed with the keys of the one before. */
  readonly roles: readonly AssumedRole[];
  /** Undefined if the instance metadata service must not be asked. Without an endpoint the SDK finds it. */
  readonly metadata?: { readonly endpoint?: string };
}

const UNIT_SECONDS: Readonly<Record<string, number>> = { h: 3600, m: 60, s: 1 };
const METADATA_ENDPOINTS = { IPv4: "http://169.254.169.254", IPv6: "http://[fd00:ec2::254]" } as const;

function durationSeconds(given: Arguments, name: string): number | undefined {
  const text = given.text(name);
  if (text === undefined) return undefined;
  const parts = [...text.matchAll(/(\d+(?:\.\d+)?)([hms])/gy)];
  const seconds = parts.reduce((sum, [, count, unit]) => sum + Number(count) * UNIT_SECONDS[unit!]!, 0);
  const whole = parts.map(([part]) => part).join("") === text;
  if (whole && seconds >= 900 && seconds <= 43_200) return Math.round(seconds);
  return given.refuse(`"${name}" is "${text}". It must be a duration from 15m to 12h, such as 1h30m.`);
}

function roleIn(given: Arguments, block: string, env: Environment = {}): RoleSettings {
  return {
    arn: given.text(`${block}.role_arn`) ??
      (env.AWS_ROLE_ARN || given.refuse(`"${block}" needs "role_arn".`)),
    sessionName: given.text(`${block}.session_name`) ?? env.AWS_ROLE_SESSION_NAME,
    durationSeconds: durationSeconds(given, `${block}.duration`),
    policy: given.text(`${block}.policy`),
    policyArns: given.texts(`${block}.policy_arns`),
  };
}

/** The `assume_role` block. */
export function assumedRole(given: Arguments): AssumedRole {
  return {
    ...roleIn(given, "assume_role"),
    externalId: given.text("assume_role.external_id"),
    sourceIdentity: given.text("assume_role.source_identity"),
    tags: given.tags("assume_role.tags"),
    transitiveTagKeys: given.texts("assume_role.transitive_tag_keys"),
  };
}

export function webIdentityRole(given: Arguments): WebIdentityRole {
  const block = "assume_role_with_web_identity";
  given.oneOf(`${block}.web_identity_token`, `${block}.web_identity_token_file`);
  const text = given.text(`${block}.web_identity_token`);
  const token = text ? { text } : {
    path: given.path(`${block}.web_identity_token_file`, "AWS_WEB_IDENTITY_TOKEN_FILE") ??
      given.refuse(`"${block}" needs "web_identity_token" or "web_identity_token_file".`),
  };
  return { ...roleIn(given, block, given.env), token };
}

function metadata(given: Arguments): CredentialSettings["metadata"] {
  const name = "ec2_metadata_service_endpoint";
  const mode = given.choice(`${name}_mode`, ["IPv4", "IPv6"], "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE");
  const endpoint = given.url(name, ["AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_METADATA_URL"], "http");
  if (given.flag("skip_metadata_api_check", "AWS_EC2_METADATA_DISABLED")) return undefined;
  return { endpoint: endpoint ?? (mode && METADATA_ENDPOINTS[mode]) };
}

export function profileSettings(given: Arguments, configFile: string | undefined): ProfileSettings {
  const { env } = given;
  const [accessKeyId, secretAccessKey] = [given.text("access_key"), given.text("secret_key")];
  if (!accessKeyId !== !secretAccessKey || (given.has("token") && !accessKeyId)) {
    given.refuse('"access_key" and "secret_key" need each other, and "token" needs both.');
  }
  const files = (name: string, fallback: string): string[] =>
    (given.texts(name).length > 0 ? given.texts(name) : [fallback]).map((path) => given.resolve(path));
  return {
    keys: accessKeyId && secretAccessKey
      ? { accessKeyId, secretAccessKey, sessionToken: given.text("token") }
      : undefined,
    profile: given.text("profile"),
    configFiles: files(
      "shared_config_files",
      configFile || "~/.aws/config",
    ),
    credentialsFiles: files(
      given.oneOf("shared_credentials_files", "shared_credentials_file"),
      env.AWS_SHARED_CREDENTIALS_FILE || "~/.aws/credentials",
    ),
    env,
  };
}

/** The second argument holds what the s3 backend and the provider each read in a way of their own. */
export function credentialSettings(
  given: Arguments,
  { roles, webIdentity, configFile }: Pick<CredentialSettings, "roles" | "webIdentity"> & {
    readonly configFile?: string;
  },
): CredentialSettings {
  return {
    ...profileSettings(given, configFile),
    dir: given.resolve("."),
    webIdentity,
    roles,
    metadata: metadata(given),
  };
}
