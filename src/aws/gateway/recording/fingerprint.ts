/** Reduces a request to what recognises it in a later run, with nothing in it that could be a secret. */
import { unescape } from "node:querystring";
import { sha256 } from "../../../platform/mod.ts";
import { type Call, isForm, pathOf, queryOf } from "../call.ts";
import { hostOf } from "../../../platform/network/address.ts";
import { bodyText, type Origin } from "../http.ts";
import { GENERATED } from "./generated_names.ts";
import type { CallRecord, RequestParameter } from "./log.ts";

export type Fingerprint = Pick<CallRecord, "name" | "digest" | "token" | "generated">;

/** What the create was given, to tell it from what the provider adds. */
export interface Inputs {
  /** The planned object as JSON. */
  readonly plannedText: string;
  readonly blank: (text: string) => string;
}

/** The parameters by which AWS knows a repeated request. */
const TOKEN =
  /^((client(request)?|idempotency|creation|request)token|idempotencykey|callerreference|(creator|client)requestid|x-amzn?-client-token)$/i;

function* jsonParameters(name: string, json: unknown): Iterable<RequestParameter> {
  if (Array.isArray(json)) { for (const item of json) yield* jsonParameters(name, item); }
  else if (typeof json === "object" && json !== null) {
    for (const [key, item] of Object.entries(json)) {
      yield* jsonParameters(name ? `${name}.${key}` : key, item);
    }
  } else yield [name, String(json)];
}

function bodyParameters(call: Call): RequestParameter[] {
  const text = bodyText(call);
  // What is sent to S3 is the user's own content, or is told apart well enough by the path and the query.
  if (call.signature?.service === "s3" && !call.headers["x-amz-account-id"]) return [];
  if (call.headers["content-encoding"]) return [];
  if (isForm(call)) return [...new URLSearchParams(text)];
  if (text.startsWith("<")) {
    return [...text.matchAll(/<(\w+)>([^<]+)</g)].map(([, name, value]) => [name!, value!]);
  }
  try {
    return [...jsonParameters("", JSON.parse(text))];
  } catch {
    return [];
  }
}

function parametersOf(call: Call, origin: Origin): RequestParameter[] {
  const segments = pathOf(call).split("/").map((segment): RequestParameter => ["path", unescape(segment)]);
  const headers = Object.entries(call.headers).filter(([name]) => TOKEN.test(name));
  return [
    ["host", origin.hostname.replace(/\.(s3[.-].*|localhost)$/, "")],
    ...segments,
    ...new URLSearchParams(queryOf(call)),
    ...headers.map(([name, value]): RequestParameter => [name, `${value}`]),
    ...bodyParameters(call),
  ];
}

/** `origin` is the real one, not an alias. */
export function fingerprintOf(call: Call, origin: Origin, { plannedText, blank }: Inputs): Fingerprint {
  // The provider goes through Go maps in random order, so the order of parameters and list items cannot count.
  const parameters = parametersOf(call, origin)
    .filter(([, value]) => blank(value) === value)
    .map(([name, value]): RequestParameter => [name.replace(/\.\d+(?=\.|$)/g, ""), value]);
  const isToken = ([name]: RequestParameter): boolean => TOKEN.test(name.split(".").at(-1)!);
  const stable = (text: string): string =>
    text.replace(GENERATED, (part) => plannedText.includes(part) ? part : "*");
  const others = parameters.filter((parameter) => !isToken(parameter));
  const generated = others.filter(([, value]) => value.length <= 256 && stable(value) !== value);
  const { service = "", region = "" } = call.signature ?? {};
  const query = [...new URLSearchParams(queryOf(call)).keys()].sort().join("&");
  const action = call.action ?? `${call.method} ${pathOf(call)}${query && `?${query}`}`;
  return {
    name: blank(stable(`${service} ${region} ${hostOf(origin)} ${action}`)),
    digest: sha256(JSON.stringify(others.map(([name, value]) => `${name}=${stable(value)}`).sort())).slice(
      0,
      32,
    ),
    token: parameters.find(isToken),
    generated: generated.length > 0 ? generated : undefined,
  };
}
