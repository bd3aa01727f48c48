import { relative, resolve, sep } from "node:path";
import { quote } from "../../addresses/mod.ts";
import { snapshotReader } from "../../config/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import type { Session } from "../../persist/mod.ts";
import { decodeSavedPlan, type SavedPlan } from "../../planfile/mod.ts";
import { diffStates } from "../../state/mod.ts";
import { valueToJson } from "../../values/mod.ts";
import { type ApplySummary, carryOut } from "./apply.ts";
import { initialisedBackend, openBackend, recordedBackend } from "../backend/backend.ts";
import { type EngineOptions, openEngine } from "./engine.ts";
import { type FolderOptions, openFolder, openSite } from "../folder/folder.ts";
import { type Proposal, proposalOf, type RunOptions, withPlan } from "./plan.ts";
import { planDestination, readNamedFile, writePlanFile } from "./plan_file.ts";
import { savedPlanVariables } from "./saved_variables.ts";
import { type LockOptions, withState } from "../session.ts";

/** Plans as `planFolder` does, and saves the plan as `name`. */
export async function savePlan(where: FolderOptions, options: RunOptions, name: string): Promise<Proposal> {
  const folder = await openFolder(where);
  const path = await planDestination(folder, name);
  const backend = await initialisedBackend(folder);
  const statePath = where.stateFiles?.path;
  return await withPlan(folder, "OperationTypePlan", options, async (proposal, opened, session) => {
    const { plan } = proposal;
    const isEphemeral = (name: string): boolean => opened.engine.config.module.variables.get(name)!.ephemeral;
    await writePlanFile(path, {
      ...opened.ingredients,
      plan: { ...plan, variables: new Map([...plan.variables].filter(([name]) => !isEphemeral(name))) },
      ephemeralVariables: [...plan.variables.keys()].filter(isEphemeral),
      backend: { type: backend.name, config: valueToJson(backend.config) },
      statePath: statePath && relative(folder.dir, statePath).replaceAll(sep, "/"),
      workspace: folder.workspace,
      baseState: session.state,
      inDoubt: session.inDoubt.map(({ id }) => id),
    });
    return { ...proposal, effort: opened.effort() };
  });
}

export async function readSavedPlan(dir: string, name: string): Promise<SavedPlan> {
  return decodeSavedPlan(await readNamedFile(dir, name), name);
}

/** The serial alone would miss a journal that is not stored yet, and a state that was edited by hand. */
function staleness({ baseState: base, inDoubt }: SavedPlan, session: Session): string | undefined {
  const { state } = session;
  if (state.lineage !== base.lineage) {
    return base.lineage === ""
      ? "There was no state when it was made, and now there is one."
      : `It was made from a state of the lineage ${base.lineage}, and ${
        state.lineage === "" ? "now there is no state" : `this one has ${state.lineage}`
      }.`;
  }
  if (state.serial !== base.serial) {
    return `It was made from serial ${base.serial} of the state, which is now at ${state.serial}.`;
  }
  if (diffStates(base, state).length > 0) return "The state has changed since it was made.";
  const doubts = new Set(session.inDoubt.map(({ id }) => id));
  if (doubts.symmetricDifference(new Set(inDoubt)).size === 0) return undefined;
  return 'The operations in doubt have changed since it was made; "holdfast recover" lists them.';
}

/** Applies `saved` to the state that it was made from, and to no other. `onStart` sees it once that is certain. */
export async function applySavedPlan(
  where: FolderOptions,
  saved: SavedPlan,
  options: LockOptions & EngineOptions,
  onStart: (proposal: Proposal) => Promise<void>,
): Promise<ApplySummary> {
  const site = await openSite(where, snapshotReader(saved.files));
  const { workspace } = site;
  if (workspace !== saved.workspace) {
    fail(
      "The saved plan is for another workspace",
      `It was made in ${quote(saved.workspace)}, and ${quote(workspace)} is selected. Nothing was changed. ` +
        "Select the plan's workspace, or plan again.",
    );
  }
  const variables = await savedPlanVariables(site, saved);
  const path = where.stateFiles?.path ?? (saved.statePath && resolve(site.dir, saved.statePath));
  const backend = await openBackend(await recordedBackend(saved.backend), site, {
    ...where.stateFiles,
    path,
  });

  return await withState({ ...site, backend }, "OperationTypeApply", options, async (session) => {
    const reason = staleness(saved, session);
    if (reason) fail("Saved plan is stale", `${reason} Nothing was changed. Plan again.`);
    await using opened = await openEngine(site, session.state, variables, options, saved);
    const proposal = await proposalOf({ ...saved.plan, variables }, opened, options);
    await onStart(proposal);
    return await carryOut(proposal.plan, opened, session, options);
  });
}
