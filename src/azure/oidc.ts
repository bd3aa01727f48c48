/** The ID tokens that Entra ID exchanges for access tokens in workload identity federation. */
import type { HttpSender } from "../platform/network/http.ts";
import { AzureError } from "./errors.ts";
import { callJson } from "./json_call.ts";
import type { AzureLoginSettings } from "./settings.ts";

const AUDIENCE = "api://AzureADTokenExchange";

/** Asks Azure DevOps if a service connection is set, and otherwise a service like that of GitHub Actions. */
async function requestIdToken(settings: AzureLoginSettings, send: HttpSender, url: URL): Promise<string> {
  const bearer = settings.text("oidc_request_token") ??
    settings.refuse(
      "oidc_request_token",
      "is not set. In Azure Pipelines, map SYSTEM_ACCESSTOKEN into the step",
    );
  const connection = settings.text("ado_service_connection_id") ??
    settings.text("ado_pipeline_service_connection_id");
  const defaults = connection
    ? { "api-version": "7.1", serviceConnectionId: connection }
    : { audience: AUDIENCE };
  for (const [name, value] of Object.entries(defaults)) {
    if (!url.searchParams.has(name)) url.searchParams.set(name, value);
  }
  const headers = {
    authorization: `Bearer ${bearer}`,
    "content-type": "application/json",
    // Without this, Azure DevOps answers a wrong token with its sign-in page.
    "x-tfs-fedauthredirect": "Suppress",
  };
  const doing = `asking ${url.host} for an ID token`;
  const request = { url, method: connection ? "POST" : "GET", headers };
  const found = await callJson<{ oidcToken: string; value: string }>(send, doing, request);
  const token = found.oidcToken ?? found.value;
  if (!token) throw new AzureError(`${doing}: the answer holds none`);
  return token;
}

/**
 * Returns a function that gets an ID token, or undefined if the settings name no source of one. These tokens last
 * only minutes, so each call reads the file or asks the service again.
 */
export function idTokenSource(
  settings: AzureLoginSettings,
  send: HttpSender,
): (() => Promise<string>) | undefined {
  const onAks = settings.flag("use_aks_workload_identity");
  if (!onAks && !settings.flag("use_oidc")) return undefined;
  const url = settings.url("oidc_request_url");
  // A CI runner that is itself a pod on AKS has both. It means the pod's identity only if it says so.
  const podFile = onAks || !url ? settings.given.env.AZURE_FEDERATED_TOKEN_FILE : undefined;
  const given = (): string | undefined => settings.textOrFile("oidc_token", podFile);
  if (given()) return () => Promise.try(() => given()!);
  return url ? () => requestIdToken(settings, send, new URL(url)) : undefined;
}
