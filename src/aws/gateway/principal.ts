/**
 * The gateway passes calls on with the provider's own signature. It signs only what it composes itself, and only
 * with credentials that are proved to be the provider's: the same access key, or the same principal according
 * to STS. How holdfast and the provider each find their credentials then cannot matter.
 */
import { messageOf } from "../../diagnostics/mod.ts";
import type { CredentialSettings } from "../credential_settings.ts";
import { awsCredentials, type Credentials, type Issuers, type Keys, reachesProfile } from "../credentials.ts";
import type { Profile } from "../shared_files.ts";
import { type Identities, isSamePrincipal } from "./identities.ts";

/** holdfast's own credentials for one provider block. */
export interface Principal {
  /** Throws the reason if they cannot be had, or not without a prompt. */
  prepare(): Promise<void>;
  /** Rejects with the reason unless they are proved to belong to whoever has the provider's access key. */
  provedFor(accessKeyId: string): Promise<Credentials>;
}

/** Asking these a second time could prompt the user again. */
const PROMPTING = ["credential_process", "mfa_serial", "login_session"];

function refusePrompts({ source, sections }: Profile): void {
  const names = new Set([source.profile]);
  for (const name of names) {
    const section = sections[name] ?? {};
    const setting = PROMPTING.find((key) => section[key]);
    if (setting) {
      throw new Error(`the profile "${name}" uses "${setting}", which could prompt a second time.`);
    }
    if (section.source_profile) names.add(section.source_profile);
  }
}

async function callerArn(issuers: Issuers, credentials: Keys): Promise<string> {
  const { STS } = await import("@aws-sdk/client-sts");
  return (await new STS({ ...issuers.sts, credentials }).getCallerIdentity({})).Arn ?? "";
}

/** `settings` and `issuers` are asked only when they are needed, and may throw the reason why they cannot be had. */
export function principalOf(
  settings: () => CredentialSettings,
  profile: Profile,
  issuers: () => Promise<Issuers>,
  identities: Identities,
): Principal {
  const proofs = new Map<string, Promise<Credentials>>();
  let obtaining: Promise<Credentials> | undefined;
  let ownArn: Promise<string> | undefined;

  async function obtain(): Promise<Credentials> {
    const credentials = awsCredentials(settings(), await issuers());
    await credentials.current().catch((thrown) => {
      throw new Error(`holdfast could not get the block's credentials: ${messageOf(thrown)}`);
    });
    return credentials;
  }

  async function prove(accessKeyId: string): Promise<Credentials> {
    const credentials = await (obtaining ??= obtain());
    const keys = await credentials.current();
    if (keys.accessKeyId === accessKeyId) return credentials;
    const theirs = identities.arnOf(accessKeyId);
    if (theirs === undefined) {
      throw new Error("holdfast found other credentials than the provider, and cannot tell whose those are.");
    }
    const ours = await (ownArn ??= callerArn(await issuers(), keys));
    if (isSamePrincipal(ours, theirs)) return credentials;
    throw new Error(
      `the provider is ${theirs}, and the credentials that holdfast found are those of ${ours}.`,
    );
  }

  return {
    async prepare(): Promise<void> {
      if (reachesProfile(settings())) refusePrompts(profile);
      await (obtaining ??= obtain());
    },
    provedFor(accessKeyId: string): Promise<Credentials> {
      if (!proofs.has(accessKeyId)) proofs.set(accessKeyId, prove(accessKeyId));
      return proofs.get(accessKeyId)!;
    },
  };
}
