/** Hands each call and hint of one provider block to the service that merges the calls of its API and region. */
import { Readable } from "node:stream";
import { messageOf } from "../../diagnostics/mod.ts";
import type { Attributes, ChangeHint, ObjectHint, Route } from "../../gateway/mod.ts";
import { type Api, APIS } from "./apis.ts";
import type { Block } from "./block.ts";
import { type Call, isThrottled, parseCall, pathOf, queryOf } from "./call.ts";
import { formatOrigin, type HttpResponse, textOf, withBody } from "./http.ts";
import type { Pacer } from "./pacer.ts";
import { groupByName } from "./route53/resource_types.ts";
import type { Sender } from "./sender.ts";
import type { PlainRequest, PlainResponse, Service } from "./service.ts";

export interface Tally {
  changed: boolean;
  savedCalls: number;
}

/** What all blocks of a run share. */
export interface SharedContext {
  readonly tally: Tally;
  readonly pacer: Pacer;
  readonly graceful: AbortSignal;
}

export interface Batcher {
  /** Undefined for a call that is not merged, and so is left to the caller. */
  answer(call: Call): Promise<HttpResponse | undefined>;
  /** Ends the merging for good, with a warning that gives `reason`. */
  disable(reason?: string): void;
  readonly hints: Omit<Route, "environment" | "configure" | "recorder">;
}

/** One service of one block in one region. */
interface Channel {
  readonly service: Service;
  /** The newest call of the provider. A merged call goes to its endpoint, and is signed for its scope. */
  model?: { readonly call: Call; readonly basePath: string };
}

/** Left to the provider, each caller of a throttled batch would back off alone, and for far longer. */
const READ_ATTEMPTS = 8;
const NOT_PLAIN = /^(host|content-length|authorization|x-amz-(date|security-token|content-sha256))$/;

function plainHeaders({ headers }: Call | HttpResponse): Record<string, string> {
  const kept = Object.entries(headers).filter(([name]) => !NOT_PLAIN.test(name));
  return Object.fromEntries(kept.map(([name, value]) => [name, `${value}`]));
}

function composedCall({ call, basePath }: Required<Channel>["model"], request: PlainRequest): Call {
  const target = basePath + request.path + (request.query && `?${request.query}`);
  const headers = { ...request.headers, authorization: call.headers.authorization };
  return parseCall({ ...call, method: request.method, target, headers, body: Buffer.from(request.body) });
}

async function plainResponse(response: HttpResponse): Promise<PlainResponse> {
  const body = response.body instanceof Readable
    ? Buffer.concat(await response.body.toArray())
    : response.body;
  return { status: response.status, headers: plainHeaders(response), body: body.toString() };
}

export function createBatcher(
  block: Pick<Block, "region" | "identities" | "principal">,
  sender: Sender,
  { tally, pacer, graceful }: SharedContext,
  onDisabled: (reason: string) => void,
): Batcher {
  const channels = new Map<string, Channel>();
  const channelOfChange = new Map<string, Channel>();
  /** A request that a service sends unchanged goes with the provider's own signature. */
  const originals = new WeakMap<PlainRequest, Call>();
  let enabled = true;

  function disable(reason?: string): void {
    if (enabled && reason !== undefined) onDisabled(reason);
    enabled = false;
  }

  async function sendUpstream(key: string, channel: Channel, request: PlainRequest): Promise<PlainResponse> {
    const original = originals.get(request);
    const call = original ?? composedCall(channel.model!, request);
    const { accessKeyId } = call.signature!;
    const lane = `${block.identities.accountOf(accessKeyId) ?? accessKeyId} ${key}`;
    const send = (): Promise<HttpResponse> => {
      if (original === undefined) return sender.compose(call);
      // The change would be made, and be missing from the state.
      if (!call.isRead && call.abandoned.aborted) {
        throw new Error("the provider gave up before the change was sent");
      }
      return sender.pass(call);
    };
    for (let attempt = 1;; attempt++) {
      const response = await pacer.run(lane, send, isThrottled);
      if (!isThrottled(response) || attempt === READ_ATTEMPTS || !call.isRead) {
        return await plainResponse(response);
      }
    }
  }

  function channelOf(api: Api, region: string): Channel {
    const key = api.global ? api.name : `${api.name} ${region}`;
    const channel: Channel = channels.get(key) ?? {
      service: api.create({
        upstream: { send: (request) => sendUpstream(key, channel, request) },
        freshness: { hasChanged: () => tally.changed },
        graceful,
        countSaved: (calls) => tally.savedCalls += calls,
      }),
    };
    channels.set(key, channel);
    return channel;
  }

  function channelFor(
    kind: "reads" | "changes",
    type: string,
    attributes: Attributes | null,
  ): Channel | undefined {
    const api = APIS.find(({ types }) => types[kind].has(type));
    const region = attributes?.region;
    return api && channelOf(api, typeof region === "string" && region ? region : block.region);
  }

  return {
    disable,
    async answer(call: Call): Promise<HttpResponse | undefined> {
      const { signature } = call;
      const api = APIS.find(({ name }) => name === signature?.service);
      const start = api ? pathOf(call).search(api.path) : -1;
      if (!enabled || !signature || !api || start < 0 || call.body instanceof Readable) return undefined;
      await block.principal.provedFor(signature.accessKeyId).catch((thrown) => disable(messageOf(thrown)));
      const channel = channelOf(api, signature.region);
      const earlier = channel.model?.call;
      if (!enabled || (earlier && formatOrigin(earlier.origin) !== formatOrigin(call.origin))) {
        return undefined;
      }
      channel.model = { call, basePath: pathOf(call).slice(0, start) };
      const path = pathOf(call).slice(start) || "/";
      const request = {
        method: call.method,
        path,
        query: queryOf(call),
        headers: plainHeaders(call),
        body: textOf(call),
      };
      originals.set(request, call);
      const { status, headers, body } = await channel.service.answer(request);
      return withBody({ status, headers, body: Buffer.of() }, Buffer.from(body));
    },
    hints: {
      batchesReads: (type: string): boolean => enabled && APIS.some(({ types }) => types.reads.has(type)),
      batchesChanges: (type: string): boolean => enabled && APIS.some(({ types }) => types.changes.has(type)),
      groupChanges: groupByName,
      willRefresh(objects: readonly ObjectHint[]): void {
        const byChannel = Map.groupBy(
          objects,
          ({ type, attributes }) => channelFor("reads", type, attributes),
        );
        for (const [channel, own] of byChannel) channel?.service.willRefresh?.(own);
      },
      released(change: ChangeHint): void {
        const channel = channelFor("changes", change.type, change.after ?? change.before);
        if (channel) channelOfChange.set(change.key, channel);
        channel?.service.released?.(change);
      },
      ended(key: string): void {
        channelOfChange.get(key)?.service.ended?.(key);
        channelOfChange.delete(key);
      },
    },
  };
}
