/** AWS's Query protocol: a form in the request, and XML in the reply. EC2 has a dialect of its own. */
import type { Page } from "../merging/batch.ts";
import { descendants, type Element, outline, textOf } from "../xml_outline.ts";
import type { Lookup } from "./lookups.ts";
import type { Invocation, WireProtocol } from "./protocol.ts";

export const QUERY_PROTOCOL: WireProtocol = {
  /** It reads lists of strings. Any deeper structure stays as flat names, which no lookup has. */
  decode({ headers, body }): Invocation | undefined {
    if (!headers["content-type"]?.startsWith("application/x-www-form-urlencoded")) return undefined;
    const form = new URLSearchParams(body);
    const fields = new Map<string, string | string[]>();
    for (const [key, value] of form) {
      const [, name = key, position] = /^(\w+)\.member\.(\d+)$/.exec(key) ?? [];
      const earlier = fields.get(name);
      if (earlier === undefined && (position ?? "1") === "1") fields.set(name, position ? [value] : value);
      else if (Array.isArray(earlier) && position === `${earlier.length + 1}`) earlier.push(value);
      else return undefined;
    }
    const { Action: action, Version: api, ...parameters } = Object.fromEntries(fields);
    return typeof action === "string" && typeof api === "string" ? { action, api, parameters } : undefined;
  },
  encode({ action, api, parameters }): string {
    const form = new URLSearchParams({ Action: action, Version: api });
    for (const [name, value] of Object.entries(parameters)) {
      if (!Array.isArray(value)) form.append(name, `${value}`);
      else value.forEach((member, index) => form.append(`${name}.member.${index + 1}`, member));
    }
    return form.toString();
  },
  readPage({ action, list, idFields, paging }: Lookup, xml: string): Page | undefined {
    const root = outline(xml);
    const [result] = root?.name === `${action}Response` ? descendants(root, [`${action}Result`]) : [];
    if (!result || result.contentEnd === result.end) return undefined;
    const token = result.children.find(({ name }) => name === paging?.[1]);
    const fields = result.children.filter((field) => field !== token);
    const place = Math.max(0, fields.findIndex(({ name }) => name === list));
    const markupOf = (some: readonly Element[]): string =>
      some.filter(({ name }) => name !== list).map(({ start, end }) => xml.slice(start, end)).join("");
    const head = xml.slice(0, result.contentStart) + markupOf(fields.slice(0, place));
    const tail = markupOf(fields.slice(place)) + xml.slice(result.contentEnd);
    return {
      items: descendants(result, [list, "member"]).map((member) => ({
        ids: member.children.filter(({ name }) => idFields.includes(name)).map((id) => textOf(xml, id)),
        text: xml.slice(member.start, member.end),
      })),
      nextToken: (token && textOf(xml, token)) || undefined,
      wrap: (items) => `${head}<${list}>${items.join("")}</${list}>${tail}`,
    };
  },
};
