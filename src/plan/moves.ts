import {
  formatConfigResource,
  formatInstance,
  formatLocalResource,
  formatModule,
  formatTarget,
  type InstanceAddress,
  type ModuleAddress,
  type ProviderConfigAddress,
} from "../addresses/mod.ts";
import type { Config } from "../config/mod.ts";
import { type Diagnostic, error, warning } from "../diagnostics/mod.ts";
import { findModule, idIn, type ModuleInstance, resourceNode, type Walk, warn } from "../runtime/mod.ts";
import { applyChange, getInstance, type InstanceState, type State } from "../state/mod.ts";
import { destination, type MoveRule } from "./move_rules.ts";

/** Where an instance was stored before it moved. */
export interface Origin {
  readonly address: InstanceAddress;
  readonly provider: ProviderConfigAddress;
}

interface Route {
  readonly from: InstanceAddress;
  readonly to: InstanceAddress;
  readonly hops: number;
  readonly instance: InstanceState;
}

/** The resource blocks whose instances some `moved` block deals with one by one, and the module calls that one moves. */
function keyedByHand(rules: readonly MoveRule[]): Set<string> {
  return new Set(
    rules.flatMap(({ config, from, to, whole }) =>
      [from, to].flatMap((end) => {
        if (end.kind === "resource") return whole ? [] : [idIn(config, formatConfigResource(end))];
        return [idIn(config, formatModule(end.module.map(({ name }) => ({ name }))))];
      })
    ),
  );
}

/** OpenTofu does for a module call what `impliedDestination` does for a resource. Terraform would destroy. */
function impliedModule(root: Config, module: ModuleAddress, byHand: ReadonlySet<string>): ModuleAddress {
  let config: Config | undefined = root;
  return module.map((step) => {
    config = config?.children.get(step.name);
    if (config?.parent === undefined || byHand.has(idIn(config.parent, `module.${step.name}`))) return step;
    const kind = config.call?.repetition?.kind;
    if (kind === "for_each" || (step.key !== undefined && step.key !== 0)) return step;
    return { name: step.name, key: kind === "count" ? 0 : undefined };
  });
}

/** Adding `count` to a resource makes its one instance the first, and dropping it does the reverse. */
function impliedDestination(
  walk: Walk,
  address: InstanceAddress,
  byHand: ReadonlySet<string>,
): InstanceAddress | undefined {
  if (address.key !== undefined && address.key !== 0) return undefined;
  const id = formatConfigResource(address);
  const resource = resourceNode(walk.structure, id)?.resource;
  const kind = resource?.repetition?.kind;
  if (resource === undefined || kind === "for_each" || byHand.has(id)) return undefined;
  const key = kind === "count" ? 0 : undefined;
  return key === address.key ? undefined : { ...address, key };
}

function follow(rules: readonly MoveRule[], start: InstanceAddress): { to: InstanceAddress; hops: number } {
  const used = new Set<MoveRule>();
  let to = start;
  for (let index = 0; index < rules.length; index++) {
    const rule = rules[index]!;
    const next = used.has(rule) ? undefined : destination(rule, to);
    if (next === undefined) continue;
    used.add(rule);
    to = next;
    index = -1;
  }
  return { to, hops: used.size };
}

function routeOf(
  walk: Walk,
  rules: readonly MoveRule[],
  byHand: ReadonlySet<string>,
  from: InstanceAddress,
): Pick<Route, "to" | "hops"> | undefined {
  const { to, hops } = follow(rules, from);
  const implied = hops === 0 ? impliedDestination(walk, to, byHand) : undefined;
  const module = impliedModule(walk.engine.config, to.module, byHand);
  if (module.some(({ key }, index) => key !== to.module[index]?.key)) {
    // With more hops than any written route, so that it takes no destination from one.
    return { to: { ...implied ?? to, module }, hops: hops + rules.length + 1 };
  }
  return implied || hops > 0 ? { to: implied ?? to, hops } : undefined;
}

/** Where the configuration moves `address`, whether or not the state has an object there. */
export function destinationOf(
  walk: Walk,
  rules: readonly MoveRule[],
  address: InstanceAddress,
): InstanceAddress {
  return routeOf(walk, rules, keyedByHand(rules), address)?.to ?? address;
}

function routes(walk: Walk, rules: readonly MoveRule[], state: State): Route[] {
  const byHand = keyedByHand(rules);
  const found: Route[] = [];
  for (const resource of state.resources.values()) {
    for (const [key, instance] of resource.instances) {
      const from = { ...resource.address, key };
      const route = routeOf(walk, rules, byHand, from);
      if (route) found.push({ ...route, from, instance });
    }
  }
  return found.sort((a, b) => a.hops - b.hops);
}

function relocate(state: State, { from, to, instance }: Route): void {
  const { provider } = instance;
  for (const [deposed, object] of [[undefined, instance.current] as const, ...instance.deposed]) {
    if (object === undefined) continue;
    applyChange(state, { kind: "object", address: to, deposed, provider, object });
    applyChange(state, { kind: "object", address: from, deposed, provider, object: null });
  }
}

/** Moves instances in `state`. One whose destination is taken stays, with a warning. Returns the origins. */
export function applyMoves(walk: Walk, rules: readonly MoveRule[], state: State): Map<string, Origin> {
  const origins = new Map<string, Origin>();
  for (const route of routes(walk, rules, state)) {
    const [from, to] = [formatInstance(route.from), formatInstance(route.to)];
    if (getInstance(state, route.to) !== undefined) {
      const detail =
        `${from} cannot move to ${to}, which already has an object. Unless you change the state, it is destroyed.`;
      if (from !== to) warn(walk, warning("Unresolved resource instance address changes", detail));
      continue;
    }
    origins.set(to, { address: route.from, provider: route.instance.provider });
    relocate(state, route);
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

/** `moved` blocks whose source the configuration still asks for. The walk must have ended. */
export function movedButDeclared(walk: Walk, rules: readonly MoveRule[]): Diagnostic[] {
  return rules
    .filter((rule) => walk.modules.get(rule.config)?.some((module) => stillDeclared(rule, module)))
    .map(({ from, range }) =>
      error(
        "Moved object still exists",
        `${formatTarget(from)} is still declared. Rename or remove its block.`,
        range,
      )
    );
}
