import { dirname } from "node:path";
import { fail, messageOf } from "../../diagnostics/mod.ts";
import {
  isSpecialFile,
  pathFrom,
  pathKind,
  systemFiles,
  writeAtomically,
  writeSpecialFile,
} from "../../platform/mod.ts";
import { reasonToKeep } from "../folder/overwrite_guard.ts";
import type { RecordedTimes } from "./recorder.ts";
import { encodeTrace } from "./trace.ts";

/** Returns the path to write a trace to, with links followed. It refuses what a mistyped flag must not overwrite. */
export async function checkTracePath(dir: string, name: string): Promise<string> {
  const refuse = (reason: string): never => fail("Cannot write the trace", reason);
  const named = pathFrom(dir, name);
  if (isSpecialFile(named)) return named;
  if (pathKind(named) === "folder") refuse(`${name} is a folder. Name a file.`);
  if (pathKind(dirname(named)) !== "folder") refuse(`The folder of ${name} does not exist. Create it first.`);
  const path = await systemFiles.resolve(named).catch((thrown) =>
    refuse(`Writing ${named}: ${messageOf(thrown)}`)
  );
  const reason = reasonToKeep(name, path);
  if (reason) refuse(reason);
  return path;
}

/** Checks the path once more, since the run may have put its state or its plan there. */
export async function writeTrace(dir: string, name: string, recording: RecordedTimes): Promise<void> {
  const path = await checkTracePath(dir, name);
  const bytes = new TextEncoder().encode(encodeTrace(recording));
  await (isSpecialFile(path) ? writeSpecialFile(path, bytes) : writeAtomically(systemFiles, path, bytes))
    .catch((thrown) => fail("Cannot write the trace", `Writing ${path}: ${messageOf(thrown)}`));
}
