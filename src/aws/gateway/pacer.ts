import { AdaptiveRate } from "./rate.ts";

/** Decides when each call leaves: within the rate limit that its key names, and at most `parallelism` at a time. */
export interface Pacer {
  /** Calls with one key start in order. It rejects, without calling `send`, if the run is interrupted first. */
  run<T>(key: string, send: () => Promise<T>, wasThrottled: (answer: T) => boolean): Promise<T>;
}

interface RateQueue {
  readonly rate: AdaptiveRate;
  readonly waiting: { start(): void; reject(reason: Error): void }[];
}

/**
 * A call takes its slot and its turn in the rate together, so a throttled queue holds up no other.
 * `graceful` drops the calls that wait, since their provider stops listening. `ended` refuses later ones too.
 */
export function createPacer(parallelism: number, graceful: AbortSignal, ended: AbortSignal): Pacer {
  const queues = new Map<string, RateQueue>();
  let running = 0;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function startReadyCalls(): void {
    clearTimeout(timer);
    while (running < parallelism) {
      const busy = [...queues].filter(([, { waiting }]) => waiting.length > 0);
      if (busy.length === 0) return;
      const ready = busy.find(([, { rate }]) => rate.waitMs() === 0);
      if (!ready) {
        timer = setTimeout(
          startReadyCalls,
          Math.ceil(Math.min(...busy.map(([, { rate }]) => rate.waitMs()))),
        );
        return;
      }
      const [key, queue] = ready;
      // The queue moves to the back, so that queues take turns.
      queues.delete(key);
      queues.set(key, queue);
      queue.waiting.shift()!.start();
    }
  }

  function dropWaiting(): void {
    clearTimeout(timer);
    for (const { waiting } of queues.values()) {
      for (const { reject } of waiting.splice(0)) {
        reject(new Error("the run was interrupted before the call was sent"));
      }
    }
  }
  for (const signal of [graceful, ended]) signal.addEventListener("abort", dropWaiting);

  return {
    run<T>(key: string, send: () => Promise<T>, wasThrottled: (answer: T) => boolean): Promise<T> {
      const queue = queues.get(key) ?? { rate: new AdaptiveRate(), waiting: [] };
      queues.set(key, queue);
      return new Promise((resolve, reject) => {
        const start = (): void => {
          running++;
          const report = queue.rate.start();
          Promise.try(send).then((answer) => {
            report(wasThrottled(answer));
            resolve(answer);
          }).catch(reject).finally(() => {
            running--;
            startReadyCalls();
          });
        };
        queue.waiting.push({ start, reject });
        if (ended.aborted) dropWaiting();
        else startReadyCalls();
      });
    },
  };
}
