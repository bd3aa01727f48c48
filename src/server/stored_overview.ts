import { type Operation, plainCodec, type State } from "../state/mod.ts";
import type { Head } from "./documents.ts";
import type { Draft } from "./draft.ts";
import { claimOf } from "./holder.ts";
import { openOperations, summarize } from "./journal.ts";
import type { Holder, Overview, RunSummary, StateDetail, StateSummary } from "./overview.ts";
import { currentState, orRefuse, recover } from "./recovery.ts";
import { Refusal, refuse } from "./refusal.ts";
import type { States } from "./states.ts";
import { Timelines } from "./timeline.ts";
import { addVersion, parseSnapshot } from "./versions.ts";
import type { View } from "./view.ts";

/** A run without a lock has no lease, so its writes are its only sign of life. */
const UNLOCKED_SILENCE_MS = 60_000;

/** This compares the clocks of two servers, which is good enough to show. No takeover depends on it. */
function holderOf({ lock }: Head): Holder | undefined {
  if (!lock) return undefined;
  const { info, lease } = claimOf(lock);
  const { sinceMs, seenMs } = lock;
  const life = !lease ? "unknown" : Date.now() - seenMs < lease.durationMs ? "alive" : "silent";
  return { info, sinceMs, seenMs, life };
}

function openRun(head: Head): RunSummary | undefined {
  const { journal, lock } = head;
  if (!journal || journal.idle) return undefined;
  const alive = lock
    ? holderOf(head)!.life !== "silent"
    : Date.now() - journal.lastEventMs < UNLOCKED_SILENCE_MS;
  return summarize(journal, alive && journal.lockId === lock?.id ? "running" : "lost");
}

function inDoubt(head: Head): Operation[] {
  const open = [...openOperations(head.journal).values()];
  if (openRun(head)?.status !== "running") return open;
  return open.filter(({ id }) => head.journal!.inherited.includes(id));
}

function summaryOf(head: Head): StateSummary {
  const { name, latest, lastRun } = head;
  const run = openRun(head) ?? lastRun;
  return { name, latest, holder: holderOf(head), run, inDoubtCount: inDoubt(head).length };
}

/** A lock that was released without a write leaves a head with nothing to show. */
function isUsed({ history, lock, journal }: Head): boolean {
  return Boolean(history || lock || journal);
}

async function detailOf(view: View): Promise<StateDetail | undefined> {
  const { head } = view;
  if (!isUsed(head)) return undefined;
  const { versions, runs } = await view.history();
  const all = [openRun(head) ?? [], runs.map((run) => summarize(run, run.status))].flat();
  return { ...summaryOf(head), versions, runs: all, inDoubt: inDoubt(head) };
}

async function contentOf(view: View, version: number | "current"): Promise<State | undefined> {
  const stored = version === "current"
    ? undefined
    : (await view.history()).versions.find(({ number }) => number === version);
  const bytes = version === "current" ? await currentState(view) : stored && await view.blob(stored.blob);
  return bytes && orRefuse(() => plainCodec.decode(bytes, view.head.name));
}

async function restore(draft: Draft, version: number): Promise<{ serial: number }> {
  const holder = holderOf(draft.head);
  if (holder) refuse(409, `The state is locked by ${holder.info.Who || holder.info.ID}.`);
  const state = await contentOf(draft, version) ?? refuse(404, `The history has no version ${version}.`);
  await recover(draft);
  const { versions } = await draft.history();
  const serial = versions.reduce((highest, other) => Math.max(highest, other.serial), state.serial) + 1;
  await addVersion(draft, parseSnapshot(plainCodec.encode({ ...state, serial })), { restoredFrom: version });
  return { serial };
}

export function storedOverview(states: States): Overview {
  const timelines = new Timelines();
  return {
    states: async () =>
      (await states.heads()).filter(isUsed).map(summaryOf).sort((a, b) => a.name < b.name ? -1 : 1),
    state: (name) => states.read(name, detailOf),
    content: (name, version) => states.read(name, (view) => contentOf(view, version)),
    run: (name, id) =>
      states.read(name, async (view) => {
        const [{ journal }, open] = [view.head, openRun(view.head)];
        if (journal && open?.id === id) {
          return { ...open, events: await timelines.events(view, journal, journal.tail) };
        }
        const run = (await view.history()).runs.find((run) => run.id === id);
        return run && { ...summarize(run, run.status), events: await timelines.events(view, run, []) };
      }),
    restore: (name, version) =>
      states.change(name, (draft) => restore(draft, version)).catch((thrown) => {
        if (thrown instanceof Refusal) return { refused: thrown.message };
        throw thrown;
      }),
  };
}
