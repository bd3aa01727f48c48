import { fail } from "../../diagnostics/mod.ts";
import { type Environment, processEnvironment } from "../../platform/mod.ts";
import type { Value } from "../../values/mod.ts";
import {
  type Backend,
  type BackendFolders,
  type BackendType,
  DEFAULT_WORKSPACE,
  type OpenRequest,
  type StateWriter,
  type Stored,
  type Workspaces,
} from "../backend.ts";
import { localJournalPath } from "../local_files.ts";
import { describeLock, newLockInfo } from "../lock_info.ts";
import { schemaOf } from "../remote/arguments.ts";
import { readLocalJournal, withLocalJournal } from "../remote/local_journal.ts";
import { REMOTE_TIMING, remotePacing, type Timing } from "../remote/timing.ts";
import { HttpClient, httpStep } from "./client.ts";
import { discover, rememberServed } from "./discovery.ts";
import { sendUnlock } from "./lock.ts";
import { getStored, unlockRoute } from "./routes.ts";
import { ServedWriter } from "./served_writer.ts";
import { ARGUMENTS, httpSettings } from "./settings.ts";
import { PlainWriter } from "./plain_writer.ts";

async function forceUnlock(client: HttpClient, id: string, localJournal: string): Promise<void> {
  // With an unlock_address every server is asked alike, even one that cannot give the state.
  const served = !client.settings.unlock && (await discover(client, localJournal)).served;
  const info = { ...newLockInfo("force-unlock"), ID: id };
  const refusal = await client.retrying(() =>
    sendUnlock(client, info, served ? unlockRoute(client) : undefined)
  );
  if (!refusal) return;
  fail(
    "Cannot unlock the state",
    `${client.location} has no lock with the id "${id}".${
      refusal.holder ? `\n\n${describeLock(refusal.holder)}` : ""
    }`,
  );
}

async function read(client: HttpClient, path: string): Promise<Stored> {
  const journal = await readLocalJournal(path);
  const { served, state } = await discover(client, path);
  if (!served) return { state, journal };
  const { stored } = await client.retrying(() => getStored(client));
  return { ...stored, formerJournal: journal };
}

async function open(client: HttpClient, request: OpenRequest, path: string): Promise<StateWriter> {
  if ((await discover(client, path, request.graceful)).served) {
    await rememberServed(path);
    return await ServedWriter.open(client, request, path);
  }
  const reason = `The server of ${client.location} has no place for a journal.`;
  const writer = await PlainWriter.open(client, request, path);
  return withLocalJournal(writer, { path, reason, onWarning: request.onWarning });
}

function httpBackend(client: HttpClient, dataDir: string): Backend {
  const { location } = client;
  const path = localJournalPath(dataDir, location);
  return {
    location,
    identity: location,
    pacing: remotePacing(),
    read: (): Promise<Stored> => httpStep(`reading ${location}`, () => read(client, path)),
    open: (request: OpenRequest): Promise<StateWriter> =>
      httpStep(`locking ${location}`, () => open(client, request, path)),
    forceUnlock: (id: string): Promise<void> =>
      httpStep(`unlocking ${location}`, () => forceUnlock(client, id, path)),
  };
}

function refuseWorkspace(name: string): never {
  return fail(
    "The http backend has no workspaces",
    `It holds one state, so there can be no workspace "${name}". Give each state an address of its own.`,
  );
}

function httpWorkspaces(config: Value, dataDir: string, env: Environment, timing: Timing): Workspaces {
  const settings = httpSettings(config, env);
  return {
    onlyDefault: true,
    backend: (name: string): Backend =>
      name === DEFAULT_WORKSPACE
        ? httpBackend(new HttpClient(settings, timing), dataDir)
        : refuseWorkspace(name),
    list: (): Promise<string[]> => Promise.resolve([DEFAULT_WORKSPACE]),
    delete: (name: string): Promise<void> => Promise.try(() => refuseWorkspace(name)),
  };
}

export function httpBackendType(
  timing: Timing = REMOTE_TIMING,
  env: Environment = processEnvironment(),
): BackendType {
  return {
    schema: schemaOf(ARGUMENTS),
    open: (config: Value, folders: BackendFolders): Promise<Workspaces> =>
      Promise.try(() => httpWorkspaces(config, folders.dataDir, env, timing)),
  };
}
