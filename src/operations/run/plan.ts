import type { InstanceAddress, Target } from "../../addresses/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import type { Session } from "../../persist/mod.ts";
import { createPlan, hasChanges, type Plan, type PlanMode, type ResourceChange } from "../../plan/mod.ts";
import { loadSchemas, type Schemas } from "../../runtime/mod.ts";
import { planWarnings } from "./doubts.ts";
import {
  type EngineOptions,
  type OpenEngine,
  openEngine,
  reportWarnings,
  type RunStatistics,
} from "./engine.ts";
import type { Folder } from "../folder/folder.ts";
import { type LockOptions, throwIfInterrupted, withState } from "../session.ts";
import { rootVariables } from "../folder/variables.ts";

export interface RunOptions extends LockOptions, EngineOptions {
  readonly mode: PlanMode;
  readonly refresh: boolean | "minimal";
  readonly targets: readonly Target[];
  readonly excludes: readonly Target[];
  readonly replace: readonly InstanceAddress[];
  /** The new file for the `resource` blocks that `import` blocks lack. */
  readonly generateConfigOut?: string;
  /** Gets what had been planned when a plan fails, before its errors are thrown. */
  onFailedPlan?(planned: PlanWithSchemas): void;
}

/** A plan, with the schemas that are needed to show it. */
export interface PlanWithSchemas {
  readonly plan: Plan;
  readonly schemas: Schemas;
  /** The drift that may have led to the changes. */
  readonly relevantDrift?: readonly ResourceChange[];
  /** Set only if the run ends with the plan, and does not go on to apply it. */
  readonly statistics?: RunStatistics;
  /** The plan has errors, and holds only what was planned in spite of them. */
  readonly failed?: boolean;
}

async function withSchemas(plan: Plan, { source, engine: { config } }: OpenEngine): Promise<PlanWithSchemas> {
  const shown = new Set([...plan.changes, ...plan.drift].map(({ provider }) => provider.provider));
  const schemas = await loadSchemas(source, shown);
  if (plan.drift.length === 0 || !hasChanges(plan)) return { plan, schemas };
  const { relevantDrift } = await import("../../plan/relevance/mod.ts");
  return { plan, schemas, relevantDrift: relevantDrift({ plan, config, schemas }) };
}

/**
 * Reports the warnings that the user must see before approving `plan`, and loads the schemas to show it with.
 */
export async function prepareForApproval(
  plan: Plan,
  opened: OpenEngine,
  options: LockOptions & EngineOptions,
): Promise<PlanWithSchemas> {
  throwIfInterrupted(options);
  reportWarnings(options, planWarnings(plan.openCreates ?? [], options.inDoubt));
  return await withSchemas(plan, opened);
}

/** Makes a plan under the lock, and keeps the lock and the providers until `use` has ended. */
export async function withPlan<T>(
  folder: Folder,
  operation: string,
  options: RunOptions,
  use: (planned: PlanWithSchemas, opened: OpenEngine, session: Session) => Promise<T>,
): Promise<T> {
  const { mode, refresh, targets, excludes, replace, onFailedPlan } = options;
  if (folder.root.files.size === 0 && mode !== "destroy") {
    fail(
      "No configuration files",
      `${folder.dir} has no .tf file, and a plan without any would destroy everything. ` +
        'If that is what you want, run "holdfast destroy".',
    );
  }
  // Variables are read before the lock is taken, so that no other run waits while a person is asked for a
  // value.
  const { values: variables, warnings } = await rootVariables(folder, false);
  reportWarnings(options, warnings);

  return await withState(folder, operation, options, async (session) => {
    const { state, inDoubt } = session;
    const generated = options.generateConfigOut === undefined
      ? undefined
      : await (await import("./generate_config.ts")).generateConfig(
        folder,
        state,
        variables,
        options.generateConfigOut,
        options,
      );
    await using opened = await openEngine(folder, state, variables, {
      ...options,
      addedFile: generated?.file,
    });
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
      onFailure: onFailedPlan &&
        (async (partial) => onFailedPlan({ ...await withSchemas(partial, opened), failed: true })),
    });
    return await use(
      await prepareForApproval(generated?.annotate(plan) ?? plan, opened, options),
      opened,
      session,
    );
  });
}

/**
 * Makes a plan. It stores what a killed run left in the journal, and nothing else, not even what the refresh
 * found.
 */
export function planFolder(folder: Folder, options: RunOptions): Promise<PlanWithSchemas> {
  return withPlan(
    folder,
    "OperationTypePlan",
    options,
    (planned, { statistics }) => Promise.resolve({ ...planned, statistics: statistics() }),
  );
}
