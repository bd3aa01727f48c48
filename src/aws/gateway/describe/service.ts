import type { ObjectHint } from "../../../gateway/mod.ts";
import { describeBatch } from "../merging/batch.ts";
import { createMerger, type Merger } from "../merging/merger.ts";
import {
  type PlainRequest,
  type PlainResponse,
  type Service,
  type ServiceContext,
  withoutDate,
} from "../service.ts";
import { batchRules } from "./batch_rules.ts";
import type { Lookup } from "./lookups.ts";
import { isWellFormedId, type MatchedCall, matchRequest } from "./match.ts";
import { listByPrefix } from "./prefix_listing.ts";

/** Merges the calls of one service that its `lookups` describe. Every other call passes as it is, at once. */
export function createDescribeService(lookups: readonly Lookup[], context: ServiceContext): Service {
  /** One for each form of call: the calls of a merger differ in nothing but their ids. */
  const mergers = new Map<string, Merger>();
  /**
   * The ids that a refresh will ask about, by lookup and parent. A hint does not say which further parameters the
   * provider will send, so the ids wait here until a call about one of them shows that.
   */
  const hinted = new Map<string, Set<string>>();
  /** The objects that a polled lookup has been asked about. */
  const polled = new Set<string>();

  function groupOf(lookup: Lookup, fields: Readonly<Record<string, unknown>>): string {
    return JSON.stringify([lookups.indexOf(lookup), lookup.parent && fields[lookup.parent]]);
  }

  function mergerOf({ lookup, protocol, shared }: MatchedCall, request: PlainRequest): Merger {
    const form = JSON.stringify([lookups.indexOf(lookup), request.headers["content-type"], shared]);
    const rules = batchRules(lookup, protocol, shared);
    const describe = lookup.byPrefix ? listByPrefix : describeBatch;
    const merger = mergers.get(form) ??
      createMerger(lookup.maxIds, (ids, send) => describe(rules, ids, send), context);
    mergers.set(form, merger);
    return merger;
  }

  return {
    async answer(request: PlainRequest): Promise<PlainResponse> {
      const match = matchRequest(lookups, request);
      // After a change nothing can be read ahead, so waiting for others would slow each create to save little.
      // Polls are the exception: they are many, and their callers are waiting anyway.
      if (!match || context.freshness.hasChanged() && !match.lookup.polled) {
        return await context.upstream.send(request);
      }
      const merger = mergerOf(match, request);
      const group = groupOf(match.lookup, match.shared.parameters);
      if (hinted.get(group)?.has(match.id)) {
        merger.expect([...hinted.get(group)!]);
        hinted.delete(group);
      }
      // After a change no answer is kept, so polls can be merged too.
      if (match.lookup.polled && !context.freshness.hasChanged()) {
        if (polled.has(group + match.id)) return await context.upstream.send(request);
        polled.add(group + match.id);
      }
      const merged = await merger.answer(request, [match.id]);
      return merged ? withoutDate(merged) : await context.upstream.send(request);
    },
    willRefresh(objects: readonly ObjectHint[]): void {
      for (const lookup of lookups) {
        for (const { type, attributes } of objects) {
          for (const id of lookup.refreshes[type]?.(attributes) ?? []) {
            if (!isWellFormedId(lookup, id)) continue;
            const group = groupOf(lookup, attributes);
            hinted.set(group, (hinted.get(group) ?? new Set<string>()).add(id));
          }
        }
      }
    },
  };
}
