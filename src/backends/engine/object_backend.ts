/**
 * The engine that makes a `Backend` out of an `ObjectStore`. It keeps the journal, the lease and the fence, so a
 * backend only says where the state is and which locks Terraform and OpenTofu take there.
 *
 * | key                            | holds                                                        |
 * |--------------------------------|--------------------------------------------------------------|
 * | `KEY`                          | the state                                                    |
 * | `KEY.holdfast/runs/RUN/NUMBER` | a segment of a run's journal, or an empty fence (journal.ts) |
 * | `KEY.holdfast/runs/RUN/fenced` | nothing. It backs a fence up where writes are not conditional |
 * | `KEY.holdfast/archive/RUN`     | a journal that could not be replayed in full                 |
 * | `KEY.holdfast/lock`            | the lock, if the backend has none of its own                 |
 */
import { fail } from "../../diagnostics/mod.ts";
import { retryBriefly, unlessDenied } from "../../storage/mod.ts";
import type { Backend, OpenRequest, StateWriter, Stored } from "../backend.ts";
import { readWithLocalJournal, removeLocalJournal } from "../remote/local_journal.ts";
import { remotePacing } from "../remote/timing.ts";
import { SegmentJournal } from "./journal.ts";
import { removeLock } from "./lock.ts";
import { localJournalOf, resourcesOf, type StateLocation, type StateResources } from "./location.ts";
import { ObjectWriter } from "./writer.ts";

/** For one short command, which should report a wrong address soon. */
function resourcesForCommand(target: StateLocation): StateResources {
  return resourcesOf(target, retryBriefly(target.maxRetries, target.timing));
}

/** For changes to the journal by a command that holds no lock. */
function unlockedJournal({ location }: StateLocation, { segments }: StateResources): SegmentJournal {
  return new SegmentJournal({
    segments,
    runId: crypto.randomUUID(),
    verifyLock: (): Promise<void> => Promise.resolve(),
    failTakenOver: (): never => fail("Another run is writing", `${location} is in use. Try again later.`),
    onCleanupError(reason: unknown): never {
      throw reason;
    },
  });
}

export function objectBackend(target: StateLocation): Backend {
  return {
    location: target.location,
    identity: target.identity,
    pacing: remotePacing(),
    read: (): Promise<Stored> =>
      readWithLocalJournal(localJournalOf(target), async () => {
        const resources = resourcesForCommand(target);
        // A reader who may read only the state's key gets the last snapshot, as with Terraform and OpenTofu.
        const [found, state] = await resources.state.read(() => unlessDenied(resources.segments.read()));
        return { state, journal: found?.journal };
      }),
    open: (request: OpenRequest): Promise<StateWriter> => ObjectWriter.open(target, request),
    async forceUnlock(id: string): Promise<void> {
      const resources = resourcesForCommand(target);
      const runId = await removeLock(resources.locks, id, target.location, resources.isPrivateLock);
      if (runId) await unlessDenied(unlockedJournal(target, resources).fence(runId));
    },
  };
}

/**
 * Deletes a workspace. Its journal goes first, since a journal without a state means that the state was lost.
 */
export async function deleteState(target: StateLocation): Promise<void> {
  const resources = resourcesForCommand(target);
  const journal = unlockedJournal(target, resources);
  await unlessDenied(journal.replace(undefined).then(() => journal.close()));
  await removeLocalJournal(localJournalOf(target));
  const archives = await unlessDenied(resources.store.list(resources.archivePrefix)) ?? [];
  await resources.store.delete(archives.map(({ key }) => key));
  await resources.state.remove();
}
