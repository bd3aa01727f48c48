/** Chooses the source of AWS credentials as the AWS provider and Terraform's s3 backend do, and caches its keys. */
import type { CredentialSettings } from "./credential_settings.ts";
import {
  type CredentialServices,
  environmentKeys,
  fromRole,
  fromSource,
  type Keys,
} from "./credential_sources.ts";
import { type CredentialSource, profileChain } from "./profile_chain.ts";
import { readProfile } from "./shared_files.ts";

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

/**
 * The source that outranks the shared files, if there is one. The first of these counts: the block's keys, its web
 * identity, and, unless the block names a profile, the environment's keys and its web identity.
 */
function directSource(settings: CredentialSettings): CredentialSource | undefined {
  if (settings.keys) return { kind: "keys", keys: settings.keys };
  if (settings.webIdentity) return { kind: "web identity", role: settings.webIdentity };
  if (settings.profile !== undefined) return undefined;
  const keys = environmentKeys(settings);
  if (keys) return { kind: "keys", keys };
  const { AWS_ROLE_ARN: arn, AWS_WEB_IDENTITY_TOKEN_FILE: path, AWS_ROLE_SESSION_NAME: sessionName } =
    settings.env;
  return arn && path
    ? { kind: "web identity", role: { arn, sessionName, policyArns: [], token: { path } } }
    : undefined;
}

/** Whether the search for keys gets as far as the shared files. */
export function reachesProfile(settings: CredentialSettings): boolean {
  return directSource(settings) === undefined;
}

/** The files are read each time, since other tools write new keys into them. */
async function fetchKeys(settings: CredentialSettings, services: CredentialServices): Promise<Keys> {
  const direct = directSource(settings);
  const { source, roles } = direct
    ? { source: direct, roles: [] }
    : profileChain(await readProfile(settings));
  let keys = await fromSource(source, settings, services);
  for (const role of [...roles, ...settings.roles]) keys = await fromRole(services, keys, role);
  return keys;
}

/** It fetches no keys until they are first needed. */
export function awsCredentials(settings: CredentialSettings, services: CredentialServices): Credentials {
  let cached: Keys | undefined;
  let loading: Promise<Keys> | undefined;
  let askedMs = -Infinity;
  const load = (): Promise<Keys> =>
    loading ??= (async (): Promise<Keys> => {
      askedMs = performance.now();
      return cached = await fetchKeys(settings, services);
    })().finally(() => loading = undefined);
  return {
    renewable: settings.roles.length > 0 || directSource(settings)?.kind !== "keys",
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
