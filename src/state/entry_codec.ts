import {
  formatInstance,
  formatProviderConfig,
  type InstanceAddress,
  parseInstance,
} from "../addresses/mod.ts";
import { decodeCheck, encodeChecks } from "./check_codec.ts";
import { decodeProvider } from "./decode.ts";
import type { Entry, StateChange } from "./event.ts";
import { Fields } from "./fields.ts";
import { compact, joinArray, joinObject, type Member } from "./json_text.ts";
import { decodeObject, encodeObject } from "./object_codec.ts";
import { decodeOutput, encodeOutput } from "./output_codec.ts";

function plain(values: Readonly<Record<string, unknown>>): Member[] {
  return Object.entries(values).map(([name, value]) => [name, JSON.stringify(value)]);
}

function encodeChange(change: StateChange): string {
  switch (change.kind) {
    case "object": {
      const address = formatInstance(change.address);
      const provider = formatProviderConfig(change.provider);
      return joinObject([
        ...plain({ kind: change.kind, address, deposed: change.deposed, provider }),
        ["object", change.object ? encodeObject(change.object) : "null"],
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

/** One line of JSON. Objects, outputs and checks have the form that they have in a state. */
export function encodeEntry(entry: Entry): string {
  if (entry.kind === "intent") {
    const { id, address, deposed, action } = entry.operation;
    return JSON.stringify({ kind: entry.kind, id, address: formatInstance(address), deposed, action });
  }
  if (entry.kind === "retry") {
    const { kind, address, deposed, action, reason, attempt, delayMs } = entry;
    return JSON.stringify({
      kind,
      address: formatInstance(address),
      deposed,
      action,
      reason,
      attempt,
      delay_ms: delayMs,
    });
  }
  const { changes, ...rest } = entry;
  return joinObject([...plain(rest), ["changes", joinArray(changes.map(encodeChange))]]);
}

function decodePlace(fields: Fields): { address: InstanceAddress; deposed?: string } {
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
      return { kind, ...decodePlace(fields), provider, object: object ? decodeObject(object) : null };
    }
    case "output": {
      const output = fields.object("output");
      return { kind, name: fields.requiredString("name"), output: output ? decodeOutput(output) : null };
    }
    case "checks":
      return { kind, results: fields.objects("results").map(decodeCheck) };
  }
}

/** `text` must be valid JSON. Throws an `Error` that names the member if it has another shape. */
export function decodeEntry(text: string): Entry {
  const fields = new Fields({ text: compact(text) }, "entry");
  const kind = fields.oneOf("kind", ["intent", "result", "retry", "changes", "settled"]);
  const changes = fields.objects("changes").map(decodeChange);
  switch (kind) {
    case "intent": {
      const action = fields.oneOf("action", ["create", "update", "delete"]);
      return { kind, operation: { id: fields.requiredString("id"), ...decodePlace(fields), action } };
    }
    case "result":
      return { kind, id: fields.requiredString("id"), failed: fields.flag("failed"), changes };
    case "retry": {
      const [action, reason] = [fields.requiredString("action"), fields.string("reason") ?? ""];
      const [attempt, delayMs] = [fields.count("attempt"), fields.count("delay_ms")];
      return { kind, ...decodePlace(fields), action, reason, attempt, delayMs };
    }
    case "changes":
      return { kind, changes };
    case "settled":
      return { kind, ids: fields.strings("ids"), changes };
  }
}
