/** Requests to registries: retried, bounded in time and size, and careful with tokens. */
import { createHash } from "node:crypto";
import { once } from "node:events";
import { type IncomingMessage, request as startRequest } from "node:http";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { sleep } from "../abort/mod.ts";
import { DiagnosticError, error, fail, messageOf } from "../diagnostics/mod.ts";
import type { Environment } from "../platform/mod.ts";
import { BRIEF_IDLE_MS, type ConnectionPool, connectionPool } from "../platform/network/connection_pool.ts";
import { InvalidProxyError } from "../platform/network/faults.ts";
import { proxiesOf } from "../platform/network/proxies.ts";
import { attempt, writeWhole } from "./files.ts";
import { trustedCertificates } from "./trust.ts";

export interface RequestOptions {
  /** Sent as a bearer token, and only to the origin of the first URL, wherever redirects lead. */
  readonly token?: string;
  /** A whole `Authorization` header, in place of `token` and with the same care. */
  readonly authorization?: string;
  readonly accept?: string;
  /** By default 32 MiB for `get` and 8 GiB for `download`. */
  readonly maxBytes?: number;
  /** How often this request may be repeated, in place of the number for all requests. */
  readonly retries?: number;
  /** Reports the bytes received so far. The count starts from zero again after a retry. */
  readonly onProgress?: (receivedBytes: number, totalBytes: number | undefined) => void;
}

export interface GetResponse {
  /** The URL after any redirects, which is the base of relative URLs in the response. */
  readonly url: URL;
  readonly status: number;
  readonly headers: Headers;
}

/** A status other than 2xx throws an `HttpStatusError`, any other failure a `DiagnosticError`. */
export interface Http extends Disposable {
  get(url: URL, options?: RequestOptions): Promise<GetResponse & { readonly body: Uint8Array }>;
  /** The body must be a JSON object. */
  getJson(
    url: URL,
    options?: RequestOptions,
  ): Promise<GetResponse & { readonly json: Record<string, unknown> }>;
  /** Sends a form once, follows no redirect, and gives the answer whatever its status. */
  post(url: URL, form: URLSearchParams): Promise<GetResponse & { readonly body: Uint8Array }>;
  /** Streams to `path`, which the caller removes after a failure. `sha256` is in hex. */
  download(
    url: URL,
    path: string,
    options?: RequestOptions,
  ): Promise<GetResponse & { readonly sha256: string }>;
}

interface AnyRequestOptions extends RequestOptions {
  /** Makes the request a POST. */
  readonly form?: URLSearchParams;
  /** An archive that a server marks as gzip-encoded must arrive as it is stored. */
  readonly asStored?: boolean;
}

/** What the CLI configuration sets. The environment's variables take precedence. */
export interface RequestLimits {
  readonly retries?: number;
  readonly silenceSeconds?: number;
}

export interface HttpOptions {
  readonly env: Environment;
  readonly signal?: AbortSignal;
  /** The delay before the first retry. Each later one is twice as long. */
  readonly retryDelayMs?: number;
}

const MAX_DOCUMENT_BYTES = 32 * 2 ** 20;
const MAX_DOWNLOAD_BYTES = 8 * 2 ** 30;
/** A signed URL in a redirect, with the cookies and policies of a large site, exceeds the usual 16 kB. */
const MAX_HEADER_BYTES = 2 ** 20;
const MAX_REDIRECTS = 10;
const MAX_RETRY_AFTER_MS = 60_000;
const RETRIES = 3;
const RETRY_DELAY_MS = 500;
const SILENCE_SECONDS = 30;
const REDIRECTS: readonly number[] = [301, 302, 303, 307, 308];

/** 501 says that the server will never do what was asked. Any other 5xx may pass, such as a CDN's 520 to 527. */
function isTransient(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

/** A URL for messages. It leaves out the password, and the query, which is often a signature. */
export function displayUrl(url: URL): string {
  return `${url.protocol}//${url.host}${url.pathname}`;
}

function statusAdvice(url: URL, status: number, hadToken: boolean): string {
  if (status !== 401 && status !== 403) return isTransient(status) ? " Try again later." : "";
  if (hadToken) return ` It refused the credentials for ${url.host}. Check that they are current.`;
  const variable = `TF_TOKEN_${url.host.replaceAll("-", "__").replaceAll(".", "_")}`;
  return ` If it needs a token, set ${variable} or add a credentials block to the CLI configuration.`;
}

export class HttpStatusError extends DiagnosticError {
  readonly url: URL;
  readonly headers: Headers;
  readonly status: number;
  readonly retryAfterMs: number;

  constructor({ url, status, headers }: GetResponse, statusText: string, hadToken: boolean) {
    // Terragrunt's provider cache answers "423 Locked" while it downloads, and looks for those words in the error.
    const answer = `${status} ${statusText}`.trimEnd();
    const detail = `The server answered with status ${answer}.${statusAdvice(url, status, hadToken)}`;
    super([error(`Cannot get ${displayUrl(url)}`, detail)]);
    this.url = url;
    this.headers = headers;
    this.status = status;
    this.retryAfterMs = Math.min(MAX_RETRY_AFTER_MS, Number(headers.get("retry-after")) * 1000 || 0);
  }
}

/** Returns undefined instead of throwing if the server answers 404. */
export async function ifFound<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (thrown) {
    if (thrown instanceof HttpStatusError && thrown.status === 404) return undefined;
    throw thrown;
  }
}

