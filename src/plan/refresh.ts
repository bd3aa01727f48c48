import { formatInstance, formatObject, formatProvider } from "../addresses/mod.ts";
import type { RemoteObject } from "../providers/mod.ts";
import {
  ask,
  encodeObject,
  failAbout,
  type ObjectMetadata,
  privateOf,
  readObject,
  type ResourceHandle,
  unchanged,
  visibleObject,
} from "../runtime/mod.ts";
import { applyChange, getObject, type StoredObject } from "../state/mod.ts";
import type { Planning } from "./planning.ts";

/** An object as it is before the apply. */
export interface PriorObject extends ObjectMetadata {
  /** Its value is marked where it is sensitive. */
  readonly object: RemoteObject;
}

/** Whether an object was stored under the type and the schema versions that it has now. */
export function hasCurrentSchema(
  { origins }: Planning,
  { address, name, schema }: ResourceHandle,
  stored: StoredObject,
): boolean {
  return stored.schemaVersion === schema.version &&
    (stored.identity === undefined || stored.identity.schemaVersion === schema.identity?.version) &&
    (origins.get(name)?.address ?? address).type === address.type;
}

/**
 * Converts a stored object to the provider's current schema, from an older version or from the type that it
 * moved from.
 */
export async function upgradeObject(
  planning: Planning,
  handle: ResourceHandle,
  stored: StoredObject,
): Promise<RemoteObject> {
  const { connection: { schema }, address: { type } } = handle;
  const origin = planning.origins.get(formatInstance(handle.address));
  if (origin !== undefined && origin.address.type !== type) {
    if (!schema.movesState) {
      failAbout(
        handle,
        "Unsupported move",
        `The provider cannot make a ${type} of a ${origin.address.type}.`,
      );
    }
    const sourceProvider = formatProvider(origin.provider.provider);
    const request = {
      sourceProvider,
      sourceType: origin.address.type,
      source: stored,
      sourcePrivate: privateOf(stored),
      type,
    };
    return visibleObject(
      handle,
      (await ask(planning.walk, handle, (provider) => provider.move(request))).object,
      [],
    );
  }
  if (stored.schemaVersion > handle.schema.version) {
    failAbout(
      handle,
      "Resource instance managed by newer provider version",
      `${handle.name} is stored with schema version ${stored.schemaVersion}, and the installed provider knows ` +
        `only ${handle.schema.version}. Install the newer provider with holdfast init -upgrade.`,
    );
  }
  const { object } = await ask(planning.walk, handle, (provider) => provider.upgrade(type, stored));
  return visibleObject(handle, { ...object, private: privateOf(stored) }, stored.sensitivePaths);
}

/** Puts an object, or its absence, in the plan's prior state. */
export function storePrior(planning: Planning, handle: ResourceHandle, prior: PriorObject | undefined): void {
  const { address, deposed, connection, schema } = handle;
  const object = prior === undefined ? null : encodeObject(schema, prior.object, prior);
  applyChange(planning.state, { kind: "object", address, deposed, provider: connection.address, object });
}

/** Upgrades and refreshes a stored object, and notes its drift. Undefined if there is none, or it is gone. */
export async function loadPrior(
  planning: Planning,
  handle: ResourceHandle,
  refresh: boolean,
  upgraded: (stored: StoredObject) => Promise<RemoteObject> = (stored) =>
    upgradeObject(planning, handle, stored),
): Promise<PriorObject | undefined> {
  const { address, deposed, connection } = handle;
  const stored = getObject(planning.state, address, deposed);
  if (stored === undefined) return undefined;
  const before = await upgraded(stored);
  if (before.value.kind === "null") {
    failAbout(handle, "Provider produced invalid object", "Upgrading the stored object gave none.");
  }
  const object = refresh ? await readObject(planning.walk, handle, before, stored.sensitivePaths) : before;
  if (refresh) planning.refreshed.add(formatObject(handle));
  const gone = object.value.kind === "null";
  const same = unchanged(before.value, object.value);
  const previousAddress = planning.origins.get(formatInstance(address))?.address;
  // A refresh-only plan lists no changes, so it shows the moves that it stores as drift.
  if (!same || (previousAddress && planning.mode === "refresh-only")) {
    planning.drift.set(formatObject(handle), {
      address,
      deposed,
      previousAddress,
      provider: connection.address,
      action: same ? "no-op" : gone ? "delete" : "update",
      before: before.value,
      after: object.value,
      replacePaths: [],
    });
  }
  return gone ? undefined : { ...stored, object };
}
