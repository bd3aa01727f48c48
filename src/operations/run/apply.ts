import { execute } from "../../apply/mod.ts";
import { type Diagnostic, DiagnosticError, diagnosticsOf, warning } from "../../diagnostics/mod.ts";
import type { Session } from "../../persist/mod.ts";
import type { Action, Plan } from "../../plan/mod.ts";
import type { StoredOutput } from "../../state/mod.ts";
import { listed, objectName } from "../../wording/mod.ts";
import { type Effort, type EngineOptions, type OpenEngine, warnOf } from "./engine.ts";
import type { Folder } from "../folder/folder.ts";
import { type Proposal, type RunOptions, withPlan } from "./plan.ts";
import { interruption, type LockOptions, throwIfInterrupted } from "../session.ts";

export interface ApplySummary {
  readonly added: number;
  readonly changed: number;
  readonly destroyed: number;
  readonly imported: number;
  readonly forgotten: number;
  readonly outputs: ReadonlyMap<string, StoredOutput>;
  readonly effort: Effort;
}

const OPERATIONS: Readonly<Record<Action, number>> = {
  "no-op": 0,
  "read": 0,
  "forget": 0,
  "create": 1,
  "update": 1,
  "delete": 1,
  "delete-then-create": 2,
  "create-then-delete": 2,
};

function countOperations({ changes }: Plan): number {
  return changes.reduce((sum, { action }) => sum + OPERATIONS[action], 0);
}

/** Names the creates that a run which did not succeed leaves in doubt. */
function doubtWarnings({ inDoubt }: Session): Diagnostic[] {
  const names = new Set(inDoubt.filter(({ action }) => action === "create").map(objectName));
  if (names.size === 0) return [];
  return [warning(
    "Some creates are in doubt",
    `Nobody learnt whether these were made, so they may exist outside the state:${listed([...names])}\n\n` +
      '"holdfast recover" says how to settle them.',
  )];
}

/** Runs an approved plan into the session. Throws all that went wrong, once the run has ended. */
export async function carryOut(
  plan: Plan,
  { engine, effort }: OpenEngine,
  session: Session,
  options: LockOptions & EngineOptions,
): Promise<ApplySummary> {
  const { events, outcome } = execute(engine, plan);
  const unstored = await session.record(events, countOperations(plan)).then(() => [], diagnosticsOf);
  const { errors, interrupted, ...counts } = await outcome;
  const stopped = interrupted && unstored.length === 0
    ? [
      interruption(
        options.abort,
        "All that finished is in the state. Run the command again to do the rest.",
      ),
    ]
    : [];
  // What to do about a state that was not stored matters most, so it comes last.
  const problems = [...errors, ...stopped, ...unstored];
  if (problems.length > 0 && unstored.length === 0) warnOf(options, doubtWarnings(session));
  if (problems.length > 0) throw new DiagnosticError(problems);
  return { ...counts, outputs: session.state.outputs, effort: effort() };
}

/**
 * Plans, asks `approve`, and applies under one lock; undefined if it says no. A plan without changes is
 * applied too, which stores what the refresh found.
 */
export function applyFolder(
  folder: Folder,
  options: RunOptions,
  approve: (proposal: Proposal) => Promise<boolean>,
): Promise<ApplySummary | undefined> {
  return withPlan(folder, "OperationTypeApply", options, async (proposal, opened, session) => {
    const approved = await approve(proposal);
    throwIfInterrupted(options);
    return approved ? await carryOut(proposal.plan, opened, session, options) : undefined;
  });
}
