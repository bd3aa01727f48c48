import { isThrottled } from "../call.ts";
import type { PlainResponse } from "../service.ts";
import type { DescribeLookup } from "./lookups.ts";
import { type Page, readPage } from "./page.ts";
import { batchBody } from "./query.ts";

/** Stops the paging if a server keeps returning new page tokens. */
const MAX_PAGES = 1000;
/** How often a refused batch is sent again without the ids that the refusal names. */
const MAX_RESENDS = 3;

/** One id's share of a batch: a reply without items, and the items to put in it. */
export interface Share {
  readonly frame: Pick<Page, "head" | "tail"> & Pick<PlainResponse, "headers">;
  readonly items: readonly string[];
}

export type BatchOutcome =
  /** An id without a share has to be asked alone. */
  | { readonly kind: "answered"; readonly shares: ReadonlyMap<string, Share> }
  | { readonly kind: "throttled"; readonly response: PlainResponse }
  /** The response is absent if there was none that could be read. */
  | { readonly kind: "failed"; readonly response?: PlainResponse };

type Send = (body: string) => Promise<PlainResponse>;

/** Asks about all of `ids` at once. One id that AWS objects to does not cost the others their batch. */
export async function describeBatch(
  lookup: DescribeLookup,
  ids: readonly string[],
  send: Send,
): Promise<BatchOutcome> {
  for (let resends = 0;; resends++) {
    const outcome = await describePages(lookup, ids, send);
    if (outcome.kind !== "failed" || resends === MAX_RESENDS) return outcome;
    const named = new Set(outcome.response?.body.match(/(?<![a-z])[a-z]+-[0-9a-f]+\b/g));
    const others = ids.filter((id) => !named.has(id));
    if (others.length === ids.length || others.length === 0) return outcome;
    ids = others;
  }
}

async function describePages(
  lookup: DescribeLookup,
  ids: readonly string[],
  send: Send,
): Promise<BatchOutcome> {
  // These are sets, since an item can come twice when the list shifts between two pages.
  const found = new Map(ids.map((id) => [id, new Set<string>()]));
  const tokens = new Set<string>();
  let nextToken: string | undefined;
  while (tokens.size < MAX_PAGES) {
    // A large reply can be lost where small ones get through, so each caller then has its own try.
    const response = await send(batchBody(lookup, ids, nextToken)).catch(() => undefined);
    if (!response) break;
    if (response.status !== 200) {
      return {
        kind: isThrottled(response) ? "throttled" : "failed",
        response,
      };
    }
    const page = readPage(lookup, response.body);
    if (!page) break;
    for (const item of page.items) for (const id of item.ids) found.get(id)?.add(item.xml);
    nextToken = page.nextToken;
    if (nextToken === undefined) {
      const frame = { head: page.head, tail: page.tail, headers: response.headers };
      return { kind: "answered", shares: share(lookup, found, frame) };
    }
    if (tokens.has(nextToken)) break;
    tokens.add(nextToken);
  }
  return { kind: "failed" };
}

function share(
  lookup: DescribeLookup,
  found: Map<string, Set<string>>,
  frame: Share["frame"],
): Map<string, Share> {
  const shares = new Map<string, Share>();
  for (const [id, items] of found) {
    // A call by id has one item. Two versions of it mean that it changed between two pages.
    const isAnswer = items.size === 0 ? lookup.mayBeEmpty : items.size === 1 || !lookup.parameter;
    if (isAnswer) shares.set(id, { frame, items: [...items] });
  }
  return shares;
}
