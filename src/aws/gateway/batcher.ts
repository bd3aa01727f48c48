/** Hands each call and hint of one provider block to the service that merges the calls of its API and region. */
import { Readable } from "node:stream";
import { messageOf } from "../../diagnostics/mod.ts";
import type { Attributes, ChangeHint, ObjectHint, Route } from "../../gateway/mod.ts";
import { type Api, APIS } from "./apis.ts";
import type { AwsProviderBlock } from "./provider_block.ts";
import { type Call, isThrottled, parseCall, pathOf, queryOf } from "./call.ts";
import { formatOrigin, type ProxiedResponse, wholeBody, withBody } from "./http.ts";
import type { Pacer } from "./pacer.ts";
import { groupByName } from "./route53/resource_types.ts";
import type { Sender } from "./sender.ts";
import type { PlainRequest, PlainResponse, Service } from "./service.ts";

export interface GatewayStatus {
  /** Whether the run has changed anything yet, or waits for a change. From then on, no cached answer is used. */
  changed: boolean;
  /** The calls of the providers, less those that were sent. */
  savedCalls: number;
}

/** What all blocks of a run share. */
export interface SharedContext {
  readonly gatewayStatus: GatewayStatus;
  readonly pacer: Pacer;
  readonly graceful: AbortSignal;
}

export interface Batcher {
  /** Undefined for a call that the batcher does not handle. The caller then sends it. */
  answer(call: Call): Promise<ProxiedResponse | undefined>;
  /** Ends the merging for good, with a warning that gives `reason`. */
  disable(reason?: string): void;
  readonly hints: Omit<Route, "environment" | "configure" | "recorder">;
}

/** A call of the provider, and the part of its path that belongs to the endpoint. */
interface Template {
  readonly call: Call;
  readonly basePath: string;
}

/** One service of one block in one region. */
interface RegionalService {
  readonly service: Service;
  /** The newest call of the provider. A merged call goes to its endpoint, and is signed for its scope. */
  template?: Template;
}

/** How often a throttled read is tried here. In the provider, each caller would back off alone, and for far longer. */
const READ_ATTEMPTS = 8;
/** The headers that belong to one request on the wire, and that a merged call therefore cannot borrow. */
const NOT_PLAIN = /^(host|content-length|authorization|x-amz-(date|security-token|content-sha256))$/;

function plainHeaders({ headers }: Call | ProxiedResponse): Record<string, string> {
  const kept = Object.entries(headers).filter(([name]) => !NOT_PLAIN.test(name));
  return Object.fromEntries(kept.map(([name, value]) => [name, `${value}`]));
}

/** Latin-1 keeps every byte of a binary body. */
function encodingOf({ headers }: Call | PlainRequest): BufferEncoding {
  return headers["smithy-protocol"] ? "latin1" : "utf8";
}

function endpointOf({ call, basePath }: Template): string {
  return formatOrigin(call.origin) + basePath;
}

function composedCall({ call, basePath }: Template, request: PlainRequest): Call {
  const target = basePath + request.path + (request.query && `?${request.query}`);
  const headers = { ...request.headers, authorization: call.headers.authorization };
  const body = Buffer.from(request.body, encodingOf(request));
  return parseCall({ ...call, method: request.method, target, headers, body });
}

async function plainResponse(response: ProxiedResponse, encoding: BufferEncoding): Promise<PlainResponse> {
  const body = await wholeBody(response);
  return { status: response.status, headers: plainHeaders(response), body: body.toString(encoding) };
}

function wireResponse({ status, headers, body }: PlainResponse, encoding: BufferEncoding): ProxiedResponse {
  return withBody({ status, headers, body: Buffer.of() }, Buffer.from(body, encoding));
}

