/** Plans data sources. */
import type { InstanceAddress } from "../addresses/mod.ts";
import type { Config } from "../config/mod.ts";
import { collect } from "../diagnostics/mod.ts";
import type { Traversal } from "../hcl/mod.ts";
import { parseReference } from "../lang/mod.ts";
import { plannedDataObject } from "../providers/mod.ts";
import {
  checkPostconditions,
  checkPreconditions,
  conditionCount,
  handleOf,
  type Instance,
  instanceConfig,
  logInstance,
  type Node,
  noObject,
  publish,
  readDataSource,
  referenceTargets,
  type ResourceNode,
  validateConfig,
  visibleValue,
} from "../runtime/mod.ts";
import { applyChange, getInstance, type State } from "../state/mod.ts";
import {
  impliedType,
  isWhollyKnown,
  pathsWithMark,
  SENSITIVE,
  unknownValue,
  unmarkDeep,
  type Value,
} from "../values/mod.ts";
import type { ActionReason } from "./model.ts";
import { addChange, type Planning } from "./planning.ts";

function isManaged(node: Node): boolean {
  return node.kind === "resource" && node.resource.mode === "managed";
}

/**
 * The resources whose pending changes defer a read: those that the data source names itself, and those in a
 * module that its `depends_on` names. The `depends_on` of an enclosing module also passes on what those
 * resources depend on. A data source with conditions waits for all of its dependencies, since a condition can
 * refer to any of them.
 */
function awaitedResources({ walk: { structure }, dependencies }: Planning, node: ResourceNode): Set<string> {
  const behind = (other: Node): readonly string[] => dependencies.get(other) ?? [];
  if (conditionCount(node) > 0) return new Set(behind(node));
  const named = (config: Config, traversals: readonly Traversal[]): Node[] =>
    traversals.flatMap((each) =>
      collect([], () => referenceTargets(structure.nodes, config, parseReference(each))) ?? []
    );
  const inherited: Node[] = [];
  for (let config = node.config; config.parent && config.call; config = config.parent) {
    inherited.push(...named(config.parent, config.call.dependsOn));
  }
  const direct = [...structure.graph.get(node) ?? []].filter(isManaged);
  return new Set([
    ...[...direct, ...named(node.config, node.resource.dependsOn), ...inherited]
      .flatMap((other) => other.kind === "resource" ? [other.id] : behind(other)),
    ...inherited.flatMap(behind),
  ]);
}

const awaited = new WeakMap<ResourceNode, Set<string>>();

function awaitsChanges(planning: Planning, { node, module }: Instance): boolean {
  const { walk: { structure }, changedBlocks } = planning;
  let ids = awaited.get(node);
  if (ids === undefined) awaited.set(node, ids = awaitedResources(planning, node));
  return ids.values().some((id) => {
    const modules = changedBlocks.get(id);
    return modules !== undefined &&
      (structure.nodes.get(id)?.config !== node.config || modules.has(module.name));
  });
}

/** Removes the stored answer of a data source that is left over or cannot be read now, if there is one. */
export function dropAnswer(state: State, address: InstanceAddress): void {
  const provider = getInstance(state, address)?.provider;
  if (provider) applyChange(state, { kind: "object", address, provider, object: null });
}

/** Reads a data source now if its answer cannot change during the apply, and else plans the read. */
export async function planData(planning: Planning, instance: Instance): Promise<void> {
  const { walk, state, mode } = planning;
  const { address, block, node } = instance;
  await checkPreconditions(walk, instance);
  const config = await instanceConfig(walk, instance);
  const known = isWhollyKnown(config);
  if (!known && mode !== "normal") {
    if (mode === "refresh-only") {
      dropAnswer(state, address);
      if (conditionCount(node) > 0) logInstance(walk.checks, node, instance.name);
    }
    return publish(instance, unknownValue(impliedType(block)));
  }

  const handle = await handleOf(walk, instance);
  const provider = handle.connection.address;
  const planRead = (reason: ActionReason, after: Value): void =>
    addChange(planning, {
      address,
      previousAddress: planning.origins.get(instance.name)?.address,
      provider,
      action: "read",
      reason,
      before: noObject(handle).value,
      after,
      replacePaths: [],
    });
  const after = visibleValue(
    block,
    plannedDataObject(block, unmarkDeep(config)),
    pathsWithMark(config, SENSITIVE),
  );
  if (known && !(mode === "normal" && awaitsChanges(planning, instance))) {
    // A `check` block reads its data source again after the apply, even if this read fails.
    const again = node.resource.check !== undefined && mode === "normal";
    if (again) planRead("read_because_check_nested", after);
    return await readDataSource(walk, instance, handle, config, (change, value) => {
      applyChange(state, change);
      if (again) planRead("read_because_check_nested", value);
    });
  }
  await validateConfig(walk, handle, config);
  planRead(known ? "read_because_dependency_pending" : "read_because_config_unknown", after);
  dropAnswer(state, address);
  publish(instance, after);
  await checkPostconditions(walk, instance, after);
}
