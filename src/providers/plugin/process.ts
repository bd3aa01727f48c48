/** Starts the process of a provider plugin, and reports how it ends. */
import { resolve } from "node:path";
import { formatProvider, type ProviderAddress } from "../../addresses/mod.ts";
import { coreLog, messageOf } from "../../diagnostics/mod.ts";
import {
  type Child,
  type ChildEnvironment,
  ifPossible,
  IS_WINDOWS,
  startChild,
  within,
} from "../../platform/mod.ts";
import { processEnvironment } from "../../platform/mod.ts";
import { ProviderFailure } from "../failure.ts";
import { pluginEnvironment } from "./environment.ts";
import { collectOutput, type PluginOutput } from "./output.ts";

export interface PluginOptions {
  readonly address: ProviderAddress;
  readonly executable: string;
  /** Where schemas are kept between runs. */
  readonly cacheDir?: string;
  /** The folder that the provider runs in, where its relative paths start. By default it is holdfast's. */
  readonly dir?: string;
  /** Variables that the plugin gets on top of holdfast's environment. */
  readonly env?: ChildEnvironment;
  /**
   * Whether to use mutual TLS. By default it is used only on Windows, and for a plugin that listens on a port,
   * which any local user can reach.
   */
  readonly mutualTls?: boolean;
  /** Kills every process of this provider at once. */
  readonly urgent?: AbortSignal;
}

export interface PluginProcess extends AsyncDisposable {
  readonly name: string;
  /** A folder that only this user can enter, for the socket. */
  readonly privateDir: string;
  readonly output: PluginOutput;
  /** The line in which the plugin says how to reach it; undefined if it ended without one. */
  readonly handshakeLine: Promise<string | undefined>;
  /** Resolves when the process is gone, with the error for the calls that it left unanswered. */
  readonly ended: Promise<ProviderFailure>;
  /** Sets whether the plugin keeps holdfast from exiting. The plugin is ended when holdfast exits in any case. */
  keepAlive(wanted: boolean): void;
}

/**
 * A socket's path must fit into 104 bytes, of which the private folder and the plugin's file name take up to 45.
 */
const MAX_TEMP_DIR_BYTES = 58;
/**
 * How long to wait for the final output of a dead plugin. A process that the plugin started may keep its pipes
 * open.
 */
const FINAL_OUTPUT_MS = 500;

/**
 * Starts a plugin. Ending it also ends the programs that it runs. A plugin ignores a terminal's Ctrl-C by itself.
 */
export function spawnPlugin(options: PluginOptions, clientCertificate?: string): PluginProcess {
  const name = formatProvider(options.address);
  const stopped = (): ProviderFailure =>
    new ProviderFailure("Provider was stopped", `The provider ${name} was ended before it answered.`);
  if (options.urgent?.aborted) throw stopped();
  const env = processEnvironment(options.env);
  const { child, privateDir } = launch(
    name,
    options,
    pluginEnvironment(options.address, env, clientCertificate),
  );
  const output = collectOutput(options.address.type, env);
  coreLog().info?.(`started ${name} as process ${child.pid}: ${options.executable}`);
  const handshakeLine = Promise.withResolvers<string | undefined>();
  const drained = Promise.allSettled([
    output.drain(child.stderr),
    output.drain(child.stdout, (line) => {
      const isHandshake = /^\d+\|\d+\|/.test(line);
      if (isHandshake) handshakeLine.resolve(line);
      return isHandshake;
    }),
  ]);

  let closing: Promise<void> | undefined;
  function close(): Promise<void> {
    removeEventListener("unload", close);
    closing ??= child.close();
    ifPossible(() => Deno.removeSync(privateDir, { recursive: true }));
    return closing;
  }
  addEventListener("unload", close);

  const ended = child.status.then(async ({ code, signal }) => {
    // A Ctrl-C ends a provider that is still starting, and has not yet begun to ignore it.
    const crashed = closing === undefined && !options.urgent?.aborted && signal !== "SIGINT";
    coreLog()[crashed ? "error" : "debug"]?.(
      `process ${child.pid} of ${name} ${crashed ? "crashed" : "ended"}`,
    );
    await close();
    if (crashed) await within(FINAL_OUTPUT_MS, drained);
    handshakeLine.resolve(undefined);
    if (!crashed) return stopped();
    const how = signal ? `was killed by ${signal}` : `exited with status ${code}`;
    return new ProviderFailure("Provider crashed", `The provider ${name} ${how}. ${output.report()}`, {
      crashed,
    });
  });

  return {
    name,
    privateDir,
    output,
    handshakeLine: handshakeLine.promise,
    ended,
    keepAlive: child.keepAlive,
    async [Symbol.asyncDispose]() {
      await close();
      await ended;
    },
  };
}

function adviceOn(failedStart: unknown, hasPrivateDir: boolean): string {
  if (/too many open files/i.test(messageOf(failedStart))) return 'Raise the limit with "ulimit -n".';
  return hasPrivateDir
    ? 'Run "holdfast init" to install it again.'
    : `Set ${IS_WINDOWS ? "TMP" : "TMPDIR"} to a folder that you can write.`;
}

function launch(
  name: string,
  options: PluginOptions,
  env: ChildEnvironment,
): { child: Child; privateDir: string } {
  let made: string | undefined;
  try {
    const tooLong = !IS_WINDOWS &&
      new TextEncoder().encode(Deno.env.get("TMPDIR")).length > MAX_TEMP_DIR_BYTES;
    const privateDir = made = resolve(
      Deno.makeTempDirSync({ prefix: "holdfast", dir: tooLong ? "/tmp" : undefined }),
    );
    const child = startChild({
      program: resolve(options.executable),
      cwd: options.dir,
      env: { ...env, PLUGIN_UNIX_SOCKET_DIR: privateDir },
      ignoreHangup: true,
      scratchDir: privateDir,
      urgent: options.urgent,
    });
    return { child, privateDir };
  } catch (thrown) {
    ifPossible(() => made && Deno.removeSync(made));
    throw new ProviderFailure(
      "Provider did not start",
      `Running ${name} failed: ${messageOf(thrown)}. ${adviceOn(thrown, made !== undefined)}`,
    );
  }
}
