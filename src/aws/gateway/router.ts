import { messageOf, warning } from "../../diagnostics/mod.ts";
import type { Value } from "../../values/mod.ts";
import { type Block, readBlock, withEndpoints } from "./block.ts";
import { createPacer } from "./pacer.ts";
import type { Gateway, GatewayOptions, Route } from "../../gateway/mod.ts";
import { listen, type Server } from "./server.ts";
import { createSwitchboard, type Run, type Tally } from "./switchboard.ts";

export type Router = Pick<Gateway, "route" | typeof Symbol.asyncDispose>;

/** Decides for each provider block whether it goes through the gateway, and owns what the blocks share. */
export function createRouter(options: GatewayOptions, tally: Tally): Router {
  const disposed = new AbortController();
  const ended = AbortSignal.any([options.urgent, disposed.signal]);
  const graceful = AbortSignal.any([options.graceful, ended]);
  const run: Run = { tally, graceful, ended, pacer: createPacer(options.parallelism, graceful, ended) };
  const blocks: Block[] = [];
  const warned = new Set<string>();
  let server: Promise<Server> | undefined;

  async function open(name: string, config: Value): Promise<Route | undefined> {
    const block = await unlessAborted(readBlock(config, options), graceful);
    if (!block || graceful.aborted) return undefined;
    blocks.push(block);
    const { answer, hints } = createSwitchboard(name, block, run);
    const url = (await (server ??= listen())).add(answer);
    return { ...hints, config: withEndpoints(config, url) };
  }

  return {
    route: (name: string, config: Value): Promise<Route | undefined> =>
      open(name, config).catch((thrown) => {
        const line = `Batching is off for ${name}: ${messageOf(thrown).replace(/\s+/g, " ")}`;
        // A block may be configured twice: for the plan, and for the apply.
        if (!warned.has(line)) options.onWarning(warning(line));
        warned.add(line);
        return undefined;
      }),
    async [Symbol.asyncDispose](): Promise<void> {
      disposed.abort();
      for (const block of blocks) block.close();
      await server?.then((open) => open[Symbol.asyncDispose](), () => {});
    },
  };
}

/** An interrupt does not wait for a source of credentials that is slow to answer. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(undefined);
    if (signal.aborted) giveUp();
    signal.addEventListener("abort", giveUp);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", giveUp));
  });
}
