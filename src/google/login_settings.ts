/** Who to log in as, from the arguments that the gcs backend and the `gcp_kms` key provider share. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { decodeText, messageOf } from "../diagnostics/mod.ts";
import { type Environment, IS_WINDOWS } from "../platform/mod.ts";
import type { Arguments } from "../values/mod.ts";

/** The JSON of a key file, of `gcloud auth application-default login`, or of an external account. */
export interface CredentialsFile {
  readonly type: string;
  readonly universe_domain?: string;
  readonly quota_project_id?: string;
  readonly token_uri?: string;
  readonly credential_source?: Readonly<Record<string, unknown>>;
  readonly source_credentials?: CredentialsFile;
  readonly service_account_impersonation_url?: string;
  readonly delegates?: readonly string[] | null;
}

export type GoogleCredentialSource =
  | { readonly kind: "token"; readonly token: string }
  /** `origin` names the argument, variable or path for messages. */
  | { readonly kind: "file"; readonly file: CredentialsFile; readonly origin: string }
  /** The service account of the machine or pod. */
  | { readonly kind: "metadata"; readonly host: string };

export interface GoogleLoginSettings {
  /** Undefined if requests carry no credentials. */
  readonly source: GoogleCredentialSource | undefined;
  /** A service account to impersonate, through each of `delegates` in turn. */
  readonly impersonate: string | undefined;
  readonly delegates: readonly string[];
  readonly universeDomain: string;
  readonly env: Environment;
}

export const LOGIN_ADVICE: string =
  'Run "gcloud auth application-default login", or set GOOGLE_APPLICATION_CREDENTIALS.';

const DEFAULT_UNIVERSE = "googleapis.com";
const METADATA_HOST = "169.254.169.254";

async function readText(given: Arguments, origin: string, path: string): Promise<string> {
  const bytes = await Deno.readFile(path).catch((thrown) =>
    given.refuse(`${origin} cannot be read: ${messageOf(thrown)}`)
  );
  return decodeText(bytes, path);
}

/** The content of the file that `text` names, or `text` itself if there is no such file. */
export async function readPathOrContent(given: Arguments, name: string, text: string): Promise<string> {
  const path = given.resolve(text);
  return existsSync(path) ? await readText(given, `The file of "${name}"`, path) : text;
}

/** No message quotes `text`, which may hold a key. */
function fileSource(given: Arguments, origin: string, text: string, notJson: string): GoogleCredentialSource {
  try {
    return { kind: "file", file: { ...JSON.parse(text) }, origin };
  } catch {
    return given.refuse(`${origin} ${notJson}.`);
  }
}

function metadataSource(given: Arguments): GoogleCredentialSource {
  const { GCE_METADATA_HOST, METADATA_SERVER_DETECTION } = given.env;
  if (METADATA_SERVER_DETECTION !== "none") {
    return { kind: "metadata", host: GCE_METADATA_HOST || METADATA_HOST };
  }
  return given.refuse(`No credentials are set, and METADATA_SERVER_DETECTION is "none". ${LOGIN_ADVICE}`);
}

function gcloudFile(given: Arguments): string {
  const { CLOUDSDK_CONFIG, APPDATA = "" } = given.env;
  const folder = CLOUDSDK_CONFIG || (IS_WINDOWS ? join(APPDATA, "gcloud") : "~/.config/gcloud");
  return join(given.resolve(folder), "application_default_credentials.json");
}

/** The first of: a token, `credentials`, and the three places of Application Default Credentials. */
async function credentialSource(
  given: Arguments,
  variables: readonly string[],
): Promise<GoogleCredentialSource> {
  const token = given.text("access_token", "GOOGLE_OAUTH_ACCESS_TOKEN")?.trim();
  if (token !== undefined) {
    if (/^[!-~]+$/.test(token)) return { kind: "token", token };
    given.refuse('"access_token" (or GOOGLE_OAUTH_ACCESS_TOKEN) must be one word of ASCII characters.');
  }
  const credentials = given.text("credentials", ...variables);
  if (credentials) {
    const origin = given.has("credentials") ? '"credentials"' : variables.find((name) => given.env[name])!;
    const text = await readPathOrContent(given, "credentials", credentials);
    return fileSource(given, origin, text, "is neither JSON nor the path of a JSON file");
  }
  const named = given.env.GOOGLE_APPLICATION_CREDENTIALS;
  const path = named ? given.resolve(named) : gcloudFile(given);
  if (!named && !existsSync(path)) return metadataSource(given);
  if (named?.includes("{")) {
    given.refuse("GOOGLE_APPLICATION_CREDENTIALS must be a path. For JSON, use GOOGLE_CREDENTIALS.");
  }
  const origin = named ? "The file of GOOGLE_APPLICATION_CREDENTIALS" : path;
  return fileSource(given, origin, await readText(given, origin, path), "is not JSON");
}

/** For an emulator. */
export function withoutLogin(env: Environment): GoogleLoginSettings {
  return { source: undefined, impersonate: undefined, delegates: [], universeDomain: DEFAULT_UNIVERSE, env };
}

/** `variables` stand in for the argument `credentials`. */
export async function loginSettings(
  given: Arguments,
  variables: readonly string[],
): Promise<GoogleLoginSettings> {
  const source = await credentialSource(given, variables);
  const universeDomain =
    given.text("universe_domain", "GOOGLE_BACKEND_UNIVERSE_DOMAIN", "GOOGLE_CLOUD_UNIVERSE_DOMAIN") ??
      DEFAULT_UNIVERSE;
  if (!/^[a-z0-9]+([.-][a-z0-9]+)*$/i.test(universeDomain)) {
    given.refuse(`"universe_domain" must be a domain name, such as ${DEFAULT_UNIVERSE}.`);
  }
  const own = source.kind === "file" ? source.file.universe_domain || DEFAULT_UNIVERSE : universeDomain;
  if (own !== universeDomain) {
    given.refuse(`The credentials are for the universe ${own}, but "universe_domain" is ${universeDomain}.`);
  }
  return {
    source,
    impersonate: given.text(
      "impersonate_service_account",
      "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT",
      "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
    ),
    delegates: given.texts("impersonate_service_account_delegates"),
    universeDomain,
    env: given.env,
  };
}
