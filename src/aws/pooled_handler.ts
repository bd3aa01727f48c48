import { Readable } from "node:stream";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import type { ConnectionPool } from "../platform/network/connection_pool.ts";
import { silenceLimitMs, UPLOAD_PIECE_BYTES } from "../platform/network/slow_links.ts";

type Handle = NodeHttpHandler["handle"];

/**
 * The SDK's handler writes a body in one call, and takes the wait for that write for silence. So a state that needs
 * longer than the timeout to upload would never arrive. In pieces, an upload goes on while it makes progress.
 */
function* piecesOf(body: Uint8Array): Generator<Uint8Array> {
  for (let start = 0; start < body.length; start += UPLOAD_PIECE_BYTES) {
    yield body.subarray(start, start + UPLOAD_PIECE_BYTES);
  }
}

/** Sends the SDK's requests over the connections of a pool. One fails once nothing has moved for `timeoutMs`. */
export class PooledHandler extends NodeHttpHandler {
  readonly #pool: ConnectionPool;
  readonly #timeoutMs: number;

  constructor(pool: ConnectionPool, timeoutMs: number) {
    super();
    this.#pool = pool;
    this.#timeoutMs = timeoutMs;
  }

  override async handle(...[request, options]: Parameters<Handle>): ReturnType<Handle> {
    const { protocol, hostname, port = "", body } = request;
    const origin = { protocol, hostname, port: String(port) };
    const { agent, path, headers } = await this.#pool.prepare(origin, request.path, request.headers);
    const isLarge = body instanceof Uint8Array && body.length > UPLOAD_PIECE_BYTES;
    const handler = new NodeHttpHandler({
      httpAgent: agent,
      httpsAgent: agent,
      connectionTimeout: this.#timeoutMs,
      socketTimeout: silenceLimitMs(this.#timeoutMs, isLarge ? body.length : 0),
    });
    const sent = { ...request, path, headers, body: isLarge ? Readable.from(piecesOf(body)) : body };
    return await handler.handle(sent as typeof request, options);
  }

  override destroy(): void {
    this.#pool[Symbol.dispose]();
  }
}
