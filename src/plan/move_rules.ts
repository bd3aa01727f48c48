import {
  formatModule,
  formatTarget,
  type InstanceAddress,
  type ModuleAddress,
  moduleAt,
  type Target,
  withoutKeys,
} from "../addresses/mod.ts";
import { type Config, type MovedBlock, walkConfig } from "../config/mod.ts";
import { type Diagnostic, error, throwIfErrors } from "../diagnostics/mod.ts";
import { addEdge, cycles, type Graph } from "../graph/mod.ts";
import { idIn } from "../runtime/mod.ts";

/** A `moved` block. It holds in every instance of the module that declares it. */
export interface MoveRule extends MovedBlock {
  readonly config: Config;
  /** Set if neither address has a key. All instances then move, and each keeps its key. */
  readonly whole: boolean;
}

/** The `moved` blocks of a whole configuration. */
export interface MoveRules {
  readonly all: readonly MoveRule[];
  /** The ids of the module calls that a `moved` block names. They get no implied move. */
  readonly namedCalls: ReadonlySet<string>;
  /**
   * Whether a `moved` block with a key names the resource of `address`, in that instance of its module. It gets no
   * implied move there.
   */
  namesByKey(address: InstanceAddress): boolean;
  /** The rules that may apply to an address, the most specific first. It takes no longer for more rules. */
  candidates(address: InstanceAddress): MoveRule[];
}

function lastKey(target: Target): InstanceAddress["key"] {
  return target.kind === "resource" ? target.key : target.module.at(-1)?.key;
}

function spell(base: ModuleAddress, end: Target): string {
  return formatTarget({ ...end, module: [...base, ...end.module] });
}

/**
 * Reports the rules that give one source two destinations, or the reverse. `modulesOf` gives the module instances in
 * which a rule holds.
 */
export function ambiguities(
  rules: readonly MoveRule[],
  modulesOf: (rule: MoveRule) => readonly ModuleAddress[],
): Diagnostic[] {
  const problems: Diagnostic[] = [];
  const destinations = new Map<string, string>();
  const sources = new Map<string, string>();
  for (const rule of rules) {
    for (const base of modulesOf(rule)) {
      const [from, to] = [spell(base, rule.from), spell(base, rule.to)];
      const [fromKey, toKey] = [from, to].map((text) => rule.whole ? text : `${text} `) as [string, string];
      const [otherTo = to, otherFrom = from] = [destinations.get(fromKey), sources.get(toKey)];
      const clash = otherTo !== to
        ? `${from} cannot move both to ${otherTo} and to ${to}.`
        : otherFrom !== from
        ? `${otherFrom} and ${from} cannot both move to ${to}.`
        : undefined;
      if (clash !== undefined) problems.push(error("Ambiguous move statements", clash, rule.range));
      destinations.set(fromKey, to);
      sources.set(toKey, from);
    }
  }
  return problems;
}

function contradictions(rules: readonly MoveRule[]): Diagnostic[] {
  const problems = ambiguities(rules, (rule) => [moduleAt(rule.config.path)]);
  const chains: Graph<string> = new Map();
  for (const rule of rules) {
    const base = moduleAt(rule.config.path);
    addEdge(chains, spell(base, rule.from), spell(base, rule.to));
  }
  for (const cycle of cycles(chains)) {
    const range = rules.find((rule) => cycle.includes(spell(moduleAt(rule.config.path), rule.from)))?.range;
    problems.push(
      error(
        "Cyclic move statements",
        `These moves lead back to their start: ${cycle.sort().join(", ")}.`,
        range,
      ),
    );
  }
  return problems;
}

function sourceKey(declaredIn: readonly string[], from: Target): string {
  return `${declaredIn.join(".")} ${formatTarget(from)}`;
}

/** Every way in which a `moved` block, in any module above `address`, could name it or a module that holds it. */
function* sourceKeys(address: InstanceAddress): Iterable<string> {
  for (let depth = 0; depth <= address.module.length; depth++) {
    const declaredIn = address.module.slice(0, depth).map(({ name }) => name);
    const module = address.module.slice(depth);
    for (const key of new Set([address.key, undefined])) {
      yield sourceKey(declaredIn, { ...address, kind: "resource", module, key });
    }
    for (const [index, step] of module.entries()) {
      for (const key of new Set([step.key, undefined])) {
        yield sourceKey(declaredIn, {
          kind: "module",
          module: [...module.slice(0, index), { ...step, key }],
        });
      }
    }
  }
}

/** Collects all `moved` blocks. Throws if they contradict each other. */
export function moveRules(root: Config): MoveRules {
  const rules = [...walkConfig(root)].flatMap((config) =>
    config.module.moved.map((moved) => {
      return {
        ...moved,
        config,
        whole: lastKey(moved.from) === undefined && lastKey(moved.to) === undefined,
      };
    })
  );
  throwIfErrors(contradictions(rules));
  const detail = ({ config, from, whole }: MoveRule): number =>
    2 * (config.path.length + from.module.length + (from.kind === "resource" ? 1 : 0)) + (whole ? 0 : 1);
  rules.sort((a, b) => detail(b) - detail(a));
  const positions = Map.groupBy(
    rules.keys(),
    (index) => sourceKey(rules[index]!.config.path, rules[index]!.from),
  );
  const namedCalls = new Set<string>();
  const keyedResources = new Set<string>();
  for (const { config, from, to, whole } of rules) {
    for (const end of [from, to]) {
      if (end.kind === "module") namedCalls.add(idIn(config, formatModule(withoutKeys(end.module))));
      else if (!whole) keyedResources.add(sourceKey(config.path, { ...end, key: undefined }));
    }
  }
  return {
    all: rules,
    namedCalls,
    namesByKey: (address: InstanceAddress): boolean =>
      [...sourceKeys(address)].some((key) => keyedResources.has(key)),
    candidates: (address: InstanceAddress): MoveRule[] =>
      rules.length === 0 ? [] : [...sourceKeys(address)].flatMap((key) => positions.get(key) ?? [])
        .sort((a, b) => a - b).map((index) => rules[index]!),
  };
}

function startsWith(module: ModuleAddress, prefix: ModuleAddress, anyLastKey: boolean): boolean {
  return prefix.every((step, index) =>
    module[index]?.name === step.name &&
    (module[index].key === step.key || (anyLastKey && index === prefix.length - 1))
  );
}

/** Where `rule` takes an address; undefined if it does not apply. */
export function destination(
  { config, from, to, whole }: MoveRule,
  address: InstanceAddress,
): InstanceAddress | undefined {
  if (!config.path.every((name, index) => address.module[index]?.name === name)) return undefined;
  const base = address.module.slice(0, config.path.length);
  const inner = address.module.slice(config.path.length);
  if (!startsWith(inner, from.module, whole && from.kind === "module")) return undefined;
  if (from.kind === "resource" && to.kind === "resource") {
    const same = inner.length === from.module.length && address.mode === from.mode &&
      address.type === from.type &&
      address.name === from.name && (whole || address.key === from.key);
    if (!same) return undefined;
    return {
      module: [...base, ...to.module],
      mode: to.mode,
      type: to.type,
      name: to.name,
      key: whole ? address.key : to.key,
    };
  }
  const key = inner[from.module.length - 1]?.key;
  const renamed = to.module.map((step, index) =>
    whole && index === to.module.length - 1 ? { ...step, key } : step
  );
  return { ...address, module: [...base, ...renamed, ...inner.slice(from.module.length)] };
}
