/** The history of one resource or output. */
import { html } from "hono/html";
import { counted } from "../../wording/mod.ts";
import { changeOf, type ItemChange, type NumberedChange } from "../content/change_index.ts";
import { type Inspector, inspector, type StateItems } from "../content/items.ts";
import type { ItemHistory, RunSummary, StateDetail, StateVersion } from "../overview.ts";
import { authorLine, originLine, runLink } from "./activity.ts";
import { changeBadge, differenceNote, valuesOf, type VersionName } from "./listing.ts";
import type { WebPage } from "./document.ts";
import { link, linkFrom, type PageRequest } from "./links.ts";
import {
  ago,
  anchor,
  code,
  type Content,
  empty,
  facts,
  muted,
  notice,
  paged,
  pageOf,
  section,
  utc,
} from "./parts.ts";

/** "Show all values" reads two whole versions for each change, so it is offered only while they are this small. */
const MAX_ALL_VALUES_BYTES = 20_000_000;

/** One change, with all that is known of its making. */
interface HistoryEntry {
  /** What `values` is in the query while this entry's values are shown. */
  readonly key: string;
  readonly change: ItemChange;
  readonly place: Content;
  readonly atMs?: number;
  readonly by: Content;
  readonly run?: RunSummary;
  /** The versions before and after it. One is absent if there was no state, or if it is no longer kept. */
  readonly from?: VersionName;
  readonly to?: VersionName;
}

/** Reads a version's items. Each version is read once. */
export type LoadItems = (version: VersionName) => Promise<StateItems>;

function storedEntries(
  { name: state, versions, runs }: StateDetail,
  changes: readonly NumberedChange[],
): HistoryEntry[] {
  const byNumber = new Map(versions.map((version) => [version.number, version]));
  const runsById = new Map(runs.map((run) => [run.id, run]));
  return changes.flatMap(({ number, change }): HistoryEntry | [] => {
    const [version, previous] = [byNumber.get(number), byNumber.get(number - 1)];
    const common = { key: String(number), change, from: previous?.number };
    if (version) {
      const place = anchor(
        previous
          ? link("diff", { state, from: previous.number, to: number })
          : link("resources", { state, version: number }),
        `Version ${number}`,
      );
      const run = runsById.get(version.run ?? "");
      // Recovered work was done by the time its run died, however much later it was stored.
      const atMs = version.recovered && run ? run.lastEventMs : version.storedMs;
      return { ...common, place, atMs, by: originLine(version), run, to: number };
    }
    // Otherwise the version was stored after `versions` was read.
    if (!previous?.deleted) return [];
    return {
      ...common,
      place: "The state was deleted",
      atMs: previous.deleted.atMs,
      by: authorLine(previous.deleted),
    };
  });
}

/** A change that so far only the journal holds. */
async function unsavedEntry(
  { openRun: run, latest }: StateDetail,
  item: string,
  load: LoadItems,
): Promise<HistoryEntry[]> {
  const change = run && changeOf(item, latest ? await load(latest.number) : new Map(), await load("current"));
  if (!change) return [];
  const facts = { place: "Not in a snapshot yet", atMs: run.lastEventMs, by: authorLine(run), run };
  return [{ key: "current", change, ...facts, from: latest?.number, to: "current" }];
}

function versionsOf(entries: readonly HistoryEntry[]): VersionName[] {
  return [...new Set(entries.flatMap(({ from, to }) => [from ?? [], to ?? []].flat()))];
}

function sizeOf(names: readonly VersionName[], versions: readonly StateVersion[]): number {
  return versions.reduce((sum, { number, sizeBytes }) => sum + (names.includes(number) ? sizeBytes : 0), 0);
}

/** The versions whose values the page shows. */
interface Opened {
  readonly entries: readonly HistoryEntry[];
  readonly items: ReadonlyMap<VersionName | undefined, StateItems>;
  readonly inspect: Inspector;
}

