/**
 * HTTP requests on `node:http`, since `fetch` can neither skip the check of a certificate nor tell a slow upload
 * from silence. Nothing in this folder is in `mod.ts`, so that a local run does not load it.
 */
import { type IncomingHttpHeaders, type IncomingMessage, type OutgoingHttpHeaders, request } from "node:http";
import { gunzipSync } from "node:zlib";
import type { Environment } from "../environment.ts";
import { type ConnectionPool, connectionPool, type TlsSettings } from "./connection_pool.ts";
import { proxiesOf } from "./proxies.ts";
import { silenceLimitMs, UPLOAD_PIECE_BYTES } from "./slow_links.ts";

export interface HttpRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: Uint8Array;
}

export interface HttpReply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Uint8Array;
}

async function readBody(incoming: IncomingMessage, onProgress: () => void): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of incoming) {
    chunks.push(chunk);
    onProgress();
  }
  const body = Buffer.concat(chunks);
  const packed = incoming.headers["content-encoding"] === "gzip" && body.length > 0;
  return packed ? gunzipSync(body) : body;
}

/** Sends one request. It fails once nothing has moved for `silenceMs`, or for longer during a large upload. */
export async function sendRequest(
  outgoing: Omit<HttpRequest, "headers"> & { readonly headers?: OutgoingHttpHeaders },
  pool: ConnectionPool,
  silenceMs: number,
  signal?: AbortSignal,
): Promise<HttpReply> {
  const { url, method, headers = {}, body = new Uint8Array() } = outgoing;
  const prepared = await pool.prepare(url, url.pathname + url.search, headers);
  const { promise, resolve, reject } = Promise.withResolvers<HttpReply>();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let ended = false;
  const onProgress = (limitMs: number = silenceMs): void => {
    clearTimeout(timer);
    if (ended) return;
    timer = setTimeout(() => reject(new Error(`no answer for ${limitMs / 1000} s`)), limitMs);
  };
  const sent = request({ ...prepared, method, signal });
  sent.on("error", reject).on("response", (incoming) => {
    const { statusCode: status = 0, headers } = incoming;
    readBody(incoming, onProgress).then((body) => resolve({ status, headers, body }), reject);
  });
  const upload = (start: number): void => {
    if (ended) return;
    onProgress(silenceLimitMs(silenceMs, Math.min(start, body.length)));
    if (start >= body.length) return void sent.end();
    const next = start + UPLOAD_PIECE_BYTES;
    sent.write(body.subarray(start, next), () => upload(next));
  };
  upload(0);
  let answered = false;
  try {
    const reply = await promise;
    answered = true;
    return reply;
  } finally {
    ended = true;
    clearTimeout(timer);
    // Only a connection whose request and reply are both complete can serve another request.
    if (!answered || !sent.writableEnded) sent.destroy();
  }
}

/** Sends a request once. It rejects only if there is no answer. */
export type HttpSender = (request: HttpRequest) => Promise<HttpReply>;

/** It uses the proxies that `env` names and the system's authorities, and keeps its connections open. */
export function httpSender(env: Environment, silenceMs: number, tls: TlsSettings = {}): HttpSender {
  const pool = connectionPool(proxiesOf(env), tls);
  return (request) => {
    const { body } = request;
    const length = body && { "content-length": String(body.length) };
    const headers = { "user-agent": "holdfast", ...request.headers, ...length };
    return sendRequest({ ...request, headers }, pool, silenceMs);
  };
}
