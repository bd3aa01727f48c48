/** Fetches keys from each kind of source: STS, SSO, a process, the container and the instance. */
import { resolve } from "node:path";
import type {
  AssumeRoleCommandInput,
  AssumeRoleWithWebIdentityCommandInput,
  STSClientConfig,
} from "@aws-sdk/client-sts";
import type { NodeHttpHandler } from "@smithy/node-http-handler";
import { childOutput, type Environment, sha256, shellCommand } from "../platform/mod.ts";
import { httpSender } from "../platform/network/http.ts";
import type {
  AssumedRole,
  CredentialSettings,
  RoleSettings,
  WebIdentityRole,
} from "./credential_settings.ts";
import type { Section } from "./ini.ts";
import type { CredentialSource } from "./profile_chain.ts";

export interface Keys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

/** How to reach the services that hand out credentials. */
export interface CredentialServices {
  readonly sts: STSClientConfig;
  readonly sso: { readonly endpoint?: string; readonly requestHandler: NodeHttpHandler };
}

const METADATA_TIMEOUT_MS = 2000;

/** Keys as STS, a process and the metadata service all name them. */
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

async function assume(
  services: CredentialServices,
  credentials: Keys,
  input: AssumeRoleCommandInput,
): Promise<Keys> {
  const { STS } = await import("@aws-sdk/client-sts");
  return keysOf((await new STS({ ...services.sts, credentials }).assumeRole(input)).Credentials);
}

