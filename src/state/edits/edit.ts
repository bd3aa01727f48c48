import {
  formatInstance,
  formatProvider,
  type InstanceAddress,
  isPublicRegistry,
  OPENTOFU_REGISTRY,
  type ProviderAddress,
} from "../../addresses/mod.ts";
import type { ObjectChange, Operation, StateChange } from "../event.ts";
import { objectsAt } from "./lookup.ts";
import type { State } from "../model.ts";
import { getObject, storedObjects } from "../state.ts";

/** A state with the operations that are in doubt on it. */
export interface StateWithDoubts {
  readonly state: State;
  readonly inDoubt: readonly Operation[];
}

/** What a command does to one state without calling a provider. */
export interface StateEdit {
  readonly changes: readonly StateChange[];
  /** The operations that are no longer in doubt on this state, or no longer at their address. */
  readonly settled?: readonly Operation[];
  /** The operations that are in doubt from now on. */
  readonly opened?: readonly Operation[];
}

export function removals(state: State, addresses: readonly InstanceAddress[]): ObjectChange[] {
  return addresses.flatMap((address) => objectsAt(state, address)).map((put) => ({ ...put, object: null }));
}

/**
 * No refresh can settle an update or delete of a forgotten object, so it goes with the object. A create at the
 * same address is about another object, and stays in doubt. It is forgotten where the address is empty, or
 * holds the tainted object that a recorded create has left.
 */
export function forgetInstances(
  { state, inDoubt }: StateWithDoubts,
  addresses: readonly InstanceAddress[],
): Required<Pick<StateEdit, "changes" | "settled">> {
  const names = new Set(addresses.map(formatInstance));
  return {
    changes: removals(state, addresses),
    settled: inDoubt.filter(({ action, address, request }) =>
      names.has(formatInstance(address)) &&
      (action !== "create" || objectsAt(state, address).length === 0 ||
        (request !== undefined && getObject(state, address)?.tainted))
    ),
  };
}

/** A provider's source as a user wrote it. Without a host it stands for either public registry. */
export type ProviderSourceAddress = Omit<ProviderAddress, "host"> & { readonly host?: string };

/**
 * Changes the provider of every object from `from` to `to`. Aliases stay, and so does the registry unless
 * `to` names one.
 */
export function replaceProvider(
  state: State,
  from: ProviderSourceAddress,
  to: ProviderSourceAddress,
): (ObjectChange & { readonly previous: ProviderAddress })[] {
  const objects = [...storedObjects(state)];
  const usualHost = objects.map(({ provider }) => provider.provider.host).find(isPublicRegistry);
  return objects.flatMap((stored) => {
    const previous = stored.provider.provider;
    const { host } = previous;
    if (from.host === undefined && !isPublicRegistry(host)) return [];
    if (formatProvider({ ...from, host: from.host ?? host }) !== formatProvider(previous)) return [];
    const provider = {
      ...to,
      host: to.host ?? (isPublicRegistry(host) ? host : usualHost ?? OPENTOFU_REGISTRY),
    };
    return { kind: "object", ...stored, provider: { ...stored.provider, provider }, previous };
  });
}
