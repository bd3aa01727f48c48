const MAX_IN_FLIGHT = 32;

/** Like `Promise.all` over `items`, but with a limit on concurrent calls. It starts no more after a failure. */
export async function mapConcurrently<T, R>(
  items: readonly T[],
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  const failures: unknown[] = [];
  let next = 0;
  await Promise.all(Array.from({ length: Math.min(MAX_IN_FLIGHT, items.length) }, async () => {
    while (next < items.length && failures.length === 0) {
      const index = next++;
      await work(items[index]!).then((result) => results[index] = result, (thrown) => failures.push(thrown));
    }
  }));
  if (failures.length > 0) throw failures[0];
  return results;
}
