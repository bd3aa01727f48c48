import { identical, isWhollyKnown, type Value } from "../../values/mod.ts";
import type { ProviderConnection } from "./connection.ts";
import type { ResourceHandle } from "./instance.ts";
import { ask } from "./retrying.ts";
import type { Walk } from "./walk.ts";

/** For each connection, and so for one walk: the last configuration of each type that drew no diagnostic. */
const passed = new WeakMap<ProviderConnection, Map<string, Value>>();

/** Has the provider check an instance's configuration, unless it has just passed the very same one. */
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
