import type { Environment } from "../../platform/mod.ts";
import { BOOL, mapType, NUMBER, STRING, type Value } from "../../values/mod.ts";
import { type ArgumentTable, readArguments, type TableArguments } from "../remote/arguments.ts";

export interface Endpoint {
  readonly method: string;
  readonly url: URL;
}

export interface HttpSettings {
  readonly address: URL;
  readonly updateMethod: string;
  /** Without it nothing is locked. */
  readonly lock?: Endpoint;
  readonly unlock?: Endpoint;
  /** The names are in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly retry: { readonly max: number; readonly minWaitMs: number; readonly maxWaitMs: number };
  readonly tls: {
    readonly verify: boolean;
    readonly ca?: string;
    readonly cert?: string;
    readonly key?: string;
  };
  readonly env: Environment;
}

type Name =
  | `${"" | "lock_" | "unlock_"}address`
  | `${"update" | "lock" | "unlock"}_method`
  | `retry_${"max" | "wait_min" | "wait_max"}`
  | `client_${"ca_certificate" | "certificate" | "private_key"}_pem`
  | "username"
  | "password"
  | "headers"
  | "skip_cert_verification";

export const ARGUMENTS: ArgumentTable<Name> = {
  address: [STRING, "TF_HTTP_ADDRESS"],
  update_method: [STRING, "TF_HTTP_UPDATE_METHOD"],
  lock_address: [STRING, "TF_HTTP_LOCK_ADDRESS"],
  lock_method: [STRING, "TF_HTTP_LOCK_METHOD"],
  unlock_address: [STRING, "TF_HTTP_UNLOCK_ADDRESS"],
  unlock_method: [STRING, "TF_HTTP_UNLOCK_METHOD"],
  username: [STRING, "TF_HTTP_USERNAME"],
  password: [STRING, "TF_HTTP_PASSWORD"],
  headers: [mapType(STRING)],
  skip_cert_verification: [BOOL],
  retry_max: [NUMBER, "TF_HTTP_RETRY_MAX"],
  retry_wait_min: [NUMBER, "TF_HTTP_RETRY_WAIT_MIN"],
  retry_wait_max: [NUMBER, "TF_HTTP_RETRY_WAIT_MAX"],
  client_ca_certificate_pem: [STRING, "TF_HTTP_CLIENT_CA_CERTIFICATE_PEM"],
  client_certificate_pem: [STRING, "TF_HTTP_CLIENT_CERTIFICATE_PEM"],
  client_private_key_pem: [STRING, "TF_HTTP_CLIENT_PRIVATE_KEY_PEM"],
};

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const OWN_HEADERS = ["content-type", "content-md5", "content-length", "transfer-encoding"];

/** The value is never quoted, since it may hold a password. */
function urlOf(given: TableArguments<Name>, name: Name): URL | undefined {
  const text = given.text(name);
  if (text === undefined) return undefined;
  const url = URL.parse(text);
  return url && /^https?:$/.test(url.protocol)
    ? url
    : given.refuse(name, "must be an http:// or https:// URL, with special characters in percent-encoding");
}

function methodOf(given: TableArguments<Name>, name: Name, fallback: string): string {
  const method = given.text(name) ?? fallback;
  return TOKEN.test(method) ? method : given.refuse(name, `must be an HTTP method, not "${method}"`);
}

function endpointOf(given: TableArguments<Name>, kind: "lock" | "unlock"): Endpoint | undefined {
  const url = urlOf(given, `${kind}_address`);
  return url && { url, method: methodOf(given, `${kind}_method`, kind.toUpperCase()) };
}

export function basicAuthorization(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
}

function headersOf(given: TableArguments<Name>): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [name, value] of Object.entries(given.texts("headers"))) {
    if (!TOKEN.test(name)) given.refuse("headers", "has a name that is not that of an HTTP header");
    if (OWN_HEADERS.includes(name.toLowerCase())) {
      given.refuse("headers", `cannot set ${name}, which holdfast sets`);
    }
    if (!/^[\t -~]+$/.test(value)) given.refuse("headers", `must give ${name} one line of ASCII text`);
    headers[name.toLowerCase()] = value;
  }
  const user = given.text("username");
  if (user === undefined) return headers;
  if (headers.authorization) given.refuse("username", "cannot be set together with an Authorization header");
  return { ...headers, authorization: basicAuthorization(user, given.text("password") ?? "") };
}

function tlsOf(given: TableArguments<Name>): HttpSettings["tls"] {
  const pem = (name: Name): string | undefined => {
    const text = given.text(name);
    return text === undefined || text.includes("-----BEGIN ")
      ? text
      : given.refuse(name, "must hold PEM text, not the name of a file");
  };
  const [cert, key] = [pem("client_certificate_pem"), pem("client_private_key_pem")];
  if (cert && !key) given.refuse("client_private_key_pem", "is needed with a client certificate");
  if (key && !cert) given.refuse("client_certificate_pem", "is needed with a private key");
  return { verify: !given.flag("skip_cert_verification"), ca: pem("client_ca_certificate_pem"), cert, key };
}

export function httpSettings(config: Value, env: Environment): HttpSettings {
  const given = readArguments("http", ARGUMENTS, config, env);
  return {
    address: urlOf(given, "address") ?? given.refuse("address", "is required"),
    updateMethod: methodOf(given, "update_method", "POST"),
    lock: endpointOf(given, "lock"),
    unlock: endpointOf(given, "unlock"),
    headers: headersOf(given),
    retry: {
      max: given.count("retry_max", 2),
      minWaitMs: given.count("retry_wait_min", 1) * 1000,
      maxWaitMs: given.count("retry_wait_max", 30) * 1000,
    },
    tls: tlsOf(given),
    env,
  };
}
