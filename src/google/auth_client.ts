/** Makes the client of Google's library for each way to log in. Its requests go through holdfast's sender. */
import {
  type AuthClient,
  AwsClient,
  ExternalAccountAuthorizedUserClient,
  IdentityPoolClient,
  JWT,
  OAuth2Client,
  type OAuth2ClientOptions,
  PluggableAuthClient,
  UserRefreshClient,
} from "google-auth-library";
import type { TlsSettings } from "../platform/network/connection_pool.ts";
import { type HttpSender, httpSender } from "../platform/network/http.ts";
import { bodyOf, jsonOf, jsonRequest } from "./json_api.ts";
import type { CredentialsFile, GoogleCredentialSource, GoogleLoginSettings } from "./login_settings.ts";

export type SenderFactory = (tls?: TlsSettings) => HttpSender;

/** Cloud Storage's own read-write scope does not allow a change of metadata. */
const SCOPES = ["https://www.googleapis.com/auth/cloud-platform"];
const DEFAULT_TOKEN_URL = "https://oauth2.googleapis.com/token";
/** Outside Google Cloud nothing answers at the metadata server's address. */
const METADATA_TIMEOUT_MS = 3000;

/** The library ignores the `token_uri` of a file, which Terraform and OpenTofu use. */
function fetchThrough(send: HttpSender, tokenUrl: string = DEFAULT_TOKEN_URL): typeof fetch {
  return async (input, init) => {
    const request = new Request(input, { method: init?.method, headers: init?.headers, body: init?.body });
    const { status, headers, body } = await send({
      method: request.method,
      url: new URL(request.url === DEFAULT_TOKEN_URL ? tokenUrl : request.url),
      headers: Object.fromEntries(request.headers),
      body: request.body ? await request.bytes() : undefined,
    });
    const type = { "content-type": headers["content-type"] ?? "text/plain" };
    return new Response(body.length > 0 ? new Uint8Array(body) : null, { status, headers: type });
  };
}

/** Keeps the token that `obtain` gives, until it is about to expire. */
function clientOfTokens(obtain: NonNullable<OAuth2Client["refreshHandler"]>): AuthClient {
  return Object.assign(new OAuth2Client(), { refreshHandler: obtain });
}

/** The library's own client for this would send the request to HTTP_PROXY, which is another machine. */
function metadataClient(host: string): AuthClient {
  return clientOfTokens(async () => {
    const url = new URL(`http://${host}/computeMetadata/v1/instance/service-accounts/default/token`);
    const request = { method: "GET", url, headers: { "metadata-flavor": "Google" } };
    const { access_token, expires_in } = jsonOf<{ access_token: string; expires_in: number }>(
      bodyOf(await httpSender({}, METADATA_TIMEOUT_MS)(request)),
    );
    return { access_token, expiry_date: Date.now() + expires_in * 1000 };
  });
}

/** The library's own client for this prints a warning to the console each time. */
function impersonating(
  source: AuthClient,
  url: string,
  chain: readonly string[],
  send: HttpSender,
): AuthClient {
  const delegates = chain.map((name) => name.includes("/") ? name : `projects/-/serviceAccounts/${name}`);
  return clientOfTokens(async () => {
    const request = jsonRequest("POST", new URL(url), { delegates, scope: SCOPES });
    const headers = { ...request.headers, ...Object.fromEntries(await source.getRequestHeaders()) };
    const { accessToken, expireTime } = jsonOf<{ accessToken: string; expireTime: string }>(
      bodyOf(await send({ ...request, headers })),
    );
    return { access_token: accessToken, expiry_date: Date.parse(expireTime) };
  });
}

/**
 * For an account that logs in with an X.509 certificate. To present it, the library would replace its transport, and
 * so lose holdfast's proxies and authorities. This keeps only its step that reads the files, for each renewal.
 */
function presentCertificate(client: IdentityPoolClient, onRead: (tls: TlsSettings) => void): void {
  const supplier = Reflect.get(client, "subjectTokenSupplier");
  client.retrieveSubjectToken = async (): Promise<string> => {
    const chain = await supplier.getSubjectToken();
    onRead({ cert: String(supplier.cert), key: String(supplier.key) });
    return chain;
  };
}

/** Workload or workforce identity federation, which exchanges another issuer's token for Google's. */
function externalAccountClient(
  file: CredentialsFile,
  options: OAuth2ClientOptions,
  onCertificate: (tls: TlsSettings) => void,
): AuthClient {
  const { certificate, environment_id, executable } = { ...file.credential_source };
  const Client = environment_id ? AwsClient : executable ? PluggableAuthClient : IdentityPoolClient;
  const client = new Client({ ...file, ...options, scopes: SCOPES } as never);
  // The token exchange has a transport of its own, which no option reaches.
  Reflect.get(client, "stsCredential").transporter = client.transporter;
  if (certificate && client instanceof IdentityPoolClient) presentCertificate(client, onCertificate);
  return client;
}

function clientOfFile(file: CredentialsFile, universeDomain: string, senderWith: SenderFactory): AuthClient {
  let send = senderWith();
  const fetchImplementation = fetchThrough((request) => send(request), file.token_uri || undefined);
  // `connectToGoogle` and its callers decide about retries.
  const options = { universeDomain, transporterOptions: { fetchImplementation, retryConfig: { retry: 0 } } };
  switch (file.type) {
    case "service_account":
    case "authorized_user": {
      const isKey = file.type === "service_account";
      const client = isKey ? new JWT({ ...options, scopes: SCOPES }) : new UserRefreshClient(options);
      client.fromJSON(file);
      return client;
    }
    case "external_account":
      return externalAccountClient(file, options, (tls) => send = senderWith(tls));
    case "external_account_authorized_user":
      return new ExternalAccountAuthorizedUserClient({ ...file, ...options } as never);
    case "impersonated_service_account": {
      const { source_credentials: source, service_account_impersonation_url: url, delegates } = file;
      if (!source || !url) {
        throw new Error('it lacks "source_credentials" or "service_account_impersonation_url"');
      }
      return impersonating(clientOfFile(source, universeDomain, senderWith), url, delegates ?? [], send);
    }
    default:
      throw new Error(`credentials of the "type" ${JSON.stringify(file.type)} are not supported`);
  }
}

export function createAuthClient(
  source: GoogleCredentialSource,
  login: GoogleLoginSettings,
  senderWith: SenderFactory,
): AuthClient {
  const { impersonate, delegates, universeDomain, env } = login;
  const own = source.kind === "file"
    ? clientOfFile(source.file, universeDomain, senderWith)
    : source.kind === "metadata"
    ? metadataClient(source.host)
    : clientOfTokens(() => Promise.resolve({ access_token: source.token, expiry_date: Infinity }));
  own.quotaProjectId = env.GOOGLE_CLOUD_QUOTA_PROJECT ||
    (source.kind === "file" ? source.file.quota_project_id : undefined);
  if (!impersonate) return own;
  const account = `projects/-/serviceAccounts/${encodeURIComponent(impersonate).replace("%40", "@")}`;
  const url = `https://iamcredentials.${universeDomain}/v1/${account}:generateAccessToken`;
  return impersonating(own, url, delegates, senderWith());
}
