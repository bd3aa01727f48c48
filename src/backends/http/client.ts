import { sleep } from "../../abort/mod.ts";
import { coreLog, DiagnosticError, error, messageOf } from "../../diagnostics/mod.ts";
import type { HttpReply, HttpSender } from "../../platform/network/http.ts";
import { md5, sha256 } from "../../platform/mod.ts";
import { TransientError } from "../../storage/mod.ts";
import type { Timing } from "../remote/timing.ts";
import { basicAuthorization, type Endpoint, type HttpSettings } from "./settings.ts";
import { createTransport } from "./transport.ts";

export const PROTOCOL_HEADER = "holdfast-protocol";
const MAX_REDIRECTS = 5;
const MAX_QUOTED_LENGTH = 300;

/** An overloaded or broken server. `waitMs` is its Retry-After. */
class ServerBusy extends TransientError {
  waitMs: number = 0;
}

/** Without the user, the password and the query, which may hold a token. */
export function displayUrl(url: URL): string {
  return url.origin + url.pathname;
}

/** Turns a failure into an error that names the step and the reason. */
export async function httpStep<T>(doing: string, action: () => Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (thrown) {
    if (thrown instanceof DiagnosticError) throw thrown;
    const detail = `Failed while ${doing}: ${messageOf(thrown).replace(/\.$/, "")}.`;
    throw new DiagnosticError([error("Cannot use the state server", detail)], { cause: thrown });
  }
}

export function succeeded({ status }: HttpReply): boolean {
  return status === 200 || status === 201 || status === 204;
}

function unescaped(text: string): string {
  return process.getBuiltinModule("node:querystring").unescape(text);
}

/** Requests to one state server, with its credentials. */
export class HttpClient {
  readonly settings: HttpSettings;
  readonly timing: Timing;
  readonly location: string;
  /** Whether the last request failed without a usable answer. */
  failing: boolean = false;
  /** The versions of holdfast's own protocol that the server has announced, in whatever answer. */
  protocols: string | undefined;
  readonly #transport: HttpSender;

  constructor(settings: HttpSettings, timing: Timing) {
    this.settings = settings;
    this.timing = timing;
    this.#transport = createTransport(settings, timing.requestTimeoutMs);
    // Some servers tell their states apart by the query.
    const { search } = settings.address;
    this.location = displayUrl(settings.address) + (search && ` (query ${sha256(search).slice(0, 8)})`);
  }

  #credentials({ username, password }: URL): Record<string, string> {
    const own = username && { authorization: basicAuthorization(unescaped(username), unescaped(password)) };
    return { ...own, ...this.settings.headers };
  }

  /** A server may quote the request in its error. */
  #withoutSecrets(text: string): string {
    const { address, lock, unlock } = this.settings;
    const secrets = [address, lock?.url, unlock?.url].flatMap((url) => {
      if (!url) return [];
      const { authorization = "", ...others } = this.#credentials(url);
      const token = authorization.replace(/^\S+ /, "");
      const password = authorization.startsWith("Basic ")
        ? `${Buffer.from(token, "base64")}`.replace(/^.*?:/, "")
        : "";
      return [
        token,
        password,
        url.password,
        url.search.slice(1),
        ...Object.values(others),
        ...url.searchParams.values(),
      ];
    });
    return secrets.filter(Boolean).sort((a, b) => b.length - a.length)
      .reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
  }

  /** For a message: the status, the server's own words, and what to check. */
  describe({ status, body, headers }: HttpReply): string {
    const text = /html/.test(headers["content-type"] ?? "")
      ? ""
      : new TextDecoder().decode(body.subarray(0, 8192));
    const words = this.#withoutSecrets(text).replace(/[\p{C}\s]+/gu, " ").trim().slice(0, MAX_QUOTED_LENGTH);
    const advice = status === 401 || status === 403
      ? ". Check the username and the password (TF_HTTP_USERNAME and TF_HTTP_PASSWORD), and their rights"
      : "";
    return `the server answered ${status}${words && ` (${words})`}${advice}`;
  }

  /** A write is never turned into a GET, which would look like success. Credentials stay with their server. */
  async #follow({ method, url: first }: Endpoint, body: Uint8Array | undefined): Promise<HttpReply> {
    const content = body &&
      { "content-type": "application/json", "content-length": String(body.length), "content-md5": md5(body) };
    for (let url = first, hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const trusted = url.origin === first.origin || (url.host === first.host && url.protocol === "https:");
      const credentials = trusted && this.#credentials(first);
      const headers = { "user-agent": "holdfast", "accept-encoding": "gzip", ...credentials, ...content };
      const reply = await this.#transport({ method, url, headers, body });
      coreLog().debug?.(`${method} ${displayUrl(url)}: ${reply.status}`);
      const next = reply.headers.location && URL.parse(reply.headers.location, url);
      if (!next || ![301, 302, 303, 307, 308].includes(reply.status)) return reply;
      if ((method !== "GET" && reply.status < 307) || ![url.protocol, "https:"].includes(next.protocol)) {
        throw new Error(
          `the server redirects ${method} to ${displayUrl(next)}. If that is right, use that address`,
        );
      }
      url = next;
    }
    throw new Error(`the server redirects more than ${MAX_REDIRECTS} times`);
  }

  /**
   * Sends once. An overloaded or broken server is a `TransientError`, and any other answer is returned as it
   * is.
   */
  async send(endpoint: Endpoint, body?: Uint8Array): Promise<HttpReply> {
    try {
      const reply = await this.#follow(endpoint, body);
      const { status, headers } = reply;
      this.protocols = headers[PROTOCOL_HEADER]?.toString() ?? this.protocols;
      if (status === 408 || status === 429 || (status >= 500 && status !== 501)) {
        throw Object.assign(new ServerBusy(this.describe(reply)), {
          waitMs: Number(headers["retry-after"]) * 1000 || 0,
        });
      }
      this.failing = false;
      return reply;
    } catch (thrown) {
      this.failing = true;
      throw thrown;
    }
  }

  /** Repeats `attempt` as the block's retry settings say. */
  async retrying<T>(attempt: (tried: number) => Promise<T>, stop?: AbortSignal): Promise<T> {
    const { max, minWaitMs, maxWaitMs } = this.settings.retry;
    for (let tried = 0;; tried++) {
      try {
        return await attempt(tried);
      } catch (thrown) {
        if (!(thrown instanceof TransientError) || tried >= max) throw thrown;
        const askedMs = thrown instanceof ServerBusy ? thrown.waitMs : 0;
        await sleep(Math.min(maxWaitMs, Math.max(askedMs, minWaitMs * 2 ** Math.min(tried, 30))), stop);
        if (stop?.aborted) throw thrown;
      }
    }
  }
}
