import { createWindow, type Window } from "../../../coalesce/mod.ts";
import type { PlainRequest, PlainResponse, ServiceContext } from "../service.ts";
import { Listing, PAGE_RECORDS, parseLookup, type RecordLookup } from "./listing.ts";

/** A page is a large answer, so a zone is listed only if each page replaces at least this many lookups. */
const MIN_LOOKUPS_PER_PAGE = 2;
/** Someone else's change is seen after this long at the latest. */
const MAX_AGE_MS = 60_000;

interface Waiter {
  readonly lookup: RecordLookup;
  resolve(response: Promise<PlainResponse>): void;
}

/** Decides whether the lookups in one zone are worth listing the zone for. */
export class ZoneLookups {
  readonly #context: ServiceContext;
  readonly #recordCount: () => number | undefined;
  readonly #window: Window<Waiter>;
  /** The lookups that the run is still to make. */
  #expected = 0;
  #kept: { readonly listing: Listing; readonly expiresAtMs: number } | undefined;

  constructor(context: ServiceContext, recordCount: () => number | undefined) {
    this.#context = context;
    this.#recordCount = recordCount;
    this.#window = createWindow((waiters) => this.#answerTogether(waiters), context.graceful);
  }

  expectOne(): void {
    this.#expected++;
  }

  answer(request: PlainRequest): Promise<PlainResponse> {
    const lookup = parseLookup(request);
    if (lookup === undefined) return this.#context.upstream.send(request);
    this.#expected = Math.max(0, this.#expected - 1);
    const isStale = this.#context.freshness.hasChanged() ||
      (this.#kept?.expiresAtMs ?? 0) <= performance.now();
    if (isStale) this.#kept = undefined;
    return this.#kept?.listing.answer(lookup) ??
      new Promise((resolve) => this.#window.add({ lookup, resolve }));
  }

  #answerTogether(waiters: readonly Waiter[]): void {
    const { freshness, upstream } = this.#context;
    const mayKeep = !freshness.hasChanged();
    const listing = this.#listingFor(waiters.length + (mayKeep ? this.#expected : 0));
    if (listing !== undefined && mayKeep) {
      this.#kept = { listing, expiresAtMs: performance.now() + MAX_AGE_MS };
    }
    for (const { lookup, resolve } of waiters) {
      resolve(listing?.answer(lookup) ?? upstream.send(lookup.request));
    }
  }

  #listingFor(lookups: number): Listing | undefined {
    const pages = Math.max(1, Math.ceil((this.#recordCount() ?? Infinity) / PAGE_RECORDS));
    const affordable = Math.floor(lookups / MIN_LOOKUPS_PER_PAGE);
    return pages <= affordable ? new Listing(this.#context, affordable) : undefined;
  }
}
