import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Hono } from "hono";
import { conceal } from "../../diagnostics/mod.ts";

/** Answers a request whose path, below the URL that it was given, is `path`. */
export type Handler = (request: Request, path: string) => Promise<Response>;

export interface Server extends AsyncDisposable {
  /** The URL below which `handler` answers. It holds the secret. */
  add(handler: Handler): string;
}

const SECRET_BYTES = 24;

/** Any local user can reach a loopback port, and the gateway signs what it is sent. Hence the secret path. */
export async function listen(): Promise<Server> {
  const secret = randomBytes(SECRET_BYTES).toString("hex");
  conceal(secret);
  const handlers: Handler[] = [];

  function isSecret(text: string): boolean {
    const [given, expected] = [new TextEncoder().encode(text), new TextEncoder().encode(secret)];
    return given.length === expected.length && timingSafeEqual(given, expected);
  }

  async function createApp(): Promise<Hono> {
    const { Hono } = await import("hono");
    return new Hono()
      .all("/:secret/:block{[0-9]+}/*", (context) => {
        const handler = isSecret(context.req.param("secret")) && handlers[Number(context.req.param("block"))];
        if (!handler) return context.notFound();
        // Hono's own path is decoded, and the signature needs the one on the wire.
        return handler(context.req.raw, new URL(context.req.url).pathname.replace(/^(\/[^/]*){2}/, ""));
      })
      .notFound((context) => context.text("Forbidden", 403))
      // Only reading a request can throw, when its sender has gone. The default would print that.
      .onError((_, context) => context.text("Bad request", 400));
  }

  let app: Promise<Hono> | undefined;
  const server = createServer((incoming, outgoing) => {
    app ??= createApp();
    app.then((ready) => relay(ready, incoming, outgoing)).catch(() => outgoing.destroy());
  });
  // To close an idle connection just as the provider reuses it would make the provider repeat a call.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    add: (handler: Handler): string => `http://127.0.0.1:${port}/${secret}/${handlers.push(handler) - 1}`,
    async [Symbol.asyncDispose](): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

/** A request's signal fires when its sender has gone. `Deno.serve` prints a warning for using that. */
async function relay(app: Hono, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  const gone = new AbortController();
  outgoing.on("close", () => gone.abort());
  const { method, url, headers } = incoming;
  const response = await app.fetch(
    new Request(`http://127.0.0.1${url}`, {
      method,
      headers: Object.entries(headers).map(([name, value]) => [name, `${value}`]),
      body: method === "GET" || method === "HEAD" ? null : ReadableStream.from(incoming),
      signal: gone.signal,
    }),
  );
  const body = await response.bytes();
  outgoing.writeHead(response.status, {
    ...Object.fromEntries(response.headers),
    "content-length": body.length,
  });
  outgoing.end(body);
}
