import { identical, isWhollyKnown, type Value } from "../../values/mod.ts";
import type { ProviderConnection } from "./connection.ts";
import type { ResourceHandle } from "./instance.ts";
import { ask } from "./retrying.ts";
import type { Walk } from "./walk.ts";

/**
 * The last configuration of each resource type that the provider accepted with no diagnostic. It is kept for
 * each connection, and so lasts for one walk.
 */
const passed = new WeakMap<ProviderConnection, Map<string, Value>>();

/** Asks the provider to validate an instance's configuration, unless it has just accepted an identical one. */
export async function validateConfig(walk: Walk, handle: ResourceHandle, config: Value): Promise<void> {
  const { connection, address: { mode, type } } = handle;
  const byType = passed.get(connection) ?? new Map<string, Value>();
  passed.set(connection, byType);
  const key = `${mode} ${type}`;
  const last = byType.get(key);
  if (last !== undefined && identical(last, config)) return;
  const reply = await ask(walk, handle, (provider) => provider.validateResource(mode, type, config), config);
  // Unknown values that count as identical may still differ in what is known about them.
  if (reply.diagnostics.length === 0 && isWhollyKnown(config)) byType.set(key, config);
}
