import type { ProviderAddress } from "../../addresses/mod.ts";
import type { ProviderConnection } from "./connection.ts";
import type { Walk } from "./walk.ts";

export type RoutedConnection = ProviderConnection & Required<Pick<ProviderConnection, "route">>;

export function mayBeRouted({ engine }: Walk, provider: ProviderAddress): boolean {
  return engine.gateway !== undefined && !engine.abort.graceful.aborted && engine.gateway.serves(provider);
}

/**
 * Returns a step's connection if it goes through the gateway. The answer decides which limiter the step uses,
 * so the caller asks before it takes a permit. If the provider cannot be configured, the step itself reports
 * that later.
 */
export async function routed(connecting: Promise<ProviderConnection>): Promise<RoutedConnection | undefined> {
  const connection = await connecting.catch(() => undefined);
  return connection?.route && { ...connection, route: connection.route };
}
