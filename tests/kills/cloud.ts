/** moto behind a proxy that honours idempotency tokens as AWS does, and that notes each object that is made. */
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, request as forward } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { startMoto } from "../support/mod.ts";
import { ask, valuesOf } from "./requests.ts";
import { RESOURCE_TYPES } from "./resource_types.ts";

export interface Call {
  /** The service, and the action or the method and path. */
  readonly name: string;
  readonly isChange: boolean;
  /** The tag of the create that made the call. */
  readonly operation?: string;
  readonly token?: string;
  /** Set if this is the call that makes an object of the type. */
  readonly creates?: string;
}

/** A call that made an object. */
export interface Creation extends Call {
  /** Whether a later call shows that the provider got the answer. */
  isConfirmed: boolean;
}

interface Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer | string;
}

/** Runs for one call at a time. `deliver` passes it to the cloud. Returning nothing drops the connection. */
export type Interceptor = (call: Call, deliver: () => Promise<Reply>) => Promise<Reply | undefined>;

const TOKEN =
  /(?:ClientToken=|"(?:ClientToken|ClientRequestToken|CreationToken|CreatorRequestId)":"|<CallerReference>)([^&<"]+)/i;
/** These refuse a repeated CallerReference, where other creates return the object. */
const REFUSALS: Readonly<Record<string, string>> = {
  aws_route53_zone: "HostedZoneAlreadyExists",
  aws_route53_delegation_set: "DelegationSetAlreadyCreated",
  aws_cloudfront_public_key: "PublicKeyAlreadyExists",
};
const CREATES = Object.entries(RESOURCE_TYPES).map(([type, { create }]) => ({
  type,
  pattern: new RegExp(`^${create}$`),
}));

/** It shares no code with the gateway, so that a mistake there is not repeated here. */
function callOf({ method, url, headers }: IncomingMessage, body: string): Call {
  const service = /([\w-]+)\/aws4_request/.exec(headers.authorization ?? "")?.[1];
  const action = headers["x-amz-target"]?.toString().split(".").at(-1) ?? /\bAction=(\w+)/.exec(body)?.[1];
  const name = `${service} ${action ?? `${method} ${url!.replace(/^http:\/\/[^/]+/, "")}`}`;
  return {
    name,
    isChange: !/^\S+ (Describe|Get|List|GET|HEAD)/.test(name),
    operation: /holdfast-op\/(?!none)(\S+)/.exec(headers["user-agent"] ?? "")?.[1],
    token: TOKEN.exec(body)?.[1],
    creates: CREATES.find(({ pattern }) => pattern.test(name))?.type,
  };
}

async function exchange(target: string, { method, url, headers }: IncomingMessage, body: Buffer) {
  const { expect: _expect, "transfer-encoding": _chunked, ...sent } = headers;
  const outgoing = forward(target, { method, path: url, headers: { ...sent, connection: "close" } });
  const [reply] = await once(outgoing.end(body), "response");
  const { connection: _connection, "transfer-encoding": _encoding, ...kept } = reply.headers;
  return { status: reply.statusCode, headers: kept, body: await buffer(reply) } as Reply;
}

export type Cloud = Awaited<ReturnType<typeof startCloud>>;

export async function startCloud() {
  const moto = await startMoto();
  const answers = new Map<string, Reply>();
  const creations: Creation[] = [];
  const preexisting = new Map<string, string[]>();
  // moto is not safe for concurrent calls.
  let turn: Promise<unknown> = Promise.resolve();

  async function deliver(call: Call, incoming: IncomingMessage, body: Buffer): Promise<Reply> {
    const key = `${call.name} ${call.token}`;
    const [earlier, code] = [answers.get(key), REFUSALS[call.creates ?? ""]];
    const refusal = `<ErrorResponse><Error><Code>${code}</Code></Error></ErrorResponse>`;
    if (earlier) return code ? { status: 409, headers: {}, body: refusal } : earlier;
    const reply = await exchange(moto.url, incoming, body);
    if (reply.status < 300 && call.token) answers.set(key, reply);
    if (reply.status < 300 && call.creates) creations.push({ ...call, isConfirmed: false });
    return reply;
  }

  const server = createServer({ keepAliveTimeout: 0 }, async (incoming, outgoing) => {
    const { intercept } = cloud;
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const call = callOf(incoming, `${body}`);
    for (const made of creations) made.isConfirmed ||= made.operation === call.operation;
    turn = turn.then(async () => {
      const reply = await intercept(call, () => deliver(call, incoming, body));
      if (reply) outgoing.writeHead(reply.status, reply.headers).end(reply.body);
      else incoming.socket.destroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  /** The objects of a type that moto holds, apart from those that every account has. */
  async function held(type: string): Promise<{ id: string; parent?: string }[]> {
    const { list: [request, field], parent: parentType, deleted } = RESOURCE_TYPES[type];
    const found = [];
    for (const parent of parentType ? (await held(parentType)).map(({ id }) => id) : [undefined]) {
      for (const id of new Set(valuesOf(await ask(moto.url, request, { parent }), field))) {
        if (preexisting.get(type)?.includes(id)) continue;
        if (deleted && (await ask(moto.url, deleted.request, { id })).includes(deleted.sign)) continue;
        found.push({ id, parent });
      }
    }
    return found;
  }

  const cloud = {
    env: { AWS_ENDPOINT_URL: url },
    providerBlock: moto.providerBlock.replaceAll(moto.url, url),
    intercept: ((_call, deliver) => deliver()) as Interceptor,
    moto,
    creations,
    held,
    /** Resolves when every call that has arrived has been dealt with. */
    idle: () => turn,
    remove: (type: string, object: { id: string }) => ask(moto.url, RESOURCE_TYPES[type].remove, object),
    async reset(types: readonly string[]) {
      await ask(moto.url, { service: "moto", method: "POST", path: "/moto-api/reset" });
      answers.clear();
      preexisting.clear();
      creations.length = 0;
      for (const type of types) preexisting.set(type, (await held(type)).map(({ id }) => id));
    },
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await once(server.close(), "close");
      await moto[Symbol.asyncDispose]();
    },
  };
  return cloud;
}
