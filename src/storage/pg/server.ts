import { existsSync, readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join, resolve } from "node:path";
import type { Options } from "postgres";
import { messageOf } from "../../diagnostics/mod.ts";
import type { Environment } from "../../platform/mod.ts";
import { trustedAuthorities } from "../../platform/mod.ts";
import { type Keywords, parseConnectionString, refuseConnectionString } from "./connection_string.ts";

/** How to reach one database. */
export interface PgServer {
  /** The URL without the user and the password, for messages. */
  readonly location: string;
  readonly options: Options;
}

const DEFAULT_PORT = 5432;
const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const UNSUPPORTED =
  /^(service|hostaddr|passfile|requirepeer|requiressl|krb.*|gss(?!encmode).*|ssl(crl.*|password|certmode|_.*))$/;
/** Any other keyword is a setting of the server, such as `search_path`, as in Terraform and OpenTofu. */
const CLIENT_KEYWORDS = new RegExp(
  "^(host|port|user|password|dbname|connect_timeout|target_session_attrs|channel_binding|require_auth|" +
    "gssencmode|ssl.*|keepalives.*|fallback_application_name|binary_parameters|client_encoding|" +
    "disable_prepared_binary_result)$",
);

function oneOf<const T extends string>(
  keywords: Keywords,
  name: string,
  choices: readonly T[],
): T | undefined {
  const value = keywords[name];
  if (value === undefined || choices.includes(value as T)) return value as T | undefined;
  return refuseConnectionString(`${name} must be one of ${choices.join(", ")}, not "${value}".`);
}

function pem(keywords: Keywords, name: string, usual: string, dir: string): string | undefined {
  const value = keywords[name];
  if (value === undefined ? !existsSync(usual) : value === "system") return undefined;
  if (value !== undefined && keywords.sslinline === "true") return value;
  try {
    return readFileSync(resolve(dir, value ?? usual), "utf8");
  } catch (thrown) {
    const named = value?.includes("-----")
      ? "it holds PEM text, which needs sslinline=true"
      : messageOf(thrown);
    return refuseConnectionString(`The file that ${name} names cannot be read: ${named}.`);
  }
}

/** As in Terraform and OpenTofu, TLS is required unless `sslmode` says otherwise. */
async function tlsOptions(keywords: Keywords, env: Environment, dir: string): Promise<Options["ssl"]> {
  const mode = oneOf(keywords, "sslmode", SSL_MODES) ?? "require";
  if (mode === "disable" || keywords.host?.startsWith("/")) return false;
  if (mode === "allow" || mode === "prefer") {
    return keywords.sslcert === undefined
      ? mode
      : refuseConnectionString(`A client certificate needs sslmode=require or stricter, not ${mode}.`);
  }
  const home = env.APPDATA ? join(env.APPDATA, "postgresql") : join(env.HOME ?? dir, ".postgresql");
  const ca = pem(keywords, "sslrootcert", join(home, "root.crt"), dir);
  const cert = pem(keywords, "sslcert", join(home, "postgresql.crt"), dir);
  const key = pem(keywords, "sslkey", join(home, "postgresql.key"), dir);
  if (cert && !key) refuseConnectionString("A client certificate needs its key. Name that file with sslkey.");
  const checksName = mode === "verify-full" || keywords.sslrootcert === "system";
  const checksChain = checksName || mode === "verify-ca" || ca !== undefined;
  return {
    ...cert && { cert, key },
    ...checksChain && { ca: ca ?? await trustedAuthorities() },
    ...!checksName && { checkServerIdentity: (): undefined => undefined },
    ...keywords.sslsni === "0" && { servername: undefined },
    rejectUnauthorized: checksChain,
  };
}

function portsOf(keywords: Keywords, hostCount: number): number[] {
  const ports = (keywords.port ?? "").split(",").map((port) => Number(port || DEFAULT_PORT));
  if (!ports.every((port) => Number.isInteger(port) && port > 0 && port < 65536)) {
    refuseConnectionString("A port must be a number from 1 to 65535.");
  }
  if (ports.length === 1) return Array(hostCount).fill(ports[0]);
  return ports.length === hostCount ? ports : refuseConnectionString("Give one port, or one for each host.");
}

/** Relative paths of certificates start at `dir`. */
export async function describeServer(
  connectionString: string,
  env: Environment,
  dir: string,
): Promise<PgServer> {
  const keywords = parseConnectionString(connectionString, env);
  const refused = Object.keys(keywords).find((name) => UNSUPPORTED.test(name));
  if (refused) {
    refuseConnectionString(`holdfast does not support "${refused}", nor its PG* variable. Leave it out.`);
  }
  oneOf(keywords, "gssencmode", ["disable", "prefer"]);
  const hosts = (keywords.host ?? "").split(",").map((host) => host || "localhost");
  const ports = portsOf(keywords, hosts.length);
  const user = keywords.user ?? env.USER ?? env.USERNAME ?? userInfo().username;
  const database = keywords.dbname ?? user;
  const addresses = hosts.map((host, at) => `${host.includes(":") ? `[${host}]` : host}:${ports[at]}`);
  const roles = ["any", "read-write", "read-only", "primary", "standby", "prefer-standby"] as const;
  const role = oneOf(keywords, "target_session_attrs", roles) ?? (hosts.length > 1 ? "primary" : "any");
  const settings = Object.entries(keywords).filter(([name]) => !CLIENT_KEYWORDS.test(name));
  return {
    location: `postgres://${addresses.join(",")}/${database}`,
    options: {
      host: hosts,
      port: ports,
      ...hosts[0]!.startsWith("/") && { path: join(hosts[0]!, `.s.PGSQL.${ports[0]}`) },
      user,
      database,
      password: keywords.password,
      ssl: await tlsOptions(keywords, env, dir),
      sslnegotiation: oneOf(keywords, "sslnegotiation", ["postgres", "direct"]),
      channel_binding: oneOf(keywords, "channel_binding", ["disable", "prefer", "require"]),
      require_auth: keywords.require_auth,
      target_session_attrs: role === "any" ? null : role,
      ...Number(keywords.connect_timeout) > 0 && { connect_timeout: Number(keywords.connect_timeout) },
      connection: { application_name: "holdfast", ...Object.fromEntries(settings) },
    },
  };
}
