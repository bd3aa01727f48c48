import { fail } from "../../diagnostics/mod.ts";
import type { Backend, OpenRequest, StateWriter, Stored, Workspaces } from "../backend.ts";
import { localJournalPath, readWithLocalJournal } from "../remote/local_journal.ts";
import { briefly } from "../remote/patience.ts";
import { REMOTE_PACING } from "../remote/timing.ts";
import type { AwsSettings } from "./aws_settings.ts";
import { connect } from "./connection.ts";
import { unlessDenied } from "./faults.ts";
import { removeLock } from "./lock.ts";
import { type Parts, partsOf, type Place, type S3Timing } from "./place.ts";
import { RunJournal } from "./run_journal.ts";
import { DEFAULT_WORKSPACE_PREFIX, type StoreSettings } from "./settings.ts";
import { S3Writer } from "./writer.ts";

const DEFAULT_WORKSPACE = "default";

function briefParts(place: Place): Parts {
  return partsOf(place, briefly(place.maxRetries, place.timing));
}

/** For changes to the journal by a command that holds no lock. */
function unlockedJournal(place: Place, { segments }: Parts): RunJournal {
  return new RunJournal({
    segments,
    runId: crypto.randomUUID(),
    tags: place.settings.stateTags,
    verify: (): Promise<void> => Promise.resolve(),
    overtaken: (): never => fail("Another run is writing", `${place.location} is in use. Try again later.`),
    onLitter(reason: unknown): never {
      throw reason;
    },
  });
}

function s3Backend(place: Place): Backend {
  return {
    location: place.location,
    identity: place.identity,
    pacing: REMOTE_PACING,
    read: (): Promise<Stored> =>
      readWithLocalJournal(place.localJournalPath, async () => {
        const parts = briefParts(place);
        // A reader whose policy names only the state's key sees the last snapshot, as the peers do.
        const [found, state] = await parts.state.read(() => unlessDenied(parts.segments.read()));
        return { state, journal: found?.journal };
      }),
    open: (request: OpenRequest): Promise<StateWriter> => S3Writer.open(place, request),
    async forceUnlock(id: string): Promise<void> {
      const parts = briefParts(place);
      if (!await removeLock(parts.slots, id, place.location)) return;
      await unlessDenied(unlockedJournal(place, parts).fence(id));
    },
  };
}

/** The journal goes first: beside a missing state, it would say that a state was lost. */
async function deleteWorkspace(place: Place): Promise<void> {
  const parts = briefParts(place);
  const journal = unlockedJournal(place, parts);
  await unlessDenied(journal.replace(undefined).then(() => journal.close()));
  await Deno.remove(place.localJournalPath).catch((thrown) => {
    if (!(thrown instanceof Deno.errors.NotFound)) throw thrown;
  });
  const archives = await unlessDenied(parts.objects.list(parts.archivePrefix)) ?? [];
  await parts.objects.removeAll(archives.map(({ key }) => key));
  await parts.state.remove();
}

/** A workspace other than the default one exists when `PREFIX/NAME/KEY` does. */
export async function s3Workspaces(
  aws: AwsSettings,
  settings: StoreSettings,
  dataDir: string,
  timing: S3Timing,
): Promise<Workspaces> {
  const connection = await connect(aws, timing);
  const prefix = settings.workspacePrefix && `${settings.workspacePrefix}/`;
  const placeOf = (name: string): Place => {
    if (name === "" || name.includes("/")) {
      fail("Invalid workspace name", `${JSON.stringify(name)} cannot be one part of an S3 key.`);
    }
    const key = name === DEFAULT_WORKSPACE ? settings.key : `${prefix}${name}/${settings.key}`;
    const location = `s3://${settings.bucket.name}/${key}`;
    // Two stores may have buckets of the same name.
    const identity = `${connection.clientConfig("s3").endpoint ?? "aws"} ${location}`;
    return {
      connection,
      settings,
      key,
      location,
      identity,
      localJournalPath: localJournalPath(dataDir, identity),
      maxRetries: aws.maxRetries,
      timing,
    };
  };
  return {
    backend: (name: string): Backend => s3Backend(placeOf(name)),
    async list(): Promise<string[]> {
      const listing = briefParts(placeOf(DEFAULT_WORKSPACE)).objects.list(prefix);
      // Those who use no workspaces often have no right to list them.
      const found =
        await (settings.workspacePrefix === DEFAULT_WORKSPACE_PREFIX ? unlessDenied(listing) : listing);
      const names = (found ?? []).flatMap(({ key }) => {
        const name = key.slice(prefix.length).split("/", 1)[0]!;
        return name && name !== DEFAULT_WORKSPACE && key === `${prefix}${name}/${settings.key}` ? name : [];
      });
      return [DEFAULT_WORKSPACE, ...names.sort()];
    },
    async delete(name: string): Promise<void> {
      if (name === DEFAULT_WORKSPACE) fail("Cannot delete the default workspace", "It always exists.");
      await deleteWorkspace(placeOf(name));
    },
  };
}
