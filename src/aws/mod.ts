/** Who to be on AWS and how to reach it, for the s3 backend and the gateway. The SDK is loaded on first use. */
export { Arguments } from "../values/mod.ts";
export {
  type AssumedRole,
  assumedRole,
  type CredentialSettings,
  credentialSettings,
  webIdentityRole,
} from "./credential_settings.ts";
export {
  awsCredentials,
  type Credentials,
  fixedKeys,
  type Issuers,
  type Keys,
  PROFILE_SOURCES,
  reachesProfile,
} from "./credentials.ts";
export { type Profile, readProfile } from "./shared_files.ts";
export { requestHandler, type TransportSettings, transportSettings } from "./transport.ts";
