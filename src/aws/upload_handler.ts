import { Readable } from "node:stream";
import { NodeHttpHandler, type NodeHttpHandlerOptions } from "@smithy/node-http-handler";
import { silenceLimitMs, UPLOAD_PIECE_BYTES } from "../platform/slow_links.ts";

type Options = NodeHttpHandlerOptions & { readonly socketTimeout: number };
type Handle = NodeHttpHandler["handle"];

function* piecesOf(body: Uint8Array): Generator<Uint8Array> {
  for (let start = 0; start < body.length; start += UPLOAD_PIECE_BYTES) {
    yield body.subarray(start, start + UPLOAD_PIECE_BYTES);
  }
}

/**
 * The SDK's handler writes a body in one call, and takes the wait for that write for silence. So a state that needs
 * longer than `socketTimeout` to upload would never arrive. This one lets an upload go on while it makes progress.
 */
export class UploadHandler extends NodeHttpHandler {
  readonly #options: Options;

  /** `options` must hold both agents, so that all requests share their connections. */
  constructor(options: Options) {
    super(options);
    this.#options = options;
  }

  override handle(...[request, options]: Parameters<Handle>): ReturnType<Handle> {
    const { body } = request;
    if (!(body instanceof Uint8Array) || body.length <= UPLOAD_PIECE_BYTES) {
      return super.handle(request, options);
    }
    const socketTimeout = silenceLimitMs(this.#options.socketTimeout, body.length);
    const streamed = Object.assign(request.clone(), { body: Readable.from(piecesOf(body)) });
    return new NodeHttpHandler({ ...this.#options, socketTimeout }).handle(streamed, options);
  }
}
