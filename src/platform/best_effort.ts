/**
 * Runs `step`, and returns undefined if it throws. Use it only where nothing depends on the step, or where a
 * failure means that the thing to remove or inspect is not there.
 */
export function ifPossible<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

/** Returns the result of `promise`, or undefined if it takes longer than `limitMs`. */
export async function within<T>(limitMs: number, promise: Promise<T>): Promise<T | undefined> {
  const late = Promise.withResolvers<undefined>();
  const timer = setTimeout(() => late.resolve(undefined), limitMs);
  try {
    return await Promise.race([promise, late.promise]);
  } finally {
    clearTimeout(timer);
  }
}
