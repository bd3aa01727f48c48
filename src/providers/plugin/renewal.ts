import { isPublicRegistry, type ProviderAddress } from "../../addresses/mod.ts";
import type { PluginConnection } from "./connection.ts";
import { CALLS } from "./messages.ts";

// Providers built on HashiCorp's plugin framework keep about 22 KB for every call until they exit, which is
// a gigabyte in a run of 10,000 resources. Their processes are therefore replaced from time to time, but only
// for providers known to hold no lock, session or other state between calls.

const STATELESS_TYPES: readonly string[] = ["archive", "external", "local", "null", "random", "time", "tls"];
/** Twice as many would be about 2% faster, but a run and its providers would need more memory than OpenTofu's. */
const CALLS_PER_PROCESS = 2000;

export function isStateless({ host, namespace, type }: ProviderAddress): boolean {
  return isPublicRegistry(host) && namespace === "hashicorp" && STATELESS_TYPES.includes(type);
}

/**
 * A connection that moves to a new process every `CALLS_PER_PROCESS` calls. An old process is ended once it has
 * answered all of its calls.
 */
export function renewing(first: PluginConnection, launch: () => Promise<PluginConnection>): PluginConnection {
  const { protocol } = first;
  const unanswered = new Map([[first, 0]]);
  let current = first;
  let calls = 0;
  let configuration: Uint8Array | undefined;
  /**
   * Set once the current process must not be replaced: it has opened an ephemeral resource, or is being stopped
   * or disposed of.
   */
  let pinned = false;
  let background: Promise<unknown> = Promise.resolve();

  function retireIfIdle(connection: PluginConnection): void {
    if (connection === current || unanswered.get(connection) !== 0) return;
    unanswered.delete(connection);
    background = Promise.all([background, connection[Symbol.asyncDispose]()]);
  }

  /** A process that only validates or runs functions has no configuration, and its successor gets none. */
  async function renew(): Promise<void> {
    const request = configuration;
    let spent = await launch();
    try {
      const answer = request && await spent.call(CALLS.configure.names[protocol], request);
      // An empty answer is one without diagnostics.
      if (pinned || answer?.length || request !== configuration) return;
      unanswered.set(spent, 0);
      [current, spent, calls] = [spent, current, 0];
    } finally {
      if (!unanswered.has(spent)) unanswered.set(spent, 0);
      retireIfIdle(spent);
    }
  }

  async function callOn(
    connection: PluginConnection,
    method: string,
    request: Uint8Array,
  ): Promise<Uint8Array> {
    unanswered.set(connection, (unanswered.get(connection) ?? 0) + 1);
    try {
      return await connection.call(method, request);
    } finally {
      unanswered.set(connection, (unanswered.get(connection) ?? 1) - 1);
      retireIfIdle(connection);
    }
  }

  return {
    name: first.name,
    protocol,
    crash: () => current.crash(),
    async call(method, request) {
      if (method === CALLS.configure.names[protocol]) [configuration, calls] = [request, 0];
      if (method === CALLS.openEphemeral.names[protocol]) pinned = true;
      if (method === CALLS.stop.names[protocol]) {
        pinned = true;
        return await Promise.any([...unanswered.keys()].map((each) => callOn(each, method, request)));
      }
      if (++calls === CALLS_PER_PROCESS && !pinned) {
        // If no successor starts, the current process simply goes on.
        background = Promise.allSettled([background, renew()]);
      }
      return await callOn(current, method, request);
    },
    async [Symbol.asyncDispose]() {
      pinned = true;
      await Promise.all([...unanswered.keys()].map((each) => each[Symbol.asyncDispose]()));
      // A renewal that is still running adds more work to `background` when it ends a process, so this waits
      // until nothing is added.
      for (let awaited; awaited !== background;) await (awaited = background);
    },
  };
}
