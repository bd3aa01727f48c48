import type { ProviderAddress } from "../../addresses/mod.ts";
import type { ProviderConnection } from "./connection.ts";
import type { Walk } from "./walk.ts";

export type RoutedConnection = ProviderConnection & Required<Pick<ProviderConnection, "route">>;

export function mayBeRouted({ engine }: Walk, provider: ProviderAddress): boolean {
  return engine.gateway !== undefined && !engine.abort.graceful.aborted && engine.gateway.serves(provider);
}

/**
 * A step's connection, if it goes through the gateway. That decides which slot the step takes, so it is asked
 * outside of any. A provider that cannot be configured is left for the step itself to report.
 */
export async function routed(connecting: Promise<ProviderConnection>): Promise<RoutedConnection | undefined> {
  const connection = await connecting.catch(() => undefined);
  return connection?.route && { ...connection, route: connection.route };
}
