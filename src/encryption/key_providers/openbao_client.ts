/** Calls the HTTP API of OpenBao, with the variables that its own client reads. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../diagnostics/mod.ts";
import { connectionPool, type TlsSettings } from "../../platform/network/connection_pool.ts";
import { isPermanentFault } from "../../platform/network/faults.ts";
import { type HttpReply, sendRequest } from "../../platform/network/http.ts";
import { parseProxy, proxiesOf } from "../../platform/network/proxies.ts";
import { parseDurationMs } from "../../retry/mod.ts";
import { REQUEST_TIMING, retryBriefly, TransientError } from "../../storage/mod.ts";
import type { Arguments } from "../../values/mod.ts";
import { type JsonFields, parseFields } from "../external_program.ts";

/** The member `data` of a reply. */
export type ReplyData = JsonFields;

/** Writes `request` to the path below `/v1` that has these segments. */
export type OpenBaoCaller = (
  path: readonly string[],
  request: JsonFields,
  signal: AbortSignal,
) => Promise<ReplyData>;

const DEFAULT_ADDRESS = "https://127.0.0.1:8200";
const DEFAULT_RETRIES = 2;
const DEFAULT_TIMEOUT = "60s";
/** The caller gives up on a key long before this. */
const MAX_TIMEOUT_MS = 3_600_000;
const TIMING = { ...REQUEST_TIMING, retryDelayMs: 1000 };
const REDIRECTS = [301, 302, 307];

/** Each variable is also read under the name that it has in Vault. */
function namesOf(suffix: string): string[] {
  return [`BAO_${suffix}`, `VAULT_${suffix}`];
}

function variable({ env }: Arguments, suffix: string): string | undefined {
  return namesOf(suffix).map((name) => env[name]?.trim()).find(Boolean);
}

function isOn(settings: Arguments, suffix: string): boolean {
  return /^(1|t|true)$/i.test(variable(settings, suffix) ?? "");
}

function tlsSettings(settings: Arguments): TlsSettings {
  const read = (suffix: string, filesAt = (path: string): string[] => [path]): string | undefined => {
    const path = variable(settings, suffix);
    try {
      return path && filesAt(settings.resolve(path)).map((file) => readFileSync(file, "utf8")).join("\n");
    } catch (thrown) {
      return settings.refuse(`${namesOf(suffix).join(" or ")} cannot be read: ${messageOf(thrown)}`);
    }
  };
  const filesIn = (folder: string): string[] =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .flatMap((entry) => entry.isDirectory() ? [] : join(entry.parentPath, entry.name));
  const [cert, key] = [read("CLIENT_CERT"), read("CLIENT_KEY")];
  if (!cert !== !key) settings.refuse("BAO_CLIENT_CERT and BAO_CLIENT_KEY need each other.");
  const ca = read("CACERT") ?? variable(settings, "CACERT_BYTES") ?? read("CAPATH", filesIn);
  const servername = variable(settings, "TLS_SERVER_NAME");
  return { ca, cert, key, servername, insecure: isOn(settings, "SKIP_VERIFY") };
}

/** An agent's address outranks even the block's, as it does in OpenTofu. */
function addressOf(settings: Arguments): string {
  const agent = variable(settings, "AGENT_ADDR");
  if (agent && !/^https?:\/\//.test(agent)) settings.refuse("BAO_AGENT_ADDR must be an http or https URL.");
  return (agent ?? settings.url("address", namesOf("ADDR")) ?? DEFAULT_ADDRESS).replace(/\/+$/, "");
}

function retriesOf(settings: Arguments): number {
  const text = variable(settings, "MAX_RETRIES") ?? `${DEFAULT_RETRIES}`;
  return /^-?\d+$/.test(text) ? Number(text) : settings.refuse("BAO_MAX_RETRIES must be a whole number.");
}

/** A number without a unit is in seconds, and 0 is no limit. */
function timeoutMsOf(settings: Arguments): number {
  const timeoutMs =
    parseDurationMs((variable(settings, "CLIENT_TIMEOUT") ?? DEFAULT_TIMEOUT).replace(/^\d+$/, "$&s")) ??
      settings.refuse("BAO_CLIENT_TIMEOUT must be a duration, such as 30s.");
  return Math.min(timeoutMs || Infinity, MAX_TIMEOUT_MS);
}

/** A 412 comes from a standby that is behind, and a 503 also from a server that is sealed. */
function dataOf({ status, headers, body }: HttpReply, where: string): ReplyData {
  const { data, errors } = parseFields(new TextDecoder().decode(body)) ?? {};
  if (status === 200) return data as ReplyData | undefined ?? {};
  const reasons = Array.isArray(errors) ? `: ${errors.join("; ").replace(/\s+/g, " ").trim()}` : "";
  const isTransient = status === 412 || status === 429 || (status >= 500 && status !== 501);
  const problem = `${where} answers ${status}${reasons}`;
  throw isTransient
    ? new TransientError(problem, { retryAfter: headers["retry-after"] })
    : new Error(problem);
}

export function openBaoCaller(settings: Arguments): OpenBaoCaller {
  const [address, retries, timeoutMs] = [addressOf(settings), retriesOf(settings), timeoutMsOf(settings)];
  const token = settings.text("token", ...namesOf("TOKEN"))?.trim();
  if (/[^ -~]/.test(token ?? "")) settings.refuse("The token has a character that cannot be printed.");
  const namespace = variable(settings, "NAMESPACE");
  const headers = {
    "content-type": "application/json",
    "x-vault-request": "true",
    ...token && { "x-vault-token": token },
    ...namespace && { "x-vault-namespace": namespace },
  };
  const proxy = variable(settings, "PROXY_ADDR") ?? variable(settings, "HTTP_PROXY");
  const proxyFor = proxy
    ? () => parseProxy(proxy, "BAO_PROXY_ADDR or BAO_HTTP_PROXY")
    : proxiesOf(settings.env);
  const tls = tlsSettings(settings);

  const send = async (url: URL, body: Uint8Array, signal: AbortSignal): Promise<HttpReply> => {
    using pool = connectionPool(proxyFor, tls);
    try {
      const request = { method: "PUT", url, headers: { ...headers, "content-length": body.length }, body };
      return await sendRequest(request, pool, timeoutMs, signal);
    } catch (thrown) {
      const problem = `${url.origin} cannot be reached: ${messageOf(thrown)}`;
      throw new (isPermanentFault(thrown) ? Error : TransientError)(problem);
    }
  };

  return (path, request, signal) =>
    retryBriefly(retries, TIMING, signal)(async () => {
      const url = new URL(`${address}/v1/${path.map(encodeURIComponent).join("/")}`);
      const body = new TextEncoder().encode(JSON.stringify(request));
      let reply = await send(url, body, signal);
      // A standby names the active server. The token never goes from TLS to plain HTTP.
      const active = REDIRECTS.includes(reply.status) && URL.parse(reply.headers.location ?? "", url.href);
      if (
        active && ["https:", url.protocol].includes(active.protocol) && !isOn(settings, "DISABLE_REDIRECTS")
      ) {
        reply = await send(active, body, signal);
      }
      return dataOf(reply, `${url.origin}${url.pathname}`);
    });
}
