import { callbackify } from "node:util";
import type {
  AssumeRoleCommandInput,
  AssumeRoleWithWebIdentityCommandInput,
  STSClientConfig,
} from "@aws-sdk/client-sts";
import type { NodeHttpHandler } from "@smithy/node-http-handler";
import { childOutput, shellCommand } from "../platform/mod.ts";
import type {
  AssumedRole,
  CredentialSettings,
  RoleSettings,
  WebIdentityRole,
} from "./credential_settings.ts";
import { readProfile } from "./shared_files.ts";

export interface Keys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

/** How to reach the services that hand out credentials. */
export interface Issuers {
  readonly sts: STSClientConfig;
  readonly sso: { readonly endpoint?: string; readonly requestHandler: NodeHttpHandler };
}

export interface Credentials {
  /** From a cache, which is renewed shortly before the keys expire. */
  current(): Promise<Keys>;
  /** Asks the source again, since AWS has turned `rejected` down. */
  renew(rejected: Keys): Promise<Keys>;
  /** False where asking again can never give other keys. */
  readonly renewable: boolean;
}

const RENEW_BEFORE_MS = 300_000;
const RENEW_INTERVAL_MS = 10_000;
const METADATA_TIMEOUT_MS = 2000;
/** The settings of a profile that each name a source of keys. */
export const PROFILE_SOURCES: readonly string[] = [
  "aws_access_key_id",
  "role_arn",
  "credential_process",
  "sso_session",
  "sso_start_url",
  "login_session",
];

interface Issued {
  readonly AccessKeyId?: string;
  readonly SecretAccessKey?: string;
  readonly SessionToken?: string;
  readonly Expiration?: Date;
}

function keysOf({ AccessKeyId, SecretAccessKey, SessionToken, Expiration }: Issued = {}): Keys {
  if (!AccessKeyId || !SecretAccessKey) throw new Error("the answer holds no credentials");
  return {
    accessKeyId: AccessKeyId,
    secretAccessKey: SecretAccessKey,
    sessionToken: SessionToken,
    expiration: Expiration,
  };
}

async function assume(issuers: Issuers, credentials: Keys, input: AssumeRoleCommandInput): Promise<Keys> {
  const { STS } = await import("@aws-sdk/client-sts");
  return keysOf((await new STS({ ...issuers.sts, credentials }).assumeRole(input)).Credentials);
}

async function assumeByToken(issuers: Issuers, input: AssumeRoleWithWebIdentityCommandInput): Promise<Keys> {
  const { STS } = await import("@aws-sdk/client-sts");
  return keysOf((await new STS(issuers.sts).assumeRoleWithWebIdentity(input)).Credentials);
}

function unlessEmpty<T>(items: readonly T[]): T[] | undefined {
  return items.length > 0 ? [...items] : undefined;
}

function roleInput(role: RoleSettings): AssumeRoleCommandInput {
  return {
    RoleArn: role.arn,
    RoleSessionName: role.sessionName || `holdfast-${Date.now()}`,
    DurationSeconds: role.durationSeconds,
    Policy: role.policy,
    PolicyArns: unlessEmpty(role.policyArns.map((arn) => ({ arn }))),
  };
}

function fromRole(issuers: Issuers, base: Keys, role: AssumedRole): Promise<Keys> {
  return assume(issuers, base, {
    ...roleInput(role),
    ExternalId: role.externalId,
    SourceIdentity: role.sourceIdentity,
    Tags: unlessEmpty(Object.entries(role.tags).map(([Key, Value]) => ({ Key, Value }))),
    TransitiveTagKeys: unlessEmpty(role.transitiveTagKeys),
  });
}

/** The file is read each time, since its issuer replaces the token before it expires. */
async function fromWebIdentity(issuers: Issuers, role: WebIdentityRole): Promise<Keys> {
  const token = "text" in role.token ? role.token.text : await Deno.readTextFile(role.token.path);
  return await assumeByToken(issuers, { ...roleInput(role), WebIdentityToken: token.trim() });
}

/** IMDSv2. The SDK takes another endpoint only from the environment, which providers would inherit. */
async function fromMetadataAt(endpoint: string): Promise<Keys> {
  const ask = async (method: string, path: string, headers: Record<string, string>): Promise<string> => {
    const signal = AbortSignal.timeout(METADATA_TIMEOUT_MS);
    const reply = await fetch(new URL(`/latest/${path}`, endpoint), { method, headers, signal });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`the metadata service at ${endpoint} answered ${reply.status}`);
    return text.trim();
  };
  const token = await ask("PUT", "api/token", { "x-aws-ec2-metadata-token-ttl-seconds": "60" });
  const get = (role: string): Promise<string> =>
    ask("GET", `meta-data/iam/security-credentials/${role}`, { "x-aws-ec2-metadata-token": token });
  const issued = JSON.parse(await get(await get(""))) as Issued & { Token: string; Expiration: string };
  return keysOf({ ...issued, SessionToken: issued.Token, Expiration: new Date(issued.Expiration) });
}

