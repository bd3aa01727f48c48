import { messageOf } from "../../diagnostics/mod.ts";
import { BRIEF_IDLE_MS, connectionPool } from "../../platform/network/connection_pool.ts";
import { isPermanentFault } from "../../platform/network/faults.ts";
import { type HttpSender, sendRequest } from "../../platform/network/http.ts";
import { proxiesOf } from "../../platform/network/proxies.ts";
import { TransientError } from "../../storage/mod.ts";
import type { HttpSettings } from "./settings.ts";

/**
 * Sends requests over connections that stay open, since a new one costs each journal write two more round trips.
 * A request fails once nothing has moved for `silenceMs`.
 */
export function createTransport(settings: HttpSettings, silenceMs: number): HttpSender {
  const { verify, ca, cert, key } = settings.tls;
  const pool = connectionPool(proxiesOf(settings.env), { insecure: !verify, ca, cert, key }, BRIEF_IDLE_MS);
  return async (outgoing) => {
    try {
      return await sendRequest(outgoing, pool, silenceMs);
    } catch (thrown) {
      if (isPermanentFault(thrown)) throw thrown;
      throw new TransientError(messageOf(thrown), { cause: thrown });
    }
  };
}
