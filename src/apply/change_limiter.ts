import { formatProviderConfig } from "../addresses/mod.ts";
import type { ChangeHint, Route } from "../gateway/mod.ts";
import { createGroupLimiter, type Limiter } from "../graph/mod.ts";
import type { Plan, ResourceChange } from "../plan/mod.ts";
import {
  mayBeRouted,
  type ProviderConnection,
  routed,
  type RoutedConnection,
  type Walk,
  withPermit,
} from "../runtime/mod.ts";
import { hintsOf } from "./change_hints.ts";

/** The slot for one provider call of a change that the graph has released. */
export type ChangeLimiters = (
  change: ResourceChange,
  connect: () => Promise<ProviderConnection>,
  hint: (change: ResourceChange) => ChangeHint,
) => Limiter;

/**
 * Changes that wait for each other in the gateway take no slot of `-parallelism`, where one could keep its partner
 * out. They share the wide pool instead, which the changes of one group enter together.
 */
export function createChangeLimiters(walk: Walk, plan: Plan): ChangeLimiters {
  const inGroup = createGroupLimiter(walk.wideLimiter);
  const groupings = new Map<Route, (hint: ChangeHint) => string>();

  function grouping({ address, route }: RoutedConnection): (hint: ChangeHint) => string {
    const name = formatProviderConfig(address);
    const hints = plan.changes
      .filter((each) =>
        route.batchesChanges(each.address.type) && formatProviderConfig(each.provider) === name
      )
      .flatMap(hintsOf);
    const groupOf = route.groupChanges(hints);
    groupings.set(route, groupOf);
    return groupOf;
  }

  function inBatch<T>(connection: RoutedConnection, hint: ChangeHint, task: () => Promise<T>): Promise<T> {
    const { route } = connection;
    const groupOf = groupings.get(route) ?? grouping(connection);
    return withPermit(walk, async () => {
      route.released(hint);
      try {
        return await task();
      } finally {
        route.ended(hint.key);
      }
    }, (admitted) => inGroup(groupOf(hint), admitted));
  }

  return (change, connect, hint) => async (task) => {
    const connection = mayBeRouted(walk, change.provider.provider) ? await routed(connect()) : undefined;
    return connection?.route.batchesChanges(change.address.type)
      ? await inBatch(connection, hint(change), task)
      : await withPermit(walk, task);
  };
}
