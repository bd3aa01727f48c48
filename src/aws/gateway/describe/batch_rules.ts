import { errorCodeOf } from "../call.ts";
import type { BatchRules } from "../merging/batch.ts";
import type { PlainResponse } from "../service.ts";
import type { Lookup } from "./lookups.ts";
import type { Invocation, WireProtocol } from "./protocol.ts";

/** Enough to find one missing id among 20 by halves, or several that AWS names one at a time. */
const MAX_REFUSALS = 8;
/** Fewer ids cost less when they are asked alone. */
const MIN_IDS_TO_HALVE = 5;
/** The errors with which ECR and Elastic Load Balancing refuse a whole call for one missing object. */
const MISSING = /^(Repository|LoadBalancer|TargetGroup|Listener|Rule|TrustStore)NotFound(Exception)?$/;

/** Whether an error's text has `id` as a word, or as the name at the end of an ARN. */
function mentions(text: string, id: string): boolean {
  return new RegExp(`(?:(?<![\\w./-])|(?<=:\\w+/))${RegExp.escape(id)}(?![\\w/-]|\\.\\w)`).test(text);
}

function afterRefusal(ids: readonly string[], refusal: PlainResponse): (readonly string[])[] {
  const others = ids.filter((id) => !mentions(refusal.body, id));
  if (others.length < ids.length) return others.length > 1 ? [others] : [];
  // Elastic Load Balancing may say no more than "One or more target groups not found".
  if (ids.length < MIN_IDS_TO_HALVE || !MISSING.test(errorCodeOf(refusal) ?? "")) return [];
  const middle = Math.ceil(ids.length / 2);
  return [ids.slice(0, middle), ids.slice(middle)];
}

/** `shared` is what the calls of the batch have in common: all but their ids. */
export function batchRules(lookup: Lookup, protocol: WireProtocol, shared: Invocation): BatchRules {
  const { selector, batchParameters, paging } = lookup;
  return {
    body: (ids, nextToken) =>
      protocol.encode({
        ...shared,
        parameters: {
          ...shared.parameters,
          ...selector.write(ids),
          ...batchParameters,
          ...paging && nextToken !== undefined && { [paging[0]]: nextToken },
        },
      }),
    readPage(body): ReturnType<BatchRules["readPage"]> {
      try {
        return protocol.readPage(lookup, body);
      } catch {
        return undefined;
      }
    },
    // Each service has its own way to say that an object is missing, so only AWS says it.
    isAnswer: (count) => count === 1,
    afterRefusal,
    maxRefusals: MAX_REFUSALS,
  };
}
