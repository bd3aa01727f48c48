import {
  type GoogleLoginSettings,
  loginSettings,
  readPathOrContent,
  withoutLogin,
} from "../../google/mod.ts";
import type { Arguments } from "../../values/mod.ts";

/** Which bucket, how to reach it, and how its objects are encrypted. */
export interface GcsSettings {
  readonly login: GoogleLoginSettings;
  readonly bucket: string;
  /** The paths of the JSON API are relative to this. */
  readonly endpoint: string;
  /** A customer-supplied AES-256 key, which every read and write must send. */
  readonly customerKey?: Uint8Array;
  /** A key in Cloud KMS, which only writes name. */
  readonly kmsKey?: string;
}

const BUCKET_NAME = /^[a-z0-9][a-z0-9._-]{1,220}[a-z0-9]$/;
const KMS_KEY_NAME = /^projects\/[^/]+\/locations\/[^/]+\/keyRings\/[^/]+\/cryptoKeys\/[^/]+$/;
const KEY_IN_BASE64 = /^[A-Za-z0-9+/]{43}=$/;

async function encryption(given: Arguments): Promise<Pick<GcsSettings, "customerKey" | "kmsKey">> {
  const customer = given.text("encryption_key", "GOOGLE_ENCRYPTION_KEY");
  const kmsKey = given.text("kms_encryption_key", "GOOGLE_KMS_ENCRYPTION_KEY");
  if (customer && kmsKey) {
    given.refuse(
      '"encryption_key" and "kms_encryption_key", or their variables, exclude each other. Keep one.',
    );
  }
  if (kmsKey && !KMS_KEY_NAME.test(kmsKey)) {
    given.refuse('"kms_encryption_key" must have the form projects/P/locations/L/keyRings/R/cryptoKeys/K.');
  }
  if (!customer) return { kmsKey };
  const key = (await readPathOrContent(given, "encryption_key", customer)).trim();
  if (KEY_IN_BASE64.test(key)) return { customerKey: Uint8Array.fromBase64(key) };
  return given.refuse(
    '"encryption_key" (or GOOGLE_ENCRYPTION_KEY) must be 32 bytes in base64, or the path of a file with them.',
  );
}

function emulatorEndpoint(given: Arguments): string | undefined {
  const host = given.env.STORAGE_EMULATOR_HOST;
  if (!host) return undefined;
  const url = URL.parse(host.includes("://") ? host : `http://${host}`);
  if (url && /^https?:$/.test(url.protocol)) return `${url.origin}/storage/v1/`;
  return given.refuse("STORAGE_EMULATOR_HOST must be HOST:PORT, or an http or https URL.");
}

/** `given` has the arguments of the gcs backend. */
export async function gcsSettings(given: Arguments, bucket: string): Promise<GcsSettings> {
  if (!BUCKET_NAME.test(bucket)) {
    given.refuse(`"${bucket}" is not a bucket's name, which has 3 or more of a-z, 0-9, "-", "_" and ".".`);
  }
  const custom = given.url("storage_custom_endpoint", [
    "GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT",
    "GOOGLE_STORAGE_CUSTOM_ENDPOINT",
  ]);
  const emulator = emulatorEndpoint(given);
  // As in Terraform and OpenTofu, the variable turns credentials off, even where a custom endpoint outranks it.
  const login = emulator
    ? withoutLogin(given.env)
    : await loginSettings(given, ["GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"]);
  const endpoint = custom ?? emulator ?? `https://storage.${login.universeDomain}/storage/v1/`;
  return { login, bucket, endpoint, ...await encryption(given) };
}
