/** AWS's JSON protocols 1.0 and 1.1, in which a header names the action. */
import type { Page } from "../merging/batch.ts";
import type { Lookup, Parameters } from "./lookups.ts";
import type { Invocation, WireProtocol } from "./protocol.ts";

const { rawJSON } = JSON as JSON & { rawJSON(text: string): unknown };

/** A number keeps its digits, which a double could round. */
function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === "number" ? rawJSON(context!.source!) : value;
}

export const JSON_PROTOCOL: WireProtocol = {
  decode({ headers, body }): Invocation | undefined {
    const [, api, action] = /^(.+)\.(\w+)$/.exec(headers["x-amz-target"] ?? "") ?? [];
    return api && action ? { api, action, parameters: { ...JSON.parse(body) } } : undefined;
  },
  encode: ({ parameters }): string => JSON.stringify(parameters),
  readPage({ list, idFields, failureList, paging }: Lookup, body: string): Page | undefined {
    const { [list]: objects, ...rest } = JSON.parse(body, keepDigits);
    if (!Array.isArray(objects)) return undefined;
    const nextToken = paging && rest[paging[1]] || undefined;
    if (nextToken) delete rest[paging![1]];
    if (failureList && rest[failureList]) rest[failureList] = [];
    return {
      items: objects.map((object: Parameters) => ({
        ids: idFields.map((name) => object[name]).filter((id) => typeof id === "string"),
        text: JSON.stringify(object),
      })),
      nextToken,
      wrap: (items) => JSON.stringify({ [list]: items.map((text) => JSON.parse(text, keepDigits)), ...rest }),
    };
  },
};
