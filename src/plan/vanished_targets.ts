/**
 * The target of a destroy takes its dependents with it. Terraform and OpenTofu first make a normal plan, and a
 * target that this removes from the state takes nothing: an object that is gone, or a data source that is surplus
 * or cannot be read before an apply. holdfast makes no such plan, so it looks for those targets afterwards.
 */
import {
  anyTargetContains,
  formatConfigResource,
  type InstanceAddress,
  type Target,
} from "../addresses/mod.ts";
import type { Selection } from "../runtime/mod.ts";
import { getInstance, type State, storedObjects } from "../state/mod.ts";
import { planBeforeDestroy } from "./before_destroy.ts";
import { selectByTargets } from "./destroy_selection.ts";
import type { Planning } from "./planning.ts";

/**
 * The data sources among `addresses` that a normal plan takes out of the state. The errors of that plan are
 * dropped, since they must not stop a destroy. A data source that it could not reach stays.
 */
async function droppedDataSources(
  destroy: Planning,
  selection: Selection,
  addresses: readonly InstanceAddress[],
): Promise<InstanceAddress[]> {
  const ids = new Set(addresses.map(formatConfigResource));
  const nodes = [...selection.nodes].filter(({ id }) => ids.has(id));
  if (nodes.length === 0) return [];
  const { walk, state } = await planBeforeDestroy(destroy, selection, nodes);
  await walk.cleanup.disposeAsync();
  return addresses.filter((address) => getInstance(state, address) === undefined);
}

/**
 * Returns the targeted instances that have vanished, or none if the destroy takes the same objects without them.
 * `destroy` has been walked, and `unrefreshed` is its state from before that.
 */
export async function vanishedTargets(
  destroy: Planning,
  unrefreshed: State,
  selection: Selection,
  targets: readonly Target[],
): Promise<InstanceAddress[]> {
  const stored = Array.from(storedObjects(unrefreshed), ({ address }) => address);
  const listed = stored.filter((address) => anyTargetContains(targets, address));
  const selected = stored.filter((address) => address.mode === "managed" && destroy.includes(address));
  const sparesObjects = (vanished: readonly InstanceAddress[]): boolean =>
    vanished.length > 0 && !selected.every(selectByTargets(destroy.walk, unrefreshed, targets, vanished));
  const gone = listed.filter((address) =>
    address.mode === "managed" && getInstance(destroy.state, address) === undefined
  );
  const dataSources = listed.filter(({ mode }) => mode === "data");
  // Data sources are planned only if the answer can matter.
  if (!sparesObjects([...gone, ...dataSources])) return [];
  const dropped = await droppedDataSources({ ...destroy, state: unrefreshed }, selection, dataSources);
  return sparesObjects([...gone, ...dropped]) ? [...gone, ...dropped] : [];
}
