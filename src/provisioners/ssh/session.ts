/** A connection to the target, through its proxy and bastion, that runs commands. */
import { sleep } from "../../abort/mod.ts";
import { messageOf } from "../../diagnostics/mod.ts";
import { formatAddress } from "../../platform/network/address.ts";
import { dial } from "../../platform/network/dial.ts";
import type { Channel, Client } from "./library.ts";
import { logIn } from "./log_in.ts";
import { connectingLines, type ConnectionSettings, type Hop, type TargetPlatform } from "./settings.ts";

export interface RemoteProcess {
  readonly channel: Channel;
  /** How it failed, or undefined. It settles only once the channel's output has been read. */
  readonly ended: Promise<string | undefined>;
}

export interface SshSession extends Disposable {
  readonly platform: TargetPlatform;
  isOpen(): boolean;
  /** A user's script gets the agent, and on Unix a terminal, as in Terraform and OpenTofu. */
  start(command: string, options?: { readonly isScript: boolean }): Promise<RemoteProcess>;
}

const FIRST_DELAY_MS = 1000;
const MAX_DELAY_MS = 20_000;
/** A machine that is starting may drop packets, or accept a connection and then say nothing. */
const ATTEMPT_MS = 60_000;
const TERMINAL = { term: "xterm", cols: 80, rows: 40, modes: { ECHO: 0 } } as const;

function forward(bastion: Client, to: Hop): Promise<Channel> {
  return new Promise((resolve, reject) =>
    bastion.forwardOut("0.0.0.0", 0, to.host, to.port, (failure, channel) => {
      if (!failure) return resolve(channel);
      reject(new Error(`the bastion cannot reach ${formatAddress(to)}: ${failure.message}`));
    })
  );
}

/** The connections in order, of which the last is to the target. `signal` closes them all. */
async function connectHops(settings: ConnectionSettings, signal: AbortSignal): Promise<Client[]> {
  const { target, bastion, proxy, agent } = settings;
  const first = await logIn(() => dial(bastion ?? target, proxy, signal), bastion ?? target, agent, signal);
  return bastion ? [first, await logIn(() => forward(first, target), target, agent, signal)] : [first];
}

function exec(client: Client, command: string, options: Record<string, unknown>): Promise<RemoteProcess> {
  return new Promise((resolve, reject) =>
    client.exec(command, options, (failure, channel) => {
      if (failure) return reject(failure);
      let ending: string | undefined = "The connection closed before the process reported its exit status";
      channel.on("error", () => {}).on("exit", (status: number | null, signal?: string) => {
        if (status === null) ending = `Process was ended by ${signal}`;
        else ending = status === 0 ? undefined : `Process exited with status ${status}`;
      });
      resolve({ channel, ended: new Promise((done) => channel.on("close", () => done(ending))) });
    })
  );
}

function sessionOn(hops: readonly Client[], settings: ConnectionSettings, close: () => void): SshSession {
  const client = hops.at(-1)!;
  let isOpen = true;
  for (const hop of hops) {
    for (const event of ["end", "close", "error"]) {
      hop.on(event, () => {
        isOpen = false;
        close();
      });
    }
  }
  return {
    platform: settings.platform,
    isOpen: () => isOpen,
    async start(command, options): Promise<RemoteProcess> {
      if (!options?.isScript) return await exec(client, command, {});
      const pty = settings.platform === "unix" && TERMINAL;
      return await exec(client, command, { pty, agentForward: true }).catch((thrown) => {
        // The request for the agent comes before the command, so nothing has run.
        if (!/agent forwarding/.test(messageOf(thrown))) throw thrown;
        return exec(client, command, { pty });
      });
    },
    [Symbol.dispose](): void {
      for (const hop of hops.toReversed()) hop.end();
      close();
    },
  };
}

async function connectOnce(
  settings: ConnectionSettings,
  limitMs: number,
  stop: AbortSignal,
): Promise<SshSession> {
  const closing = new AbortController();
  const close = (): void => closing.abort();
  const { signal } = closing;
  stop.addEventListener("abort", close, { signal });
  const timer = setTimeout(close, limitMs);
  try {
    return sessionOn(await connectHops(settings, signal), settings, close);
  } catch (thrown) {
    const wasSilent = signal.aborted;
    close();
    throw wasSilent ? new NoAnswer(settings) : thrown;
  } finally {
    clearTimeout(timer);
  }
}

class NoAnswer extends Error {
  constructor({ target }: ConnectionSettings) {
    super(`no answer from ${formatAddress(target)}`);
  }
}

/**
 * Tries until the timeout. Every failure is retried, since a new machine may get its address, its host key and its
 * users' keys at any moment of its start. `stop` ends the attempts, and later closes the session.
 */
export async function connect(
  settings: ConnectionSettings,
  stop: AbortSignal,
  say: (line: string) => void,
): Promise<SshSession> {
  const deadlineMs = performance.now() + settings.timeoutMs;
  const leftMs = (): number => deadlineMs - performance.now();
  let failure: unknown;
  for (let delayMs = FIRST_DELAY_MS;; delayMs = Math.min(delayMs * 2, MAX_DELAY_MS)) {
    stop.throwIfAborted();
    connectingLines(settings).forEach((line) => say(line));
    try {
      const session = await connectOnce(settings, Math.min(ATTEMPT_MS, leftMs()), stop);
      say("Connected!");
      return session;
    } catch (thrown) {
      // An attempt that the deadline cut short says less than the one before it.
      if (failure === undefined || !(thrown instanceof NoAnswer) || leftMs() > FIRST_DELAY_MS) {
        failure = thrown;
      }
    }
    // The last attempt is made shortly before the deadline.
    const waitMs = Math.min(delayMs, leftMs() - FIRST_DELAY_MS);
    if (waitMs < FIRST_DELAY_MS) throw new Error(`timeout - last error: ${messageOf(failure)}`);
    await sleep(waitMs, stop);
  }
}