async function open(entries: readonly HistoryEntry[], load: LoadItems): Promise<Opened | undefined> {
  if (entries.length === 0) return undefined;
  const items = new Map<VersionName, StateItems>();
  for (const version of [...versionsOf(entries), "current" as const]) items.set(version, await load(version));
  return { entries, items, inspect: inspector([...items.values()]) };
}

function entryItem(entry: HistoryEntry, opened: Opened | undefined, request: PageRequest): Content {
  const { key, change, place, atMs, by, run, from, to } = entry;
  const { state = "", item = "" } = request.query;
  const isOpen = opened?.entries.includes(entry);
  const toggle = isOpen ? "Hide values" : "Show values";
  const href = `${linkFrom(request, { values: isOpen ? undefined : key })}#change-${key}`;
  const at = (version?: VersionName): ReturnType<StateItems["get"]> => opened?.items.get(version)?.get(item);
  return html`
    <li
      id="change-${key}"><div class="tools"><span class="tabs">${[
        changeBadge(change.kind),
        place,
        atMs !== undefined && muted(utc(atMs)),
        by,
        run && runLink(state, run),
      ]
        .map((part) =>
          part && html`<div>${part}</div>`
        )}</span><a href="${href}" aria-label="${toggle} of change ${key}">${toggle}</a></div>${change
            .kind === "changed" && differenceNote(change.attributes)}${opened && isOpen &&
        valuesOf({ name: item, before: at(from), after: at(to) }, opened.inspect)}</li>
  `;
}

function indexingNotice({ done, total }: NonNullable<ItemHistory["indexing"]>): Content {
  return notice(
    "busy",
    `The server is reading this state's history, and has done ${done} of ${total} versions. This page follows by itself.`,
  );
}

async function changesSection(
  detail: StateDetail,
  entries: readonly HistoryEntry[],
  load: LoadItems,
  request: PageRequest,
): Promise<Content> {
  const { values } = request.query;
  const { shown } = pageOf(entries, request);
  const mayShowAll = sizeOf(versionsOf(shown), detail.versions) <= MAX_ALL_VALUES_BYTES;
  const all = mayShowAll && values === "all";
  const opened = await open(all ? shown : shown.filter(({ key }) => key === values), load);
  const toggle = anchor(
    linkFrom(request, { values: all ? undefined : "all" }),
    all ? "Hide all values" : "Show all values",
  );
  return section("changes", counted(entries.length, "change"), [
    mayShowAll && html`<div class="tools">${toggle}</div>`,
    paged(
      entries,
      request,
      (page) => html`<ul class="items">${page.map((entry) => entryItem(entry, opened, request))}</ul>`,
    ),
  ]);
}

/** Undefined if no version has ever had the item. */
export async function historyView(
  detail: StateDetail,
  { changes, unreadable, indexing }: ItemHistory,
  load: LoadItems,
  request: PageRequest,
): Promise<WebPage | undefined> {
  const [{ name: state, versions }, { item = "" }] = [detail, request.query];
  const page = { title: `History of ${item}`, state };
  if (indexing) return { ...page, live: "busy", body: indexingNotice(indexing) };
  const entries = [...await unsavedEntry(detail, item, load), ...storedEntries(detail, changes ?? [])];
  if (!changes && entries.length === 0) return undefined;
  const [last] = entries;
  const oldest = versions.at(-1)?.number ?? 1;
  const body = [
    facts([
      ["Last changed", last?.atMs && ago(last.atMs)],
      ["By", last?.by],
      ["Run", last?.run && runLink(state, last.run)],
      [
        "Now",
        last?.change.kind === "removed"
          ? "Not in the state"
          : anchor(link("resources", { state, q: item, values: item }), "Show its values"),
      ],
    ]),
    last
      ? await changesSection(detail, entries, load, request)
      : empty(["No kept version has changed ", code(item), "."]),
    oldest > 1 && html`<p class="muted">The versions before ${oldest} are no longer kept.</p>`,
    unreadable > 0 && notice(
      "warn",
      `The server cannot read ${
        counted(unreadable, "version")
      }, being encrypted or damaged. What changed in such a version or the one after it is not listed.`,
    ),
  ];
  return { ...page, body };
}
