/** What the gateway can tell of any AWS API call from its request and its answer, without a model of the service. */
import { messageOf } from "../../diagnostics/mod.ts";
import { isTlsRefusal } from "../../platform/network/faults.ts";
import { bodyText, type ProxiedRequest, type ProxiedResponse, withBody } from "./http.ts";
import type { PlainResponse } from "./service.ts";

/** What a request's signature says of its sender and its scope. */
export interface Signature {
  readonly accessKeyId: string;
  /** Empty in a signature for several regions. */
  readonly region: string;
  readonly service: string;
}

export interface Call extends ProxiedRequest {
  /** Absent for the few calls that need no credentials. */
  readonly signature?: Signature;
  /** Such as `RunInstances`. Absent for a REST API, where the method and the path say what a call does. */
  readonly action?: string;
  readonly isRead: boolean;
}

/** Answers a call. It throws when there is no whole answer. */
export type SendCall = (call: Call) => Promise<ProxiedResponse>;

const CREDENTIAL = /^AWS4-[\w-]+ Credential=([^,]+?)\/\d{8}\/(?:([\w-]+)\/)?([\w-]+)\/aws4_request,/;
/** The verbs that AWS starts the names of reads with. Handing out credentials counts as one. */
const READ_VERB =
  /^(Batch|Admin)?(Describe|Get|List|Search|Lookup|Query|Scan|Head|Validate|Simulate|Estimate|AssumeRole)/i;
const THROTTLED = /^(\w+\.)?(RequestLimitExceeded|\w*Throttl\w+|TooManyRequests\w*|SlowDown)$/;
/** The services whose protocol is REST with XML. The other REST services use JSON. */
const REST_XML = /^(s3.*|route53|cloudfront)$/;
/** How often the provider tries a call whose connection is refused. After a status of 500 or more it tries 25 times. */
const REFUSED_ATTEMPTS = 9;

export function pathOf({ target }: ProxiedRequest): string {
  return target.split("?", 1)[0]!;
}

export function queryOf(request: ProxiedRequest): string {
  return request.target.slice(pathOf(request).length + 1);
}

/** Whether the call uses the Query protocol of EC2, IAM and other old services. */
export function isForm({ headers }: ProxiedRequest): boolean {
  return headers["content-type"]?.startsWith("application/x-www-form-urlencoded") ?? false;
}

function actionOf(request: ProxiedRequest, service: string | undefined): string | undefined {
  // An object's content type and content are the user's own.
  if (service?.startsWith("s3")) return undefined;
  if (isForm(request)) return /(?:^|&)Action=(\w+)/.exec(bodyText(request))?.[1];
  if (request.headers["smithy-protocol"]) return pathOf(request).split("/").at(-1);
  return request.headers["x-amz-target"]?.toString().split(".").at(-1);
}

function isRestRead(request: ProxiedRequest, service: string | undefined): boolean {
  if (request.method === "GET" || request.method === "HEAD") return true;
  if (request.method !== "POST") return false;
  // Some services name the action as the whole path. Route 53's ListTagsForResources is a POST too.
  if (service === "route53") return /\/2013-04-01\/tags\/[^/]+$/.test(pathOf(request));
  return !service?.startsWith("s3") &&
    READ_VERB.test(/^(?:\/v\d+)?\/([\w-]+)$/.exec(pathOf(request))?.[1] ?? "");
}

export function parseCall(request: ProxiedRequest): Call {
  const [, accessKeyId, region = "", service] = CREDENTIAL.exec(request.headers.authorization ?? "") ?? [];
  const action = actionOf(request, service);
  return {
    ...request,
    signature: accessKeyId && service ? { accessKeyId, region, service } : undefined,
    action,
    isRead: action === undefined ? isRestRead(request, service) : READ_VERB.test(action),
  };
}

/** AWS's own name for an error, wherever the service's protocol puts it. */
export function errorCodeOf(response: ProxiedResponse | PlainResponse): string | undefined {
  if (response.status < 400) return undefined;
  const header = response.headers["x-amzn-query-error"] ?? response.headers["x-amzn-errortype"];
  const inBody = /<Code>([^<]*)<\/Code>|"(?:__type|code)"\s*:\s*"([^"]*)"/i.exec(bodyText(response));
  return (header?.toString() ?? inBody?.[1] ?? inBody?.[2])?.split(/[:;]/)[0]?.split("#").at(-1);
}

export function isThrottled(response: ProxiedResponse | PlainResponse): boolean {
  return response.status === 429 || THROTTLED.test(errorCodeOf(response) ?? "");
}

/** An error of the gateway's own, in the form of the call's protocol, so that the provider shows it. */
export function ownError(call: Call, status: number, message: string): ProxiedResponse {
  const code = "HoldfastGateway";
  const service = call.signature?.service ?? "";
  if (!isForm(call) && !REST_XML.test(service)) {
    const headers = { "content-type": "application/json", "x-amzn-errortype": code };
    return withBody(
      { status, headers, body: Buffer.of() },
      Buffer.from(JSON.stringify({ __type: code, message })),
    );
  }
  const text = message.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const error = `<Error><Code>${code}</Code><Message>${text}</Message></Error>`;
  const wrapped = service === "ec2"
    ? `<Response><Errors>${error}</Errors></Response>`
    : `<ErrorResponse>${error}</ErrorResponse>`;
  const body = Buffer.from(service.startsWith("s3") ? error : wrapped);
  return withBody({ status, headers: { "content-type": "text/xml" }, body }, body);
}

/** Whether a fault came before the request could leave this machine. */
export function wasNeverSent(thrown: unknown): boolean {
  const fault = messageOf(thrown);
  return /ENOTFOUND|ECONNREFUSED|EAI_AGAIN|before the (call|change) was sent/.test(fault) ||
    isTlsRefusal({ message: fault });
}

/**
 * The answer to give the provider when AWS gave none. If the gateway just closed the connection, the provider would
 * blame its proxy and hide the cause. The status makes it retry exactly when it would have retried the fault itself.
 */
export function noAnswer(call: Call, thrown: unknown): ProxiedResponse {
  const fault = messageOf(thrown);
  const attempt = Number(/attempt=(\d+)/.exec(call.headers["amz-sdk-request"]?.toString() ?? "")?.[1] ?? 1);
  // The provider gives up at once on a name that does not resolve or a certificate that it cannot trust.
  const lasting = fault.includes("ENOTFOUND") || isTlsRefusal({ message: fault }) ||
    (fault.includes("ECONNREFUSED") && attempt >= REFUSED_ATTEMPTS);
  return ownError(call, lasting ? 400 : 502, fault);
}
