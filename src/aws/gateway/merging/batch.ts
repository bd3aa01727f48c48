/** Asks about many ids in one call, and splits the reply by id. */
import { isThrottled } from "../call.ts";
import type { PlainResponse } from "../service.ts";

/** Stops the paging if a server keeps returning new page tokens. */
const MAX_PAGES = 1000;

export interface Item {
  readonly ids: readonly string[];
  /** As it stood in the reply. */
  readonly text: string;
}

/** One reply to a batch, taken apart. */
export interface Page {
  readonly items: readonly Item[];
  readonly nextToken: string | undefined;
  /** Makes a whole reply, without paging, that has only these items. */
  wrap(items: readonly string[]): string;
}

/** How the calls of one batch are written, and how their replies are read. */
export interface BatchFormat {
  body(ids: readonly string[], nextToken: string | undefined): string;
  /** Undefined when the text is not a whole reply to this action. */
  readPage(body: string): Page | undefined;
}

export interface BatchRules extends BatchFormat {
  /** Whether so many items are what a call about one id would have got. If not, the id is asked alone. */
  isAnswer(itemCount: number): boolean;
  /** The smaller batches that are worth sending after AWS has refused `ids`. */
  afterRefusal(ids: readonly string[], refusal: PlainResponse): (readonly string[])[];
  /** After so many refusals, the ids that are left are asked alone. */
  readonly maxRefusals: number;
}

/** One id's share of a batch: its items, and the reply to put them in. */
export interface Share extends Pick<Page, "wrap">, Pick<PlainResponse, "headers"> {
  readonly items: readonly string[];
}

export type BatchFailure =
  | { readonly kind: "throttled"; readonly response: PlainResponse }
  /** The response is absent if there was none that could be read. */
  | { readonly kind: "failed"; readonly response?: PlainResponse };

export type BatchOutcome =
  /** An id without a share has to be asked alone. */
  { readonly kind: "answered"; readonly shares: ReadonlyMap<string, Share> } | BatchFailure;

export type Send = (body: string) => Promise<PlainResponse>;

export async function fetchPage(
  format: BatchFormat,
  ids: readonly string[],
  nextToken: string | undefined,
  send: Send,
): Promise<BatchFailure | Page & Pick<PlainResponse, "headers"> & { readonly kind: "page" }> {
  // A large reply can be lost where small ones get through, so each caller then has its own try.
  const response = await send(format.body(ids, nextToken)).catch(() => undefined);
  if (!response) return { kind: "failed" };
  if (response.status !== 200) return { kind: isThrottled(response) ? "throttled" : "failed", response };
  const page = format.readPage(response.body);
  return page ? { kind: "page", ...page, headers: response.headers } : { kind: "failed" };
}

/** Asks about all of `ids` at once. One id that AWS objects to does not cost the others their batch. */
export async function describeBatch(
  rules: BatchRules,
  ids: readonly string[],
  send: Send,
): Promise<BatchOutcome> {
  const pending = [ids];
  let shares: Map<string, Share> | undefined;
  for (let refusals = 0; pending.length > 0 && refusals < rules.maxRefusals;) {
    const batch = pending.shift()!;
    const outcome = await describePages(rules, batch, send);
    if (outcome.kind === "throttled") return outcome;
    if (outcome.kind === "answered") shares = new Map([...shares ?? [], ...outcome.shares]);
    else {
      refusals++;
      if (outcome.response) pending.push(...rules.afterRefusal(batch, outcome.response));
    }
  }
  return shares ? { kind: "answered", shares } : { kind: "failed" };
}

async function describePages(rules: BatchRules, ids: readonly string[], send: Send): Promise<BatchOutcome> {
  // These are sets, since an item can come twice when the list shifts between two pages.
  const found = new Map(ids.map((id) => [id, new Set<string>()]));
  const tokens = new Set<string>();
  let nextToken: string | undefined;
  while (tokens.size < MAX_PAGES) {
    const page = await fetchPage(rules, ids, nextToken, send);
    if (page.kind !== "page") return page;
    for (const item of page.items) for (const id of item.ids) found.get(id)?.add(item.text);
    nextToken = page.nextToken;
    if (nextToken === undefined) {
      const { wrap, headers } = page;
      const shares = new Map<string, Share>();
      for (const [id, items] of found) {
        if (rules.isAnswer(items.size)) shares.set(id, { wrap, headers, items: [...items] });
      }
      return { kind: "answered", shares };
    }
    if (tokens.has(nextToken)) break;
    tokens.add(nextToken);
  }
  return { kind: "failed" };
}
