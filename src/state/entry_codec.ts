/** Encodes and decodes journal entries as JSON. docs/formats.md describes the format. */
import {
  formatInstance,
  formatProviderConfig,
  type InstanceAddress,
  parseInstance,
} from "../addresses/mod.ts";
import { isJsonObject, type JsonObject, parseJson, stringifyJson } from "../values/mod.ts";
import { decodeCheck, encodeChecks } from "./check_codec.ts";
import { decodeProvider } from "./decode.ts";
import type { CreateRequest, Entry, Operation, PlanProgress, StateChange } from "./event.ts";
import { Fields } from "./fields.ts";
import { compact, joinArray, joinObject, type JsonMember } from "./json_text.ts";
import { decodeObjectJson, encodeObjectJson } from "./object_codec.ts";
import { decodeOutput, encodeOutput } from "./output_codec.ts";

function plain(values: Readonly<Record<string, unknown>>): JsonMember[] {
  return Object.entries(values).map(([name, value]) => [name, JSON.stringify(value)]);
}

function encodeChange(change: StateChange): string {
  switch (change.kind) {
    case "object": {
      const address = formatInstance(change.address);
      const provider = formatProviderConfig(change.provider);
      return joinObject([
        ...plain({ kind: change.kind, address, deposed: change.deposed, provider }),
        ["object", change.object ? encodeObjectJson(change.object) : "null"],
      ]);
    }
    case "output":
      return joinObject([
        ...plain({ kind: change.kind, name: change.name }),
        ["output", change.output ? encodeOutput(change.output) : "null"],
      ]);
    case "checks":
      return joinObject([...plain({ kind: change.kind }), ["results", encodeChecks(change.results)]]);
  }
}

/** An entry's members. Those of the envelope say what happened to which address, and hold nothing of an object. */
export interface EntryMembers {
  readonly envelope: JsonMember[];
  readonly payload: JsonMember[];
}

function encodeRequest({ providerVersion, config, planned, replaces }: CreateRequest): string {
  return joinObject([...plain({ provider_version: providerVersion, planned, replaces }), [
    "config",
    encodeObjectJson(config),
  ]]);
}

/** Objects, outputs and checks have the form that they have in a state. */
export function entryMembers(entry: Entry): EntryMembers {
  const { kind } = entry;
  switch (entry.kind) {
    case "intent": {
      const { id, address, deposed, action, startedMs, provider, identifiers, request, log } =
        entry.operation;
      return {
        envelope: plain({
          kind,
          id,
          address: formatInstance(address),
          deposed,
          action,
          started_ms: startedMs,
        }),
        payload: [
          ...plain({ provider: provider && formatProviderConfig(provider), identifiers }),
          ["request", request && encodeRequest(request)],
          ["log", log && stringifyJson([...log])],
        ],
      };
    }
    case "plan":
      return {
        envelope: plain({ kind, running: entry.running }),
        payload: plain({ progress: entry.progress }),
      };
    case "log":
      return {
        envelope: plain({ kind, id: entry.id }),
        payload: [["records", stringifyJson([...entry.records])]],
      };
    case "retry": {
      const { address, deposed, action, reason, attempt, delayMs } = entry;
      const place = { address: formatInstance(address), deposed };
      return { envelope: plain({ kind, ...place, action, reason, attempt, delay_ms: delayMs }), payload: [] };
    }
    default: {
      const { changes, ...rest } = entry;
      return { envelope: plain(rest), payload: [["changes", joinArray(changes.map(encodeChange))]] };
    }
  }
}

/** One line of JSON, with the envelope and the payload side by side. */
export function encodeEntry(entry: Entry): string {
  const { envelope, payload } = entryMembers(entry);
  return joinObject([...envelope, ...payload]);
}

