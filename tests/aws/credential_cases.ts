/** Settings that could name more than one principal, each with the one that the AWS provider and the s3 backend choose. */
import { createHash } from "node:crypto";
import { roleArn, secretOf } from "./fake_aws.ts";

export interface CredentialCase {
  readonly name: string;
  /** The access key that signs, as `fake_aws.ts` names it, or the error. */
  readonly signer: string | RegExp;
  readonly credentials?: string;
  readonly config?: string;
  readonly block?: Record<string, unknown>;
  readonly env?: Record<string, string>;
}

const keys = (key: string) => `aws_access_key_id = ${key}\naws_secret_access_key = ${secretOf(key)}\n`;
const role = (name: string) => `role_arn = ${roleArn(name)}\n`;
const SSO = "sso_start_url = start\nsso_region = us-east-1\nsso_account_id = 1\nsso_role_name = admin\n";
const PROCESS = "credential_process = cat process.json\n";
const TOKEN_FILE = "web_identity_token_file = token\n";
const IN_ENV = { AWS_ACCESS_KEY_ID: "env", AWS_SECRET_ACCESS_KEY: secretOf("env") };
const POD = { AWS_ROLE_ARN: roleArn("pod"), AWS_WEB_IDENTITY_TOKEN_FILE: "token" };
const IN_BLOCK = { access_key: "block", secret_key: secretOf("block") };
const WEB = { assume_role_with_web_identity: { role_arn: roleArn("web"), web_identity_token: "a-jwt" } };
const BASE = `[base]\n${keys("base")}`;

const cachedToken = (name: string) => [
  `.aws/sso/cache/${createHash("sha1").update(name).digest("hex")}.json`,
  '{"accessToken": "t", "expiresAt": "2999-01-01T00:00:00Z"}',
];

/** The files of a folder that is both the home and the working folder. */
export const filesOf = ({ credentials = "", config = "" }: CredentialCase) => ({
  ".aws/credentials": credentials,
  ".aws/config": config,
  token: "a-jwt",
  "process.json": JSON.stringify({
    Version: 1,
    AccessKeyId: "process",
    SecretAccessKey: secretOf("process"),
  }),
  ...Object.fromEntries(["start", "company"].map(cachedToken)),
});

