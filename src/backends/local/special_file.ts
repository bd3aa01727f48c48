import { fail } from "../../diagnostics/mod.ts";
import { pathKind, readAnyFile } from "../../platform/mod.ts";
import type { Backend, Pacing, StateWriter, Stored } from "../backend.ts";
import { step } from "./step.ts";

/** A pipe that is empty has usually lost its writer to an error. Only a device, such as /dev/null, means no state. */
export function readSpecialFile(path: string): Promise<Stored> {
  return step(`reading ${path}`, async () => {
    const state = await readAnyFile(path);
    if (state.length > 0) return { state };
    if (pathKind(path) === "device") return {};
    return fail(
      "The state is empty",
      `Nothing came from ${path}. Check the command that feeds it. To work without a state, name a file ` +
        "that does not exist.",
    );
  });
}

/** A state in a pipe or device. It has no lock and no journal, is read once, and cannot be written. */
export function specialFileBackend(path: string, pacing: Pacing, readOnce: () => Promise<Stored>): Backend {
  let stored: Promise<Stored> | undefined;
  const read = (): Promise<Stored> => stored ??= readOnce();
  const requireWritable = (): never =>
    fail(
      "The state cannot be stored there",
      `${path} is a pipe, a device or an open descriptor, and only a regular file can hold a state safely. ` +
        "Nothing was changed. Name a file with -state or -state-out.",
    );
  const refuse = (): Promise<never> => Promise.try(requireWritable);
  const writer: StateWriter = {
    locked: false,
    lost: new AbortController().signal,
    read,
    writeState: refuse,
    startJournal: refuse,
    appendJournal: refuse,
    removeJournal: refuse,
    archiveJournal: refuse,
    [Symbol.asyncDispose]: (): Promise<void> => Promise.resolve(),
  };
  return {
    location: path,
    identity: path,
    pacing,
    requireWritable,
    read,
    open: (): Promise<StateWriter> => Promise.resolve(writer),
    forceUnlock: (): Promise<void> =>
      Promise.try(() =>
        fail("Cannot unlock the local state", `${path} is no regular file, and has no lock.`)
      ),
  };
}