async function assumeByToken(
  services: CredentialServices,
  input: AssumeRoleWithWebIdentityCommandInput,
): Promise<Keys> {
  const { STS } = await import("@aws-sdk/client-sts");
  return keysOf((await new STS(services.sts).assumeRoleWithWebIdentity(input)).Credentials);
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

export function fromRole(services: CredentialServices, base: Keys, role: AssumedRole): Promise<Keys> {
  return assume(services, base, {
    ...roleInput(role),
    ExternalId: role.externalId,
    SourceIdentity: role.sourceIdentity,
    Tags: unlessEmpty(Object.entries(role.tags).map(([Key, Value]) => ({ Key, Value }))),
    TransitiveTagKeys: unlessEmpty(role.transitiveTagKeys),
  });
}

/** The file is read each time, since its issuer replaces the token before it expires. */
async function fromWebIdentity(
  services: CredentialServices,
  role: WebIdentityRole,
  dir: string,
): Promise<Keys> {
  const token = "text" in role.token
    ? role.token.text
    : await Deno.readTextFile(resolve(dir, role.token.path));
  return await assumeByToken(services, { ...roleInput(role), WebIdentityToken: token.trim() });
}

/** IMDSv2. The SDK takes another endpoint only from the environment, which providers would inherit. */
async function fromMetadataAt(endpoint: string): Promise<Keys> {
  // A proxy is another machine, with credentials of its own.
  const send = httpSender({}, METADATA_TIMEOUT_MS);
  const ask = async (method: string, path: string, headers: Record<string, string>): Promise<string> => {
    const { status, body } = await send({ method, url: new URL(`/latest/${path}`, endpoint), headers });
    if (status !== 200) throw new Error(`the metadata service at ${endpoint} answered ${status}`);
    return new TextDecoder().decode(body).trim();
  };
  const token = await ask("PUT", "api/token", { "x-aws-ec2-metadata-token-ttl-seconds": "60" });
  const get = (role: string): Promise<string> =>
    ask("GET", `meta-data/iam/security-credentials/${role}`, { "x-aws-ec2-metadata-token": token });
  const issued = JSON.parse(await get(await get(""))) as Issued & { Token: string; Expiration: string };
  return keysOf({ ...issued, SessionToken: issued.Token, Expiration: new Date(issued.Expiration) });
}

/** Runs a `credential_process` as the AWS SDK for Go does: with our standard input and error, for its prompts. */
async function fromProcess(command: string, cwd: string): Promise<Keys> {
  const output = await childOutput({ ...shellCommand(command), cwd, interactive: true });
  if (!output.success) {
    throw new Error(`the credential_process ended with ${output.signal ?? `status ${output.code}`}`);
  }
  // The parser's own message would quote the output, which is secret.
  const printed = await Promise.try(JSON.parse, output.stdout).catch(() => undefined);
  if (printed?.Version !== 1) throw new Error('the credential_process did not print JSON with "Version": 1');
  return keysOf({ ...printed, Expiration: printed.Expiration ? new Date(printed.Expiration) : undefined });
}

/** The SDK reads and refreshes the cached token. It takes its settings only from a file, so it is shown a made-up one. */
async function fromSignIn(
  sections: Readonly<Record<string, Section>>,
  services: CredentialServices,
): Promise<Keys> {
  const { fromLoginCredentials, fromSSO } = await import("@aws-sdk/credential-providers");
  const { externalDataInterceptor } = await import("@smithy/core/config");
  const text = Object.entries(sections).flatMap(([heading, values]) => [
    `[${heading}]`,
    ...Object.entries(values).flatMap(([name, value]) => value ? `${name} = ${value}` : []),
  ]).join("\n");
  const file = `holdfast-${sha256(text)}`;
  externalDataInterceptor.interceptFile(file, text);
  const fromCache = sections.default?.login_session ? fromLoginCredentials : fromSSO;
  return await fromCache({
    profile: "default",
    filepath: file,
    configFilepath: file,
    clientConfig: services.sso,
  })();
}

async function fromContainer(env: Environment): Promise<Keys | undefined> {
  if (!env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI && !env.AWS_CONTAINER_CREDENTIALS_FULL_URI) {
    return undefined;
  }
  const { fromHttp } = await import("@aws-sdk/credential-providers");
  return await fromHttp({
    awsContainerCredentialsRelativeUri: env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI,
    awsContainerCredentialsFullUri: env.AWS_CONTAINER_CREDENTIALS_FULL_URI,
    awsContainerAuthorizationToken: env.AWS_CONTAINER_AUTHORIZATION_TOKEN,
    awsContainerAuthorizationTokenFile: env.AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE,
  })();
}

async function fromInstance({ metadata }: CredentialSettings): Promise<Keys | undefined> {
  if (!metadata) return undefined;
  if (metadata.endpoint) return await fromMetadataAt(metadata.endpoint);
  return await (await import("@aws-sdk/credential-providers")).fromInstanceMetadata()();
}

export function environmentKeys({ env }: CredentialSettings): Keys | undefined {
  const accessKeyId = env.AWS_ACCESS_KEY_ID || env.AWS_ACCESS_KEY;
  const secretAccessKey = env.AWS_SECRET_ACCESS_KEY || env.AWS_SECRET_KEY;
  if (!accessKeyId || !secretAccessKey) return undefined;
  return { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN || undefined };
}

function missing(reason: string): never {
  throw new Error(reason);
}

export async function fromSource(
  source: CredentialSource,
  settings: CredentialSettings,
  services: CredentialServices,
): Promise<Keys> {
  switch (source.kind) {
    case "keys":
      return source.keys;
    case "web identity":
      return await fromWebIdentity(services, source.role, settings.dir);
    case "sign-in":
      return await fromSignIn(source.sections, services);
    case "process":
      return await fromProcess(source.command, settings.dir);
    case "environment":
      return environmentKeys(settings) ??
        missing('"credential_source" names the environment, which holds no keys');
    case "container":
      return await fromContainer(settings.env) ??
        missing('"credential_source" names a container, and this is none');
    case "instance":
      return await fromInstance(settings) ??
        missing('"credential_source" names the metadata service, which is turned off');
    case "machine":
      return await fromContainer(settings.env) ?? await fromInstance(settings) ??
        missing("the block, the environment and the shared files hold none");
  }
}
