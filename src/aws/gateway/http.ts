/** HTTP messages as the gateway passes them on. */
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { hostOf } from "../../platform/network/address.ts";

/** Not a `URL`, which refuses the host `123456789012.127.0.0.1` that S3 Control makes of an emulator's. */
export interface Origin {
  readonly protocol: "http:" | "https:";
  /** An IPv6 address is in brackets. */
  readonly hostname: string;
  /** Empty for the protocol's default. */
  readonly port: string;
}

/** A small body is held whole. A large one streams, so that its size costs no memory. */
export type HttpBody = Buffer | Readable;

export interface ProxiedRequest {
  readonly origin: Origin;
  readonly method: string;
  /** The path and the query, exactly as on the wire. */
  readonly target: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: HttpBody;
  /** Fires when the sender has stopped listening. */
  readonly abandoned: AbortSignal;
}

export interface ProxiedResponse {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: HttpBody;
}

/** These concern one connection, so a proxy does not pass them on. No signature covers them. */
const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect)$/;
const DESCRIBES_BODY = /^(content-(length|encoding)|x-amz-crc32)$/;

/** The headers to pass on. A repeated one stays a list: Node would join it with spaces, which breaks a signature. */
export function endToEndHeaders({ rawHeaders }: IncomingMessage): IncomingHttpHeaders {
  const headers = new Map<string, string | string[]>();
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const [name, value] = [rawHeaders[index]!.toLowerCase(), rawHeaders[index + 1]!];
    const earlier = headers.get(name);
    if (!HOP_BY_HOP.test(name)) headers.set(name, earlier === undefined ? value : [earlier, value].flat());
  }
  return Object.fromEntries(headers);
}

/** Undefined if `authority` is not a host with an optional port. */
export function parseOrigin(protocol: Origin["protocol"], authority: string): Origin | undefined {
  const [, hostname, port = ""] = /^([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/.exec(authority.toLowerCase()) ??
    [];
  const isDefault = port === (protocol === "https:" ? "443" : "80");
  return hostname === undefined ? undefined : { protocol, hostname, port: isDefault ? "" : port };
}

export function formatOrigin(origin: Origin): string {
  return `${origin.protocol}//${hostOf(origin)}`;
}

/** Reads a body whole, unless it turns out to be longer than `maxBytes`. */
export function readBody(stream: Readable, maxBytes: number): Promise<HttpBody> {
  const { promise, resolve, reject } = Promise.withResolvers<HttpBody>();
  const chunks: Buffer[] = [];
  let size = 0;
  const onEnd = (): void => resolve(Buffer.concat(chunks.splice(0)));
  const onData = (chunk: Buffer): void => {
    chunks.push(chunk);
    if ((size += chunk.length) <= maxBytes) return;
    stream.pause().off("data", onData).off("end", onEnd).unshift(Buffer.concat(chunks.splice(0)));
    resolve(stream);
  };
  stream.on("data", onData).on("end", onEnd).on("error", reject);
  return promise;
}

/** Reads the rest of a body that streams. */
export async function wholeBody({ body }: ProxiedResponse): Promise<Buffer> {
  return body instanceof Readable ? Buffer.concat(await body.toArray()) : body;
}

/** The body as text, or nothing for one that streams. */
export function bodyText({ body }: { readonly body: HttpBody | string }): string {
  return body instanceof Readable ? "" : body.toString();
}

/** `message` with another body, and without the headers that described the old one. */
export function withBody<T extends ProxiedRequest | ProxiedResponse>(message: T, body: HttpBody): T {
  const kept = Object.entries(message.headers).filter(([name]) => !DESCRIBES_BODY.test(name));
  const length = body instanceof Readable ? {} : { "content-length": `${body.length}` };
  return { ...message, headers: { ...Object.fromEntries(kept), ...length }, body };
}
