/** Chooses the way to log in. Only the first that is set up is tried, so a failure never changes who is asking. */
import type { HttpSender } from "../platform/network/http.ts";
import { cliTokens } from "./cli.ts";
import type { Cloud } from "./cloud.ts";
import type { Application } from "./entra.ts";
import { AzureError } from "./errors.ts";
import { callJson, METADATA_RETRIES } from "./json_call.ts";
import { idTokenSource } from "./oidc.ts";
import type { AzureLoginSettings } from "./settings.ts";
import type { AccessToken, TokenSource } from "./token_source.ts";

function proofOf(settings: AzureLoginSettings, send: HttpSender): Application["proof"] | undefined {
  const encoded = settings.text("client_certificate");
  const pkcs12 = encoded ? Buffer.from(encoded, "base64") : settings.file("client_certificate_path");
  if (pkcs12) {
    const password = settings.given.text("client_certificate_password", "ARM_CLIENT_CERTIFICATE_PASSWORD");
    return { kind: "a client certificate", pkcs12, password: password ?? "" };
  }
  const secret = settings.textOrFile("client_secret");
  if (secret) return { kind: "a client secret", secret };
  const idToken = idTokenSource(settings, send);
  return idToken && { kind: "OIDC", idToken };
}

/** Loads Azure's library when the first token is needed. */
function lazySource(
  method: string,
  create: (library: typeof import("./entra.ts")) => TokenSource["token"] | Promise<TokenSource["token"]>,
): TokenSource {
  let created: Promise<TokenSource["token"]> | undefined;
  return {
    method,
    token: async (audience) => (await (created ??= import("./entra.ts").then(create)))(audience),
  };
}

/** A managed identity at the address in `msi_endpoint`, which Azure's library cannot be given. */
function endpointTokens(endpoint: string, clientId: string | undefined, send: HttpSender): TokenSource {
  return {
    method: "a managed identity",
    async token(resource: string): Promise<AccessToken> {
      const url = new URL(endpoint);
      const query = { "api-version": "2018-02-01", resource, ...clientId && { client_id: clientId } };
      for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
      const request = { url, method: "GET", headers: { metadata: "true" } };
      const found = await callJson<{ access_token: string; expires_on: string }>(
        send,
        `asking ${url.host}`,
        request,
        METADATA_RETRIES,
      );
      if (!found.access_token) throw new AzureError(`${url.host} gave no token`);
      return { token: found.access_token, expiresOnTimestamp: Number(found.expires_on) * 1000 };
    },
  };
}

export function chooseTokenSource(settings: AzureLoginSettings, cloud: Cloud, send: HttpSender): TokenSource {
  const podEnv = settings.flag("use_aks_workload_identity") ? settings.given.env : {};
  const clientId = settings.textOrFile("client_id") ?? podEnv.AZURE_CLIENT_ID;
  const proof = proofOf(settings, send);
  if (proof) {
    const missing = `is not set, and logging in with ${proof.kind} needs it`;
    const application = {
      proof,
      clientId: clientId || settings.refuse("client_id", missing),
      tenantId: settings.text("tenant_id") || podEnv.AZURE_TENANT_ID || settings.refuse("tenant_id", missing),
    };
    return lazySource(proof.kind, (library) => library.applicationTokens(application, cloud, send));
  }
  if (settings.flag("use_msi")) {
    const endpoint = settings.url("msi_endpoint");
    if (endpoint) return endpointTokens(endpoint, clientId, send);
    return lazySource("a managed identity", (library) => library.managedIdentityTokens(clientId, send));
  }
  // A block with `use_oidc` for CI also works on a desk, where there is no ID token but a CLI.
  if (settings.flag("use_cli")) return cliTokens(settings);
  return settings.given.refuse(
    'No way to log in to Azure is set up, and "use_cli" is false. Set a client secret or certificate, "use_msi", ' +
      'or "use_oidc" with a source of ID tokens.',
  );
}
