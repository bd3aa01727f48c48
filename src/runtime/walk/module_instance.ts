/** Holds the values that a walk computes for each instance of a module. */
import { formatModule, type InstanceKey, type ModuleAddress } from "../../addresses/mod.ts";
import type { Config, Repetition } from "../../config/mod.ts";
import {
  convert,
  listType,
  mapType,
  nullValue,
  objectValue,
  tupleValue,
  type Type,
  unknownValue,
  type Value,
} from "../../values/mod.ts";

/** One instance of a repeated block, as its expressions see it. */
export interface Iteration {
  readonly key: InstanceKey;
  /** `count.index`, `each.key` and `each.value`, where the block has them. */
  readonly index?: Value;
  readonly eachKey?: Value;
  readonly eachValue?: Value;
}

/** The instances that a block stands for. */
export interface Expansion {
  readonly kind: Repetition["kind"] | "single";
  /** Undefined while the repetition argument is unknown. */
  readonly iterations?: ReadonlyMap<InstanceKey, Iteration>;
}

/** The instances of a resource or module call that have a value so far. */
export interface Instances<T> {
  readonly expansion: Expansion;
  readonly members: Map<InstanceKey, T>;
  /** The value of the whole block. It is built once and cached, so that `a[count.index]` is only a lookup. */
  whole?: Value;
}

/** The values of one instance of a module, filled in as the walk goes. */
export interface ModuleInstance {
  readonly address: ModuleAddress;
  /** `address` as text. */
  readonly name: string;
  readonly config: Config;
  readonly parent?: ModuleInstance;
  /** The iteration of the `module` block that made this instance. */
  readonly iteration: Iteration;
  readonly variables: Map<string, Value>;
  /** The values that the caller passed. Only validation fills this, since it keeps `variables` unknown. */
  readonly inputs: Map<string, Value>;
  readonly locals: Map<string, Value>;
  readonly outputs: Map<string, Value>;
  /** By `formatLocalResource`. */
  readonly resources: Map<string, Instances<Value>>;
  readonly calls: Map<string, Instances<ModuleInstance>>;
}

export const ONLY_ITERATION: Iteration = { key: undefined };

export function createModuleInstance(
  config: Config,
  parent?: ModuleInstance,
  iteration: Iteration = ONLY_ITERATION,
): ModuleInstance {
  const address = parent && config.call
    ? [...parent.address, { name: config.call.name, key: iteration.key }]
    : [];
  return {
    address,
    name: formatModule(address),
    config,
    parent,
    iteration,
    variables: new Map(),
    inputs: new Map(),
    locals: new Map(),
    outputs: new Map(),
    resources: new Map(),
    calls: new Map(),
  };
}

/** The instance at `address` below `from`, if the walk has made it. */
export function findModule(from: ModuleInstance, address: ModuleAddress): ModuleInstance | undefined {
  let module: ModuleInstance | undefined = from;
  for (const { name, key } of address) module = module?.calls.get(name)?.members.get(key);
  return module;
}

/** The full address of `name` within `module`. */
export function addressIn(module: Pick<ModuleInstance, "name">, name: string): string {
  return module.name === "" ? name : `${module.name}.${name}`;
}

/**
 * The value of a whole block: a tuple for `count`, an object for `for_each`, and otherwise the one instance.
 * An instance that has no value yet is unknown. If the caller gives the `element` type that all instances
 * share, the tuple becomes a list and the object a map.
 */
export function wholeValue<T>(instances: Instances<T>, valueOf: (member: T) => Value, element?: Type): Value {
  if (instances.whole !== undefined) return instances.whole;
  const { kind, iterations } = instances.expansion;
  if (iterations === undefined) return unknownValue();
  const keys = [...iterations.keys()];
  const at = (key: InstanceKey): Value => {
    const member = instances.members.get(key);
    return member === undefined ? unknownValue() : valueOf(member);
  };
  let whole: Value;
  if (kind === "count") whole = tupleValue(keys.map(at));
  else if (kind === "for_each") {
    whole = objectValue(keys.map((key): [string, Value] => [String(key), at(key)]));
  } else whole = keys.length === 0 ? nullValue() : at(undefined);
  if (element !== undefined && (kind === "count" || kind === "for_each")) {
    whole = convert(whole, (kind === "count" ? listType : mapType)(element));
  }
  return instances.whole = whole;
}

export function setMember<T>(instances: Instances<T>, key: InstanceKey, member: T): void {
  instances.members.set(key, member);
  instances.whole = undefined;
}
