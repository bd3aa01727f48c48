/** Runs `task` once a slot is free. */
export type Limiter = <T>(task: () => Promise<T>) => Promise<T>;

interface QueuedTask {
  readonly wake: () => void;
  next?: QueuedTask;
}

/** Lets `slots` tasks run at a time, in the order of their arrival. */
export function createLimiter(slots: number): Limiter {
  let free = slots;
  let first: QueuedTask | undefined;
  let last: QueuedTask | undefined;

  function enqueue(wake: () => void): void {
    const waiter: QueuedTask = { wake };
    if (first === undefined || last === undefined) first = waiter;
    else last.next = waiter;
    last = waiter;
  }

  return async <T>(task: () => Promise<T>): Promise<T> => {
    if (free > 0) free--;
    else await new Promise<void>(enqueue);
    try {
      return await task();
    } finally {
      const waiter = first;
      first = waiter?.next;
      if (waiter === undefined) free++;
      else waiter.wake();
    }
  };
}
