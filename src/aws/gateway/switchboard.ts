import { messageOf } from "../../diagnostics/mod.ts";
import { type Api, APIS } from "./apis.ts";
import type { Block } from "./block.ts";
import type { Endpoint } from "./endpoints.ts";
import { noAnswer, ownError, plainRequest, responseOf, signatureOf } from "./messages.ts";
import type { Pacer } from "./pacer.ts";
import type { Route } from "../../gateway/mod.ts";
import { groupByName } from "./route53/resource_types.ts";
import type { Handler } from "./server.ts";
import type { Attributes, ChangeHint, ObjectHint } from "../../gateway/mod.ts";
import type { PlainRequest, PlainResponse, Service } from "./service.ts";
import type { Link } from "./upstream.ts";

export interface Tally {
  changed: boolean;
  savedCalls: number;
}

/** What all blocks of a run share. */
export interface Run {
  readonly tally: Tally;
  readonly pacer: Pacer;
  readonly graceful: AbortSignal;
  /** An urgent abort, or the gateway's disposal. */
  readonly ended: AbortSignal;
}

/** One service of one block in one region. */
interface Line {
  readonly service: Promise<Service>;
  /** Set by the first request, since a hint does not say what a global service is signed for. */
  endpoint?: Promise<Endpoint>;
}

/** Hands each request and hint of one provider block to the service of its API and region. */
export function createSwitchboard(
  name: string,
  block: Block,
  run: Run,
): { answer: Handler; hints: Omit<Route, "config"> } {
  const lines = new Map<string, Line>();
  const lineOfChange = new Map<string, Line>();
  const callers: Link["callers"] = new WeakMap();

  function lineOf(api: Api, region: string): Line {
    const key = api.global ? api.name : `${api.name} ${region}`;
    const line: Line = lines.get(key) ?? {
      service: Promise.all([api.load(), import("./upstream.ts")]).then(([create, { createUpstream }]) =>
        create({
          upstream: createUpstream({
            api,
            block,
            callers,
            pacer: run.pacer,
            ended: run.ended,
            lane: `${block.principal.account} ${key}`,
            endpoint: () => line.endpoint!,
          }),
          freshness: { hasChanged: () => run.tally.changed },
          graceful: run.graceful,
          countSaved: (calls) => run.tally.savedCalls += calls,
        })
      ),
    };
    lines.set(key, line);
    return line;
  }

  async function answer(api: Api, raw: Request, request: PlainRequest): Promise<PlainResponse> {
    const refuse = (reason: string): PlainResponse =>
      ownError(
        api,
        400,
        `holdfast did not send this call of ${name}: ${reason} Run again with -batch=false.`,
      );
    const signature = signatureOf(raw);
    if (signature?.service !== api.name || !api.paths.test(request.path)) {
      return refuse(`it is not a signed call to ${api.name}.`);
    }
    if (!block.principal.couldBe(signature)) {
      return refuse("the provider has other credentials than holdfast found.");
    }
    if (!api.isRead(request)) {
      run.tally.changed = true;
      callers.set(request, raw.signal);
    }
    const line = lineOf(api, signature.region);
    try {
      await (line.endpoint ??= block.endpoints(api, signature.region));
    } catch (thrown) {
      line.endpoint = undefined;
      return refuse(messageOf(thrown));
    }
    try {
      return await (await line.service).answer(request);
    } catch (thrown) {
      return noAnswer(api, request, thrown);
    }
  }

  function lineFor(kind: "reads" | "changes", type: string, attributes: Attributes | null): Line | undefined {
    const api = APIS.find(({ types }) => types[kind].has(type));
    const region = attributes?.region;
    return api && lineOf(api, typeof region === "string" && region ? region : block.region);
  }
  const lineForChange = ({ type, before, after }: ChangeHint): Line | undefined =>
    lineFor("changes", type, after ?? before);

  /** Hints and requests wait on one promise, so they keep their order. If it rejects, the requests say so. */
  function tell(line: Line | undefined, hint: (service: Service) => void): void {
    line?.service.then(hint, () => {});
  }

  return {
    async answer(raw: Request, path: string): Promise<Response> {
      const [, apiName, rest] = /^\/([^/]*)(.*)$/.exec(path) ?? [];
      const api = APIS.find(({ name }) => name === apiName);
      if (!api) return new Response("Not found", { status: 404 });
      return responseOf(await answer(api, raw, await plainRequest(raw, rest || "/")));
    },
    hints: {
      batchesReads: (type: string): boolean => APIS.some(({ types }) => types.reads.has(type)),
      batchesChanges: (type: string): boolean => APIS.some(({ types }) => types.changes.has(type)),
      groupChanges: groupByName,
      willRefresh(objects: readonly ObjectHint[]): void {
        const byLine = Map.groupBy(objects, ({ type, attributes }) => lineFor("reads", type, attributes));
        for (const [line, own] of byLine) tell(line, (service) => service.willRefresh?.(own));
      },
      released(change: ChangeHint): void {
        const line = lineForChange(change);
        if (line) lineOfChange.set(change.key, line);
        tell(line, (service) => service.released?.(change));
      },
      ended(key: string): void {
        tell(lineOfChange.get(key), (service) => service.ended?.(key));
        lineOfChange.delete(key);
      },
    },
  };
}