function authorization(url: URL, token: string | undefined): string | undefined {
  if (url.username === "" && url.password === "") return token && `Bearer ${token.trim()}`;
  // As in the URL standard, a per cent sign that starts no escape stands for itself.
  const bytes = `${url.username}:${url.password}`
    .replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  return `Basic ${btoa(bytes)}`;
}

/** Sends one request, and resolves when the head of its answer has come. */
async function send(
  pool: ConnectionPool,
  url: URL,
  { accept, asStored, authorization, form }: AnyRequestOptions,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const prepared = await pool.prepare(url, url.pathname + url.search, {
    "user-agent": "holdfast",
    "accept": accept || "*/*",
    "accept-encoding": asStored ? "identity" : "gzip",
    ...authorization && { authorization },
    ...form && { "content-type": "application/x-www-form-urlencoded" },
  });
  const method = form ? "POST" : "GET";
  const outgoing = startRequest({ ...prepared, method, signal, maxHeaderSize: MAX_HEADER_BYTES });
  // Whoever reads the body sees a later failure.
  const [incoming] = await once(outgoing.on("error", () => {}).end(form?.toString()), "response");
  return incoming;
}

async function follow(
  pool: ConnectionPool,
  first: URL,
  options: AnyRequestOptions,
  signal: AbortSignal,
): Promise<GetResponse & { readonly body: AsyncIterable<Uint8Array> }> {
  const refuse = (rule: string): never => fail(`Cannot get ${displayUrl(first)}`, rule);
  if (!/^https?:$/.test(first.protocol)) refuse("Only http and https URLs can be fetched.");
  const secret = options.authorization ?? authorization(first, options.token);
  if (secret && /[^ -~]/.test(secret)) refuse("The token has characters that HTTP does not allow.");
  for (let url = first, hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const sent = url.origin === first.origin ? secret : undefined;
    const incoming = await send(pool, url, { ...options, authorization: sent }, signal);
    const { statusCode: status = 0, statusMessage: statusText = "", headersDistinct } = incoming;
    const headers = new Headers(
      Object.entries(headersDistinct).map(([name, all = []]) => [name, all.join(", ")]),
    );
    if ((status >= 200 && status < 300) || options.form) {
      const isPacked = !options.asStored && headers.get("content-encoding") === "gzip";
      return {
        url,
        status,
        headers,
        body: isPacked ? pipeline(incoming, createGunzip(), () => {}) : incoming,
      };
    }
    // A body that has all come is read, so that its connection can serve again.
    if (incoming.complete) incoming.resume();
    else incoming.destroy();
    const next = REDIRECTS.includes(status) && URL.parse(headers.get("location") ?? "//", url);
    if (!next) throw new HttpStatusError({ url, status, headers }, statusText, Boolean(sent));
    if (next.protocol !== "https:" && next.protocol !== url.protocol) {
      refuse(`It redirects to ${displayUrl(next)}, which is not HTTPS.`);
    }
    url = next;
  }
  return refuse(`It redirects more than ${MAX_REDIRECTS} times.`);
}

function positive(text: string | undefined): number | undefined {
  return Number(text) > 0 ? Number(text) : undefined;
}

function wholeNumber(text: string = ""): number | undefined {
  return /^\d+$/.test(text) ? Number(text) : undefined;
}

/** The retries for a provider's archive: its installation method's, else the environment's, if either is set. */
export function providerRetries(env: Environment, ofMethod: number | undefined): number | undefined {
  return ofMethod ?? wholeNumber(env.TF_PROVIDER_DOWNLOAD_RETRY);
}

