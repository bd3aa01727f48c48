import { buildQueryString, HttpRequest, parseQueryString } from "@smithy/core/protocols";
import { Hash } from "@smithy/core/serde";
import { SignatureV4 } from "@smithy/signature-v4";
import type { Keys } from "../credentials.ts";
import type { Endpoint } from "./endpoints.ts";
import type { PlainRequest } from "./service.ts";

export interface Signing {
  readonly service: string;
  readonly keys: Keys;
  /** By the clock of AWS. */
  readonly signingDate: Date;
}

function signerFor({ service, keys }: Signing, { region }: Endpoint): SignatureV4 {
  return new SignatureV4({
    service,
    region,
    credentials: keys,
    sha256: Hash.bind(null, "sha256"),
    applyChecksum: false,
  });
}

function addressed({ url }: Endpoint, { method, path, query, headers, body }: PlainRequest): HttpRequest {
  return new HttpRequest({
    method,
    protocol: url.protocol,
    hostname: url.hostname,
    port: url.port ? Number(url.port) : undefined,
    path: url.pathname.replace(/\/$/, "") + path,
    query: parseQueryString(query.replaceAll("+", "%20")),
    headers: { ...headers, host: url.host },
    body: body || undefined,
  });
}

/** `request`, addressed to `endpoint` and signed for it. */
export async function sign(
  signing: Signing,
  endpoint: Endpoint,
  request: PlainRequest,
): Promise<HttpRequest> {
  const unsigned = addressed(endpoint, request);
  if (request.method !== "GET") {
    unsigned.headers["content-length"] = `${new TextEncoder().encode(request.body).length}`;
  }
  return await signerFor(signing, endpoint).sign(unsigned, {
    signingDate: signing.signingDate,
  }) as HttpRequest;
}

/**
 * For EC2's CopySnapshot, the provider's SDK adds a URL that it has signed for the source region. It takes the
 * gateway for that region's endpoint, so the URL is worthless to AWS and holds the secret. This makes it anew.
 */
export async function withOwnPresignedUrl(
  signing: Signing,
  endpointIn: (region: string) => Promise<Endpoint>,
  request: PlainRequest,
): Promise<PlainRequest> {
  if (!request.body.includes("PresignedUrl=")) return request;
  const parameters = new URLSearchParams(request.body);
  const theirs = URL.parse(parameters.get("PresignedUrl") ?? "");
  const region = parameters.get("SourceRegion");
  if (theirs?.hostname !== "127.0.0.1" || !region) return request;
  const endpoint = await endpointIn(region);
  const query = new URLSearchParams([...theirs.searchParams].filter(([name]) => !name.startsWith("X-Amz-")));
  const unsigned = addressed(endpoint, {
    method: "GET",
    path: "/",
    query: `${query}`,
    headers: {},
    body: "",
  });
  const signed = await signerFor(signing, endpoint).presign(unsigned, { signingDate: signing.signingDate });
  parameters.set(
    "PresignedUrl",
    `${endpoint.url.origin}${signed.path}?${buildQueryString(signed.query ?? {})}`,
  );
  return { ...request, body: `${parameters}` };
}
