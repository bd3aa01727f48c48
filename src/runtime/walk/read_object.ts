import { DiagnosticError } from "../../diagnostics/mod.ts";
import {
  normalizeLegacyObject,
  type ObjectReply,
  type Provider,
  type RemoteObject,
} from "../../providers/mod.ts";
import { isWhollyKnown, type Path, unmarkDeep } from "../../values/mod.ts";
import { noObject } from "../diff.ts";
import { visibleValue } from "../stored_object.ts";
import { reported, type ResourceHandle, stepOf } from "./instance.ts";
import { providerFault } from "./replies.ts";
import { ask } from "./retrying.ts";
import type { Walk } from "./walk.ts";

/** Checks an existing object that a provider has returned, and gives it the form that expressions may see. */
export function visibleObject(
  handle: ResourceHandle,
  object: RemoteObject,
  sensitive: readonly Path[],
): RemoteObject {
  if (object.value.kind === "null") return noObject(handle);
  if (!isWhollyKnown(object.value)) {
    throw new DiagnosticError([
      providerFault(handle, "Provider produced invalid object", ["it has unknown values"]),
    ]);
  }
  return {
    ...object,
    value: visibleValue(handle.block, normalizeLegacyObject(handle.block, object.value), sensitive),
  };
}

/** Asks the provider what the object is like now. The value is null if it is gone. */
export function readObject(
  walk: Walk,
  handle: ResourceHandle,
  known: RemoteObject,
  sensitive: readonly Path[],
): Promise<RemoteObject> {
  return reported(walk, stepOf(handle, "refresh", known.value), async () => {
    const current = { ...known, value: unmarkDeep(known.value) };
    const read = (provider: Provider): Promise<ObjectReply> =>
      provider.read(handle.address.type, current, handle.meta);
    return visibleObject(handle, (await ask(walk, handle, read, known.value)).object, sensitive);
  });
}
