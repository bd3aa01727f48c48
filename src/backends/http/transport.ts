import type { Agent } from "node:http";
import { messageOf } from "../../diagnostics/mod.ts";
import {
  adjustAgent,
  BRIEF_IDLE_MS,
  type HttpReply,
  type HttpSender,
  sendRequest,
} from "../../platform/http.ts";
import { isTlsRefusal, trustedAuthorities } from "../../platform/mod.ts";
import { TransientError } from "../../storage/mod.ts";
import type { HttpSettings } from "./settings.ts";

export type Reply = HttpReply;

/** As in Terraform and OpenTofu, no proxy is used for this machine's own addresses. */
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/**
 * Sends requests over connections that stay open, since a new one costs each journal write two more round trips.
 * A request fails once nothing has moved for `silenceMs`.
 */
export function createTransport(settings: HttpSettings, silenceMs: number): HttpSender {
  const agents = new Map<string, Promise<Agent>>();

  async function createAgent({ protocol, hostname }: URL): Promise<Agent> {
    const { verify, ca, cert, key } = settings.tls;
    const proxy = !LOOPBACK.test(hostname) && { proxyEnv: settings.env };
    const options = { keepAlive: true, ...proxy };
    if (protocol !== "https:") return new (await import("node:http")).Agent(options);
    const tls = { rejectUnauthorized: verify, ca: ca ?? await trustedAuthorities(), cert, key };
    return new (await import("node:https")).Agent({ ...options, ...tls });
  }

  return async (outgoing) => {
    const { url } = outgoing;
    if (!agents.has(url.origin)) {
      agents.set(
        url.origin,
        createAgent(url).then((agent) => adjustAgent(agent, BRIEF_IDLE_MS)),
      );
    }
    const agent = await agents.get(url.origin)!;
    try {
      return await sendRequest(outgoing, agent, silenceMs);
    } catch (thrown) {
      if (thrown instanceof Error && isTlsRefusal(thrown)) throw thrown;
      throw new TransientError(messageOf(thrown), { cause: thrown });
    }
  };
}
