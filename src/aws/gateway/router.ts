/**
 * Puts the parts of the gateway together for each provider block. A call goes this way:
 *
 *     provider -> proxy_server -> recording -> identical_reads -> batcher -> sender -> forwarder -> AWS
 */
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, warning } from "../../diagnostics/mod.ts";
import type { Gateway, GatewayOptions, Route } from "../../gateway/mod.ts";
import type { Value } from "../../values/mod.ts";
import { createBatcher, type GatewayStatus, type SharedContext } from "./batcher.ts";
import { type AwsProviderBlock, readProviderBlock } from "./provider_block.ts";
import { type Call, noAnswer, parseCall } from "./call.ts";
import type { ProxiedRequest, ProxiedResponse } from "./http.ts";
import { shareIdenticalReads } from "./identical_reads.ts";
import { createPacer } from "./pacer.ts";
import { listen, type ProxyServer } from "./proxy_server.ts";
import { createRecordings } from "./recording/recordings.ts";
import { createSender } from "./sender.ts";

export interface Router extends Pick<Gateway, "route" | typeof Symbol.asyncDispose> {
  prepare(): Promise<void>;
}

/** An interrupt does not wait for a source of credentials that is slow to answer. */
function unlessAborted(work: Promise<unknown>, signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve, reject) => {
    if (signal.aborted) resolve(undefined);
    signal.addEventListener("abort", resolve);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", resolve));
  });
}

/** The provider reads its bundle while it is configured, so the file exists only for that long. It holds no key. */
async function withBundle<T>(certificates: string, use: (path: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "holdfast-gateway-"));
  try {
    const path = join(folder, "authorities.pem");
    await writeFile(path, certificates);
    return await use(path);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Decides for each provider block whether it goes through the gateway, and owns what the blocks share. */
export function createRouter(options: GatewayOptions, gatewayStatus: GatewayStatus): Router {
  const disposed = new AbortController();
  const ended = AbortSignal.any([options.urgent, disposed.signal]);
  const graceful = AbortSignal.any([options.graceful, ended]);
  const pacer = createPacer(options.parallelism, graceful, ended);
  const { onThrottled } = options;
  const watching = onThrottled &&
    import("./throttle_watch.ts").then(({ watchThrottling }) => watchThrottling(pacer, onThrottled));
  const blocks: AwsProviderBlock[] = [];
  const warned = new Set<string>();
  let listening: Promise<ProxyServer> | undefined;

  /** A block may be configured twice, for the plan and for the apply, and is warned of once. */
  function warn(text: string): void {
    const line = text.replace(/\s+/g, " ");
    if (!warned.has(line)) options.onWarning(warning(line));
    warned.add(line);
  }

  async function open(name: string, config: Value): Promise<Route | undefined> {
    const block = await readProviderBlock(config, options);
    blocks.push(block);
    const sender = createSender(block, ended);
    const watch = await watching;
    const shared: SharedContext = { gatewayStatus, graceful, pacer: watch?.pacer ?? pacer };
    const batcher = createBatcher(
      block,
      sender,
      shared,
      (reason) => warn(`Batching is off for ${name}: ${reason}`),
    );
    if (options.batch) {
      const preparing = block.principal.prepare().catch((thrown) => batcher.disable(messageOf(thrown)));
      await unlessAborted(preparing, graceful);
    } else batcher.disable();
    if (graceful.aborted) return undefined;

    // A change goes on when its provider stops listening, so that its answer can still be recorded.
    const forward = async (call: Call): Promise<ProxiedResponse> =>
      await batcher.answer(call) ?? await sender.pass(call, call.isRead ? call.abandoned : undefined);
    const sharing = options.batch ? shareIdenticalReads(forward, shared) : forward;
    const send = watch?.repeats(sharing) ?? sharing;
    const recordings = createRecordings({ block, send, compose: sender.compose });
    const server = await (listening ??= listen());
    const url = server.add({
      intercepts: block.endpoints.isApiHost,
      tunnel: (origin) => recordings.noteUntagged().then(() => block.forwarder.tunnel(origin)),
      answer(request: ProxiedRequest): Promise<ProxiedResponse> {
        const call = parseCall(request);
        // A change that is only replayed from a log counts too, since the reads after it wait for its object.
        if (call.signature && !call.isRead) gatewayStatus.changed = true;
        return recordings.answer(call).catch((thrown) => noAnswer(call, thrown));
      },
    });
    return {
      ...batcher.hints,
      environment: block.endpoints.environment,
      configure: (configure) =>
        withBundle(
          `${server.authority}${block.authorities}\n`,
          (path) => configure(block.proxied(url, path)),
        ),
      recorder(meta): ReturnType<Route["recorder"]> {
        const recorder = recordings.recorder(meta);
        if (recorder) return recorder;
        warn(
          `A create of ${name} that is cut off cannot be finished: this version of the provider is too old to tag its calls.`,
        );
      },
    };
  }

  return {
    async prepare(): Promise<void> {
      if (options.batch) await import("@smithy/node-http-handler");
    },
    route: (name: string, config: Value): Promise<Route | undefined> =>
      open(name, config).catch((thrown) =>
        void warn(
          `The gateway is off for ${name}, so its calls are neither merged nor recorded: ${
            messageOf(thrown)
          }`,
        )
      ),
    async [Symbol.asyncDispose](): Promise<void> {
      disposed.abort();
      for (const { forwarder } of blocks) forwarder[Symbol.dispose]();
      await listening?.then((server) => server[Symbol.asyncDispose](), () => {});
    },
  };
}
