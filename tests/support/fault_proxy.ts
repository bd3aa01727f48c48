/** Loopback proxies that put faults between a backend and its store. */
import { once } from "node:events";
import { createServer as createHttpServer, type IncomingHttpHeaders, request as forward } from "node:http";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export interface ProxiedRequest {
  readonly method: string;
  /** With its query. */
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

export interface ProxiedReply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

export type Fault =
  /** Forwards it late. */
  | { readonly kind: "delay"; readonly ms: number }
  /** Drops the connection. The store never sees the request. */
  | { readonly kind: "refuse" }
  /** The store never sees the request. */
  | {
    readonly kind: "answer";
    readonly status: number;
    readonly body?: string;
    readonly headers?: Record<string, string>;
  }
  /** Forwards it with other headers or another path, and edits the reply. The store must not check signatures. */
  | {
    readonly kind: "rewrite";
    readonly request?: Partial<Pick<ProxiedRequest, "headers" | "path">>;
    reply?(reply: ProxiedReply): ProxiedReply;
  }
  /** Forwards it, waits for the store's reply and for `after`, and drops the connection. */
  | { readonly kind: "lose-reply"; after?(): unknown }
  /** Forwards it, and holds the store's reply back until `after` has ended. */
  | { readonly kind: "hold-reply"; after(): unknown };

/** Undefined forwards the request. A rule may wait, and the request waits with it. */
export type Rule = (request: ProxiedRequest) => Fault | undefined | Promise<Fault | undefined>;

interface Switchable extends AsyncDisposable {
  readonly port: number;
  /** Drops every connection, and each new one at once. The port stays ours, so nobody else can take it. */
  down(): void;
  up(): void;
}

export interface FaultProxy extends Switchable {
  readonly url: string;
  /** All that arrived while it was up, in order. */
  readonly requests: readonly ProxiedRequest[];
  /** Decides on each request that no `once` has taken. */
  rule: Rule | undefined;
  /** Applies `fault` to the next request that matches. Resolves when that request has been dealt with. */
  once(matches: (request: ProxiedRequest) => boolean, fault: Fault): Promise<ProxiedRequest>;
}

async function listen(server: Server): Promise<Switchable> {
  const sockets = new Set<Socket>();
  let isDown = false;
  server.prependListener("connection", (socket: Socket) => {
    sockets.add(socket);
    socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    if (isDown) socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const down = () => {
    isDown = true;
    for (const socket of sockets) socket.destroy();
  };
  return {
    port: (server.address() as AddressInfo).port,
    down,
    up: () => void (isDown = false),
    async [Symbol.asyncDispose]() {
      down();
      await once(server.close(), "close");
    },
  };
}

/** The Host header stays as it came, so that signatures hold. */
async function exchange(target: URL, { method, path, headers }: ProxiedRequest, body: Buffer) {
  const sent = { ...headers, connection: "close", "content-length": String(body.length) };
  for (const name of ["expect", "transfer-encoding"] as const) delete sent[name];
  const outgoing = forward({ host: target.hostname, port: target.port, method, path, headers: sent });
  const [reply] = await once(outgoing.end(body), "response");
  const { connection: _connection, "transfer-encoding": _encoding, ...kept } = reply.headers;
  return { status: reply.statusCode as number, headers: kept, body: await buffer(reply) };
}

/** An HTTP proxy in front of the server at `targetUrl`. */
export async function startFaultProxy(targetUrl: string): Promise<FaultProxy> {
  const target = new URL(targetUrl);
  const requests: ProxiedRequest[] = [];
  const armed: {
    matches(request: ProxiedRequest): boolean;
    fault: Fault;
    done(request: ProxiedRequest): void;
  }[] = [];
  const replyTo = async (request: ProxiedRequest, body: Buffer, fault: Fault | undefined) => {
    if (fault?.kind === "refuse") return undefined;
    if (fault?.kind === "answer") return fault;
    if (fault?.kind === "rewrite") {
      const reply = await exchange(target, { ...request, ...fault.request }, body).catch(() => undefined);
      return reply && (fault.reply?.(reply) ?? reply);
    }
    if (fault?.kind === "delay") await sleep(fault.ms);
    const reply = await exchange(target, request, body).catch(() => undefined);
    if (fault && "after" in fault) await fault.after?.();
    return fault?.kind === "lose-reply" ? undefined : reply;
  };
  const server = createHttpServer(async (incoming, outgoing) => {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const request = {
      method: incoming.method!,
      path: incoming.url!,
      headers: incoming.headers,
      body: `${body}`,
    };
    requests.push(request);
    const index = armed.findIndex(({ matches }) => matches(request));
    const chosen = index < 0 ? undefined : armed.splice(index, 1)[0];
    const reply = await replyTo(request, body, chosen?.fault ?? await proxy.rule?.(request));
    if (reply) outgoing.writeHead(reply.status, reply.headers).end(reply.body);
    else incoming.socket.destroy();
    chosen?.done(request);
  });
  const listening = await listen(server);
  const proxy: FaultProxy = {
    ...listening,
    url: `http://127.0.0.1:${listening.port}`,
    requests,
    rule: undefined,
    once: (matches, fault) => new Promise((done) => armed.push({ matches, fault, done })),
  };
  return proxy;
}

export interface TcpProxy extends Switchable {
  /** As in a partition: the present connections pass nothing more, and neither end learns that the other left. */
  freeze(): void;
  /** As with a nearby proxy on a slow link: takes what clients send at once, and passes it on at this rate. */
  throttle(bytesPerSecond: number): void;
  /**
   * Forwards the next bytes from a client that hold `text`, and drops the client when the server answers.
   * With `linger` the server is not told. Resolves at the drop.
   */
  loseReplyTo(text: string, options?: { readonly linger?: boolean }): Promise<void>;
  /** Keeps back the next bytes from a client that hold `text`, until `action` has ended. */
  before(text: string, action: () => unknown): Promise<void>;
}

/** A plain TCP proxy in front of a loopback port. */
export async function startTcpProxy(targetPort: number): Promise<TcpProxy> {
  type Link = { readonly upstream: Socket; frozen: boolean; onReply?(): void };
  const links = new Set<Link>();
  const armed: { text: string; act(link: Link, client: Socket): unknown }[] = [];
  let msPerByte = 0;
  const server = createServer({ noDelay: true }, (client) => {
    if (client.destroyed) return;
    const upstream = connect({ port: targetPort, host: "127.0.0.1", noDelay: true });
    const link: Link = { upstream, frozen: false };
    let forwarded = Promise.resolve();
    links.add(link);
    client.on("data", (bytes: Buffer) => {
      const index = armed.findIndex(({ text }) => bytes.includes(text));
      const chosen = index < 0 ? undefined : armed.splice(index, 1)[0];
      forwarded = forwarded.then(async () => {
        await chosen?.act(link, client);
        if (msPerByte > 0 && !client.destroyed) await sleep(bytes.length * msPerByte);
        if (!link.frozen) upstream.write(bytes);
      });
    });
    upstream.on("data", (bytes) => link.onReply ? link.onReply() : link.frozen || client.write(bytes));
    client.on("close", () => forwarded.then(() => link.frozen || upstream.end()));
    upstream.on("error", () => {}).on("close", () => {
      links.delete(link);
      if (!link.frozen) client.end();
    });
  });
  const listening = await listen(server);
  return {
    ...listening,
    freeze: () => links.forEach((link) => link.frozen = true),
    throttle: (bytesPerSecond) => void (msPerByte = 1000 / bytesPerSecond),
    loseReplyTo: (text, { linger = false } = {}) =>
      new Promise((dropped) =>
        armed.push({
          text,
          act: (link, client) =>
            link.onReply = () => {
              link.frozen = linger;
              client.destroy();
              dropped();
            },
        })
      ),
    before: (text, action) =>
      new Promise((done) => armed.push({ text, act: async () => done(void await action()) })),
    async [Symbol.asyncDispose]() {
      for (const { upstream } of links) upstream.destroy();
      await listening[Symbol.asyncDispose]();
    },
  };
}
