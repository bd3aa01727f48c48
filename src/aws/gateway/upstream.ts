import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { messageOf } from "../../diagnostics/mod.ts";
import type { Api } from "./apis.ts";
import type { Block } from "./block.ts";
import type { Endpoint } from "./endpoints.ts";
import { errorCodeOf, isThrottled, plainHeaders } from "./messages.ts";
import type { Pacer } from "./pacer.ts";
import type { PlainRequest, PlainResponse, Upstream } from "./service.ts";
import { sign, withOwnPresignedUrl } from "./signing.ts";

export interface Link {
  readonly api: Api;
  readonly block: Block;
  readonly pacer: Pacer;
  /** Names the rate limit. */
  readonly lane: string;
  /** Ends the calls that are on their way. */
  readonly ended: AbortSignal;
  /** For a change, what fires when the provider stops listening. */
  readonly callers: WeakMap<PlainRequest, AbortSignal>;
  endpoint(): Promise<Endpoint>;
}

const EXPIRED = /^(ExpiredToken(Exception)?|RequestExpired)$/;
/** Left to the provider, each caller of a throttled batch would back off alone, and for far longer. */
const READ_ATTEMPTS = 8;
/** AWS allows five minutes. Less than this may be the time that an answer took. */
const CLOCK_TOLERANCE_MS = 60_000;

export function createUpstream(link: Link): Upstream {
  const { api, block, pacer, lane } = link;
  let clockOffsetMs = 0;

  async function exchange(endpoint: Endpoint, request: PlainRequest): Promise<PlainResponse> {
    const [keys, transport] = await Promise.all([block.principal.current(), block.transport()]);
    const signing = { service: api.name, keys, signingDate: new Date(Date.now() + clockOffsetMs) };
    const own = await withOwnPresignedUrl(signing, (region) => block.endpoints(api, region), request);
    const signed = await sign(signing, endpoint, own);
    signed.headers["accept-encoding"] = "gzip";
    // It would be made, and missing from the state.
    if (link.callers.get(request)?.aborted) {
      throw new Error("the provider gave up before the change was sent");
    }
    // A signal for each call, since one with many listeners draws a warning.
    const { response } = await transport.handle(signed, { abortSignal: AbortSignal.any([link.ended]) });
    const bytes = await buffer(response.body);
    const answer = {
      status: response.statusCode,
      headers: plainHeaders(Object.entries(response.headers)),
      body: (response.headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes).toString(),
    };
    const offsetMs = Date.parse(answer.headers.date ?? "") - Date.now();
    if (!Number.isNaN(offsetMs)) clockOffsetMs = Math.abs(offsetMs) > CLOCK_TOLERANCE_MS ? offsetMs : 0;
    // For the provider's next try. It must hear this answer even if no new keys can be had.
    if (EXPIRED.test(errorCodeOf(answer) ?? "")) await block.principal.renew(keys).catch(() => {});
    return answer;
  }

  return {
    async send(request: PlainRequest): Promise<PlainResponse> {
      const endpoint = await link.endpoint();
      try {
        for (let attempt = 1;; attempt++) {
          const response = await pacer.run(lane, () => exchange(endpoint, request), isThrottled);
          if (!isThrottled(response) || attempt === READ_ATTEMPTS || !api.isRead(request)) return response;
        }
      } catch (thrown) {
        const { code = "" } = thrown as { code?: string };
        const fault = messageOf(thrown).includes(code) ? messageOf(thrown) : `${messageOf(thrown)} (${code})`;
        throw new Error(`holdfast got no answer from ${endpoint.url.origin}: ${fault}`);
      }
    },
  };
}
