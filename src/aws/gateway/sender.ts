/** The two ways in which a request leaves the gateway: as the provider signed it, or composed and signed here. */
import { buildQueryString, HttpRequest as SdkRequest, parseQueryString } from "@smithy/core/protocols";
import { Hash } from "@smithy/core/serde";
import { SignatureV4 } from "@smithy/signature-v4";
import { Readable } from "node:stream";
import { messageOf } from "../../diagnostics/mod.ts";
import { hostOf } from "../../platform/network/address.ts";
import type { AwsProviderBlock } from "./provider_block.ts";
import { type Call, errorCodeOf, pathOf, queryOf } from "./call.ts";
import { formatOrigin, type ProxiedResponse, withBody } from "./http.ts";

export interface Sender {
  /** Sends the call with the provider's signature. Like `compose`, it throws without a whole answer. `stop` aborts it. */
  pass(call: Call, stop?: AbortSignal): Promise<ProxiedResponse>;
  /** Signs for the scope of `call.signature`, with credentials that are proved to be those of its signer. */
  compose(call: Call): Promise<ProxiedResponse>;
}

const EXPIRED = /^(ExpiredToken(Exception)?|RequestExpired)$/;
const OF_SIGNATURE = /^(authorization|host|content-length|x-amz-(date|security-token|content-sha256))$/;
/** A smaller difference from the clock of AWS is ignored: it may be the answer's delay, and AWS allows five minutes. */
const CLOCK_TOLERANCE_MS = 60_000;

/** An emulator builds URLs, such as a queue's, from the Host header. The state must not get the alias. */
function withoutAlias(call: Call, real: string, response: ProxiedResponse): ProxiedResponse {
  const [alias, { body }] = [formatOrigin(call.origin), response];
  const isObject = call.signature?.service === "s3" && call.method === "GET";
  if (alias === real || isObject || body instanceof Readable || !body.includes(alias)) return response;
  // A longer port makes it another origin, which is the user's own text.
  const whole = new RegExp(`${RegExp.escape(alias)}(?!:?\\d)`, "g");
  return withBody(response, Buffer.from(body.toString("latin1").replace(whole, real), "latin1"));
}

/** `ended` ends every request that is on its way. */
export function createSender(
  block: Pick<AwsProviderBlock, "endpoints" | "forwarder" | "identities" | "principal">,
  ended: AbortSignal,
): Sender {
  let clockOffsetMs = 0;

  async function send(request: Call, stop: AbortSignal = ended): Promise<ProxiedResponse> {
    try {
      // Each request gets its own signal, since the runtime warns of a signal with many listeners.
      const response = await block.forwarder.send(request, AbortSignal.any([ended, stop]));
      const offsetMs = Date.parse(response.headers.date ?? "") - Date.now();
      if (!Number.isNaN(offsetMs)) clockOffsetMs = Math.abs(offsetMs) > CLOCK_TOLERANCE_MS ? offsetMs : 0;
      return response;
    } catch (thrown) {
      const { code = "" } = thrown as { code?: string };
      const fault = messageOf(thrown).includes(code) ? messageOf(thrown) : `${messageOf(thrown)} (${code})`;
      throw new Error(`holdfast got no answer from ${formatOrigin(request.origin)}: ${fault}`);
    }
  }

  return {
    async pass(call: Call, stop?: AbortSignal): Promise<ProxiedResponse> {
      const origin = block.endpoints.realOrigin(call.origin);
      const response = await send({ ...call, origin }, stop);
      block.identities.observe(call, response);
      return withoutAlias(call, formatOrigin(origin), response);
    },

    async compose(call: Call): Promise<ProxiedResponse> {
      const { signature, method, body } = call;
      if (signature === undefined || body instanceof Readable) {
        throw new Error("holdfast cannot sign this call");
      }
      const { service, region, accessKeyId } = signature;
      const [keys, origin] = [
        await block.principal.provedFor(accessKeyId),
        block.endpoints.realOrigin(call.origin),
      ];
      const headers = Object.entries(call.headers).filter(([name]) => !OF_SIGNATURE.test(name));
      const unsigned = new SdkRequest({
        method,
        body,
        path: pathOf(call),
        query: parseQueryString(queryOf(call).replaceAll("+", "%20")),
        headers: {
          ...Object.fromEntries(headers.map(([name, value]) => [name, `${value}`])),
          ...method !== "GET" && { "content-length": `${body.length}` },
          host: hostOf(origin),
        },
      });
      const isS3 = service.startsWith("s3");
      const options = { service, region, credentials: keys, applyChecksum: isS3, uriEscapePath: !isS3 };
      const signed = await new SignatureV4({ ...options, sha256: Hash.bind(null, "sha256") }).sign(unsigned, {
        signingDate: new Date(Date.now() + clockOffsetMs),
        unsignableHeaders: new Set(["accept-encoding"]),
      });
      const query = buildQueryString(signed.query ?? {});
      const response = await send({
        ...call,
        origin,
        headers: signed.headers,
        target: signed.path + (query && `?${query}`),
      });
      // New keys serve the provider's next try. The provider must get this answer even if renewing fails.
      if (EXPIRED.test(errorCodeOf(response) ?? "")) await block.principal.renew(keys).catch(() => {});
      return response;
    },
  };
}
