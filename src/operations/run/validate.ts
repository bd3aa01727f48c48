import type { Abort } from "../../abort/mod.ts";
import { type Diagnostic, diagnosticsOf } from "../../diagnostics/mod.ts";
import { type Progress, validate } from "../../runtime/mod.ts";
import { emptyState } from "../../state/mod.ts";
import type { Value } from "../../values/mod.ts";
import { openEngine } from "./engine.ts";
import { type FolderOptions, openSite, type Site } from "../folder/folder.ts";
import { interruption } from "../session.ts";
import { rootVariables } from "../folder/variables.ts";

const PARALLELISM = 10;

/** Only a module's source or version reads these, so a mistake in a file that nobody named is a warning. */
async function earlyVariables(site: Site, warnings: Diagnostic[]): Promise<ReadonlyMap<string, Value>> {
  try {
    return (await rootVariables(site, true)).values;
  } catch (thrown) {
    if (site.variables.args.length > 0) throw thrown;
    for (const found of diagnosticsOf(thrown)) warnings.push({ ...found, severity: "warning" });
    return new Map();
  }
}

async function check(options: FolderOptions, abort: Abort, warnings: Diagnostic[]): Promise<void> {
  const site = await openSite(options);
  const onProgress = (progress: Progress): void => {
    if (progress.kind === "warning") warnings.push(progress.diagnostic);
  };
  const variables = await earlyVariables(site, warnings);
  await using open = await openEngine(site, emptyState(), variables, {
    abort,
    onProgress,
    parallelism: PARALLELISM,
  });
  await validate(open.engine);
}

/** Every warning and error in a folder's configuration. It touches neither the backend nor the state. */
export async function validateFolder(options: FolderOptions, abort: Abort): Promise<Diagnostic[]> {
  const warnings: Diagnostic[] = [];
  const errors = await check(options, abort, warnings).then(() => [], diagnosticsOf);
  const stopped = abort.graceful.aborted ? [interruption(abort, "Not everything was checked.")] : [];
  return [...warnings, ...errors, ...stopped];
}
