import type { PlainRequest, PlainResponse, ServiceContext } from "../service.ts";
import { outcomeOf } from "./answers.ts";
import { contentsOf, element, elementText, NAMESPACE } from "./xml.ts";

export const PAGE_RECORDS: number = 300;

/** A ListResourceRecordSets call that starts at a name and a type, as the provider reads one record. */
export interface RecordLookup {
  readonly request: PlainRequest;
  readonly name: string;
  readonly type: string;
  readonly maxItems: number;
}

interface Position {
  readonly name: string;
  readonly type: string;
  readonly identifier: string | undefined;
}

interface ListedRecord extends Position {
  readonly markup: string;
}

export function parseLookup(request: PlainRequest): RecordLookup | undefined {
  const { name, type, maxitems = `${PAGE_RECORDS}`, ...rest } = Object.fromEntries(
    new URLSearchParams(request.query),
  );
  if (!name || !type || Object.keys(rest).length > 0 || !/^[1-9]\d*$/.test(maxitems)) return undefined;
  const maxItems = Number(maxitems);
  return maxItems > PAGE_RECORDS ? undefined : { request, name, type, maxItems };
}

/**
 * A zone's records from the first on, fetched a page at a time as far as lookups need them. An answer is a
 * slice that starts at the very record asked for, so its order is Route 53's own and is never computed here.
 */
export class Listing {
  readonly #context: ServiceContext;
  readonly #records: ListedRecord[] = [];
  /** Where the records of each name and type begin. */
  readonly #starts = new Map<string, number>();
  #pagesLeft: number;
  /** What follows the last record that is here. */
  #next: Position | "start" | "end" = "start";
  #headers: PlainResponse["headers"] = {};
  #fetching: Promise<PlainResponse | undefined> | undefined;

  constructor(context: ServiceContext, maxPages: number) {
    this.#context = context;
    this.#pagesLeft = maxPages;
  }

  /** What the pages do not settle, such as a missing record, is asked of Route 53. */
  async answer(lookup: RecordLookup): Promise<PlainResponse> {
    for (;;) {
      const slice = this.#slice(lookup);
      if (slice !== undefined) {
        this.#context.countSaved(1);
        return slice;
      }
      if (this.#next === "end" || this.#pagesLeft === 0 || this.#context.graceful.aborted) {
        return await this.#context.upstream.send(lookup.request);
      }
      this.#fetching ??= this.#fetchPage(lookup.request).finally(() => this.#fetching = undefined);
      const passingError = await this.#fetching;
      if (passingError !== undefined) return passingError;
    }
  }

  #slice({ name, type, maxItems }: RecordLookup): PlainResponse | undefined {
    const start = this.#starts.get(`${type} ${name}`);
    if (start === undefined || this.#next === "start") return undefined;
    const end = start + maxItems;
    if (end > this.#records.length && this.#next !== "end") return undefined;
    const next = this.#records[end] ?? this.#next;
    const markers = next === "end" ? element("IsTruncated", "false") : [
      element("IsTruncated", "true"),
      element("NextRecordName", next.name),
      element("NextRecordType", next.type),
      element("NextRecordIdentifier", next.identifier),
    ].join("");
    const records = this.#records.slice(start, end)
      .map(({ markup }) => `<ResourceRecordSet>${markup}</ResourceRecordSet>`).join("");
    const root = "ListResourceRecordSetsResponse";
    const body = `<${root} xmlns="${NAMESPACE}"><ResourceRecordSets>${records}</ResourceRecordSets>` +
      `${markers}<MaxItems>${maxItems}</MaxItems></${root}>`;
    return { status: 200, headers: this.#headers, body };
  }

  /** Returns an error that the provider will retry: a call for each lookup would make a throttle worse. */
  async #fetchPage(template: PlainRequest): Promise<PlainResponse | undefined> {
    const from = typeof this.#next === "string" ? {} : this.#next;
    const query = Object.entries({ ...from, maxitems: PAGE_RECORDS })
      .flatMap(([key, value]) => value === undefined ? [] : `${key}=${encodeURIComponent(value)}`).join("&");
    this.#context.countSaved(-1);
    const response = await this.#context.upstream.send({ ...template, query });
    const outcome = outcomeOf(response);
    if (outcome === "busy" || outcome === "unknown") return response;
    this.#pagesLeft = outcome === "done" && this.#addPage(response) ? this.#pagesLeft - 1 : 0;
    return undefined;
  }

  /** False, with nothing added, for a page that is not understood. */
  #addPage({ headers, body }: PlainResponse): boolean {
    const truncated = elementText(body, "IsTruncated")?.trim();
    const next = truncated === "false"
      ? "end"
      : positionOf(body, "NextRecordName", "NextRecordType", "NextRecordIdentifier");
    if (next === undefined) return false;
    const page: ListedRecord[] = [];
    for (const markup of contentsOf(body, "ResourceRecordSet")) {
      const position = positionOf(markup, "Name", "Type", "SetIdentifier");
      if (position === undefined) return false;
      page.push({ ...position, markup });
    }
    // Without an identifier in the marker, as from emulators, a page starts again at the first of a routed set.
    if (typeof this.#next !== "string" && this.#next.identifier === undefined) {
      this.#records.length = this.#starts.get(`${this.#next.type} ${this.#next.name}`) ??
        this.#records.length;
    }
    for (const record of page) {
      const key = `${record.type} ${record.name}`;
      if (!this.#starts.has(key)) this.#starts.set(key, this.#records.length);
      this.#records.push(record);
    }
    this.#next = next;
    this.#headers = headers;
    return true;
  }
}

function positionOf(
  xml: string,
  nameTag: string,
  typeTag: string,
  identifierTag: string,
): Position | undefined {
  const name = elementText(xml, nameTag);
  const type = elementText(xml, typeTag);
  return name && type ? { name, type, identifier: elementText(xml, identifierTag) } : undefined;
}
