/** Tokens from Entra ID and from a managed identity, through Azure's library. Only a run that needs it loads it. */
import { createHttpHeaders, type PipelineRequest, type PipelineResponse } from "@azure/core-rest-pipeline";
import {
  ClientAssertionCredential,
  ClientSecretCredential,
  ManagedIdentityCredential,
  type TokenCredential,
  type TokenCredentialOptions,
} from "@azure/identity";
import type { HttpSender } from "../platform/network/http.ts";
import type { Cloud } from "./cloud.ts";
import type { AccessToken, TokenSource } from "./token_source.ts";

/** An application in Entra ID, and its proof. */
export interface Application {
  readonly tenantId: string;
  readonly clientId: string;
  readonly proof:
    | { readonly kind: "a client certificate"; readonly pkcs12: Uint8Array; readonly password: string }
    | { readonly kind: "a client secret"; readonly secret: string }
    | { readonly kind: "OIDC"; idToken(): Promise<string> };
}

function through(send: HttpSender): TokenCredentialOptions {
  const sendRequest = async (request: PipelineRequest): Promise<PipelineResponse> => {
    const reply = await send({
      url: new URL(request.url),
      method: request.method,
      headers: request.headers.toJSON(),
      body: typeof request.body === "string" ? new TextEncoder().encode(request.body) : undefined,
    });
    const headers = createHttpHeaders(reply.headers as Record<string, string>);
    return { request, status: reply.status, headers, bodyAsText: new TextDecoder().decode(reply.body) };
  };
  return { httpClient: { sendRequest }, retryOptions: { maxRetries: 3, retryDelayInMs: 200 } };
}

function tokensOf(credential: TokenCredential): TokenSource["token"] {
  return async (audience: string): Promise<AccessToken> =>
    (await credential.getToken(`${audience}/.default`))!;
}

export async function applicationTokens(
  { tenantId, clientId, proof }: Application,
  cloud: Cloud,
  send: HttpSender,
): Promise<TokenSource["token"]> {
  // Discovery would ask the public cloud about the authority, which another cloud may not be able to reach.
  const options = { ...through(send), authorityHost: cloud.loginUrl, disableInstanceDiscovery: true };
  switch (proof.kind) {
    case "a client certificate": {
      const { assertionSigner } = await import("./certificate.ts");
      const tokenUrl = `${cloud.loginUrl}/${tenantId}/oauth2/v2.0/token`;
      const signer = assertionSigner(proof.pkcs12, proof.password, clientId, tokenUrl);
      return tokensOf(new ClientAssertionCredential(tenantId, clientId, signer, options));
    }
    case "a client secret":
      return tokensOf(new ClientSecretCredential(tenantId, clientId, proof.secret, options));
    case "OIDC":
      return tokensOf(new ClientAssertionCredential(tenantId, clientId, proof.idToken, options));
  }
}

/** The library finds the endpoint by the variables that App Service, Arc and others set for the process. */
export function managedIdentityTokens(clientId: string | undefined, send: HttpSender): TokenSource["token"] {
  return tokensOf(new ManagedIdentityCredential({ ...through(send), clientId }));
}