/** Runs a `credential_process` as the AWS SDK for Go does: with our standard input and error, for its prompts. */
async function runCredentialProcess(command: string): Promise<{ stdout: string }> {
  const output = await childOutput({ ...shellCommand(command), interactive: true });
  if (output.success) return output;
  throw new Error(`the credential_process ended with ${output.signal ?? `status ${output.code}`}`);
}

async function fromProfile(settings: CredentialSettings, issuers: Issuers): Promise<Keys | undefined> {
  const { values, source } = await readProfile(settings);
  if (!PROFILE_SOURCES.some((name) => values[name])) return undefined;
  const { fromIni } = await import("@aws-sdk/credential-providers");
  const { externalDataInterceptor } = await import("@smithy/core/config");
  // The SDK calls this in place of Node's `exec`, also for a profile that it reaches by `source_profile`.
  externalDataInterceptor.interceptToken("exec", callbackify(runCredentialProcess));
  return await fromIni({
    ...source,
    clientConfig: issuers.sso,
    roleAssumer: (base, input) => assume(issuers, base, input),
    roleAssumerWithWebIdentity: (input) => assumeByToken(issuers, input),
  })();
}

async function fromMachine({ env, metadata }: CredentialSettings): Promise<Keys> {
  if (env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI || env.AWS_CONTAINER_CREDENTIALS_FULL_URI) {
    const { fromHttp } = await import("@aws-sdk/credential-providers");
    return await fromHttp({
      awsContainerCredentialsRelativeUri: env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI,
      awsContainerCredentialsFullUri: env.AWS_CONTAINER_CREDENTIALS_FULL_URI,
      awsContainerAuthorizationToken: env.AWS_CONTAINER_AUTHORIZATION_TOKEN,
      awsContainerAuthorizationTokenFile: env.AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE,
    })();
  }
  if (!metadata) throw new Error("the block, the environment and the shared files hold none");
  if (metadata.endpoint) return await fromMetadataAt(metadata.endpoint);
  return await (await import("@aws-sdk/credential-providers")).fromInstanceMetadata()();
}

function environmentKeys({ env }: CredentialSettings): Keys | undefined {
  const accessKeyId = env.AWS_ACCESS_KEY_ID || env.AWS_ACCESS_KEY;
  const secretAccessKey = env.AWS_SECRET_ACCESS_KEY || env.AWS_SECRET_KEY;
  if (!accessKeyId || !secretAccessKey) return undefined;
  return { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN || undefined };
}

/** Keys that are written in the block or the environment, if they are the ones that count. */
export function fixedKeys(settings: CredentialSettings): Keys | undefined {
  if (settings.webIdentity) return undefined;
  return settings.keys ?? (settings.profile === undefined ? environmentKeys(settings) : undefined);
}

function environmentRole({ env, profile }: CredentialSettings): WebIdentityRole | undefined {
  const { AWS_ROLE_ARN: arn, AWS_WEB_IDENTITY_TOKEN_FILE: path, AWS_ROLE_SESSION_NAME: sessionName } = env;
  return profile === undefined && arn && path
    ? { arn, sessionName, policyArns: [], token: { path } }
    : undefined;
}

/** Whether the search for keys gets as far as the shared files. */
export function reachesProfile(settings: CredentialSettings): boolean {
  return !(settings.webIdentity ?? fixedKeys(settings) ?? environmentRole(settings));
}

/** The peers' order: the block, then the environment, then the shared files, then the machine. */
async function baseKeys(settings: CredentialSettings, issuers: Issuers): Promise<Keys> {
  if (settings.webIdentity) return await fromWebIdentity(issuers, settings.webIdentity);
  const fixed = fixedKeys(settings);
  if (fixed) return fixed;
  const role = environmentRole(settings);
  if (role) return await fromWebIdentity(issuers, role);
  return await fromProfile(settings, issuers) ?? await fromMachine(settings);
}

/** Nothing is asked until the first use. */
export function awsCredentials(settings: CredentialSettings, issuers: Issuers): Credentials {
  let cached: Keys | undefined;
  let loading: Promise<Keys> | undefined;
  let askedMs = -Infinity;
  const load = (): Promise<Keys> =>
    loading ??= (async (): Promise<Keys> => {
      askedMs = performance.now();
      let keys = await baseKeys(settings, issuers);
      for (const role of settings.roles) keys = await fromRole(issuers, keys, role);
      return cached = keys;
    })().finally(() => loading = undefined);
  return {
    renewable: settings.roles.length > 0 || fixedKeys(settings) === undefined,
    current(): Promise<Keys> {
      const leftMs = (cached?.expiration?.getTime() ?? Infinity) - Date.now();
      if (!cached || leftMs <= 0) return load();
      // The old keys still work, so no request waits for the new ones or fails with them.
      if (leftMs < RENEW_BEFORE_MS && performance.now() - askedMs > RENEW_INTERVAL_MS) load().catch(() => {});
      return Promise.resolve(cached);
    },
    renew: (rejected: Keys): Promise<Keys> =>
      cached && cached !== rejected ? Promise.resolve(cached) : load(),
  };
}
