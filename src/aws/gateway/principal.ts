/**
 * The gateway passes calls on with the provider's own signature. It signs only what it composes itself, and only
 * with credentials that are proved to be the provider's: the same access key, or the same principal according
 * to STS. How holdfast and the provider each find their credentials then cannot matter.
 */
import { messageOf } from "../../diagnostics/mod.ts";
import type { CredentialSettings } from "../credential_settings.ts";
import type { CredentialServices, Keys } from "../credential_sources.ts";
import { awsCredentials, type Credentials, reachesProfile } from "../credentials.ts";
import type { Profile } from "../shared_files.ts";
import { type Identities, isSamePrincipal } from "./identities.ts";

/** holdfast's own credentials for one provider block. */
export interface Principal {
  /** Fetches the credentials. It throws the reason if that fails, or if it could prompt the user. */
  prepare(): Promise<void>;
  /** The current keys. Rejects with the reason unless they are proved to be of the same principal as `accessKeyId`. */
  provedFor(accessKeyId: string): Promise<Keys>;
  /** Asks for new keys, since AWS has turned `rejected` down. */
  renew(rejected: Keys): Promise<void>;
}

/** Settings of a profile with which fetching the credentials a second time could prompt the user again. */
const PROMPTING = ["credential_process", "mfa_serial", "login_session"];

function refusePrompts(profile: Profile): void {
  const names = new Set([profile.name]);
  for (const name of names) {
    const section = profile.sections.get(`profile ${name}`) ?? {};
    const setting = PROMPTING.find((key) => section[key]);
    if (setting) {
      throw new Error(`the profile "${name}" uses "${setting}", which could prompt a second time.`);
    }
    if (section.source_profile) names.add(section.source_profile);
  }
}

async function callerArn(services: CredentialServices, credentials: Keys): Promise<string> {
  const { STS } = await import("@aws-sdk/client-sts");
  return (await new STS({ ...services.sts, credentials }).getCallerIdentity({})).Arn ?? "";
}

/** `settings` and `services` are asked only when they are needed, and may throw the reason why they cannot be had. */
export function principalOf(
  settings: () => CredentialSettings,
  profile: Profile,
  services: () => Promise<CredentialServices>,
  identities: Identities,
): Principal {
  /** Every access key that holdfast itself has had. */
  const ownKeys = new Map<string, Keys>();
  const ownArns = new Map<string, Promise<string>>();
  /** The provider's access keys for which holdfast has asked its own source again. */
  const renewals = new Map<string, Promise<Keys>>();
  let obtaining: Promise<Credentials> | undefined;

  async function obtain(): Promise<Credentials> {
    const credentials = awsCredentials(settings(), await services());
    await credentials.current().catch((thrown) => {
      throw new Error(`holdfast could not get the block's credentials: ${messageOf(thrown)}`);
    });
    return credentials;
  }

  function ownArn(keys: Keys): Promise<string> {
    const asking = ownArns.get(keys.accessKeyId) ?? services().then((reach) => callerArn(reach, keys));
    ownArns.set(keys.accessKeyId, asking);
    return asking.catch((thrown) => {
      ownArns.delete(keys.accessKeyId);
      throw new Error(`holdfast could not ask STS whose its own credentials are: ${messageOf(thrown)}`);
    });
  }

  /** Keys are proved at each use, since a source that is asked again may hand out someone else's. */
  async function provedFor(accessKeyId: string): Promise<Keys> {
    const credentials = await (obtaining ??= obtain());
    let keys = await credentials.current();
    ownKeys.set(keys.accessKeyId, keys);
    if (!ownKeys.has(accessKeyId) && identities.arnOf(accessKeyId) === undefined) {
      // A machine's keys rotate, and the provider may have fetched the new ones first.
      if (!renewals.has(accessKeyId)) renewals.set(accessKeyId, credentials.renew(keys));
      keys = await renewals.get(accessKeyId)!;
    }
    if (keys.accessKeyId === accessKeyId) return keys;
    const earlier = ownKeys.get(accessKeyId);
    const theirs = identities.arnOf(accessKeyId) ?? (earlier && await ownArn(earlier));
    if (theirs === undefined) {
      throw new Error("holdfast found other credentials than the provider, and cannot tell whose those are.");
    }
    const ours = await ownArn(keys);
    if (isSamePrincipal(ours, theirs)) return keys;
    throw new Error(
      `the provider is ${theirs}, and the credentials that holdfast found are those of ${ours}.`,
    );
  }

  return {
    provedFor,
    async prepare(): Promise<void> {
      if (reachesProfile(settings())) refusePrompts(profile);
      await (obtaining ??= obtain());
    },
    async renew(rejected: Keys): Promise<void> {
      await (await obtaining)?.renew(rejected);
    },
  };
}
