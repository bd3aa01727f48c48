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

/** Returns the limiter for one provider call of a change whose dependencies are done. */
export type ChangeLimiters = (
  change: ResourceChange,
  connect: () => Promise<ProviderConnection>,
  hint: (change: ResourceChange) => ChangeHint,
) => Limiter;

/**
 * Most changes take a `-parallelism` permit. Changes that wait for each other in the gateway do not, because
 * one could hold the permit that its partner needs. They use the wide limiter instead, which admits the
 * changes of one group together.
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
