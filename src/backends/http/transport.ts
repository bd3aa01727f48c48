import type { Agent } from "node:http";
import { messageOf } from "../../diagnostics/mod.ts";
import {
  BRIEF_IDLE_MS,
  createAgent,
  type HttpReply,
  type HttpSender,
  sendRequest,
} from "../../platform/http.ts";
import { isTlsRefusal } from "../../platform/mod.ts";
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
  const { verify, ca, cert, key } = settings.tls;
  const tls = { rejectUnauthorized: verify, ca, cert, key };
  return async (outgoing) => {
    const { origin, protocol, hostname } = outgoing.url;
    const proxies = LOOPBACK.test(hostname) ? {} : { proxyEnv: settings.env };
    if (!agents.has(origin)) agents.set(origin, createAgent(protocol, proxies, tls, BRIEF_IDLE_MS));
    const agent = await agents.get(origin)!;
    try {
      return await sendRequest(outgoing, agent, silenceMs);
    } catch (thrown) {
      if (thrown instanceof Error && isTlsRefusal(thrown)) throw thrown;
      throw new TransientError(messageOf(thrown), { cause: thrown });
    }
  };
}
