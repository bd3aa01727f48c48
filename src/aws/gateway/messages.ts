/** Between HTTP as it is on the wire, and the plain requests and responses of the services. */
import { messageOf } from "../../diagnostics/mod.ts";
import { isTlsRefusal } from "../../platform/mod.ts";
import type { Api } from "./apis.ts";
import type { Signer } from "./principal.ts";
import type { PlainRequest, PlainResponse } from "./service.ts";

export interface Signature extends Signer {
  readonly region: string;
  readonly service: string;
}

const OF_CONNECTION =
  /^(host|connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|content-length|(accept|content)-encoding)$/;
const OF_SIGNATURE = /^(authorization|x-amz-(date|security-token|content-sha256))$/;
const CREDENTIAL = /^AWS4-HMAC-SHA256 Credential=([^,]+)\/\d{8}\/([\w-]+)\/(\w+)\/aws4_request,/;
const THROTTLED = /^(\w+\.)?(RequestLimitExceeded|\w*Throttl\w+|TooManyRequests\w*)$/;
/** The provider tries this often where nothing listens, and 25 times after any status of 500 or more. */
const REFUSED_ATTEMPTS = 9;

export function plainHeaders(headers: Iterable<readonly [string, string]>): Record<string, string> {
  return Object.fromEntries(
    [...headers].filter(([name]) => !OF_CONNECTION.test(name) && !OF_SIGNATURE.test(name)),
  );
}

export async function plainRequest(request: Request, path: string): Promise<PlainRequest> {
  const { method, headers, url } = request;
  return {
    method,
    path,
    query: new URL(url).search.slice(1),
    headers: plainHeaders(headers),
    body: await request.text(),
  };
}

export function signatureOf({ headers }: Request): Signature | undefined {
  const [, accessKeyId, region, service] = CREDENTIAL.exec(headers.get("authorization") ?? "") ?? [];
  if (!accessKeyId || !region || !service) return undefined;
  return { accessKeyId, region, service, sessionToken: headers.get("x-amz-security-token") || undefined };
}

export function responseOf({ status, headers, body }: PlainResponse): Response {
  return new Response(body || null, { status, headers });
}

export function errorCodeOf({ status, body }: PlainResponse): string | undefined {
  return status >= 400 ? /<Code>([^<]*)<\/Code>/.exec(body)?.[1] : undefined;
}

export function isThrottled(response: PlainResponse): boolean {
  return response.status === 429 || THROTTLED.test(errorCodeOf(response) ?? "");
}

/** An error of the gateway's own, in a form that the provider shows. */
export function ownError(api: Api, status: number, message: string): PlainResponse {
  const text = message.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const body = api.errorBody(`<Error><Code>HoldfastGateway</Code><Message>${text}</Message></Error>`);
  return { status, headers: { "content-type": "text/xml" }, body };
}

/**
 * Stands for a lost connection, which the provider would report with the secret URL and without the cause.
 * The status makes the provider repeat the call just where it would have after the fault itself.
 */
export function noAnswer(api: Api, request: PlainRequest, thrown: unknown): PlainResponse {
  const fault = messageOf(thrown);
  const attempt = Number(/attempt=(\d+)/.exec(request.headers["amz-sdk-request"] ?? "")?.[1] ?? 1);
  // The provider gives up at once on a name that does not resolve or a certificate that it cannot trust.
  const lasting = fault.includes("ENOTFOUND") || isTlsRefusal({ message: fault }) ||
    (fault.includes("ECONNREFUSED") && attempt >= REFUSED_ATTEMPTS);
  return ownError(api, lasting ? 400 : 502, fault);
}
