/**
 * On `node:http`, since `fetch` can neither skip the check of a certificate nor tell a slow upload from
 * silence.
 */
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { gunzipSync } from "node:zlib";
import { messageOf } from "../../diagnostics/mod.ts";
import { TransientError } from "../../storage/mod.ts";
import { isTlsRefusal, trustedAuthorities } from "../../platform/mod.ts";
import type { Endpoint, HttpSettings } from "./settings.ts";

export interface Outgoing extends Endpoint {
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: Uint8Array;
}

export interface Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Uint8Array;
}

const UPLOAD_PIECE_BYTES = 1 << 16;
/** As in Terraform and OpenTofu, no proxy is used for this machine's own addresses. */
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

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

/** One request on a connection of its own. It fails once nothing has moved for `silenceMs`. */
export async function exchange(
  outgoing: Outgoing,
  settings: HttpSettings,
  silenceMs: number,
): Promise<Reply> {
  const { url, method, headers, body = new Uint8Array() } = outgoing;
  const { verify, ca, cert, key } = settings.tls;
  const secure = url.protocol === "https:";
  const { Agent, request } = secure ? await import("node:https") : await import("node:http");
  const tls = secure ? { rejectUnauthorized: verify, ca: ca ?? await trustedAuthorities(), cert, key } : {};
  const agent = new Agent({ ...tls, ...!LOOPBACK.test(url.hostname) && { proxyEnv: settings.env } });
  const { promise, resolve, reject } = Promise.withResolvers<Reply>();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let ended = false;
  const onProgress = (factor: number = 1): void => {
    clearTimeout(timer);
    if (ended) return;
    timer = setTimeout(
      () => reject(new Error(`no answer for ${silenceMs * factor / 1000} s`)),
      silenceMs * factor,
    );
  };
  const sent = request(`${url.origin}${url.pathname}${url.search}`, { method, headers, agent, ...tls });
  sent.on("error", reject).on("response", (incoming) => {
    const { statusCode: status = 0, headers } = incoming;
    readBody(incoming, onProgress).then((body) => resolve({ status, headers, body }), reject);
  });
  const upload = (start: number): void => {
    if (ended) return;
    // The server needs longer to store a larger state.
    onProgress(start < body.length ? 1 : Math.ceil((body.length + 1) / 2 ** 22));
    if (start >= body.length) sent.end();
    else {sent.write(body.subarray(start, start + UPLOAD_PIECE_BYTES), () =>
        upload(start + UPLOAD_PIECE_BYTES));}
  };
  upload(0);
  try {
    return await promise;
  } catch (thrown) {
    if (thrown instanceof Error && isTlsRefusal(thrown)) throw thrown;
    throw new TransientError(messageOf(thrown) || "no connection", { cause: thrown });
  } finally {
    ended = true;
    clearTimeout(timer);
    sent.destroy();
    agent.destroy();
  }
}
