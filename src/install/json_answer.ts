/** Reads the JSON of a registry or mirror, where any field may be missing or of another type. */
import { fail } from "../diagnostics/mod.ts";
import { displayUrl } from "./http.ts";

export function fieldsOf(json: unknown): Readonly<Record<string, unknown>> {
  return typeof json === "object" && json !== null ? json as Record<string, unknown> : {};
}

export function itemsOf(json: unknown): readonly unknown[] {
  return Array.isArray(json) ? json : [];
}

export function stringsOf(json: unknown): string[] {
  return itemsOf(json).filter((item) => typeof item === "string");
}

export function invalidAnswer(url: URL, rule: string): never {
  return fail(`Invalid answer from ${displayUrl(url)}`, `${rule} Tell whoever runs that server.`);
}

/** Reads a field that holds a URL, which may be relative to `base`, the URL of the response. */
export function urlField(fields: Readonly<Record<string, unknown>>, name: string, base: URL): URL {
  const text = fields[name];
  return (typeof text === "string" && text !== "" ? URL.parse(text, base) : null) ??
    invalidAnswer(base, `Its ${name} is not a URL.`);
}
