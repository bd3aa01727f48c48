/**
 * Decodes the flat attributes of Terraform 0.11 and before. The keys `tags.%` and `list.#` hold sizes, and
 * keys such as `tags.k` and `list.0` hold elements.
 */
import {
  ConversionError,
  convert,
  listValue,
  mapValue,
  nullValue,
  objectValue,
  setValue,
  stringValue,
  type Type,
  type Value,
} from "../values/mod.ts";

/** The entries below one value, each with the rest of its key. The value's own text has the empty key. */
type FlatEntries = readonly (readonly [string, string])[];

/** A block without attributes has no keys, so a list may be longer than its keys show, but not by much. */
const MAX_KEYLESS_ELEMENTS = 1000;

/** Groups entries by the first step of their keys, each of which begins with a dot. */
function byFirstStep(entries: FlatEntries): Map<string, FlatEntries> {
  const members = new Map<string, [string, string][]>();
  for (const [key, text] of entries) {
    const [, step, rest] = /^\.([^.]*)(.*)$/s.exec(key) ?? [];
    if (step === undefined) continue;
    if (!members.has(step)) members.set(step, []);
    members.get(step)!.push([rest!, text]);
  }
  return members;
}

function ownText(entries: FlatEntries = []): string | undefined {
  return entries.find(([key]) => key === "")?.[1];
}

function decode(entries: FlatEntries, type: Type): Value {
  if (type.kind === "tuple") throw new ConversionError("flat attributes cannot hold a tuple");
  const members = byFirstStep(entries);
  const member = (step: string, memberType: Type): Value => decode(members.get(step) ?? [], memberType);
  if (type.kind === "object") {
    return objectValue(new Map([...type.attributes].map(([name, each]) => [name, member(name, each)])));
  }
  if (!("element" in type)) {
    const text = ownText(entries);
    return text === undefined ? nullValue(type) : convert(stringValue(text), type);
  }
  const { element } = type;
  const countStep = type.kind === "map" ? "%" : "#";
  const count = ownText(members.get(countStep));
  if (count === undefined) return nullValue(type);
  members.delete(countStep);
  if (type.kind === "map") {
    // The keys of a map may have dots in them, so its elements can only be primitive.
    const pairs = entries.filter(([key]) => key !== "" && key !== ".%");
    return mapValue(element, pairs.map(([key, text]) => [key.slice(1), decode([["", text]], element)]));
  }
  if (type.kind === "set") {
    const steps = members.size === 0 && count === "1" ? [""] : [...members.keys()];
    return setValue(element, steps.map((step) => member(step, element)));
  }
  if (!/^\d+$/.test(count) || Number(count) > members.size + MAX_KEYLESS_ELEMENTS) {
    throw new ConversionError("the length of a list in the flat attributes does not fit its elements");
  }
  return listValue(element, Array.from({ length: Number(count) }, (_, at) => member(String(at), element)));
}

/**
 * Decodes flat attributes, to show an object or to refer to one that a run leaves alone. An object that is
 * planned goes to its provider's upgrade call undecoded. Throws a `ConversionError` if the attributes do not
 * fit `type`.
 */
export function valueFromFlatmap(flat: Readonly<Record<string, string>>, type: Type): Value {
  return decode(Object.entries(flat).map(([key, text]) => [`.${key}`, text]), type);
}
