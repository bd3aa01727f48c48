import type { ObjectHint } from "../../../gateway/mod.ts";
import { describeBatch } from "../merging/batch.ts";
import { createMerger } from "../merging/merger.ts";
import {
  type PlainRequest,
  type PlainResponse,
  type Service,
  type ServiceContext,
  sharedReads,
  withoutDate,
} from "../service.ts";
import { batchRules } from "./batch_rules.ts";
import { LOOKUPS } from "./lookups.ts";
import { idsAsked, isWellFormedId, maxIds, readDescribe } from "./query.ts";

/** Merges Describe calls by id, and shares identical ones. Every other call passes as it is, at once. */
export function createEc2Service(context: ServiceContext): Service {
  const { upstream, freshness } = context;
  const rows = LOOKUPS.map((lookup) => ({
    lookup,
    merger: createMerger(
      maxIds(lookup),
      (ids, send) => describeBatch(batchRules(lookup), ids, send),
      context,
    ),
  }));
  const identical = sharedReads(context, () => freshness.hasChanged());

  async function describe(request: PlainRequest, parameters: URLSearchParams): Promise<PlainResponse> {
    const send = (): Promise<PlainResponse> => upstream.send(request);
    if (identical.has(request.body)) return identical.read(request.body, send);
    for (const { lookup, merger } of rows) {
      const ids = idsAsked(lookup, parameters);
      if (!ids) continue;
      const merged = await merger.answer(request, ids);
      if (merged) return merged;
      // This call has already waited for a batch, and sharing it would make it wait again.
      if (freshness.hasChanged()) return send();
      break;
    }
    return identical.read(request.body, send);
  }

  return {
    async answer(request: PlainRequest): Promise<PlainResponse> {
      const parameters = readDescribe(request);
      if (!parameters || asksOneAttribute(parameters)) return upstream.send(request);
      return withoutDate(await describe(request, parameters));
    },
    willRefresh(objects: readonly ObjectHint[]): void {
      for (const { lookup, merger } of rows) {
        const ids = objects.flatMap(({ type, attributes }) => lookup.refreshes[type]?.(attributes) ?? []);
        merger.expect(ids.filter(isWellFormedId));
      }
    },
  };
}

/** Such a call is made once for each object, so there is nothing to wait for or to keep. */
function asksOneAttribute(parameters: URLSearchParams): boolean {
  return parameters.has("Attribute") && !LOOKUPS.some(({ action }) => action === parameters.get("Action"));
}
