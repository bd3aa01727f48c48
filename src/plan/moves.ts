/** Moves the objects of a state before planning, as `moved` blocks say or as a change of `count` implies. */
import {
  formatConfigResource,
  formatInstance,
  formatLocalResource,
  formatTarget,
  type InstanceAddress,
  type ModuleAddress,
  type ProviderConfigAddress,
} from "../addresses/mod.ts";
import type { Config } from "../config/mod.ts";
import { type Diagnostic, error, warning } from "../diagnostics/mod.ts";
import { findModule, idIn, type ModuleInstance, resourceNode, type Walk, warn } from "../runtime/mod.ts";
import { applyChange, getInstance, type InstanceState, type State } from "../state/mod.ts";
import { ambiguities, destination, type MoveRule, type MoveRules } from "./move_rules.ts";

/** Where an instance was stored before it moved. */
export interface MoveOrigin {
  readonly address: InstanceAddress;
  readonly provider: ProviderConfigAddress;
}

interface InstanceMove {
  readonly from: InstanceAddress;
  readonly to: InstanceAddress;
  readonly hops: number;
  readonly instance: InstanceState;
}

/**
 * Does for module calls what `impliedDestination` does for a resource. This follows OpenTofu; Terraform would
 * destroy the objects.
 */
function impliedModule(root: Config, module: ModuleAddress, namedCalls: ReadonlySet<string>): ModuleAddress {
  let config: Config | undefined = root;
  return module.map((step) => {
    config = config?.children.get(step.name);
    if (config?.parent === undefined || namedCalls.has(idIn(config.parent, `module.${step.name}`))) {
      return step;
    }
    const kind = config.call?.repetition?.kind;
    if (kind === "for_each" || (step.key !== undefined && step.key !== 0)) return step;
    return { name: step.name, key: kind === "count" ? 0 : undefined };
  });
}

/** Adding `count` to a resource makes its one instance the first, and dropping it does the reverse. */
function impliedDestination(walk: Walk, address: InstanceAddress): InstanceAddress | undefined {
  if (address.key !== undefined && address.key !== 0) return undefined;
  const resource = resourceNode(walk.structure, formatConfigResource(address))?.resource;
  const kind = resource?.repetition?.kind;
  if (resource === undefined || kind === "for_each") return undefined;
  const key = kind === "count" ? 0 : undefined;
  return key === address.key ? undefined : { ...address, key };
}

/** Applies rules until none is left that fits. Each applies at most once. */
function follow(rules: MoveRules, start: InstanceAddress): { to: InstanceAddress; used: MoveRule[] } {
  const used = new Set<MoveRule>();
  let to = start;
  while (true) {
    const rule = rules.candidates(to).find((each) => !used.has(each) && destination(each, to));
    if (rule === undefined) return { to, used: [...used] };
    used.add(rule);
    to = destination(rule, to)!;
  }
}

function moveOf(
  walk: Walk,
  rules: MoveRules,
  from: InstanceAddress,
): Pick<InstanceMove, "to" | "hops"> | undefined {
  const { to, used } = follow(rules, from);
  const hops = used.length;
  const rekeyed = impliedDestination(walk, to);
  // As in Terraform and OpenTofu, the implied move goes along with a move of the module, if the block is still
  // declared under its old path. It does not go along with a move of the resource itself.
  const isImplied = rekeyed && used.every((rule) => rule.from.kind === "module") &&
    walk.structure.nodes.has(formatConfigResource(from)) && !rules.namesByKey(from);
  const implied = isImplied ? rekeyed : undefined;
  const module = impliedModule(walk.engine.config, to.module, rules.namedCalls);
  if (module.some(({ key }, index) => key !== to.module[index]?.key)) {
    // This move gets more hops than any explicit one, so it is applied later and cannot take an explicit
    // move's destination.
    return { to: { ...implied ?? to, module }, hops: hops + rules.all.length + 1 };
  }
  return implied || hops > 0 ? { to: implied ?? to, hops } : undefined;
}

/** Where the configuration moves `address`, whether or not the state has an object there. */
export function destinationOf(
  walk: Walk,
  rules: MoveRules,
  address: InstanceAddress,
): InstanceAddress {
  return moveOf(walk, rules, address)?.to ?? address;
}

function plannedMoves(walk: Walk, rules: MoveRules, state: State): InstanceMove[] {
  const found: InstanceMove[] = [];
  for (const resource of state.resources.values()) {
    for (const [key, instance] of resource.instances) {
      const from = { ...resource.address, key };
      const move = moveOf(walk, rules, from);
      if (move) found.push({ ...move, from, instance });
    }
  }
  return found.sort((a, b) => a.hops - b.hops);
}

function relocate(state: State, { from, to, instance }: InstanceMove): void {
  const { provider } = instance;
  for (const [deposed, object] of [[undefined, instance.current] as const, ...instance.deposed]) {
    if (object === undefined) continue;
    applyChange(state, { kind: "object", address: to, deposed, provider, object });
    applyChange(state, { kind: "object", address: from, deposed, provider, object: null });
  }
}

/** Moves instances in `state`. One whose destination is taken stays, with a warning. Returns the origins. */
export function applyMoves(walk: Walk, rules: MoveRules, state: State): Map<string, MoveOrigin> {
  const origins = new Map<string, MoveOrigin>();
  for (const move of plannedMoves(walk, rules, state)) {
    const [from, to] = [formatInstance(move.from), formatInstance(move.to)];
    if (getInstance(state, move.to) !== undefined) {
      const detail =
        `${from} cannot move to ${to}, which already has an object. Unless you change the state, it is destroyed.`;
      if (from !== to) warn(walk, warning("Unresolved resource instance address changes", detail));
      continue;
    }
    origins.set(to, { address: move.from, provider: move.instance.provider });
    relocate(state, move);
  }
  return origins;
}

function stillDeclared({ from, whole }: MoveRule, module: ModuleInstance): boolean {
  if (from.kind === "module") {
    if (!whole) return findModule(module, from.module) !== undefined;
    return findModule(module, from.module.slice(0, -1))?.config.children.has(
      from.module.at(-1)?.name ?? "",
    ) ?? false;
  }
  const holder = findModule(module, from.module);
  const name = formatLocalResource(from);
  if (whole) return holder?.config.module.resources.has(name) ?? false;
  return holder?.resources.get(name)?.expansion.iterations?.has(from.key) ?? false;
}

/** Reports the `moved` blocks whose source the configuration still declares. The walk must have ended. */
export function movedButDeclared(walk: Walk, rules: MoveRules): Diagnostic[] {
  return rules.all
    .filter((rule) => walk.modules.get(rule.config)?.some((module) => stillDeclared(rule, module)))
    .map(({ from, range }) =>
      error(
        "Moved object still exists",
        `${formatTarget(from)} is still declared. Rename or remove its block.`,
        range,
      )
    );
}

/**
 * Reports the `moved` blocks that contradict those of one instance of a repeated module. The walk must have ended,
 * since it finds those instances.
 */
export function ambiguousInInstances(walk: Walk, { all }: MoveRules): Diagnostic[] {
  const entersInstance = ({ from, to }: MoveRule): boolean =>
    [...from.module, ...to.module].some(({ key }) => key !== undefined);
  if (!all.some(entersInstance) || all.every(({ config }) => config === all[0]?.config)) return [];
  return ambiguities(all, ({ config }) => walk.modules.get(config)?.map(({ address }) => address) ?? []);
}
