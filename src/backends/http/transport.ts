import { messageOf } from "../../diagnostics/mod.ts";
import { type HttpReply, type HttpRequest, sendRequest } from "../../platform/http.ts";
import { isTlsRefusal, trustedAuthorities } from "../../platform/mod.ts";
import { TransientError } from "../../storage/mod.ts";
import type { HttpSettings } from "./settings.ts";

export type Reply = HttpReply;

/** As in Terraform and OpenTofu, no proxy is used for this machine's own addresses. */
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** One request on a connection of its own. It fails once nothing has moved for `silenceMs`. */
export async function exchange(
  outgoing: HttpRequest,
  settings: HttpSettings,
  silenceMs: number,
): Promise<Reply> {
  const { url } = outgoing;
  const { verify, ca, cert, key } = settings.tls;
  const secure = url.protocol === "https:";
  const { Agent } = secure ? await import("node:https") : await import("node:http");
  const tls = secure ? { rejectUnauthorized: verify, ca: ca ?? await trustedAuthorities(), cert, key } : {};
  const agent = new Agent({ ...tls, ...!LOOPBACK.test(url.hostname) && { proxyEnv: settings.env } });
  try {
    return await sendRequest(outgoing, agent, silenceMs);
  } catch (thrown) {
    if (thrown instanceof Error && isTlsRefusal(thrown)) throw thrown;
    throw new TransientError(messageOf(thrown), { cause: thrown });
  } finally {
    agent.destroy();
  }
}