/** Every case runs on a machine that has a role, whose key is `machine`. */
export const CREDENTIAL_CASES: readonly CredentialCase[] = [
  { name: "no files", signer: "machine" },
  {
    name: "names in capitals",
    credentials: `[default]\nAWS_ACCESS_KEY_ID=user\nAws_Secret_Access_Key=${secretOf("user")}\n`,
    signer: "user",
  },
  {
    name: "values in quotes",
    credentials: `[default]\naws_access_key_id = "user"\naws_secret_access_key = '${secretOf("user")}'\n`,
    signer: "user",
  },
  {
    name: "colons, comments, indentation and CRLF",
    credentials: `; mine\r\n [ default ] # me\r\n  aws_access_key_id: user\r\n` +
      `aws_secret_access_key = "${secretOf("user")}"\t# new\r\n`,
    signer: "user",
  },
  { name: "a section's name in capitals", credentials: `[DEFAULT]\n${keys("user")}`, signer: "machine" },
  {
    name: "a profile's name with a space",
    config: `[profile my team]\n${keys("user")}`,
    block: { profile: "my team" },
    signer: "user",
  },
  {
    name: "a profile's name in quotes",
    config: `[profile "my team"]\n${keys("user")}`,
    block: { profile: "my team" },
    signer: /Unknown AWS profile/,
  },
  {
    name: "a name with a space in the credentials file",
    credentials: `[my team]\n${keys("user")}`,
    block: { profile: "my team" },
    signer: "user",
  },
  {
    name: "a profile's name with a dot and a sign",
    config: `[profile a.b=c]\n${keys("user")}`,
    env: { AWS_PROFILE: "a.b=c" },
    signer: "user",
  },
  {
    name: "a section twice",
    credentials: `[default]\n${keys("old")}[default]\n${keys("new")}`,
    signer: "new",
  },
  {
    name: "keys in both files",
    credentials: `[default]\n${keys("user")}`,
    config: `[default]\n${keys("config")}`,
    signer: "user",
  },
  {
    name: "both spellings of the default profile",
    config: `[profile default]\n${keys("long")}[default]\n${keys("short")}`,
    signer: "long",
  },
  {
    name: "both spellings of the default profile, with keys in the short one",
    config: `[default]\n${keys("short")}[profile default]\noutput = json\n`,
    signer: "machine",
  },
  {
    name: "a prefix in the credentials file",
    credentials: `[profile default]\n${keys("user")}`,
    signer: "machine",
  },
  {
    name: "no prefix in the config file",
    config: `[named]\n${keys("user")}`,
    block: { profile: "named" },
    signer: /Unknown AWS profile/,
  },
  {
    name: "keys nested under another setting",
    config: `[default]\ns3 =\n  aws_access_key_id = user\n  aws_secret_access_key = ${secretOf("user")}\n`,
    signer: "machine",
  },
  {
    name: "half of a pair of keys",
    credentials: "[default]\naws_access_key_id = user\n",
    signer: /only one of/,
  },
  { name: "keys and a process", config: `[default]\n${PROCESS}${keys("user")}`, signer: "user" },
  { name: "keys and SSO", config: `[default]\n${SSO}${keys("user")}`, signer: "user" },
  { name: "SSO and a process", config: `[default]\n${PROCESS}${SSO}`, signer: "sso.admin" },
  {
    name: "an SSO session in capitals",
    config: "[default]\nSSO_SESSION = company\nsso_account_id = 1\nsso_role_name = reader\n" +
      '[sso-session company]\nSSO_START_URL = "https://start.invalid"\nSSO_REGION = us-east-1\n',
    signer: "sso.reader",
  },
  { name: "a role and keys", config: `[default]\n${role("r")}${keys("user")}`, signer: "user.r" },
  { name: "a role and a process", config: `[default]\n${role("r")}${PROCESS}`, signer: "process.r" },
  { name: "a role and SSO", config: `[default]\n${role("r")}${SSO}`, signer: "sso.admin.r" },
  { name: "a role alone", config: `[default]\n${role("r")}`, signer: "machine.r" },
  { name: "a role and a token", config: `[default]\n${role("r")}${TOKEN_FILE}`, signer: "token.r" },
  {
    name: "a role, a token and keys",
    config: `[default]\n${role("r")}${TOKEN_FILE}${keys("user")}`,
    signer: "user.r",
  },
  {
    name: "a source profile and keys",
    credentials: BASE,
    config: `[default]\n${role("r")}source_profile = base\n${keys("user")}`,
    signer: "base.r",
  },
  {
    name: "a profile that is its own source",
    config: `[default]\n${role("r")}source_profile = default\n${keys("user")}`,
    signer: "user.r",
  },
  {
    name: "a source profile with keys and a role of its own",
    credentials: BASE,
    config: `[default]\n${role("r")}source_profile = middle\n` +
      `[profile middle]\n${role("m")}source_profile = base\n${keys("middle")}`,
    signer: "middle.m.r",
  },
  {
    name: "a source profile without credentials",
    config: `[default]\n${role("r")}source_profile = empty\n[profile empty]\noutput = json\n`,
    signer: /has no credentials/,
  },
  {
    name: "source profiles in a circle",
    config: `[default]\n${role("r")}source_profile = other\n[profile other]\n${
      role("o")
    }source_profile = default\n`,
    signer: /has no credentials/,
  },
  {
    name: "a source profile without a role",
    credentials: BASE,
    config: "[default]\nsource_profile = base\n",
    signer: /needs "role_arn"/,
  },
  {
    name: "a source profile and a process",
    credentials: BASE,
    config: `[default]\n${role("r")}source_profile = base\n${PROCESS}`,
    signer: /exclude each other/,
  },
  {
    name: "a credential source and keys",
    config: `[default]\n${role("r")}credential_source = EcsContainer\n${keys("user")}`,
    signer: "user.r",
  },
  {
    name: "the environment as a credential source",
    config: `[profile p]\n${role("r")}credential_source = Environment\n`,
    block: { profile: "p" },
    env: IN_ENV,
    signer: "env.r",
  },
  {
    name: "the container as a credential source",
    config: `[default]\n${role("r")}credential_source = EcsContainer\n`,
    signer: "machine.r",
  },
  { name: "keys and a web identity in the block", block: { ...IN_BLOCK, ...WEB }, signer: "block" },
  {
    name: "a web identity in the block, and keys in the environment",
    block: WEB,
    env: IN_ENV,
    signer: "token.web",
  },
  {
    name: "keys and a profile in the block",
    credentials: BASE,
    block: { ...IN_BLOCK, profile: "base" },
    signer: "block",
  },
  {
    name: "a profile in the block, and keys in the environment",
    credentials: BASE,
    block: { profile: "base" },
    env: IN_ENV,
    signer: "base",
  },
  {
    name: "a profile and keys in the environment",
    credentials: BASE,
    env: { ...IN_ENV, AWS_PROFILE: "base" },
    signer: "env",
  },
  {
    name: "a profile and a web identity in the environment",
    credentials: BASE,
    env: { ...POD, AWS_PROFILE: "base" },
    signer: "token.pod",
  },
  {
    name: "a profile in the block, and a web identity in the environment",
    credentials: BASE,
    block: { profile: "base" },
    env: POD,
    signer: "base",
  },
  {
    name: "a profile without credentials in the block, and keys in the environment",
    config: "[profile empty]\noutput = json\n",
    block: { profile: "empty" },
    env: IN_ENV,
    signer: "machine",
  },
];