export function createBatcher(
  block: Pick<AwsProviderBlock, "region" | "identities" | "principal">,
  sender: Sender,
  { gatewayStatus, pacer, graceful }: SharedContext,
  onDisabled: (reason: string) => void,
): Batcher {
  const services = new Map<string, RegionalService>();
  const serviceOfChange = new Map<string, RegionalService>();
  /** A request that a service sends unchanged goes with the provider's own signature. */
  const originals = new WeakMap<PlainRequest, Call>();
  let enabled = true;

  function disable(reason?: string): void {
    if (enabled && reason !== undefined) onDisabled(reason);
    enabled = false;
  }

  async function sendUpstream(
    key: string,
    regional: RegionalService,
    request: PlainRequest,
  ): Promise<PlainResponse> {
    const original = originals.get(request);
    const call = original ?? composedCall(regional.template!, request);
    const { accessKeyId } = call.signature!;
    // Route 53's calls have no action, so they share one limit, as they do in AWS.
    const rateKey = `${block.identities.accountOf(accessKeyId) ?? accessKeyId} ${key} ${call.action ?? ""}`;
    const send = (): Promise<ProxiedResponse> => {
      if (original === undefined) return sender.compose(call);
      // The provider has stopped listening, so AWS would make the change and the state would not have it.
      if (!call.isRead && call.abandoned.aborted) {
        throw new Error("the provider gave up before the change was sent");
      }
      return sender.pass(call);
    };
    for (let attempt = 1;; attempt++) {
      const response = await pacer.run(rateKey, send, isThrottled);
      if (!isThrottled(response) || attempt === READ_ATTEMPTS || !call.isRead) {
        return await plainResponse(response, encodingOf(call));
      }
    }
  }

  function serviceOf(api: Api, region: string): RegionalService {
    const key = api.global ? api.name : `${api.name} ${region}`;
    const regional: RegionalService = services.get(key) ?? {
      service: api.create({
        upstream: { send: (request) => sendUpstream(key, regional, request) },
        freshness: { hasChanged: () => gatewayStatus.changed },
        graceful,
        countSaved: (calls) => void (gatewayStatus.savedCalls += calls),
      }),
    };
    services.set(key, regional);
    return regional;
  }

  function serviceForType(
    kind: "reads" | "changes",
    type: string,
    attributes: Attributes | null,
  ): RegionalService | undefined {
    const api = APIS.find(({ types }) => types[kind].has(type));
    const region = attributes?.region;
    return api && serviceOf(api, typeof region === "string" && region ? region : block.region);
  }

  return {
    disable,
    async answer(call: Call): Promise<ProxiedResponse | undefined> {
      const { signature } = call;
      const api = APIS.find(({ name }) => name === signature?.service);
      const start = api ? pathOf(call).search(api.path) : -1;
      if (!enabled || !signature || !api || start < 0 || call.body instanceof Readable) return undefined;
      if (api.readsOnly && !call.isRead) return undefined;
      await block.principal.provedFor(signature.accessKeyId).catch((thrown) => disable(messageOf(thrown)));
      const regional = serviceOf(api, signature.region);
      const template = { call, basePath: pathOf(call).slice(0, start) };
      if (!enabled || endpointOf(regional.template ?? template) !== endpointOf(template)) return undefined;
      regional.template = template;
      const path = pathOf(call).slice(start) || "/";
      const request = {
        method: call.method,
        path,
        query: queryOf(call),
        headers: plainHeaders(call),
        body: call.body.toString(encodingOf(call)),
      };
      originals.set(request, call);
      return wireResponse(await regional.service.answer(request), encodingOf(call));
    },
    hints: {
      batchesReads: (type: string): boolean => enabled && APIS.some(({ types }) => types.reads.has(type)),
      batchesChanges: (type: string): boolean => enabled && APIS.some(({ types }) => types.changes.has(type)),
      groupChanges: groupByName,
      willRefresh(objects: readonly ObjectHint[]): void {
        const byService = Map.groupBy(
          objects,
          ({ type, attributes }) => serviceForType("reads", type, attributes),
        );
        for (const [regional, own] of byService) regional?.service.willRefresh?.(own);
      },
      released(change: ChangeHint): void {
        const regional = serviceForType("changes", change.type, change.after ?? change.before);
        if (regional) serviceOfChange.set(change.key, regional);
        regional?.service.released?.(change);
      },
      ended(key: string): void {
        serviceOfChange.get(key)?.service.ended?.(key);
        serviceOfChange.delete(key);
      },
    },
  };
}
