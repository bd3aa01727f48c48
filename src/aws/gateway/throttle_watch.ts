/** Measures the time that calls lose to throttling, for `-timing`. Neither watcher changes what is sent, or when. */
import type { ThrottledWait } from "../../gateway/mod.ts";
import { isThrottled, type SendCall } from "./call.ts";
import type { Pacer } from "./pacer.ts";

type Report = (wait: ThrottledWait) => void;

export interface ThrottleWatch {
  /** Takes the place of the pacer that is watched. */
  readonly pacer: Pacer;
  /** Wraps the function that answers a provider's calls. */
  repeats(send: SendCall): SendCall;
}

/** The SDK gives all attempts of one call the same value of this header. */
const INVOCATION_ID = "amz-sdk-invocation-id";

/** Reports how long each call waits for its turn, once its rate limit has been cut. */
function watchPacer(pacer: Pacer, report: Report): Pacer {
  const throttledKeys = new Set<string>();
  return {
    run(key, send, wasThrottled): ReturnType<typeof send> {
      const startMs = performance.now();
      return pacer.run(key, () => {
        const endMs = performance.now();
        // The key begins with the account or the access key, which a trace must not show.
        const call = key.slice(key.indexOf(" ")).trim();
        if (throttledKeys.has(key) && endMs - startMs >= 1) report({ call, startMs, endMs });
        return send();
      }, (answer) => {
        const throttled = wasThrottled(answer);
        if (throttled) throttledKeys.add(key);
        return throttled;
      });
    },
  };
}

/** Reports how long the provider backs off before it repeats a call that was throttled. */
function watchRepeats(send: SendCall, report: Report): SendCall {
  const throttledAtMs = new Map<string, number>();
  return async (call) => {
    const { signature, action = "", headers: { [INVOCATION_ID]: id } } = call;
    if (typeof id !== "string" || signature === undefined) return await send(call);
    const startMs = throttledAtMs.get(id);
    if (startMs !== undefined) {
      throttledAtMs.delete(id);
      report({
        call: `${signature.service} ${signature.region} ${action}`.trim(),
        startMs,
        endMs: performance.now(),
      });
    }
    const response = await send(call);
    if (isThrottled(response)) throttledAtMs.set(id, performance.now());
    return response;
  };
}

export function watchThrottling(pacer: Pacer, report: Report): ThrottleWatch {
  return { pacer: watchPacer(pacer, report), repeats: (send) => watchRepeats(send, report) };
}