function decodeObjectAddress(fields: Fields): { address: InstanceAddress; deposed?: string } {
  const address = parseInstance(fields.requiredString("address")) ?? fields.reject("address", "is malformed");
  const deposed = fields.string("deposed");
  return deposed === undefined ? { address } : { address, deposed };
}

function decodeChange(fields: Fields): StateChange {
  const kind = fields.oneOf("kind", ["object", "output", "checks"]);
  switch (kind) {
    case "object": {
      const provider = decodeProvider(fields) ?? fields.reject("provider", "is missing");
      const object = fields.object("object");
      return {
        kind,
        ...decodeObjectAddress(fields),
        provider,
        object: object ? decodeObjectJson(object) : null,
      };
    }
    case "output": {
      const output = fields.object("output");
      return { kind, name: fields.requiredString("name"), output: output ? decodeOutput(output) : null };
    }
    case "checks":
      return { kind, results: fields.objects("results").map(decodeCheck) };
  }
}

function decodeRequest(fields: Fields): CreateRequest {
  return {
    providerVersion: fields.string("provider_version") ?? "",
    config: decodeObjectJson(fields.object("config") ?? fields.reject("config", "is missing")),
    planned: fields.requiredString("planned"),
    replaces: fields.string("replaces"),
  };
}

function decodeRecords(fields: Fields, name: string): JsonObject[] {
  return fields.items(name).map(({ text }) => {
    const record = parseJson(text);
    return isJsonObject(record) ? record : fields.reject(name, "is not a list of objects");
  });
}

function decodeProgress(fields: Fields): PlanProgress {
  const slots = fields.object("slots") ?? fields.reject("slots", "is missing");
  return {
    id: fields.requiredString("id"),
    slots: Object.fromEntries(slots.names().map((slot) => [slot, slots.string(slot) ?? null])),
    done: fields.strings("done"),
  };
}

function decodeOperation(envelope: Fields, payload: Fields): Operation {
  const [request, identifiers] = [payload.object("request"), payload.object("identifiers")];
  return {
    id: envelope.requiredString("id"),
    ...decodeObjectAddress(envelope),
    action: envelope.oneOf("action", ["create", "update", "delete"]),
    ...envelope.has("started_ms") && { startedMs: envelope.count("started_ms") },
    ...payload.has("provider") && { provider: decodeProvider(payload) },
    ...identifiers && {
      identifiers: Object.fromEntries(
        identifiers.names().map((name) => [name, identifiers.string(name) ?? ""]),
      ),
    },
    ...request && { request: decodeRequest(request) },
    ...payload.has("log") && { log: decodeRecords(payload, "log") },
  };
}

/**
 * `text` must be valid JSON. The payload may stand beside the envelope, or in its member `payload`. Throws an
 * `Error` that names the member if it has another shape.
 */
export function decodeEntry(text: string): Entry {
  const fields = new Fields({ text: compact(text) }, "entry");
  const kind = fields.oneOf("kind", ["intent", "log", "plan", "result", "retry", "changes", "settled"]);
  const payload = fields.object("payload") ?? fields;
  const changes = payload.objects("changes").map(decodeChange);
  switch (kind) {
    case "intent":
      return { kind, operation: decodeOperation(fields, payload) };
    case "plan": {
      const progress = payload.object("progress");
      return { kind, running: fields.flag("running"), progress: progress && decodeProgress(progress) };
    }
    case "log":
      return { kind, id: fields.requiredString("id"), records: decodeRecords(payload, "records") };
    case "result":
      return { kind, id: fields.requiredString("id"), failed: fields.flag("failed"), changes };
    case "retry": {
      const [action, reason] = [fields.requiredString("action"), fields.string("reason") ?? ""];
      const [attempt, delayMs] = [fields.count("attempt"), fields.count("delay_ms")];
      return { kind, ...decodeObjectAddress(fields), action, reason, attempt, delayMs };
    }
    case "changes":
      return { kind, changes };
    case "settled":
      return { kind, ids: fields.strings("ids"), changes };
  }
}
