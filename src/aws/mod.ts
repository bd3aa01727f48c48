/** All that holdfast knows of AWS: credentials, transport, error codes and the gateway. The SDK is loaded on first use. */
export {
  type AssumedRole,
  assumedRole,
  type CredentialSettings,
  credentialSettings,
  webIdentityRole,
} from "./credential_settings.ts";
export { awsCredentials, type Credentials } from "./credentials.ts";
export type { Keys } from "./credential_sources.ts";
export { type Profile, readProfile } from "./shared_files.ts";
export { requestHandler, type TransportSettings, transportSettings } from "./transport.ts";
export { ERROR_DIALECT } from "./errors.ts";
export { createGateway, GATEWAY_PROVIDER } from "./gateway/gateway.ts";
