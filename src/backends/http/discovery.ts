/**
 * Tells `holdfast serve` from a plain server, by an ordinary read of the state.
 *
 * | the answer                           | so                                                       |
 * |--------------------------------------|----------------------------------------------------------|
 * | announces our version, at any status | the journal and the lease are on the server              |
 * | announces only other versions        | stop                                                     |
 * | is a state or "no state"             | a plain server, unless this folder has known it as ours  |
 * | is anything else, or does not come   | stop                                                     |
 */
import { dirname } from "node:path";
import { coreLog, fail, messageOf } from "../../diagnostics/mod.ts";
import { makeFolders, systemFiles, writeAtomically } from "../../platform/mod.ts";
import { TransientError } from "../../storage/mod.ts";
import { serverMarkerPath } from "../local_files.ts";
import type { HttpClient } from "./client.ts";
import { getState } from "./state.ts";

const VERSION = "1";

export interface Discovered {
  /** Whether the server has holdfast's routes. */
  readonly served: boolean;
  /** What a plain server holds. */
  readonly state?: Uint8Array;
}

/** Notes that the server is `holdfast serve`, so that a later 404 from a proxy is not taken for "no state". */
export async function rememberServed(localJournal: string): Promise<void> {
  try {
    if (await systemFiles.stat(serverMarkerPath(localJournal))) return;
    await makeFolders(systemFiles, dirname(localJournal));
    await writeAtomically(systemFiles, serverMarkerPath(localJournal), Buffer.from("holdfast-served 1\n"));
  } catch (thrown) {
    coreLog().warn?.(`writing ${serverMarkerPath(localJournal)}: ${messageOf(thrown)}`);
  }
}

async function ask(client: HttpClient, localJournal: string): Promise<Uint8Array | undefined> {
  const state = await getState(client).catch((thrown): undefined => {
    if (client.protocols === undefined) throw thrown;
  });
  if (client.protocols === undefined && await systemFiles.stat(serverMarkerPath(localJournal))) {
    throw new TransientError(
      "holdfast serve used to answer there, and this answer lacks its Holdfast-Protocol header. Check the " +
        `server and any proxy before it. If another kind of server has replaced it, remove ${
          serverMarkerPath(localJournal)
        }`,
    );
  }
  return state;
}

/** Asks the server, unless an earlier answer has already shown that it is `holdfast serve`. */
export async function discover(
  client: HttpClient,
  localJournal: string,
  stop?: AbortSignal,
): Promise<Discovered> {
  const state = client.protocols === undefined
    ? await client.retrying(() => ask(client, localJournal), stop)
    : undefined;
  const { protocols, location } = client;
  if (protocols === undefined) return { served: false, state };
  if (protocols.split(",").some((version) => version.trim() === VERSION)) return { served: true };
  fail(
    "Unsupported state server version",
    `The server of ${location} speaks version ${protocols} of holdfast's protocol, and this holdfast speaks ` +
      `version ${VERSION}. Use a release that matches the server.`,
  );
}
