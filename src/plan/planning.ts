import { formatConfigResource, formatModule, formatObject } from "../addresses/mod.ts";
import type { ImportRequest, Node, Selection, Structure, Walk } from "../runtime/mod.ts";
import type { State } from "../state/mod.ts";
import type { CreateStatus } from "./cut_off/learn.ts";
import type { KeptPlan, PlanMode, ResourceChange } from "./model.ts";
import type { MoveOrigin } from "./moves.ts";
import { dependenciesWithRemoved } from "./removed_dependencies.ts";

/** A plan that is being made. The keys of its maps come from `formatObject`. */
export interface Planning {
  readonly walk: Walk;
  readonly mode: PlanMode;
  readonly refresh: boolean;
  /** Set if only what would change is refreshed, and the instances that have an operation in doubt. */
  readonly minimalRefresh?: { readonly inDoubt: ReadonlySet<string> };
  readonly replace: ReadonlySet<string>;
  /** Whether `-target` and `-exclude` leave an instance, or a deposed object of it, in the plan. */
  readonly includes: Selection["includes"];
  readonly createBeforeDestroy: ReadonlySet<Node>;
  /** The resources that each block waits for, including those that are only in the state. */
  readonly dependencies: Structure["dependencies"];
  /** Becomes the plan's `priorState`. */
  readonly state: State;
  /** Where moved instances came from, by their new address. */
  readonly origins: ReadonlyMap<string, MoveOrigin>;
  /** The creates that an earlier run began and this one can finish, by their addresses after the moves. */
  readonly unfinished: ReadonlyMap<string, Extract<CreateStatus, { kind: "unfinished" }>>;
  readonly imports: Map<string, ImportRequest>;
  readonly changes: Map<string, ResourceChange>;
  readonly providerPlans: Map<string, KeptPlan>;
  readonly drift: Map<string, ResourceChange>;
  /** The objects whose stored dependencies or `create_before_destroy` a refresh-only plan changes. */
  readonly reordered: Set<string>;
  /** The objects that were read from their providers. */
  readonly refreshed: Set<string>;
  /** The module instances in which each resource block has a change, and whether one is an update or a replacement. */
  readonly changedBlocks: Map<string, Map<string, boolean>>;
}

type RequiredSettings = Pick<Planning, "walk" | "mode" | "refresh" | "state" | "includes">;

export function startPlanning(
  settings:
    & RequiredSettings
    & Partial<
      Pick<Planning, "minimalRefresh" | "replace" | "origins" | "createBeforeDestroy" | "unfinished">
    >,
): Planning {
  return {
    replace: new Set(),
    origins: new Map(),
    unfinished: new Map(),
    createBeforeDestroy: new Set(),
    ...settings,
    dependencies: dependenciesWithRemoved(settings.walk.structure, settings.state),
    imports: new Map(),
    changes: new Map(),
    providerPlans: new Map(),
    drift: new Map(),
    reordered: new Set(),
    refreshed: new Set(),
    changedBlocks: new Map(),
  };
}

export function altersExisting({ action }: ResourceChange): boolean {
  return action === "update" || action.includes("-then-");
}

export function addChange(planning: Planning, change: ResourceChange): void {
  planning.changes.set(formatObject(change), change);
  if (change.action === "no-op" || change.address.mode !== "managed") return;
  // No reference reaches a deposed object, so its destroy changes nothing for the blocks that depend on its resource.
  if (change.deposed !== undefined) return;
  const id = formatConfigResource(change.address);
  const module = formatModule(change.address.module);
  const modules = planning.changedBlocks.get(id) ?? new Map<string, boolean>();
  planning.changedBlocks.set(id, modules.set(module, modules.get(module) || altersExisting(change)));
}
