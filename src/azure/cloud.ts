import type { HttpSender } from "../platform/network/http.ts";
import { AzureError } from "./errors.ts";
import { callJson } from "./json_call.ts";
import type { AzureLoginSettings } from "./settings.ts";

/** The addresses of one Azure cloud. No URL ends with a slash. */
export interface Cloud {
  readonly loginUrl: string;
  readonly resourceManagerUrl: string;
  /** What a token for Resource Manager is asked for. */
  readonly resourceManagerAudience: string;
  /** What follows `ACCOUNT.blob.` in a storage account's host name. */
  readonly storageSuffix: string;
}

interface CloudMetadata {
  readonly authentication: { readonly loginEndpoint?: string; readonly audiences?: readonly string[] };
  readonly resourceManager: string;
  readonly suffixes: { readonly storage?: string };
}

function cloudAt(login: string, resourceManager: string, storageSuffix: string): Cloud {
  const resourceManagerUrl = `https://${resourceManager}`;
  const loginUrl = `https://${login}`;
  return { loginUrl, resourceManagerUrl, resourceManagerAudience: resourceManagerUrl, storageSuffix };
}

function namedCloud(settings: AzureLoginSettings): Cloud {
  const name = settings.text("environment") ?? "public";
  switch (name.toLowerCase()) {
    case "public":
    case "global":
    case "canary":
      return cloudAt("login.microsoftonline.com", "management.azure.com", "core.windows.net");
    case "usgovernment":
    case "usgovernmentl4":
    case "usgovernmentl5":
    case "dod":
      return cloudAt("login.microsoftonline.us", "management.usgovcloudapi.net", "core.usgovcloudapi.net");
    case "china":
      return cloudAt("login.chinacloudapi.cn", "management.chinacloudapi.cn", "core.chinacloudapi.cn");
    default:
      return settings.refuse(
        "environment",
        `is "${name}". It must be public, usgovernment or china. For another cloud, set "metadata_host"`,
      );
  }
}

/** The cloud that `metadata_host` describes, or else the one that `environment` names. */
export async function findCloud(settings: AzureLoginSettings, send: HttpSender): Promise<Cloud> {
  const host = settings.url("metadata_host");
  if (!host) return namedCloud(settings);
  const url = new URL("/metadata/endpoints?api-version=2022-09-01", host);
  const doing = `asking ${url.host} for the cloud's addresses`;
  const found = await callJson<CloudMetadata>(send, doing, { url, method: "GET", headers: {} });
  const { authentication, resourceManager = url.origin, suffixes } = found;
  if (!authentication?.loginEndpoint || !suffixes?.storage) {
    throw new AzureError(`${doing}: the answer names no log-in endpoint or no storage suffix`);
  }
  return {
    loginUrl: new URL(authentication.loginEndpoint).origin,
    resourceManagerUrl: resourceManager.replace(/\/$/, ""),
    resourceManagerAudience: authentication.audiences?.[0] ?? resourceManager,
    storageSuffix: suffixes.storage,
  };
}
