/** Works out the changes of `state mv`. */
import {
  compareModules,
  formatConfigResource,
  formatInstance,
  formatModule,
  formatResource,
  formatTarget,
  type InstanceAddress,
  type ModuleAddress,
  type Target,
} from "../../addresses/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import { removals, type StateEdit, type StateWithDoubts } from "./edit.ts";
import type { ObjectChange } from "../event.ts";
import { findInstances, isAtOrBelow, objectsAt } from "./lookup.ts";
import type { State } from "../model.ts";
import { getInstance, storedObjects } from "../state.ts";

export interface Move {
  /** The old and new address of each thing that moves: one resource or instance, or each module. */
  readonly steps: readonly { readonly from: string; readonly to: string }[];
  readonly leaving: Required<Pick<StateEdit, "changes" | "settled">>;
  /** The edit of the destination. In a move within one state, its changes come after those of `leaving`. */
  readonly arriving: Required<Pick<StateEdit, "changes" | "opened">>;
}

interface Relocation extends Pick<Move, "steps"> {
  /** Undefined for an instance that stays. */
  relocate(address: InstanceAddress): InstanceAddress | undefined;
}

interface MoveContext {
  /** Every instance of the source state, and every address with an operation in doubt. */
  readonly known: readonly InstanceAddress[];
  readonly source: State;
  readonly destination: State;
  refuse(problem: string): never;
}

const TAKEN = 'the state already has the target. Choose another address, or first forget it with "state rm"';

function moduleRelocation(from: ModuleAddress, to: ModuleAddress, context: MoveContext): Relocation {
  const moved = (module: ModuleAddress): ModuleAddress => [...to, ...module.slice(from.length)];
  const modules = context.known.map(({ module }) => module).filter((module) => isAtOrBelow(module, from));
  const renamed = new Map(
    modules.sort(compareModules).map((module) => [formatModule(module), formatModule(moved(module))]),
  );
  const targets = new Set(renamed.values());
  const vacates = context.source === context.destination && formatModule(from) !== formatModule(to);
  for (const { address } of context.destination.resources.values()) {
    const name = formatModule(address.module);
    if (targets.has(name) && !(vacates && renamed.has(name))) context.refuse(TAKEN);
  }
  return {
    steps: [...renamed].map(([from, to]) => ({ from, to })),
    relocate: (address) =>
      isAtOrBelow(address.module, from) ? { ...address, module: moved(address.module) } : undefined,
  };
}

function resourceRelocation(from: InstanceAddress, to: InstanceAddress, context: MoveContext): Relocation {
  if (from.mode !== to.mode) context.refuse("a data source and a managed resource cannot become each other");
  if (from.type !== to.type) context.refuse("the two must have the same resource type");
  const name = formatResource(from);
  const own = context.known.filter((address) => formatResource(address) === name);
  const keys = [...context.source.resources.get(name)?.instances.keys() ?? own.map(({ key }) => key)];
  // If the resource has an instance without a key beside others, its address names that one alone.
  const whole = from.key === undefined && keys.length > 0 && !keys.includes(undefined);
  if (!whole && !own.some(({ key }) => key === from.key)) return { steps: [], relocate: () => undefined };
  if (whole && to.key !== undefined) {
    context.refuse("the source is a resource with several instances. Give both a key, or neither");
  }
  if (whole ? context.destination.resources.has(formatResource(to)) : getInstance(context.destination, to)) {
    context.refuse(TAKEN);
  }
  const { module, mode, type } = to;
  return {
    steps: [{ from: formatInstance(from), to: formatInstance(to) }],
    relocate: (address) =>
      formatResource(address) === name && (whole || address.key === from.key)
        ? { module, mode, type, name: to.name, key: whole ? address.key : to.key }
        : undefined,
  };
}

/** The instances of a resource share one provider configuration, unless that has `for_each`. */
function arrival(put: ObjectChange, address: InstanceAddress, destination: State): ObjectChange {
  const [sibling] = destination.resources.get(formatResource(address))?.instances.values() ?? [];
  const shared = sibling?.provider.key === undefined ? sibling?.provider : undefined;
  return { ...put, address, provider: shared ?? put.provider };
}

/**
 * As in Terraform and OpenTofu, an object that depended on something that moved loses all of its
 * dependencies, until an apply records them again. Dependencies have no keys, so the move of one instance of
 * a module affects none.
 */
function withoutStaleDependencies(puts: readonly ObjectChange[], from: Target): ObjectChange[] {
  const name = from.kind === "module" ? formatModule(from.module) : formatConfigResource(from);
  const isStale = (dependency: string): boolean => dependency === name || dependency.startsWith(`${name}.`);
  return puts.flatMap((put) =>
    put.deposed === undefined && put.object?.dependencies.some(isStale)
      ? { ...put, object: { ...put.object, dependencies: [] } }
      : []
  );
}

/** Moves an instance, a resource or a module, with its operations in doubt. `destination` may be the source. */
export function planMove(
  { state: source, inDoubt }: StateWithDoubts,
  destination: State,
  from: Target,
  to: Target,
): Move {
  const refuse = (problem: string): never =>
    fail("Invalid move", `Cannot move ${formatTarget(from)} to ${formatTarget(to)}: ${problem}.`);
  const stored = findInstances(source);
  const context = {
    known: [...stored, ...inDoubt.map(({ address }) => address)],
    source,
    destination,
    refuse,
  };
  const { steps, relocate } = from.kind === "module" && to.kind === "module"
    ? moduleRelocation(from.module, to.module, context)
    : from.kind === "resource" && to.kind === "resource"
    ? resourceRelocation(from, to, context)
    : refuse("both must be modules, or both resources");
  if (steps.length === 0) {
    refuse('the state has nothing at the source. "holdfast state list" shows what it has');
  }

  const moving = stored.filter(relocate);
  const arrivals = moving.flatMap((address) =>
    objectsAt(source, address).map((put) => arrival(put, relocate(address)!, destination))
  );
  const staying = [...storedObjects(destination)]
    .filter(({ address }) => destination !== source || !relocate(address))
    .map((object): ObjectChange => ({ kind: "object", ...object }));
  const dependents = withoutStaleDependencies([...staying, ...arrivals], from);
  const settled = inDoubt.filter(({ address }) => relocate(address));
  const opened = settled.map((operation) => ({
    ...operation,
    id: crypto.randomUUID(),
    address: relocate(operation.address)!,
  }));
  return {
    steps,
    leaving: { changes: removals(source, moving), settled },
    arriving: { changes: [...arrivals, ...dependents], opened },
  };
}
