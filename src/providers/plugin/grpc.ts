/** A minimal gRPC client over `node:http2`. */
import type { ClientHttp2Stream, IncomingHttpHeaders } from "node:http2";
import type { Socket } from "node:net";
import { networkModules } from "./network.ts";

export type GrpcResponse =
  | { readonly kind: "message"; readonly bytes: Uint8Array }
  | { readonly kind: "status"; readonly status: number; readonly text: string }
  /** The stream or the connection ended without a gRPC status. */
  | { readonly kind: "lost"; readonly reason: string };

export interface GrpcChannel {
  /** Sends one request and waits for its response. It never rejects. */
  call(path: string, request: Uint8Array): Promise<GrpcResponse>;
  /** Follows a stream of messages for as long as it lasts. */
  subscribe(path: string, onMessage: (bytes: Uint8Array) => void): void;
  close(): void;
}

/** Each message is prefixed by a byte that says "not compressed", and by its length. */
const PREFIX_BYTES = 5;
const NOT_COMPRESSED = 0;
/** The HTTP/2 flow-control window. It is large, so that a big schema or state never waits for a window update. */
const WINDOW_BYTES = 64 << 20;
/** The default of 10 MB for all streams together would refuse calls while large ones are queued. */
const SESSION_MEMORY_MB = 4095;
/** Names and values in one flat list, which `node:http2` handles faster than an object. */
const FIXED_HEADERS: readonly string[] = Object.entries({
  ":method": "POST",
  ":scheme": "http",
  ":authority": "localhost",
  "content-type": "application/grpc",
  te: "trailers",
}).flat();

/**
 * `node:http2` writes each frame by itself, and each write wakes the plugin. This sends the frames of one tick in
 * one system call.
 */
function gatherWrites(socket: Socket): void {
  const write = socket.write;
  socket.write = (...args: unknown[]): boolean => {
    if (socket.writableCorked === 0) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    return Reflect.apply(write, socket, args);
  };
  // Deno's own `_writev` makes a system call for each chunk.
  socket._writev = (frames, done): void =>
    socket._write(Buffer.concat(frames.map(({ chunk }) => chunk)), "buffer" as BufferEncoding, done);
}

/** gRPC over an open connection. */
export function openChannel(socket: Socket): GrpcChannel {
  gatherWrites(socket);
  const session = networkModules().http2.connect("http://localhost", {
    createConnection: () => socket,
    maxSessionMemory: SESSION_MEMORY_MB,
    // A gRPC error's text, which may quote a whole value, travels in a header.
    settings: { enablePush: false, initialWindowSize: WINDOW_BYTES, maxHeaderListSize: WINDOW_BYTES },
  });
  let reason = "the connection was closed";
  const note = (error: Error): void => void (reason = error.message);
  const lost = (): GrpcResponse => ({ kind: "lost", reason });
  session.on("error", note);
  session.once("connect", () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));

  function send(path: string, request: Uint8Array): ClientHttp2Stream | undefined {
    if (session.closed || session.destroyed) return undefined;
    const stream = session.request([":path", path, ...FIXED_HEADERS]);
    const framed = Buffer.allocUnsafe(PREFIX_BYTES + request.length);
    framed.writeUInt8(NOT_COMPRESSED);
    framed.writeUInt32BE(request.length, 1);
    framed.set(request, PREFIX_BYTES);
    stream.on("error", note);
    stream.end(framed);
    return stream;
  }

  return {
    call(path, request) {
      const stream = send(path, request);
      return stream ? receive(stream, lost) : Promise.resolve(lost());
    },
    subscribe(path, onMessage) {
      let pending: Uint8Array = new Uint8Array();
      send(path, pending)?.on("data", (chunk: Uint8Array) => {
        pending = concat([pending, chunk]);
        for (let message = firstMessage(pending); message; message = firstMessage(pending)) {
          pending = pending.subarray(PREFIX_BYTES + message.length);
          onMessage(message);
        }
      });
    },
    close() {
      session.destroy();
      socket.destroy();
    },
  };
}

/** The response that comes on `stream`. `lost` gives the one for a stream that ends without a gRPC status. */
function receive(stream: ClientHttp2Stream, lost: () => GrpcResponse): Promise<GrpcResponse> {
  // A closed stream lives until the next full garbage collection, so its listeners let go of the response.
  let pending: PromiseWithResolvers<GrpcResponse> | undefined = Promise.withResolvers();
  const chunks: Uint8Array[] = [];
  let statusHeaders: IncomingHttpHeaders = {};
  function settle(response: GrpcResponse | undefined): void {
    if (!response) return;
    pending?.resolve(response);
    pending = undefined;
    chunks.length = 0;
  }
  // An error that comes before any message has its status in the headers.
  stream.on("response", (headers) => statusHeaders = headers);
  stream.on("data", (chunk: Uint8Array) => chunks.push(chunk));
  // The response is usually whole by now, and the stream takes several more ticks to close.
  stream.on("trailers", (trailers) => {
    statusHeaders = trailers;
    settle(responseOf(statusHeaders, concat(chunks)));
  });
  stream.on("close", () => pending && settle(responseOf(statusHeaders, concat(chunks)) ?? lost()));
  return pending.promise;
}

/** Undefined while the status, or the message that a success needs, is missing. */
function responseOf(statusHeaders: IncomingHttpHeaders, body: Uint8Array): GrpcResponse | undefined {
  const status = statusHeaders["grpc-status"];
  if (status === undefined) return undefined;
  if (status !== "0") {
    const text = String(statusHeaders["grpc-message"] ?? "").replace(
      /(?:%[\da-f]{2})+/gi,
      (escapes) => new TextDecoder().decode(Uint8Array.fromHex(escapes.replaceAll("%", ""))),
    );
    return { kind: "status", status: Number(status), text };
  }
  const bytes = firstMessage(body);
  return bytes && { kind: "message", bytes };
}

function firstMessage(bytes: Uint8Array): Uint8Array | undefined {
  if (bytes.length < PREFIX_BYTES) return undefined;
  const end = PREFIX_BYTES + new DataView(bytes.buffer, bytes.byteOffset).getUint32(1);
  return end <= bytes.length ? bytes.subarray(PREFIX_BYTES, end) : undefined;
}

/** Most responses are one chunk, which needs no copy. */
function concat(chunks: readonly Uint8Array[]): Uint8Array {
  return chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
}
