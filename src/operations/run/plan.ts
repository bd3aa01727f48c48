import type { InstanceAddress, Target } from "../../addresses/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import type { Session } from "../../persist/mod.ts";
import { createPlan, type Plan, type PlanMode } from "../../plan/mod.ts";
import { loadSchemas, type Schemas } from "../../runtime/mod.ts";
import { planWarnings } from "./doubts.ts";
import { type Effort, type EngineOptions, type OpenEngine, openEngine, warnOf } from "./engine.ts";
import type { Folder } from "../folder/folder.ts";
import { type LockOptions, throwIfInterrupted, withState } from "../session.ts";
import { rootVariables } from "../folder/variables.ts";

export interface RunOptions extends LockOptions, EngineOptions {
  readonly mode: PlanMode;
  readonly refresh: boolean;
  readonly targets: readonly Target[];
  readonly excludes: readonly Target[];
  readonly replace: readonly InstanceAddress[];
}

/** A plan, with the schemas that it takes to show it. */
export interface Proposal {
  readonly plan: Plan;
  readonly schemas: Schemas;
  /** Set where the plan is the result of the run. */
  readonly effort?: Effort;
}

/** Warns of what whoever approves `plan` must know, and fetches its schemas. */
export async function proposalOf(
  plan: Plan,
  { source }: OpenEngine,
  options: LockOptions & EngineOptions,
): Promise<Proposal> {
  throwIfInterrupted(options);
  warnOf(options, planWarnings(plan.openCreates ?? [], options.inDoubt));
  const shown = new Set([...plan.changes, ...plan.drift].map(({ provider }) => provider.provider));
  return { plan, schemas: await loadSchemas(source, shown) };
}

/** Makes a plan under the lock, and keeps the lock and the providers until `use` has ended. */
export async function withPlan<T>(
  folder: Folder,
  operation: string,
  options: RunOptions,
  use: (proposal: Proposal, opened: OpenEngine, session: Session) => Promise<T>,
): Promise<T> {
  const { mode, refresh, targets, excludes, replace } = options;
  if (folder.root.files.size === 0 && mode !== "destroy") {
    fail(
      "No configuration files",
      `${folder.dir} has no .tf file, and a plan without any would destroy everything. ` +
        'If that is what you want, run "holdfast destroy".',
    );
  }
  // Before the lock, so that nobody waits while a person is asked for a value.
  const { values: variables, warnings } = await rootVariables(folder, false);
  warnOf(options, warnings);

  return await withState(folder, operation, options, async (session) => {
    const { state, inDoubt } = session;
    await using opened = await openEngine(folder, state, variables, options);
    const plan = await createPlan(opened.engine, {
      state,
      inDoubt,
      adopt: options.inDoubt === "adopt",
      variables,
      mode,
      refresh,
      targets,
      excludes,
      replace,
    });
    return await use(await proposalOf(plan, opened, options), opened, session);
  });
}

/** Stores what a killed run left in the journal, and nothing else: not even the refresh. */
export function planFolder(folder: Folder, options: RunOptions): Promise<Proposal> {
  return withPlan(
    folder,
    "OperationTypePlan",
    options,
    (proposal, { effort }) => Promise.resolve({ ...proposal, effort: effort() }),
  );
}
