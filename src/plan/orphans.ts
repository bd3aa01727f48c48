/** Plans the destroy of stored objects that the configuration no longer asks for. */
import {
  formatConfigResource,
  formatInstance,
  formatLocalResource,
  type InstanceAddress,
} from "../addresses/mod.ts";
import type { Config } from "../config/mod.ts";
import {
  findModule,
  noObject,
  planDestroy,
  type ProviderNode,
  removedBlockFor,
  type ResourceNode,
  resourceNode,
  storedHandle,
  type Walk,
} from "../runtime/mod.ts";
import { getInstance, sameItems } from "../state/mod.ts";
import { dropAnswer } from "./data.ts";
import type { ActionReason, ResourceChange } from "./model.ts";
import { addChange, type Planning } from "./planning.ts";
import { refuseIfProtected } from "./prevent_destroy.ts";
import { loadPrior, type PriorObject, storePrior } from "./refresh.ts";

/** A stored object that the configuration does not ask for. In a destroy, that is every object. */
export interface Orphan {
  readonly address: InstanceAddress;
  readonly deposed?: string;
}

/** Whether the walk has met the instance in the configuration. */
export function isConfigured(walk: Walk, address: InstanceAddress): boolean {
  const instances = findModule(walk.root, address.module)?.resources.get(formatLocalResource(address));
  return instances?.expansion.iterations?.has(address.key) ?? false;
}

/**
 * Whether a `removed` block says to forget the object. As in Terraform and OpenTofu, a destroy ignores that
 * and destroys all that the state holds.
 */
export function isForgotten({ walk, mode }: Planning, address: InstanceAddress): boolean {
  return mode !== "destroy" && resourceNode(walk.structure, formatConfigResource(address)) === undefined &&
    removedBlockFor(walk.engine.config, address)?.block.destroy === false;
}

function reasonFor({ walk, origins }: Planning, address: InstanceAddress): ActionReason {
  const node = resourceNode(walk.structure, formatConfigResource(address));
  if (node === undefined) {
    return origins.has(formatInstance(address))
      ? "delete_because_no_move_target"
      : "delete_because_no_resource_config";
  }
  if (findModule(walk.root, address.module) === undefined) return "delete_because_no_module";
  const kind = node.resource.repetition?.kind;
  if (kind === "count" && typeof address.key === "number") return "delete_because_count_index";
  if (kind === "for_each" && typeof address.key === "string") return "delete_because_each_key";
  if (kind === "enabled" && address.key === undefined) return "delete_because_enabled_false";
  return "delete_because_wrong_repetition";
}

/**
 * Whether an instance has the kind of key that its block gives. If not, it is an orphan whatever the block's
 * arguments are.
 */
function fitsRepetition({ resource }: ResourceNode, { key }: InstanceAddress): boolean {
  const kind = resource.repetition?.kind;
  if (kind === "count") return typeof key === "number";
  return kind === "for_each" ? typeof key === "string" : key === undefined;
}

/** Whether the block has an instance at `address` whatever its expressions give, which a destroy does not evaluate. */
function isAlwaysConfigured({ resource, config }: ResourceNode, { module }: InstanceAddress): boolean {
  for (let at: Config | undefined = config; at?.call; at = at.parent) if (at.call.repetition) return false;
  return resource.repetition === undefined && module.every(({ key }) => key === undefined);
}

/**
 * Whether `lifecycle { destroy = false }` keeps an orphan. The state remembers that setting, and it holds until the
 * configuration says otherwise about this very object.
 */
function isRetained(
  { walk }: Planning,
  { address, deposed }: Orphan,
  node: ResourceNode | undefined,
  prior: PriorObject,
): boolean {
  if (node?.resource.skipDestroy) return true;
  if (!prior.skipDestroy) return false;
  if (deposed !== undefined || address.key !== undefined) return true;
  if (node !== undefined) return !isAlwaysConfigured(node, address);
  const removed = removedBlockFor(walk.engine.config, address)?.block;
  return !(removed?.destroy && removed.from.kind === "resource");
}

/** Plans to destroy or forget an object. A data source is simply dropped. */
export async function planOrphan(
  planning: Planning,
  orphan: Orphan,
  providerNode: ProviderNode,
): Promise<void> {
  const { walk, state, mode } = planning;
  const { address, deposed } = orphan;
  const stored = getInstance(state, address);
  if (stored === undefined) return;
  if (address.mode !== "managed") return dropAnswer(state, address);
  const node = resourceNode(walk.structure, formatConfigResource(address));
  const handle = await storedHandle(walk, orphan, providerNode, stored.provider.key);
  const isRemoved = isForgotten(planning, address);
  const prior = await loadPrior(planning, handle, planning.refresh && !isRemoved);
  storePrior(planning, handle, prior);
  if (prior === undefined || mode === "refresh-only") return;

  const forget = isRemoved || isRetained(planning, orphan, node, prior);
  // A destroy evaluates no instance, so this adds the configured dependencies that a refresh would have
  // stored.
  const learns = mode === "destroy" && planning.refresh && deposed === undefined;
  const configured = learns && node && fitsRepetition(node, address) && planning.dependencies.get(node) || [];
  const change: ResourceChange = {
    address,
    deposed,
    previousAddress: mode === "destroy" ? undefined : planning.origins.get(formatInstance(address))?.address,
    provider: handle.connection.address,
    action: forget ? "forget" : "delete",
    reason: mode === "normal" && deposed === undefined ? reasonFor(planning, address) : undefined,
    before: prior.object.value,
    after: noObject(handle).value,
    beforeIdentity: prior.object.identity,
    replacePaths: [],
    private: forget ? undefined : await planDestroy(walk, handle, prior.object),
    builtOn: sameItems(prior.dependencies, configured)
      ? prior.dependencies
      : [...new Set([...prior.dependencies, ...configured])],
  };
  addChange(planning, change);
  if (node && !forget && deposed === undefined) await refuseIfProtected(walk, node.resource, address);
}
