import { fail } from "../diagnostics/mod.ts";
import type { ObjectStore } from "./object_store.ts";

/** The object that marks a store as holdfast's. No key of the state server has a dot, so none can clash. */
export const FORMAT_NAME: string = "holdfast-store.json";
const VERSION = 1;

export function refuseForeign(location: string, found: string): never {
  return fail(
    "Not a store of holdfast",
    `${location} holds ${JSON.stringify(found)} and no ${FORMAT_NAME}. Name a place that is empty or new.`,
  );
}

function versionIn(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(bytes)).version;
  } catch {
    return undefined;
  }
}

/** Writes the marker if the store is empty, and returns it. Several servers may do this at the same time. */
async function initialize(store: ObjectStore): Promise<Uint8Array> {
  const [found] = await store.list("", 2);
  const bytes = new TextEncoder().encode(`${JSON.stringify({ version: VERSION })}\n`);
  if (found === undefined) await store.put(FORMAT_NAME, bytes, null);
  return (await store.get(FORMAT_NAME))?.bytes ?? refuseForeign(store.location, found?.key ?? "");
}

/** Marks an empty store as holdfast's, and refuses one that this release cannot use. */
export async function checkFormat(store: ObjectStore): Promise<void> {
  const bytes = (await store.get(FORMAT_NAME))?.bytes ?? await initialize(store);
  const version = versionIn(bytes);
  if (typeof version === "number" && version > VERSION) {
    fail(
      "The store is from a newer holdfast",
      `${store.location} has format version ${version}, and this release knows ${VERSION}. Upgrade holdfast.`,
    );
  }
  if (version !== VERSION) {
    fail("The store is damaged", `${FORMAT_NAME} in ${store.location} names no version. Restore it.`);
  }
  await store.checkConditions?.(FORMAT_NAME, bytes);
}
