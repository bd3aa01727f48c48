/** Describes planned changes to the gateway, as plain values, so that it can batch them. */
import { formatObject } from "../addresses/mod.ts";
import type { Attributes, ChangeHint, PlainValue } from "../gateway/mod.ts";
import type { ResourceChange } from "../plan/mod.ts";
import { isMapping, isSequence, numToJs, type Value } from "../values/mod.ts";

function plain(value: Value): PlainValue {
  if (value.kind === "string" || value.kind === "bool") return value.value;
  if (value.kind === "number") return numToJs(value.value);
  return isSequence(value) ? value.items.map(plain) : attributesOf(value);
}

export function attributesOf(value: Value): Attributes | null {
  if (!isMapping(value)) return null;
  return Object.fromEntries(Array.from(value.entries, ([name, member]) => [name, plain(member)]));
}

export function deleteHint(change: ResourceChange): ChangeHint {
  const key = `delete ${formatObject(change)}`;
  return {
    key,
    type: change.address.type,
    action: "delete",
    before: attributesOf(change.before),
    after: null,
  };
}

export function writeHint(change: ResourceChange, after: Value = change.after): ChangeHint {
  const action = change.action === "update" ? "update" : "create";
  return {
    key: `${action} ${formatObject(change)}`,
    type: change.address.type,
    action,
    before: action === "update" ? attributesOf(change.before) : null,
    after: attributesOf(after),
  };
}

/** Returns one hint for each provider call that carries out the change. */
export function hintsOf(change: ResourceChange): ChangeHint[] {
  const { action } = change;
  return [
    ...action.includes("delete") ? [deleteHint(change)] : [],
    ...action.includes("create") || action === "update" ? [writeHint(change)] : [],
  ];
}