/** Nothing is loaded or opened until the first request. */
export function createHttp(
  { env, signal, retryDelayMs = RETRY_DELAY_MS }: HttpOptions,
  limits: RequestLimits = {},
): Http {
  const silenceSeconds = Math.max(
    1,
    positive(env.TF_REGISTRY_CLIENT_TIMEOUT) ?? (limits.silenceSeconds || SILENCE_SECONDS),
  );
  const defaultRetries = wholeNumber(env.TF_REGISTRY_DISCOVERY_RETRY) ?? limits.retries ?? RETRIES;
  let opening: Promise<ConnectionPool> | undefined;
  type Consumer<T> = (chunks: AsyncIterable<Uint8Array>) => Promise<T>;

  async function requestOnce<T>(
    url: URL,
    options: AnyRequestOptions,
    consume: Consumer<T>,
  ): Promise<GetResponse & T> {
    const pool =
      await (opening ??= trustedCertificates(env).then((ca) =>
        connectionPool(proxiesOf(env), { ca }, BRIEF_IDLE_MS)
      ));
    const { maxBytes = MAX_DOCUMENT_BYTES, onProgress } = options;
    const silence = new AbortController();
    const watch = (): ReturnType<typeof setTimeout> =>
      setTimeout(() => silence.abort(new Error(`no data for ${silenceSeconds} s`)), silenceSeconds * 1000);
    let timer = watch();
    const either = AbortSignal.any(signal ? [signal, silence.signal] : [silence.signal]);
    try {
      const { body, ...answer } = await follow(pool, url, options, either);
      const totalBytes = positive(answer.headers.get("content-length") ?? undefined);
      const chunks = async function* (): AsyncGenerator<Uint8Array> {
        let receivedBytes = 0;
        for await (const chunk of body) {
          clearTimeout(timer);
          timer = watch();
          receivedBytes += chunk.length;
          if (Math.max(receivedBytes, totalBytes ?? 0) > maxBytes) {
            fail(`Cannot get ${displayUrl(url)}`, `It is larger than the limit of ${maxBytes} bytes.`);
          }
          onProgress?.(receivedBytes, totalBytes);
          yield chunk;
        }
        // An aborted request discards what it has buffered, and its body may then seem to end.
        either.throwIfAborted();
      };
      return { ...answer, ...await consume(chunks()) };
    } catch (thrown) {
      const fault = either.aborted ? either.reason : thrown;
      // This closes a connection whose body was left unread.
      silence.abort();
      throw fault;
    } finally {
      clearTimeout(timer);
    }
  }

  async function request<T>(
    url: URL,
    options: AnyRequestOptions,
    consume: Consumer<T>,
  ): Promise<GetResponse & T> {
    const { retries = defaultRetries } = options;
    for (let retry = 0;; retry++) {
      let waitMs = retryDelayMs * 2 ** Math.min(retry, 6) * (0.75 + Math.random() / 2);
      try {
        return await requestOnce(url, options, consume);
      } catch (thrown) {
        const summary = `Cannot get ${displayUrl(url)}`;
        if (signal?.aborted) fail("Interrupted", "A download was stopped. Run the command again.");
        if (thrown instanceof HttpStatusError && isTransient(thrown.status) && retry < retries) {
          waitMs = Math.max(waitMs, thrown.retryAfterMs);
        } else if (thrown instanceof DiagnosticError) throw thrown;
        else if (thrown instanceof InvalidProxyError) fail(summary, `${thrown.message}.`);
        else if (/certificate/i.test(messageOf(thrown))) {
          const advice = "To trust another authority, add it to the system's store or set SSL_CERT_FILE.";
          fail(summary, `The server's certificate was refused (${messageOf(thrown)}). ${advice}`);
        } else if (retry >= retries || options.form) {
          const advice = "Check the network, and HTTPS_PROXY if you use a proxy.";
          fail(summary, `The connection failed or broke off (${messageOf(thrown)}). ${advice}`);
        }
      }
      await sleep(waitMs, signal);
    }
  }

  const get = (url: URL, options: AnyRequestOptions = {}): ReturnType<Http["get"]> =>
    request(url, options, async (chunks) => ({
      body: await new Blob(await Array.fromAsync(chunks) as Uint8Array<ArrayBuffer>[]).bytes(),
    }));

  return {
    get,
    post: (url, form) => get(url, { form }),
    async getJson(url, options): ReturnType<Http["getJson"]> {
      const { body, ...answer } = await get(url, options);
      const json = await new Response(body as Uint8Array<ArrayBuffer>).json().catch(() => undefined);
      if (typeof json === "object" && json !== null && !Array.isArray(json)) return { ...answer, json };
      return fail(`Invalid answer from ${displayUrl(url)}`, "It is not a JSON object. Check the address.");
    },
    download: (url, path, options = {}) =>
      request(
        url,
        { ...options, asStored: true, maxBytes: options.maxBytes ?? MAX_DOWNLOAD_BYTES },
        async (chunks) => {
          const hash = createHash("sha256");
          using file = await attempt(`write ${path}`, () => Deno.create(path));
          for await (const chunk of chunks) {
            hash.update(chunk);
            await attempt(`write ${path}`, () => writeWhole(file, chunk));
          }
          return { sha256: hash.digest("hex") };
        },
      ),
    [Symbol.dispose]: (): void => void opening?.then((pool) => pool[Symbol.dispose](), () => {}),
  };
}
