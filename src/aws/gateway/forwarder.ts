/** Sends requests on as the provider would have: through the user's own proxy, and with the user's authorities. */
import { type IncomingMessage, request } from "node:http";
import { type Duplex, pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { addressOf } from "../../platform/network/address.ts";
import { BRIEF_IDLE_MS, connectionPool } from "../../platform/network/connection_pool.ts";
import { dial, keepAlive } from "../../platform/network/dial.ts";
import { proxiesByRules } from "../../platform/network/proxies.ts";
import type { TransportSettings } from "../transport.ts";
import { exchange, type ExchangeLimits } from "./exchange.ts";
import {
  endToEndHeaders,
  type Origin,
  type ProxiedRequest,
  type ProxiedResponse,
  readBody,
  withBody,
} from "./http.ts";

export interface Forwarder extends Disposable {
  /** Throws when there is no whole answer. The outcome is then unknown, unless `wasNeverSent` says otherwise. */
  send(
    request: Omit<ProxiedRequest, "abandoned"> & { readonly isRead?: boolean },
    signal: AbortSignal,
  ): Promise<ProxiedResponse>;
  tunnel(origin: Origin): Promise<Duplex>;
}

/** Larger answers are downloads, and stream. */
const MAX_HELD_BYTES = 4 << 20;
/**
 * Deno cannot set the pace of TCP's probes, which by default take 12 minutes to find a dead connection. So a silent
 * read fails sooner, and is repeated. A change may be slow for a reason, and repeating it may make a second object.
 */
const READ_LIMITS: ExchangeLimits = { connectMs: 30_000, silenceMs: 120_000 };

async function readResponse(incoming: IncomingMessage, mayUnpack: boolean): Promise<ProxiedResponse> {
  const [status, headers] = [incoming.statusCode!, endToEndHeaders(incoming)];
  if (!mayUnpack || headers["content-encoding"] !== "gzip") {
    return { status, headers, body: await readBody(incoming, MAX_HELD_BYTES) };
  }
  const unpacked = await readBody(pipeline(incoming, createGunzip(), () => {}), MAX_HELD_BYTES);
  return withBody({ status, headers, body: incoming }, unpacked);
}

/** `authorities` are the certificates to trust, as PEM. */
export function createForwarder(
  settings: TransportSettings,
  authorities: string,
  readLimits: ExchangeLimits = READ_LIMITS,
): Forwarder {
  const { connectMs } = readLimits;
  const [proxyFor, tls] = [proxiesByRules(settings), { ca: authorities, insecure: settings.insecure }];
  const pool = connectionPool(proxyFor, tls, BRIEF_IDLE_MS);
  const disposed = new AbortController();

  return {
    async send({ origin, method, target, headers, body, isRead }, signal): Promise<ProxiedResponse> {
      const prepared = await pool.prepare(origin, target, headers);
      // The provider's own probes only reach holdfast, so it would wait forever on a dropped connection.
      const outgoing = request({ ...prepared, method, signal }).once("socket", keepAlive);
      const incoming = await exchange(outgoing, body, isRead ? readLimits : { connectMs });
      // Go asks for gzip by itself, and unpacks it unseen. A client that wants the stored bytes asks for "identity".
      return await readResponse(incoming, headers["accept-encoding"] === "gzip" && method !== "HEAD");
    },

    // Each tunnel gets its own signal, since the runtime warns of a signal with many listeners.
    tunnel: (origin) => dial(addressOf(origin), proxyFor(origin), AbortSignal.any([disposed.signal]), tls),

    [Symbol.dispose](): void {
      disposed.abort();
      pool[Symbol.dispose]();
    },
  };
}
