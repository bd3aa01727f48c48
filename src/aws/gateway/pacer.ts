import { AdaptiveRate } from "./rate.ts";

/** Decides when each call leaves: within the rate of its lane, and `parallelism` at a time over all lanes. */
export interface Pacer {
  /** Calls of one lane start in order. It rejects, without calling `send`, if the run is interrupted first. */
  run<T>(lane: string, send: () => Promise<T>, wasThrottled: (answer: T) => boolean): Promise<T>;
}

interface Lane {
  readonly rate: AdaptiveRate;
  readonly waiting: { start(): void; reject(reason: Error): void }[];
}

/**
 * A call takes its slot and its turn in the rate together, so a throttled lane holds up no other.
 * `graceful` drops the calls that wait, since their provider stops listening. `ended` refuses later ones too.
 */
export function createPacer(parallelism: number, graceful: AbortSignal, ended: AbortSignal): Pacer {
  const lanes = new Map<string, Lane>();
  let running = 0;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function startWhatMay(): void {
    clearTimeout(timer);
    while (running < parallelism) {
      const busy = [...lanes].filter(([, { waiting }]) => waiting.length > 0);
      if (busy.length === 0) return;
      const ready = busy.find(([, { rate }]) => rate.waitMs() === 0);
      if (!ready) {
        timer = setTimeout(startWhatMay, Math.ceil(Math.min(...busy.map(([, { rate }]) => rate.waitMs()))));
        return;
      }
      const [key, lane] = ready;
      // To the back, so that lanes take turns.
      lanes.delete(key);
      lanes.set(key, lane);
      lane.waiting.shift()!.start();
    }
  }

  function dropWaiting(): void {
    clearTimeout(timer);
    for (const { waiting } of lanes.values()) {
      for (const { reject } of waiting.splice(0)) {
        reject(new Error("the run was interrupted before the call was sent"));
      }
    }
  }
  for (const signal of [graceful, ended]) signal.addEventListener("abort", dropWaiting);

  return {
    run<T>(key: string, send: () => Promise<T>, wasThrottled: (answer: T) => boolean): Promise<T> {
      const lane = lanes.get(key) ?? { rate: new AdaptiveRate(), waiting: [] };
      lanes.set(key, lane);
      return new Promise((resolve, reject) => {
        const start = (): void => {
          running++;
          const report = lane.rate.start();
          Promise.try(send).then((answer) => {
            report(wasThrottled(answer));
            resolve(answer);
          }).catch(reject).finally(() => {
            running--;
            startWhatMay();
          });
        };
        lane.waiting.push({ start, reject });
        if (ended.aborted) dropWaiting();
        else startWhatMay();
      });
    },
  };
}
