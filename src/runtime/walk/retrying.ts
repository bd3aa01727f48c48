import { sleep } from "../../abort/mod.ts";
import { diagnosticsOf, isError } from "../../diagnostics/mod.ts";
import { type Provider, ProviderFailure, type Reply } from "../../providers/mod.ts";
import { type Failure, nextRetry, type RetryAction, transientReason } from "../../retry/mod.ts";
import type { Value } from "../../values/mod.ts";
import type { ResourceHandle } from "./instance.ts";
import { accept, blankedFailure } from "./replies.ts";
import type { Walk } from "./walk.ts";

/**
 * Is called with what an attempt threw. If the step should be tried again, it waits for the backoff and
 * returns true.
 */
export type Retrier = (thrown: unknown) => Promise<boolean>;

function failuresOf(thrown: unknown): Failure[] {
  const { grpcStatus, crashed } = thrown instanceof ProviderFailure ? thrown : {} as Partial<Failure>;
  return diagnosticsOf(thrown).filter(isError)
    .map(({ summary, detail = "" }) => ({ text: `${summary}: ${detail}`, grpcStatus, crashed }));
}

/** Makes the `Retrier` for one step, which counts its attempts. An abort ends the wait and the retries. */
export function createRetrier(
  walk: Walk,
  { address, deposed }: ResourceHandle,
  action: RetryAction,
): Retrier {
  const { retry: policy, abort: { graceful }, onProgress, gateway } = walk.engine;
  let number = 0;
  return async (thrown) => {
    const failures = failuresOf(thrown);
    const retry = nextRetry(policy, { type: address.type, action, number: ++number, failures });
    if (retry === undefined || graceful.aborted) return false;
    // A rule for an error such as "not found" waits for the cloud to give another answer.
    if (failures.some((failure) => transientReason(failure, policy.dialect) === undefined)) {
      gateway?.expectChange();
    }
    const { reason, attempt, delayMs } = retry;
    walk.journal?.({ kind: "retry", address, deposed, action, reason, attempt, delayMs });
    onProgress({ kind: "retrying", step: { address, deposed, action }, ...retry });
    await sleep(delayMs, graceful);
    return !graceful.aborted;
  };
}

/**
 * Makes a provider call that changes nothing, and retries it as the policy allows. Throws the errors of the
 * last attempt, with the secrets of the `sent` values blanked.
 */
export async function ask<T extends Reply>(
  walk: Walk,
  handle: ResourceHandle,
  call: (provider: Provider) => Promise<T>,
  ...sent: Value[]
): Promise<T> {
  let again: Retrier | undefined;
  while (true) {
    const provider = await handle.connection.provider();
    try {
      return accept(walk, handle, await call(provider), ...sent);
    } catch (thrown) {
      if (handle.inRetry || !await (again ??= createRetrier(walk, handle, "read"))(thrown)) {
        throw blankedFailure(handle, thrown, ...sent);
      }
    }
  }
}
